//! `delay` passes its input on after a while.

use toolwright_model::graph::{Action, Delay};
use toolwright_model::readers::Bound;

use super::{Kind, StepSource};

pub(super) const KIND: Kind =
    Kind { name: "delay", parameters: &["duration_ms", "duration", "delay_ms"], required_branches: None, compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    Some(Action::Delay(Delay { duration_ms: step.integer(KIND.parameters, Bound::DelayMs, 1000) }))
}
