//! `evaluate` has a model score its input, and may take a branch if the score is low.

use toolwright_model::expression::{Interpolation, parse_number};
use toolwright_model::graph::{Action, DEFAULT_BRANCH, Evaluate};

use super::{Kind, StepSource, llm_call};
use crate::report::quoted;

const DEFAULT_THRESHOLD: &str = "3";

pub(super) const KIND: Kind = Kind {
    name: "evaluate",
    parameters: &[
        "criteria",
        "scale",
        "threshold",
        "on_below",
        "llm_timeout_ms",
        "timeout_ms",
        "agent_type",
        "agent_id",
    ],
    required_branches: Some(&[]),
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let evaluate = Evaluate {
        criteria: step.text_or(&["criteria"], "quality"),
        scale: step.text_or(&["scale"], "1-5"),
        threshold: read_threshold(step).unwrap_or_else(|| Interpolation::literal(DEFAULT_THRESHOLD)),
        on_below: step.text(&["on_below"]),
        timeout_ms: llm_call::deadline(step),
    };
    if let Some((written, key)) = step.parameters.non_blank("on_below").zip(evaluate.on_below.as_literal())
        && step.depth == 0
        && !step.branches.keys().any(|branch| branch == key.trim() || branch == DEFAULT_BRANCH)
    {
        step.report
            .ignored(written.position, format!("`on_below` is a branch key, and there is no branch {}", quoted(key)))
            .hint(format_args!("add it under `{}`, with the step to go to", step.branches.key));
    }
    Some(llm_call::unless_for_dotnet(Action::Evaluate(evaluate), step))
}

fn read_threshold(step: &mut StepSource<'_>) -> Option<Interpolation> {
    let written = step.parameters.non_blank("threshold")?;
    let threshold = step.interpolate(written);
    let Some(text) = threshold.as_literal().filter(|text| parse_number(text).is_none()) else { return Some(threshold) };
    let message = format!("{} is not a number, so the threshold is {DEFAULT_THRESHOLD}", quoted(text));
    step.report.ignored(written.position, message).hint("write, for example, `threshold: 3.5`");
    None
}
