//! `human_approval` waits for a person to approve or reject its input.

use toolwright_model::graph::{Action, HumanApproval};

use super::{Kind, StepSource, human_input};

pub(super) const KIND: Kind = Kind {
    name: "human_approval",
    parameters: &[
        "prompt",
        "message",
        "delivery_target_id",
        "timeout",
        "timeout_seconds",
        "timeout_ms",
        "on_reject",
        "approvers",
    ],
    required_branches: Some(&[]),
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let approval = HumanApproval {
        ask: human_input::read_ask(step, "Do you approve?", 3600),
        on_reject: step.text_or(&["on_reject"], "fail"),
        approvers: step.text(&["approvers"]),
    };
    Some(Action::HumanApproval(approval))
}
