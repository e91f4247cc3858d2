//! `secure_input` waits for a person to give a secret, which only a connector is sent.

use toolwright_model::graph::{Action, SecureInput};

use super::{Kind, StepSource, human_input};

pub(super) const KIND: Kind = Kind {
    name: "secure_input",
    parameters: &[
        "prompt",
        "message",
        "delivery_target_id",
        "timeout",
        "timeout_seconds",
        "timeout_ms",
        "variable",
        "on_timeout",
        "allow_empty",
        "redacted_output",
        "masked_output",
        "display_value",
    ],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    Some(Action::SecureInput(SecureInput {
        ask: human_input::read_ask(step, "Please enter the secret.", 1800),
        variable: step.text_or(&["variable"], "secure_input"),
        on_timeout: step.text_or(&["on_timeout"], "fail"),
        allow_empty: step.text_or(&["allow_empty"], "false"),
        mask: step.text_or(&["redacted_output", "masked_output", "display_value"], "[secure input captured]"),
    }))
}
