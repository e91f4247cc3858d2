//! Hides a canary's failure from its caller. Until a canary has acted, nobody could tell that it had been tried.

use toolwright_model::function::SliceRecord;
use toolwright_model::journal::Event;

use crate::RunState;

/// The event itself, unless it is such a failure. Then it is the one that starts over on the live revision.
pub(crate) fn instead_of(event: Event, state: &RunState) -> Event {
    match &event {
        Event::RunFailed { error } if state.start.fallback.is_some() && !state.has_acted && !error.is_meant() => {
            Event::FellBack { error: error.clone() }
        }
        Event::EffectSettled { effect, result: Err(error) }
        | Event::FunctionRan { effect, slice: SliceRecord { result: Some(Err(error)), .. } }
            if let Some(call) = state.outstanding(*effect)
                && call.callee().is_some_and(|callee| callee.is_canary)
                && !call.has_acted
                && !error.is_meant() =>
        {
            Event::EffectRestarted { effect: *effect, error: Some(error.clone()) }
        }
        _ => event,
    }
}
