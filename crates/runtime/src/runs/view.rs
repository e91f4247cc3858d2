//! A run as its callers see it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_machine::{RunState, Task};
use toolwright_model::identity::{AgentExecutor, Role, Source};
use toolwright_model::journal::Cursor;
use toolwright_model::task::OpenTask;
use toolwright_model::wait::Subject;
use toolwright_model::{EntryId, Error, Revision, RunId, Text, Timestamp, is_default, json, trigger};
use toolwright_store::RunStatus;

use super::PendingAction;
use crate::caller::Caller;
use crate::calls::CallResult;
use crate::catalog::LiveIndex;
use crate::fresh;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub run_id: RunId,
    pub flow_name: EntryId,
    pub revision: Revision,
    /// A cancelled run is `failed`, with the error `RUN_STOPPED`. One that sleeps on a timer is `running`.
    pub status: RunStatus,
    /// It is held where it is until an operator lifts a halt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub halted: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub execution: Execution,
    /// Present if a trigger started it: its `type` and `time`, and for a webhook or an event its `id` and `event`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub trigger: BTreeMap<String, Text>,
    /// The current step, or the last one reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor: Option<CursorView>,
    /// The last 1,000 steps visited.
    pub path: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Text>,
    /// For a run that is one call of a tool, once it has completed: what `tool_call` would have given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<CallResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_error: Option<Error>,
    /// The oldest of `pendingActions`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_action: Option<PendingAction>,
    /// Every wait that is open, in this run and in those that it has called.
    pub pending_actions: Vec<PendingAction>,
    /// The Agent step that waits for an MCP client to play it, beginning with `claim_agent_call`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_agent_call: Option<OpenTask>,
    /// The run that called this one, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_run_id: Option<RunId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    pub source: Source,
    pub agent_executor: AgentExecutor,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CursorView {
    pub stage_name: String,
    pub step_name: String,
}

impl RunView {
    pub(crate) fn of(state: &RunState) -> Self {
        let (start, ending) = (&state.start, state.ending.clone());
        let (waits, status) = (state.open_waits(), status_of(state));
        let called_task = waits.iter().find_map(|open| match &open.wait.subject {
            Subject::AgentTask(task) => Some(task.clone()),
            _ => None,
        });
        let pending_agent_call = state.task().filter(Task::is_open).map(|task| task.view()).or(called_task);
        let pending_actions: Vec<PendingAction> = waits.into_iter().filter_map(PendingAction::of).collect();
        let (output, result) = (ending.clone().and_then(Result::ok), CallResult::of_run(state));
        Self {
            run_id: start.run_id.clone(),
            flow_name: start.flow_name.clone(),
            revision: start.revision,
            status,
            halted: false,
            created_at: state.created_at,
            updated_at: state.updated_at,
            execution: Execution { source: start.heritage.source, agent_executor: start.heritage.agent_executor },
            trigger: trigger::facts(&start.variables),
            cursor: state.cursor().map(CursorView::from),
            path: state.path.iter().cloned().collect(),
            output: result.as_ref().map(|result| json::to_text(&result.output).into()).or(output),
            result,
            last_error: ending.and_then(Result::err),
            pending_action: pending_actions.first().cloned(),
            pending_actions,
            pending_agent_call,
            parent_run_id: start.parent.as_ref().map(|parent| parent.run_id.clone()),
        }
    }

    pub(super) fn within(live: &LiveIndex, state: &RunState) -> Self {
        Self { halted: live.halt_of_run(state).is_some(), ..Self::of(state) }
    }

    /// Whether it has ended, or waits for something whose time has not run out.
    pub fn is_at_rest(&self) -> bool {
        let is_overdue = |action: &PendingAction| action.expires_at.is_some_and(|expiry| expiry <= fresh::now());
        self.status != RunStatus::Running && !self.pending_actions.iter().any(is_overdue)
    }

    pub(crate) fn shown_to(self, caller: &Caller) -> Self {
        let is_author = caller.role >= Role::Author;
        let result = self.result.map(|result| CallResult { logs: result.logs.filter(|_| is_author), ..result });
        Self { result, last_error: self.last_error.map(|error| caller.shown(error)), ..self }
    }
}

impl From<&Cursor> for CursorView {
    fn from(cursor: &Cursor) -> Self {
        Self { stage_name: cursor.stage_name.clone(), step_name: cursor.step_name.clone() }
    }
}

pub(super) fn status_of(state: &RunState) -> RunStatus {
    match state.ending {
        None if state.is_waiting() || state.task().is_some_and(|task| task.is_open()) => RunStatus::Waiting,
        None => RunStatus::Running,
        Some(Ok(_)) => RunStatus::Completed,
        Some(Err(_)) => RunStatus::Failed,
    }
}
