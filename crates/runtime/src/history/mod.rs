//! What has been recorded, and the uses of it: looking at it, doing it again on a draft, and pinning it as a case.

mod pins;
mod recording;
mod replay;
mod run_graph;
mod shadows;
mod timeline;
mod trace;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::call::Handler;
use toolwright_model::error::LogLine;
use toolwright_model::{CallId, EntryId, Error, Result, Revision, RunId, Scope, Timestamp, json};
use toolwright_store::{CallFilter, CallRecord, Verdict};

pub use self::pins::PinnedCase;
pub(crate) use self::pins::{pin, unpin};
pub(crate) use self::replay::Replayer;
pub use self::replay::{Difference, ReplayReport};
pub(crate) use self::run_graph::RunGraph;
pub(crate) use self::run_graph::run_graph;
pub(crate) use self::shadows::Shadows;
pub(crate) use self::trace::{Page, trace};
pub use self::trace::{Trace, Traced};
use crate::Runtime;

/// A list of calls with large values ends early.
const LISTED_BYTES: usize = 2 << 20;

/// A call of a script, or a run of a workflow, that has ended. A value past 64 KiB is clipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallView {
    pub call_id: CallId,
    pub entry: EntryId,
    pub revision: Revision,
    pub ok: bool,
    pub verdict: Verdict,
    pub at: Timestamp,
    pub duration_ms: u64,
    pub cpu_micros: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    /// For a behaviour: its command, `signal <name> of <key>` or `event <type>`. For any other script, its tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handler: Option<String>,
    pub input: Value,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub output: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
}

impl Runtime {
    /// Newest first, and whether there may be more.
    pub(crate) async fn list_calls(&self, scope: &Scope, filter: &CallFilter<'_>) -> Result<(Vec<CallView>, bool)> {
        self.calls.recorder.flush().await;
        let ids = self.store.calls(scope, &CallFilter { limit: filter.limit + 1, ..*filter }).await?;
        let (mut calls, mut bytes) = (Vec::new(), 0);
        for id in ids.iter().take(filter.limit as usize) {
            calls.extend(self.store.call(scope, id).await?.map(CallView::from));
            bytes += json::encoded_length(&calls.last());
            if bytes > LISTED_BYTES {
                break;
            }
        }
        let has_more = calls.len() < ids.len();
        Ok((calls, has_more))
    }

    /// A run that is only a call of a script goes by either id.
    async fn recorded_call(&self, scope: &Scope, id: &CallId) -> Result<CallRecord> {
        self.calls.recorder.flush().await;
        let mut record = self.store.call(scope, id).await?;
        if record.is_none() {
            record = self.store.call(scope, &crate::fresh::call_id_of(&id.as_str().parse()?)).await?;
        }
        record.ok_or_else(|| {
            Error::not_found(format!("there is no record of `{id}`"))
                .with_hint("`call_list` gives the calls and runs that have ended")
        })
    }
}

impl From<CallRecord> for CallView {
    fn from(record: CallRecord) -> Self {
        let record = CallRecord { error: full_error(&record), ..record };
        let CallRecord { call_id, entry, revision, verdict, at, duration_ms, cpu_micros, run_id, error, logs, .. } =
            record;
        let (ok, input, output) = (error.is_none(), json::clipped(record.input), record.output.map(json::clipped));
        let handler = record.circumstances.and_then(|circumstances| match circumstances.handler {
            Handler::Tool(name) => name.map(|name| name.to_string()),
            Handler::Signal { key, name, .. } => Some(format!("signal {name} of {key}")),
            Handler::Event(kind) => Some(format!("event {kind}")),
        });
        Self {
            call_id,
            entry,
            revision,
            ok,
            verdict,
            at,
            duration_ms,
            cpu_micros,
            run_id,
            handler,
            input,
            output,
            error,
            logs,
        }
    }
}

/// As its caller got it. A record holds what ran, its input and its logs only once.
fn full_error(record: &CallRecord) -> Option<Error> {
    let mut error = record.error.clone()?;
    if record.circumstances.is_some() {
        error.blame(record.pin(), record.input.clone(), record.logs.clone());
    }
    Some(error)
}
