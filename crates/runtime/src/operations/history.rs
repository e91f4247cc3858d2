//! Looking at what an entry has done, and keeping a call as a case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::identity::Role;
use toolwright_model::{CallId, EntryId, Result, Revision, json};
use toolwright_store::{CallFilter, Verdict};

use super::{Nature, Operation};
pub use crate::history::PinnedCase;
use crate::history::{self, Page};
use crate::{CallView, Caller, Runtime, Trace};

/// List a script's calls or a workflow's ended runs, newest first, each with its input and its output or error.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CallList {
    /// A script, a workflow or a tool.
    pub name: EntryId,
    /// Only failures, or only successes. Bad arguments and a `ToolError` are neither.
    pub failed: Option<bool>,
    pub revision: Option<Revision>,
    /// 20 by default.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<CallId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedCalls {
    pub calls: Vec<CallView>,
    /// Present if there are more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<CallId>,
}

impl Operation for CallList {
    const NAME: &'static str = "call_list";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedCalls;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedCalls> {
        let entry = runtime.catalog.named(&caller.scope, &self.name).await?;
        if self.revision.is_some() {
            runtime.catalog.revision(&caller.scope, &entry, self.revision).await?;
        }
        let filter = CallFilter {
            entry: &entry.id,
            revision: self.revision,
            verdict: self.failed.map(|failed| if failed { Verdict::Failed } else { Verdict::Succeeded }),
            before: self.cursor.as_ref(),
            limit: self.limit.unwrap_or(20).clamp(1, 1_000),
        };
        let (calls, has_more) = runtime.list_calls(&caller.scope, &filter).await?;
        Ok(ListedCalls { next_cursor: calls.last().filter(|_| has_more).map(|last| last.call_id.clone()), calls })
    }
}

/// See a call or a run step by step, with inputs, outputs, effects, logs, timings and errors.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetTrace {
    /// A `callId` or a `runId`.
    pub id: CallId,
    /// How many of the last steps. 100 by default.
    pub limit: Option<u32>,
    /// The `earlierSteps` of the page after.
    pub before: Option<u32>,
}

impl Operation for GetTrace {
    const NAME: &'static str = "trace";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = Trace;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Trace> {
        let before = self.before.map_or(usize::MAX, |before| before as usize);
        history::trace(
            runtime,
            &caller.scope,
            &self.id,
            Page { before, limit: self.limit.unwrap_or(100).max(1) as usize },
        )
        .await
    }
}

/// Make a recorded call or run, with its effects as mocks, a case that every later revision must pass.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CasePin {
    /// Or a run's id.
    pub call_id: CallId,
    /// The right answer. Without it the call must come out as it did or, if it failed, succeed.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    #[schemars(with = "Value")]
    pub output: Option<Value>,
    /// As in a case, for the effects that a failed call never got to.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub mocks: Option<Value>,
}

impl Operation for CasePin {
    const NAME: &'static str = "case_pin";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = PinnedCase;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<PinnedCase> {
        let mocks = self.mocks.as_ref().map_or(Ok(Vec::new()), toolwright_compile::mocks)?;
        history::pin(runtime, caller, &self.call_id, self.output, mocks).await
    }
}

/// Remove a pinned case.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CaseUnpin {
    pub call_id: CallId,
}

impl Operation for CaseUnpin {
    const NAME: &'static str = "case_unpin";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = PinnedCase;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<PinnedCase> {
        history::unpin(runtime, caller, &self.call_id).await
    }
}
