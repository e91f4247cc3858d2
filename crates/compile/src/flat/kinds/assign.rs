//! `assign` outputs a value, and may store it in a variable.

use toolwright_model::DiagnosticCode;
use toolwright_model::graph::{Action, Assign};

use super::{Kind, StepSource};
use crate::report::quoted;
use crate::yaml::Node;

pub(super) const KIND: Kind =
    Kind { name: "assign", parameters: &["target", "value"], required_branches: None, compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let target = step.optional("target").unwrap_or_default();
    step.variables.assign(&target);
    let takes_input = step.parameters.get("value").is_some_and(|value| stands_for_input(value, step));
    let value = (!takes_input).then(|| step.optional("value").unwrap_or_default());
    Some(Action::Assign(Assign { target, value }))
}

/// Any value that starts with `$`, and not with an expression, means the input. Few but `$input` are meant to.
fn stands_for_input(value: &Node, step: &mut StepSource<'_>) -> bool {
    let text = value.to_parameter_text();
    let stands_for_input = text.starts_with('$') && !text.starts_with("${");
    if stands_for_input && text.trim_end() != "$input" {
        let message = format!("{} starts with `$`, so it stands for the step's input", quoted(&text));
        let hint = "write `${name}` for a variable, or `${'$'}` for a dollar sign at the start";
        step.report.warning(DiagnosticCode::InvalidExpression, value.position, message).hint(hint);
    }
    stands_for_input
}
