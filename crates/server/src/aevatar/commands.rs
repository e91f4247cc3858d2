//! Resume, signal and stop.

use axum::Json;
use axum::body::Body;
use axum::extract::Path;
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, Result, RunId, Text};
use toolwright_runtime::operations::{CancelRun, ResumeRun, SignalRun};
use uuid::Uuid;

use super::{Failure, find_run, given, in_scope, no_such_actor, read_request};
use crate::gateway::{Gateway, Local};

/// The fields of all three.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    actor_id: Option<String>,
    run_id: Option<String>,
    command_id: Option<String>,
    step_id: Option<String>,
    approved: Option<bool>,
    user_input: Option<Text>,
    edited_content: Option<Text>,
    feedback: Option<Text>,
    signal_name: Option<String>,
    payload: Option<Value>,
    reason: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ScopedPath {
    scope: String,
    /// `<runId>:<verb>`
    target: String,
}

enum Verb {
    Resume { step: String },
    Signal { name: String },
    Stop,
}

pub(super) async fn unscoped(local: Local, Path(verb): Path<String>, body: Body) -> Result<Json<Value>, Failure> {
    Ok(Json(read_request::<Command>(&local, body).await?.carry_out(&local, &verb).await?))
}

pub(super) async fn scoped(local: Local, Path(path): Path<ScopedPath>, body: Body) -> Result<Json<Value>, Failure> {
    let command: Command = read_request(&local, body).await?;
    let (run, verb) = path.target.rsplit_once(':').unwrap_or((&path.target, ""));
    let actor = given(command.actor_id.as_ref()).unwrap_or(run).to_owned();
    let command = Command { actor_id: Some(actor), run_id: Some(run.into()), ..command };
    Ok(Json(command.carry_out(&in_scope(local, &path.scope)?, verb).await?))
}

impl Command {
    async fn carry_out(self, local: &Local, verb: &str) -> Result<Value> {
        let verb = match verb {
            "resume" => Verb::Resume { step: required(self.step_id.as_ref(), "stepId")?.into() },
            "signal" => Verb::Signal { name: required(self.signal_name.as_ref(), "signalName")?.into() },
            "stop" => Verb::Stop,
            _ => return Err(Error::not_found("the path must end with `resume`, `signal` or `stop`")),
        };
        let actor = required(self.actor_id.as_ref(), "actorId")?;
        let run_id = run_of_actor(local, actor, required(self.run_id.as_ref(), "runId")?).await?;
        let id = given(self.command_id.as_ref()).map_or_else(|| Uuid::new_v4().to_string(), String::from);
        let mut reply =
            json!({"accepted": true, "actorId": actor, "runId": run_id, "commandId": id, "correlationId": id});
        // "Accepted" means stored. What the run makes of it is on the stream.
        let wait_ms = Some(0);
        match verb {
            Verb::Resume { step: step_id } => {
                reply["stepId"] = json!(step_id);
                let Self { approved, user_input, edited_content, feedback, .. } = self;
                let approved = approved.unwrap_or(false);
                local
                    .send(ResumeRun { run_id, step_id, approved, user_input, edited_content, feedback, wait_ms })
                    .await?
            }
            Verb::Signal { name: signal_name } => {
                let step_id = given(self.step_id.as_ref()).map(String::from);
                (reply["signalName"], reply["stepId"]) = (json!(signal_name), json!(step_id));
                local.send(SignalRun { run_id, signal_name, payload: self.payload, step_id, wait_ms }).await?
            }
            Verb::Stop => {
                let reason = given(self.reason.as_ref()).map(String::from);
                reply["reason"] = json!(reason);
                local.send(CancelRun { run_id, reason }).await?
            }
        };
        Ok(reply)
    }
}

/// An actor's runs are its own and those below it, whose waits its stream shows.
async fn run_of_actor(local: &Local, actor: &str, run: &str) -> Result<RunId> {
    let mut ancestor = find_run(local, run).await?;
    while let Some(view) = ancestor {
        if view.run_id.as_str() == actor {
            return run.parse();
        }
        let Some(parent) = view.parent_run_id else { break };
        ancestor = find_run(local, parent.as_str()).await?;
    }
    find_run(local, actor).await?.ok_or_else(|| no_such_actor(actor))?;
    Err(Error::conflict(format!("`{}` is not a run of the actor `{actor}`", excerpt(run))))
}

fn required<'a>(field: Option<&'a String>, name: &str) -> Result<&'a str> {
    given(field).ok_or_else(|| Error::invalid_request(format!("`{name}` is required")))
}
