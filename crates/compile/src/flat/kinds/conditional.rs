//! `conditional` takes its `true` or its `false` branch.

use toolwright_model::DiagnosticCode;
use toolwright_model::expression::{Expression, Interpolation};
use toolwright_model::graph::{Action, Conditional};

use super::{Kind, StepSource};

pub(super) const KIND: Kind =
    Kind { name: "conditional", parameters: &["condition"], required_branches: Some(&["true", "false"]), compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let condition = step.optional("condition").unwrap_or_else(|| Interpolation::literal("default"));
    if let Some(written) = step.parameters.get("condition").filter(|_| looks_like_comparison(&condition)) {
        let message = "this condition compares nothing: it is a keyword to look for in the step's input";
        let hint = "compare with a function, as in `${gt(total, 100)}` or `${eq(tier, 'gold')}`";
        step.report.warning(DiagnosticCode::InvalidExpression, written.position, message).hint(hint);
    }
    Some(Action::Conditional(Conditional { condition }))
}

fn looks_like_comparison(Interpolation(parts): &Interpolation) -> bool {
    let is_operator = |word: &str| matches!(word, "==" | "===" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||");
    parts.iter().any(|part| matches!(part, Expression::Text(text) if text.split_whitespace().any(is_operator)))
}
