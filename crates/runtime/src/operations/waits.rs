//! Telling a waiting run what it waits for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::identity::Role;
use toolwright_model::wait::{Reply, Subject};
use toolwright_model::{Result, RunId, Text, json};

use super::runs::patience;
use super::{Nature, Operation, PATIENCE, RunResult};
use crate::runs::{Addressed, parse_answer};
use crate::{Caller, Runtime};

/// Pass on a person's answer to one of a run's `pendingActions`. Ask them first, and never make an answer up. A
/// confirmation (`user_ask_confirmation`, as from `human_approval`) is refused from an agent: the person gives it with
/// `toolwright runs answer RUN`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AnswerAsk {
    pub run_id: RunId,
    /// The `id` of the pending action.
    pub action_id: String,
    /// For questions, `[{"questionId", "isSkipped": false, "answer"}]`, with any text or an option's label.
    /// For a confirmation, `{"isConfirmed", "feedback"?, "editedContent"?}`.
    pub answer: Value,
    /// How long to wait for the run to next wait or end. 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for AnswerAsk {
    const NAME: &'static str = "answer_ask";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let (addressed, read) =
            (Addressed::Action(&self.action_id), |subject: &Subject| parse_answer(self.answer, subject));
        let run = runtime.runs.answer(caller, &self.run_id, addressed, read, patience(self.wait_ms, PATIENCE)).await?;
        Ok(RunResult::new(run, caller))
    }
}

/// Answer the question or confirmation that a step is waiting at, in one shape for them all.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ResumeRun {
    pub run_id: RunId,
    pub step_id: String,
    /// A question that is not approved and has no `userInput` counts as unanswered.
    pub approved: bool,
    pub user_input: Option<Text>,
    pub edited_content: Option<Text>,
    pub feedback: Option<Text>,
    /// How long to wait for the run to next wait or end. 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for ResumeRun {
    const NAME: &'static str = "resume_run";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    const SUITS_MODELS: bool = false;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let reply = Reply {
            approved: self.approved,
            text: self.user_input.unwrap_or_default(),
            edited_content: self.edited_content.unwrap_or_default(),
            feedback: self.feedback.unwrap_or_default(),
            ..Reply::default()
        };
        let (addressed, patience) = (Addressed::Step(&self.step_id), patience(self.wait_ms, PATIENCE));
        Ok(RunResult::new(runtime.runs.answer(caller, &self.run_id, addressed, |_| Ok(reply), patience).await?, caller))
    }
}

/// Send a signal to the step of a run that waits for it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SignalRun {
    pub run_id: RunId,
    pub signal_name: String,
    /// The step's output. Anything but text becomes JSON text.
    pub payload: Option<Value>,
    /// Needed if several steps wait for it. With this, a signal that comes early is held for ten minutes.
    pub step_id: Option<String>,
    /// How long to wait for the run to next wait or end. 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for SignalRun {
    const NAME: &'static str = "signal_run";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let payload = self.payload.map(|payload| json::to_text(&payload).into()).unwrap_or_default();
        let (step, patience) = (self.step_id.filter(|step| !step.trim().is_empty()), patience(self.wait_ms, PATIENCE));
        Ok(RunResult::new(
            runtime.runs.signal(caller, &self.run_id, &self.signal_name, step, payload, patience).await?,
            caller,
        ))
    }
}
