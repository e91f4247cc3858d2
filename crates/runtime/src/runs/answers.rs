//! Answers and signals: who may give them, and how the first one wins.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::error::Issue;
use toolwright_model::journal::Message;
use toolwright_model::wait::{OpenWait, Reply, Subject, signal_name};
use toolwright_model::{Error, Limit, Result, RunId, Text};
use toolwright_store::Commit;

use super::driver::Urgency;
use super::watchers::Watch;
use super::{RunView, Runs};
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
        let watch = self.watchers.watch(id);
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
        self.settle(caller, wait, read(&wait.wait.subject)?, watch, view, patience).await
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
        let (watch, name) = (self.watchers.watch(id), signal_name(name));
        let (state, _) = self.restore(&caller.scope, id).await?;
        let (view, mut waits) = (RunView::of(&state), state.open_waits());
        waits.retain(|wait| {
            wait.wait.subject == Subject::signal(&name) && step.as_ref().is_none_or(|step| *step == wait.step_name)
        });
        let reply = Reply { approved: true, text: payload, by: caller.name(), ..Reply::default() };
        match (waits.as_slice(), step) {
            ([wait], _) => self.settle(caller, wait, reply, watch, view, patience).await,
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

    async fn settle(
        &self,
        caller: &Caller,
        wait: &OpenWait,
        mut reply: Reply,
        watch: Watch,
        view: RunView,
        patience: Duration,
    ) -> Result<RunView> {
        let (scope, holder, action) = (&caller.scope, &wait.run_id, wait.id());
        self.config.limits.check(
            Limit::ValueMb,
            reply.text.len() + reply.edited_content.len() + reply.feedback.len(),
            "the answer",
        )?;
        if let Some(deadline) = wait.deadline.filter(|deadline| *deadline <= fresh::now()) {
            self.driver.wake(scope, holder, deadline, Urgency::Mail);
            return Err(Error::conflict(format!("the time to answer ran out at {deadline}")));
        }
        let mut commit = Commit::default();
        commit.claim_wait(holder, &action);
        if let Subject::Secret { variable, .. } = &wait.wait.subject {
            self.keep_secret(&mut commit, holder, variable, &reply.text)?;
            reply = Reply { approved: reply.approved, is_withheld: !reply.text.is_empty(), ..Reply::default() };
        }
        let result = Ok(json!(Reply { by: caller.name(), ..reply }));
        self.post(scope, holder, Message::Settle { effect: wait.effect, result }, commit).await?;
        let has_gone_on =
            |view: &RunView| view.is_at_rest() && view.pending_actions.iter().all(|open| open.id != action);
        Ok(self.until(watch, view, patience, has_gone_on).await)
    }
}

/// Reads an answer in the shape that `answer_ask` takes.
pub(crate) fn parse_answer(answer: Value, subject: &Subject) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Verdict {
        is_confirmed: bool,
        feedback: Option<Text>,
        edited_content: Option<Text>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Response {
        question_id: String,
        #[serde(default)]
        is_skipped: bool,
        answer: Option<Text>,
    }

    let (Subject::Input { variable, .. } | Subject::Secret { variable, .. }) = subject else {
        let Verdict { is_confirmed, feedback, edited_content } =
            read(answer, r#"{"isConfirmed": true, "feedback": "optional"}"#)?;
        let (feedback, edited_content) = (feedback.unwrap_or_default(), edited_content.unwrap_or_default());
        return Ok(Reply { approved: is_confirmed, feedback, edited_content, ..Reply::default() });
    };
    let shape = json!([{"questionId": variable, "isSkipped": false, "answer": "the text"}]).to_string();
    let is_secret = matches!(subject, Subject::Secret { .. });
    // What is wrong with a secret is not quoted back.
    let responses: Vec<Response> = read(answer, &shape)
        .map_err(|error| if is_secret { invalid("it has the wrong shape", &shape) } else { error })?;
    match responses.as_slice() {
        [Response { question_id, .. }] if question_id != variable => {
            Err(invalid(&format!("the question's id is `{variable}`"), &shape))
        }
        [Response { is_skipped: true, .. }] => Err(invalid("the question cannot be skipped", &shape)),
        [Response { answer: Some(text), .. }] if is_secret || !text.trim().is_empty() => {
            Ok(Reply { approved: true, text: text.clone(), ..Reply::default() })
        }
        [_] => Err(invalid("it must not be blank", &shape)),
        _ => Err(invalid("there is one question, and it takes one answer", &shape)),
    }
}

/// Clients send structured arguments as strings of JSON often enough that one is accepted.
fn read<T: DeserializeOwned>(answer: Value, shape: &str) -> Result<T> {
    let answer = answer.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(answer);
    serde_json::from_value(answer).map_err(|cause| invalid(&excerpt(&cause.to_string()), shape))
}

fn invalid(message: &str, shape: &str) -> Error {
    Error::invalid_arguments(vec![Issue { path: "answer".into(), message: message.into() }])
        .with_hint(format!("send {shape}"))
}
