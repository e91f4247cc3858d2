//! `human_input` waits for a person to answer a question.

use toolwright_model::graph::{Action, Ask, HumanInput, TimeLimit};
use toolwright_model::readers::{Bound, Integer};

use super::{Kind, StepSource};

pub(super) const KIND: Kind = Kind {
    name: "human_input",
    parameters: &[
        "prompt",
        "message",
        "delivery_target_id",
        "timeout",
        "timeout_seconds",
        "timeout_ms",
        "variable",
        "on_timeout",
    ],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let variable = step.text_or(&["variable"], "user_input");
    step.variables.assign(&variable);
    let ask = read_ask(step, "Please enter your answer.", 1800);
    Some(Action::HumanInput(HumanInput { ask, variable, on_timeout: step.text_or(&["on_timeout"], "fail") }))
}

/// `default_seconds` stands in for an interpolated limit that comes out blank.
pub(super) fn read_ask(step: &mut StepSource<'_>, default_prompt: &str, default_seconds: u64) -> Ask {
    let seconds = step.given_integer(&["timeout", "timeout_seconds"], Bound::HumanTimeoutSeconds, default_seconds);
    Ask {
        prompt: step.text_or(&["prompt", "message"], default_prompt),
        delivery_target_id: step.text(&["delivery_target_id"]),
        limit: seconds.map(TimeLimit::Seconds).or_else(|| read_millis(step, default_seconds * 1000)),
    }
}

/// A literal is rounded up to seconds here, so that it is held to their bound.
fn read_millis(step: &mut StepSource<'_>, default: u64) -> Option<TimeLimit> {
    let written = step.parameters.non_blank("timeout_ms");
    let seconds = match written.map(|value| (value.to_parameter_text().trim().parse::<u64>(), value.position)) {
        None => step.at_most(Bound::HumanTimeoutSeconds, step.timeout_ms?.div_ceil(1000)),
        Some((Ok(millis), position)) => {
            step.bounded("timeout_ms / 1000", &millis.div_ceil(1000).to_string(), Bound::HumanTimeoutSeconds, position)?
        }
        // No other bound on milliseconds reaches to a day.
        Some((Err(_), _)) => {
            return step.given_integer(&["timeout_ms"], Bound::LlmTimeoutMs, default).map(TimeLimit::Millis);
        }
    };
    Some(TimeLimit::Seconds(Integer::Literal(seconds)))
}
