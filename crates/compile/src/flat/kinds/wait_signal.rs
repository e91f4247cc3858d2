//! `wait_signal` waits for a signal of a given name.

use toolwright_model::graph::{Action, TimeLimit, WaitSignal};
use toolwright_model::readers::{Bound, Integer};

use super::{Kind, StepSource};

pub(super) const KIND: Kind = Kind {
    name: "wait_signal",
    parameters: &["signal_name", "signal", "prompt", "message", "timeout_ms", "timeout_seconds", "timeout"],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    Some(Action::WaitSignal(WaitSignal {
        name: step.text_or(&["signal_name", "signal"], "default"),
        prompt: step.text(&["prompt", "message"]),
        limit: read_limit(step),
    }))
}

fn read_limit(step: &mut StepSource<'_>) -> Option<TimeLimit> {
    let is_set = |limit: &Integer| *limit != Integer::Literal(0);
    let millis = step.timeout(&["timeout_ms"], Bound::SignalTimeoutMs, 0).filter(is_set);
    if let (Some(Integer::Literal(..100)), Some(written)) = (&millis, step.parameters.get("timeout_ms")) {
        step.report.invalid(written.position, "`timeout_ms` must be at least 100").hint("write 0 for no deadline");
    }
    millis.map(TimeLimit::Millis).or_else(|| {
        let seconds = step.given_integer(&["timeout_seconds", "timeout"], Bound::SignalTimeoutSeconds, 0);
        seconds.filter(is_set).map(TimeLimit::Seconds)
    })
}
