//! Who may do what. A worker's word is not taken: each slice of a function is judged here before it is journaled.

mod granted;
mod package;
mod script;

use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::error::LogLine;
use toolwright_model::function::{Slice, SliceRecord};
use toolwright_model::journal::Event;
use toolwright_model::{EntryId, Error, Limit, Limits, Result};

use self::package::PackageRules;
use self::script::ScriptRules;
use crate::RunState;

/// What one function may do, given what it has done so far.
trait Rules {
    /// Calls are checked in the order that they were made, and one that is allowed may rule out a later one.
    fn check_call(&mut self, request: &EffectRequest) -> Result<()>;

    fn check_state_write(&self) -> Result<()>;

    /// What the function comes to, if it says that it has ended so.
    fn check_result(&self, result: Result<serde_json::Value>) -> Result<serde_json::Value> {
        result
    }
}

/// None if the slice comes late: its function has been cancelled, or its step has ended.
pub(crate) fn judge(
    state: &RunState,
    id: EffectId,
    slice: Slice,
    logs: Vec<LogLine>,
    limits: &Limits,
) -> Option<Event> {
    let (effect, work) = (state.outstanding(id)?, state.work(id.visit)?);
    let frame = effect.frame.as_ref().filter(|frame| frame.can_go_on())?;
    let rules: &mut dyn Rules = match (effect.callee(), &effect.request) {
        (Some(callee), _) => {
            &mut ScriptRules::new(callee, work.calls_of(frame), state.keys_above(effect), effect.open_key())
        }
        (None, EffectRequest::Function(function)) => {
            &mut PackageRules { function, run: &state.start, is_asking: work.is_asking(frame) }
        }
        _ => return None,
    };

    let Slice { state: written, asked, result } = slice;
    let verdict = written.as_ref().map_or(Ok(()), |_| rules.check_state_write()).and_then(|()| {
        limits.check(Limit::StepsPerRun, work.host_calls.len() + asked.calls.len(), "the host calls of the step")
    });
    let written = state.stage.as_ref().zip(written).filter(|_| verdict.is_ok());
    let mut record = SliceRecord { state: written.map(|(stage, new)| stage.describe_write(new)), ..Default::default() };
    match verdict.map_or_else(|error| Some(Err(error)), |()| result.map(|result| rules.check_result(result))) {
        Some(Ok(output)) => (record.result, record.logs) = (Some(Ok(output)), logs),
        Some(Err(mut error)) => {
            error.report.logs.get_or_insert(logs);
            record.result = Some(Err(error));
        }
        None => {
            let depth =
                state.callers(effect).count() + 1 + state.start.parent.as_ref().map_or(0, |above| above.depth as usize);
            let verdicts = asked.calls.iter().map(|call| match call.request {
                EffectRequest::Timer => Ok(()),
                EffectRequest::Tool { .. } if depth >= limits.get(Limit::CallDepth) => {
                    Err(limits.exceeded(Limit::CallDepth, "the call"))
                }
                _ => rules.check_call(&call.request),
            });
            record.refusals =
                verdicts.enumerate().filter_map(|(index, verdict)| Some((index, verdict.err()?))).collect();
            record.asked = asked;
        }
    }
    Some(Event::FunctionRan { effect: id, slice: record })
}

/// Every other command on a key would have to wait too.
pub(crate) fn check_may_wait(held_keys: &[(EntryId, String)]) -> Result<()> {
    held_keys.first().map_or(Ok(()), |(entry, _)| {
        Err(Error::forbidden(format!(
            "a handler of `{entry}` is waiting for this, and a handler cannot wait for a person"
        ))
        .with_hint("have the handler use `access.sendTo` or `access.createAgent`, which do not wait"))
    })
}
