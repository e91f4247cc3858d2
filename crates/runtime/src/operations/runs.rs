//! Running live workflows, and following their runs.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::identity::{Role, Source};
use toolwright_model::{EntryId, Error, Limit, Result, RunId, Text};
use toolwright_store::{RunFilter, RunStatus};

use super::{Nature, Operation, PATIENCE};
use crate::cases::Rehearsed;
use crate::{Caller, PendingAction, RunView, Runtime};

/// Run a live workflow. Returns once the run has ended or is `waiting` for one of its `pendingActions` or for its
/// `pendingAgentCall`, which you take with `claim_agent_call`, or after `waitMs`; follow one that is still `running` with
/// `get_run`. The run goes on whatever happens to this request.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Flow {
    pub flow_name: EntryId,
    /// The run's input, as text. Send structured input as JSON text.
    pub intent: Text,
    /// For 24 hours, a request with the same key gets the run of the first.
    pub idempotency_key: Option<String>,
    /// 45000 by default.
    pub wait_ms: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunResult {
    pub run: RunView,
    /// What a dry run would have done, each as `{kind, request}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Value>>,
}

impl Operation for Flow {
    const NAME: &'static str = "flow";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let start = runtime.live_start(caller, &self.flow_name, self.intent).await?;
        check_intent(runtime, caller, &start.input)?;
        let patience = patience(self.wait_ms, PATIENCE);
        let run = match &self.idempotency_key {
            Some(key) => runtime.runs.start_once(&caller.scope, start, key, patience).await?,
            None => runtime.runs.start(&caller.scope, start, None, patience).await?,
        };
        Ok(RunResult::new(run, caller))
    }
}

/// Get a run: its status, the steps it took, and its output or error.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetRun {
    pub run_id: RunId,
    /// How long to wait while it is `running`. 0 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for GetRun {
    const NAME: &'static str = "get_run";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let run = runtime.runs.view(&caller.scope, &self.run_id, patience(self.wait_ms, Duration::ZERO)).await?;
        Ok(RunResult::new(run, caller))
    }
}

/// Stop a run and those that it has called. It then fails with `RUN_STOPPED`. A run that has ended stays as it is.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CancelRun {
    pub run_id: RunId,
    /// It becomes the message of the run's error.
    pub reason: Option<String>,
}

impl Operation for CancelRun {
    const NAME: &'static str = "cancel_run";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let reason = self.reason.unwrap_or_else(|| format!("the run was cancelled by {}", caller.name()));
        let reason = reason[..reason.floor_char_boundary(4_096)].to_owned();
        Ok(RunResult::new(runtime.runs.cancel(&caller.scope, &self.run_id, reason, PATIENCE).await?, caller))
    }
}

/// Take up a failed run at the step that failed, as a new run on the same revision. It works once for each run.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RetryRun {
    pub run_id: RunId,
    /// 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for RetryRun {
    const NAME: &'static str = "retry_run";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        Ok(RunResult::new(runtime.runs.retry(caller, &self.run_id, patience(self.wait_ms, PATIENCE)).await?, caller))
    }
}

/// List runs, newest first.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ListRuns {
    pub flow_name: Option<EntryId>,
    pub status: Option<RunStatus>,
    /// 100 by default, and 1000 at most.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<RunId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedRuns {
    pub runs: Vec<RunView>,
    /// Present if there are more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<RunId>,
}

impl Operation for ListRuns {
    const NAME: &'static str = "list_runs";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedRuns;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedRuns> {
        let limit = self.limit.unwrap_or(100).clamp(1, 1_000);
        let filter = RunFilter {
            entry: self.flow_name.as_ref(),
            status: self.status,
            before: self.cursor.as_ref(),
            limit: limit + 1,
        };
        ListedRuns::of(runtime, caller, &runtime.store.runs(&caller.scope, &filter).await?, limit).await
    }
}

/// List the runs that wait for a person's answer, oldest first.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuestionList {
    /// 100 by default, and 1000 at most.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<RunId>,
}

impl Operation for QuestionList {
    const NAME: &'static str = "question_list";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = ListedRuns;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedRuns> {
        let limit = self.limit.unwrap_or(100).clamp(1, 1_000);
        let ids = runtime.store.asking_runs(&caller.scope, self.cursor.as_ref(), limit + 1).await?;
        let mut listed = ListedRuns::of(runtime, caller, &ids, limit).await?;
        listed.runs.retain(|run| run.pending_actions.iter().any(PendingAction::is_question));
        Ok(listed)
    }
}

impl ListedRuns {
    /// An id past the `limit` means that there are more.
    async fn of(runtime: &Runtime, caller: &Caller, ids: &[RunId], limit: u32) -> Result<Self> {
        /// A page of runs with large outputs ends early.
        const PAGE_BYTES: usize = 8 << 20;
        let (mut runs, mut bytes) = (Vec::new(), 0);
        for id in ids.iter().take(limit as usize) {
            let run = runtime.runs.view(&caller.scope, id, Duration::ZERO).await?.shown_to(caller);
            bytes += toolwright_model::json::encoded_length(&run);
            runs.push(run);
            if bytes > PAGE_BYTES {
                break;
            }
        }
        let next_cursor = runs.last().filter(|_| runs.len() < ids.len()).map(|last| last.run_id.clone());
        Ok(Self { runs, next_cursor })
    }
}

impl RunResult {
    pub(super) fn new(run: RunView, caller: &Caller) -> Self {
        Self { run: run.shown_to(caller), effects: None }
    }
}

impl From<Rehearsed> for RunResult {
    fn from(rehearsed: Rehearsed) -> Self {
        Self { run: RunView::of(&rehearsed.state), effects: Some(rehearsed.effects) }
    }
}

pub(super) fn patience(wait_ms: Option<u32>, default: Duration) -> Duration {
    wait_ms.map_or(default, |millis| Duration::from_millis(millis.into()))
}

/// A blank intent from a program is a mistake. At the command line it only means that no input was given.
pub(super) fn check_intent(runtime: &Runtime, caller: &Caller, intent: &str) -> Result<()> {
    if intent.trim().is_empty() && caller.source != Source::Cli {
        let message = "must not be blank; send `{}` to a workflow that needs no input";
        return Err(Error::invalid_argument("intent", message));
    }
    runtime.config.limits.check(Limit::ValueMb, intent.len(), "the intent")
}
