//! A run as Aevatar's actor: a summary of its events so far.

use std::collections::HashSet;

use axum::Json;
use axum::extract::Path;
use serde_json::{Value, json};
use toolwright_model::{ErrorCode, RunId, Text, Timestamp};
use toolwright_runtime::{RunEvent, RunEventKind};

use super::{Failure, no_such_actor, protobuf};
use crate::gateway::Local;

pub(super) async fn describe(local: Local, Path(id): Path<String>) -> Result<Json<Value>, Failure> {
    let run: RunId = id.parse().map_err(|_| no_such_actor(&id))?;
    let mut follower = local.runtime.follow(&local.caller, run.clone(), None).await?;
    let mut actor = Actor::new(run);
    while let Some(event) = follower.next_stored().await? {
        actor.record(&event);
    }
    let mut summary = actor.summary();
    summary["completionStatus"] = json!(actor.completion as u8);
    summary["stateVersion"] = json!(actor.position);
    summary["lastUpdatedAt"] = json!(actor.updated_at);
    Ok(Json(summary))
}

pub(super) struct Actor {
    /// Also the id of the run, and of the command that started it.
    pub id: RunId,
    pub workflow_name: String,
    pub completion: Completion,
    position: u64,
    updated_at: Timestamp,
    last_output: Text,
    last_error: String,
    steps: HashSet<String>,
    requested_steps: u64,
    completed_steps: u64,
    replies: u64,
}

/// With Aevatar's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Completion {
    Running = 0,
    Completed = 1,
    Failed = 3,
    Stopped = 4,
}

impl Actor {
    pub(super) fn new(id: RunId) -> Self {
        Self {
            id,
            workflow_name: String::new(),
            completion: Completion::Running,
            position: 0,
            updated_at: Timestamp::default(),
            last_output: Text::default(),
            last_error: String::new(),
            steps: HashSet::new(),
            requested_steps: 0,
            completed_steps: 0,
            replies: 0,
        }
    }

    pub(super) fn record(&mut self, event: &RunEvent) {
        (self.position, self.updated_at) = (event.position.unwrap_or(self.position), event.at);
        match &event.kind {
            RunEventKind::RunStarted { flow_name, .. } => self.workflow_name = flow_name.to_string(),
            RunEventKind::StepStarted { step, .. } => {
                self.steps.insert(step.clone());
                self.requested_steps += 1;
            }
            RunEventKind::StepFinished { output, .. } => {
                self.last_output = output.clone();
                self.completed_steps += 1;
            }
            RunEventKind::ModelFinished { error: None, .. } => self.replies += 1,
            RunEventKind::RunEnded { run } => {
                self.last_output = run.output.clone().unwrap_or_default();
                self.last_error = run.last_error.as_ref().map(ToString::to_string).unwrap_or_default();
                self.completion = match &run.last_error {
                    None => Completion::Completed,
                    Some(error) if error.code == ErrorCode::RunStopped => Completion::Stopped,
                    Some(_) => Completion::Failed,
                };
            }
            _ => {}
        }
    }

    /// The payload of the last frame.
    pub(super) fn snapshot(&self) -> Value {
        let mut inner = protobuf::message(self.summary());
        // It is a wrapper type, so it is there even when it is false.
        inner["lastSuccess"] = json!(self.last_success());
        inner["stateVersion"] = json!(self.position.to_string());
        inner["lastUpdatedAtUtc"] = json!(self.updated_at);
        let status = match self.completion {
            Completion::Running => "UNKNOWN",
            Completion::Completed => "COMPLETED",
            Completion::Failed => "FAILED",
            Completion::Stopped => "STOPPED",
        };
        let fields = json!({
            "actorId": self.id,
            "workflowName": self.workflow_name,
            "commandId": self.id,
            "projectionCompletionStatus": format!("WORKFLOW_PROJECTION_COMPLETION_STATUS_PAYLOAD_{status}"),
            "projectionCompleted": self.completion != Completion::Running,
            "snapshotAvailable": true,
            "snapshot": inner,
        });
        protobuf::any("WorkflowProjectionStateSnapshotPayload", fields)
    }

    fn last_success(&self) -> Option<bool> {
        (self.completion != Completion::Running).then_some(self.completion == Completion::Completed)
    }

    fn summary(&self) -> Value {
        json!({
            "actorId": self.id,
            "workflowName": self.workflow_name,
            "lastCommandId": self.id,
            "lastEventId": self.position.to_string(),
            "lastSuccess": self.last_success(),
            "lastOutput": self.last_output,
            "lastError": self.last_error,
            "totalSteps": self.steps.len(),
            "requestedSteps": self.requested_steps,
            "completedSteps": self.completed_steps,
            "roleReplyCount": self.replies,
        })
    }
}
