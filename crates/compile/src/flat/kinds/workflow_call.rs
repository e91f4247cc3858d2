//! `workflow_call` runs another workflow on its input.

use toolwright_model::graph::{Action, WorkflowCall};

use super::{Kind, StepSource};
use crate::report::{listed, quoted};

const LIFECYCLES: &[&str] = &["singleton", "transient", "scope"];

pub(super) const KIND: Kind =
    Kind { name: "workflow_call", parameters: &["workflow", "lifecycle"], required_branches: None, compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let workflow = step.required("workflow", "triage");
    let written = step.parameters.non_blank("lifecycle");
    let lifecycle = written.map_or("singleton".into(), |name| name.to_parameter_text().trim().to_lowercase());
    if !LIFECYCLES.contains(&lifecycle.as_str()) {
        step.report
            .invalid(written?.position, format!("there is no lifecycle {}", quoted(&lifecycle)))
            .hint(format_args!("leave it out, or write one of {}", listed(LIFECYCLES)))
            .suggest(&lifecycle, LIFECYCLES);
    }
    Some(Action::WorkflowCall(WorkflowCall { workflow: workflow?, lifecycle }))
}
