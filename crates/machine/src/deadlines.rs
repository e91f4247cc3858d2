//! When a step or an effect runs out of time, and the error that it then gets.

use std::time::Duration;

use serde_json::Value;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::Step;
use toolwright_model::journal::{Event, Part};
use toolwright_model::{Error, ErrorCode, Timestamp};

use crate::state::{Effect, RunState};

/// An effect that reaches its deadline fails with `STEP_TIMED_OUT`. Its step decides what that means.
pub(crate) fn expire(state: &RunState, now: Timestamp) -> Option<Event> {
    let overdue = state.outstanding_effects().filter(|effect| effect.deadline.is_some_and(|deadline| deadline <= now));
    let effect = overdue.min_by_key(|effect| effect.deadline)?;
    let result = if effect.request == EffectRequest::Timer {
        Ok(Value::Null)
    } else {
        let (step, work) = state.visit(effect.id.visit).and_then(|visit| Some((&visit.name, visit.work()?)))?;
        let first = work.effects.iter().find(|earlier| earlier.deadline == effect.deadline)?;
        let allowed = effect.deadline?.since(first.requested_at).as_millis();
        Err(timeout_of(step, allowed, now.since(effect.deadline?)))
    };
    Some(Event::EffectSettled { effect: effect.id, result })
}

pub(crate) fn deadline(step: &Step, part: Part, now: Timestamp) -> Option<Timestamp> {
    step.timeout_ms.filter(|_| part == Part::Main).map(|timeout| now.plus_millis(timeout))
}

pub(crate) fn timed_out(state: &RunState, step: &Step, overdue: Duration) -> Error {
    let is_unknown = state.outstanding_effects().any(Effect::is_unsafe_to_abandon);
    timeout_of(&step.id, step.timeout_ms.unwrap_or_default().into(), overdue)
        .with_suggestion(is_unknown.then(|| "a request was on its way, and may have taken effect".into()))
}

/// A deadline that is noticed late has passed while the run was halted or its server was down, which is not its fault.
fn timeout_of(step: &str, allowed_ms: u128, overdue: Duration) -> Error {
    const PUNCTUAL: Duration = Duration::from_millis(250);
    let error = Error::new(ErrorCode::StepTimedOut, format!("step `{step}` timed out after {allowed_ms} ms"));
    if overdue > PUNCTUAL { error.blameless() } else { error }
}
