//! Answers and signals: who may give them, and how the first one wins.

use std::time::Duration;

use serde_json::json;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::journal::Message;
use toolwright_model::wait::{OpenWait, Reply, Subject, signal_name};
use toolwright_model::{Error, Limit, Result, RunId, Text, json};
use toolwright_store::Commit;

use super::driver::Urgency;
use super::watchers::Watch;
use super::{RunView, Runs, complete};
use crate::caller::Caller;
use crate::fresh;

/// Which of a run's waits an answer is for.
pub(crate) enum Addressed<'a> {
    Action(&'a str),
    Step(&'a str),
}

impl Runs {
    /// `read` makes the reply, given what was asked. Returns once the run next waits or has ended, or after `patience`.
    pub(crate) async fn answer(
        &self,
        caller: &Caller,
        id: &RunId,
        addressed: Addressed<'_>,
        read: impl FnOnce(&Subject) -> Result<Reply>,
        patience: Duration,
    ) -> Result<RunView> {
        let watch = self.watchers.watch(&caller.scope, id);
        let (state, _) = self.restore(&caller.scope, id).await?;
        let (view, waits) = (RunView::of(&state), state.open_waits());
        let (found, what) = match addressed {
            Addressed::Action(action) => (waits.iter().find(|wait| wait.id() == action), "the action"),
            Addressed::Step(step) => {
                (waits.iter().filter(|wait| wait.step_name == step).min_by_key(|wait| wait.run_id != *id), "that step")
            }
        };
        let wait = found.ok_or_else(|| {
            Error::conflict(format!("the run is {}, and is not waiting for an answer to {what}", view.status))
                .with_hint("`get_run` gives its `pendingActions`")
        })?;
        self.check_authority(caller, wait)?;
        let reply = complete(&wait.wait.subject, read(&wait.wait.subject)?)?;
        self.settle(caller, wait, reply, Commit::default()).await?;
        Ok(self.once_past(wait, watch, view, patience).await)
    }

    /// With a `step`, a signal that comes early is held for it. Without one, exactly one step must be waiting.
    pub(crate) async fn signal(
        &self,
        caller: &Caller,
        id: &RunId,
        name: &str,
        step: Option<String>,
        payload: Text,
        patience: Duration,
    ) -> Result<RunView> {
        let (watch, name) = (self.watchers.watch(&caller.scope, id), signal_name(name));
        let (state, _) = self.restore(&caller.scope, id).await?;
        let (view, mut waits) = (RunView::of(&state), state.open_waits());
        waits.retain(|wait| {
            wait.wait.subject == Subject::signal(&name) && step.as_ref().is_none_or(|step| *step == wait.step_name)
        });
        let reply = Reply { approved: true, text: payload, by: caller.name(), ..Reply::default() };
        match (waits.as_slice(), step) {
            ([wait], _) => {
                self.settle(caller, wait, reply, Commit::default()).await?;
                Ok(self.once_past(wait, watch, view, patience).await)
            }
            ([], Some(step)) if !view.status.has_ended() => {
                let held = state.held_bytes(fresh::now()) + step.len() + name.len() + reply.text.len();
                self.config.limits.check(Limit::ValueMb, held, "the signals that came early")?;
                self.post(&caller.scope, id, Message::Signal { step, name, reply }, Commit::default()).await?;
                Ok(view)
            }
            ([], _) => Err(Error::conflict(format!(
                "the run is {}, and no step is waiting for the signal `{}`",
                view.status,
                excerpt(&name)
            ))
            .with_suggestion(
                (!view.status.has_ended()).then(|| "with a `stepId`, an early signal is held for ten minutes".into()),
            )),
            (several, _) => {
                Err(Error::conflict(format!("{} steps are waiting for the signal `{name}`", several.len()))
                    .with_hint("name one by its `stepId` and its `runId`, which `pendingActions` gives"))
            }
        }
    }

    fn check_authority(&self, caller: &Caller, wait: &OpenWait) -> Result<()> {
        let approvers = match &wait.wait.subject {
            Subject::Approval { approvers, .. } => approvers.as_slice(),
            Subject::Signal { name } => {
                return Err(Error::invalid_request(format!("that step waits for the signal `{name}`"))
                    .with_hint("send it with `signal_run`"));
            }
            Subject::Confirmation => &[][..],
            Subject::Call(_) => {
                return Err(Error::forbidden("only an operator may approve a call")
                    .with_hint(format!("ask them to run `toolwright approvals approve {}`", wait.id())));
            }
            Subject::AgentTask(_) => {
                return Err(Error::conflict("that step waits for its Agent, and not for a person"));
            }
            Subject::Input { .. } | Subject::Secret { .. } | Subject::Questions { .. } => return Ok(()),
        };
        if caller.is_agent() && !self.config.mcp.relay_confirmations {
            return Err(Error::forbidden("only a person may give a confirmation")
                .with_hint(format!("ask them to run `toolwright runs answer {}`", wait.run_id)));
        }
        if !approvers.is_empty()
            && caller.label().is_none_or(|label| approvers.iter().all(|approver| approver != label))
        {
            return Err(Error::forbidden(format!("only these may answer: {}", approvers.join(", ")))
                .with_hint("use a token with one of those labels, which `toolwright token create --label` makes"));
        }
        Ok(())
    }

    /// `commit` goes through only if this is the first answer.
    pub(super) async fn settle(
        &self,
        caller: &Caller,
        wait: &OpenWait,
        mut reply: Reply,
        mut commit: Commit,
    ) -> Result<()> {
        let (scope, holder, action) = (&caller.scope, &wait.run_id, wait.id());
        let texts = reply.text.len() + reply.edited_content.len() + reply.feedback.len();
        let size = texts + reply.answer.as_ref().map_or(0, json::encoded_length);
        self.config.limits.check(Limit::ValueMb, size, "the answer")?;
        if let Some(deadline) = wait.deadline.filter(|deadline| *deadline <= fresh::now()) {
            self.driver.wake(scope, holder, Urgency::Mail);
            return Err(Error::conflict(format!("the time to answer ran out at {deadline}")));
        }
        commit.claim_wait(holder, &action);
        if let Subject::Secret { variable, .. } = &wait.wait.subject {
            self.keep_secret(&mut commit, holder, variable, &reply.text)?;
            reply = Reply { approved: reply.approved, is_withheld: !reply.text.is_empty(), ..Reply::default() };
        }
        let result = Ok(json!(Reply { by: caller.name(), ..reply }));
        self.post(scope, holder, Message::Settle { effect: wait.effect, result }, commit).await
    }

    pub(super) async fn once_past(&self, wait: &OpenWait, watch: Watch, view: RunView, patience: Duration) -> RunView {
        let action = wait.id();
        let has_gone_on =
            |view: &RunView| view.is_at_rest() && view.pending_actions.iter().all(|open| open.id != action);
        self.until(watch, view, patience, has_gone_on).await
    }
}
