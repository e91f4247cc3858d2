//! A workflow's run that has ended, as one call of that workflow. So the two kinds of entry are counted, listed and
//! replayed alike.

use serde_json::Value;
use toolwright_machine::RunState;
use toolwright_model::{Error, Result, Revision, Text, json};
use toolwright_store::CallRecord;

/// It goes by the run's id. None for inline YAML, and for a run that is a script's call, which has its record already.
pub(super) fn record_of(state: &RunState, ending: &Result<Text>) -> Option<CallRecord> {
    let run = Some(&state.start).filter(|run| run.revision != Revision::INLINE && run.call.is_none())?;
    let clipped = |text: &str| json::clipped(Value::from(text));
    let (id, result) = (run.run_id.as_str().parse().ok()?, ending.as_deref().map(clipped).map_err(Error::clone));
    Some(CallRecord {
        is_released: run.released,
        run_id: Some(run.run_id.clone()),
        duration_ms: state.updated_at.since(state.created_at).as_millis() as u64,
        ..CallRecord::new(id, run.pin(), state.created_at, clipped(&run.input), result)
    })
}

/// Of the try that a run has fallen back from.
pub(super) fn record_of_canary(state: &RunState, revision: Revision, error: &Error) -> Option<CallRecord> {
    let record = record_of(state, &Err(error.clone()))?;
    Some(CallRecord { call_id: format!("{}-canary", record.call_id).parse().ok()?, revision, ..record })
}
