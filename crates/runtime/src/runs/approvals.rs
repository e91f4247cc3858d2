//! The calls that wait for an operator.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::call::CallApproval;
use toolwright_model::wait::{OpenWait, Reply, Subject};
use toolwright_model::{EntryId, Error, Result, RunId, Scope, Timestamp};
use toolwright_store::{AuditAction, Commit, WaitRow};

use super::{RunView, Runs};
use crate::caller::Caller;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitingCall {
    #[serde(flatten)]
    pub call: CallApproval,
    /// The run that waits, and the entry that it is a run of.
    pub run_id: RunId,
    pub flow_name: EntryId,
    pub created_at: Timestamp,
}

impl Runs {
    /// None if the run has gone on since the row was read.
    pub(crate) async fn waiting_call(&self, scope: &Scope, row: &WaitRow) -> Result<Option<WaitingCall>> {
        let (state, _) = self.restore(scope, &row.run).await?;
        Ok(find(state.open_waits(), &row.id).map(|(_, waiting)| waiting))
    }

    /// The caller must be an operator. Returns once the run next waits or has ended, or after `patience`.
    pub(crate) async fn decide_call(
        &self,
        caller: &Caller,
        row: &WaitRow,
        approved: bool,
        reason: Option<String>,
        patience: Duration,
    ) -> Result<RunView> {
        let watch = self.watchers.watch(&caller.scope, &row.run);
        let (state, _) = self.restore(&caller.scope, &row.run).await?;
        let (wait, WaitingCall { call, .. }) = find(state.open_waits(), &row.id)
            .ok_or_else(|| Error::conflict(format!("{} is no longer waiting for {}", row.run, row.id)))?;
        let why = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let action = if approved { AuditAction::Approve } else { AuditAction::Reject };
        let audit = caller.audit(action, Some(call.revision), Some(format!("a call in {}{why}", row.run)));
        let mut commit = Commit::default();
        commit.audit(&caller.scope, Some(&call.entry), &audit);
        let reply = Reply { approved, feedback: reason.unwrap_or_default().into(), ..Reply::default() };
        self.settle(caller, &wait, reply, commit).await?;
        Ok(self.once_past(&wait, watch, RunView::of(&state), patience).await)
    }
}

fn find(waits: Vec<OpenWait>, id: &str) -> Option<(OpenWait, WaitingCall)> {
    let open = waits.into_iter().find(|open| open.id() == id)?;
    let Subject::Call(call) = open.wait.subject.clone() else { return None };
    let OpenWait { run_id, flow_name, created_at, .. } = open.clone();
    Some((open, WaitingCall { call: *call, run_id, flow_name, created_at }))
}
