//! `dynamic_workflow` replaces the running workflow with one that is in its input.

use toolwright_model::graph::{Action, DynamicWorkflow};

use super::{Kind, StepSource};

pub(super) const KIND: Kind =
    Kind { name: "dynamic_workflow", parameters: &["original_input"], required_branches: None, compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let original_input = step.optional("original_input").unwrap_or_default();
    Some(Action::DynamicWorkflow(DynamicWorkflow { original_input }))
}
