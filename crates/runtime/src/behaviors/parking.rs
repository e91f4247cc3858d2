//! A message that cannot be handled. Nobody waits for one, so it is left among its recipient's failures.

use serde_json::Value;
use toolwright_model::call::Handler;
use toolwright_model::effect::Pin;
use toolwright_model::journal::RunStart;
use toolwright_model::{EntryId, Error, ErrorCode, RunId, Scope, json};
use toolwright_store::{CallRecord, Commit, Verdict};

use crate::fresh;

pub(super) struct Parked<'a> {
    pub pin: Pin,
    pub sender: &'a EntryId,
    pub handler: &'a Handler,
    pub input: Value,
    /// Absent if it was never delivered.
    pub run_id: Option<RunId>,
}

/// For a run that has failed. It does nothing unless that is a message's, and was not cancelled.
pub(crate) fn park_run(commit: &mut Commit, scope: &Scope, run: &RunStart, cause: &Error) {
    let Some(call) = run.call.as_ref().filter(|_| cause.code != ErrorCode::RunStopped) else { return };
    let Some(sender) = &call.sender else { return };
    let input = serde_json::from_str(&run.input).unwrap_or_default();
    let cause = cause.clone().with_hint(format!("once that is mended, `toolwright runs retry {}`", run.run_id));
    Parked { pin: run.pin(), sender, handler: &call.handler, input, run_id: Some(run.run_id.clone()) }
        .record(commit, scope, cause);
}

impl Parked<'_> {
    /// It does not count against the revision: each attempt that was its fault has done so already.
    pub(super) fn record(self, commit: &mut Commit, scope: &Scope, cause: Error) {
        let Self { pin, sender, handler, input, run_id } = self;
        let what = match handler {
            Handler::Tool(name) => {
                format!("the message from `{sender}` to `{}`", name.as_ref().map_or("", |name| name.as_str()))
            }
            Handler::Event(kind) => format!("the event `{kind}` from `{sender}`"),
            Handler::Signal { key, name, .. } => format!("the signal `{name}` to the key `{key}`"),
        };
        let error = Error { message: format!("{what} is parked: {}", cause.message), ..cause };
        let record = CallRecord::new(fresh::id("CALL"), pin, fresh::now(), json::clipped(input), Err(error));
        let record = CallRecord { verdict: Verdict::Failed, run_id, ..record };
        commit.record_call(scope, &record);
    }
}
