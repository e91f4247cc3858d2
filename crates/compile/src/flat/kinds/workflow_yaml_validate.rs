//! `workflow_yaml_validate` checks a workflow that is in its input.

use toolwright_model::graph::Action;

use super::Kind;

pub(super) const KIND: Kind = Kind {
    name: "workflow_yaml_validate",
    parameters: &[],
    required_branches: None,
    compile: |_| Some(Action::WorkflowYamlValidate),
};
