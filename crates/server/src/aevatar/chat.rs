//! Starts a run, and streams it.

use std::collections::HashMap;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use toolwright_model::names::key_of;
use toolwright_model::{EntryId, Error, ErrorCode, Result, Revision, Scope};
use toolwright_runtime::operations::StartRun;
use toolwright_runtime::{BuiltIn, RunView};

use super::frames::Frames;
use super::{explain, find_run, given, in_scope, live_workflows, no_such_actor, read_request};
use crate::gateway::{Gateway, Local};
use crate::http::{Streams, Token, status_of};

type Metadata = HashMap<String, Option<String>>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chat {
    prompt: Option<String>,
    input_parts: Option<Vec<InputPart>>,
    workflow: Option<String>,
    workflow_yaml: Option<String>,
    workflow_yamls: Option<Vec<String>>,
    agent_id: Option<String>,
    scope_id: Option<String>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct InputPart {
    r#type: Option<String>,
    text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct DraftRun {
    prompt: Option<String>,
    workflow_yamls: Option<Vec<String>>,
    headers: Option<Metadata>,
}

/// An error before the stream, as `{code, message}`.
pub(super) struct Rejection {
    status: StatusCode,
    code: String,
    message: String,
}

pub(super) async fn chat(
    State(streams): State<Streams>,
    Extension(token): Extension<Token>,
    local: Local,
    body: Body,
) -> Result<Response, Rejection> {
    read_request::<Chat>(&local, body).await?.stream(local, &streams, token).await
}

pub(super) async fn draft_run(
    State(streams): State<Streams>,
    Extension(token): Extension<Token>,
    local: Local,
    Path(scope): Path<String>,
    body: Body,
) -> Result<Response, Rejection> {
    let DraftRun { prompt, workflow_yamls, headers: metadata } = read_request(&local, body).await?;
    if workflow_yamls.as_ref().is_none_or(Vec::is_empty) {
        return Err(Error::new(ErrorCode::InvalidDefinition, "`workflowYamls` is required").into());
    }
    let scope_id = Some(scope.parse::<Scope>()?.to_string());
    Chat { prompt, workflow_yamls, metadata, scope_id, ..Chat::default() }.stream(local, &streams, token).await
}

impl Chat {
    async fn stream(self, local: Local, streams: &Streams, token: Token) -> Result<Response, Rejection> {
        let local = self.scoped(local)?;
        // First, so that no run starts which its caller would never hear of.
        let reservation = streams.reserve(&local.caller, token)?;
        let run = self.start(&local).await?.run_id;
        let follower = local.runtime.follow(&local.caller, run.clone(), None).await?;
        let batches = stream::unfold(Some((follower, Frames::new(run))), async |following| {
            let (mut follower, mut frames) = following?;
            Some(match follower.next().await.transpose()? {
                Ok(event) => (frames.tell(event), Some((follower, frames))),
                Err(error) => (vec![frames.interruption(&error)], None),
            })
        });
        Ok(reservation.send(batches.flat_map(stream::iter).map(|frame| Event::default().data(frame.to_string()))))
    }

    fn scoped(&self, local: Local) -> Result<Local, Rejection> {
        match (given(self.scope_id.as_ref()), self.metadata("scope_id")) {
            (Some(one), Some(other)) if one != other => {
                let error = Error::invalid_request("the scope is not the `scope_id` in the metadata");
                Err(Rejection::new("CONFLICTING_SCOPE_ID", &error))
            }
            (Some(scope), _) | (_, Some(scope)) => Ok(in_scope(local, scope)?),
            (None, None) => Ok(local),
        }
    }

    async fn start(&self, local: &Local) -> Result<RunView, Rejection> {
        let (input, yamls, name) = (self.input()?, self.bundle()?, given(self.workflow.as_ref()));
        let start = async |flow_name, workflow_yamls, same_workflow_as| {
            let operation = StartRun {
                flow_name,
                workflow_yamls,
                same_workflow_as,
                intent: input.as_str().into(),
                model: self.metadata("aevatar.model_override").map(String::from),
                connector_authorization: self.metadata("connector.http.authorization").map(String::from),
                wait_ms: Some(0),
            };
            local.send(operation).await.map(|started| started.run)
        };
        let agent = match given(self.agent_id.as_ref()) {
            Some(id) => Some(find_agent(local, id, name).await?),
            None => None,
        };
        let (is_inline, is_bound) = (!yamls.is_empty(), agent.is_some());
        let started = match agent {
            Some(agent) if !is_inline => start(None, yamls, Some(agent.run_id)).await,
            Some(agent) if name.is_none() => start(Some(agent.flow_name), yamls, None).await,
            _ if is_inline => start(name.map(str::parse).transpose()?, yamls, None).await,
            _ => {
                let name = name.map_or(BuiltIn::Direct.to_string(), String::from).parse::<EntryId>();
                let name =
                    name.map_err(|error| Rejection::new("WORKFLOW_NOT_FOUND", &Error::not_found(error.message)))?;
                start(Some(name), yamls, None).await
            }
        };
        started.map_err(|error| match error.code {
            ErrorCode::NotFound if is_bound => {
                Rejection::new("AGENT_WORKFLOW_NOT_CONFIGURED", &Error { code: ErrorCode::Conflict, ..error })
            }
            ErrorCode::NotFound => Rejection::new("WORKFLOW_NOT_FOUND", &error),
            ErrorCode::Conflict if is_inline && name.is_none() => Rejection::new("WORKFLOW_BINDING_MISMATCH", &error),
            ErrorCode::Conflict if is_inline => {
                Rejection::new("WORKFLOW_NAME_MISMATCH", &Error { code: ErrorCode::InvalidRequest, ..error })
            }
            _ => error.into(),
        })
    }

    /// The prompt, or else the text parts, or else a marker for each of the other parts.
    fn input(&self) -> Result<String, Rejection> {
        let (mut texts, mut markers) = (Vec::new(), Vec::new());
        for part in self.input_parts.iter().flatten() {
            match given(part.r#type.as_ref()).unwrap_or_default().to_lowercase().as_str() {
                "text" => texts.extend(given(part.text.as_ref())),
                kind @ ("image" | "audio" | "video") => markers.push(format!("[{kind}]")),
                _ => {}
            }
        }
        match given(self.prompt.as_ref()) {
            Some(prompt) => Ok(prompt.into()),
            None if !texts.is_empty() => Ok(texts.join("\n")),
            None if !markers.is_empty() => Ok(markers.join(", ")),
            None => Err(Rejection::new("PROMPT_REQUIRED", &Error::invalid_request("give a `prompt`, or `inputParts`"))),
        }
    }

    fn bundle(&self) -> Result<Vec<String>> {
        let several = self.workflow_yamls.clone().unwrap_or_default();
        match self.workflow_yaml.as_ref().filter(|yaml| !yaml.trim().is_empty()) {
            None => Ok(several),
            Some(one) if several.is_empty() => Ok(vec![one.clone()]),
            Some(_) => {
                Err(Error::new(ErrorCode::InvalidDefinition, "give `workflowYaml` or `workflowYamls`, not both"))
            }
        }
    }

    fn metadata(&self, key: &str) -> Option<&str> {
        given(self.metadata.as_ref()?.get(key)?.as_ref())
    }
}

/// The earlier run, which must be one of `workflow` if that is given.
async fn find_agent(local: &Local, id: &str, workflow: Option<&str>) -> Result<RunView, Rejection> {
    let agent = find_run(local, id).await?.ok_or_else(|| Rejection::new("AGENT_NOT_FOUND", &no_such_actor(id)))?;
    let Some(wanted) = workflow.map(key_of).filter(|wanted| *wanted != agent.flow_name.key()) else {
        return Ok(agent);
    };
    // A workflow in the catalog also goes by the `name` in its file.
    let listed = live_workflows(local).await?.find(|live| live.flow_name == agent.flow_name);
    if agent.revision != Revision::INLINE && listed.is_some_and(|live| key_of(&live.package_name) == wanted) {
        return Ok(agent);
    }
    let error = Error::conflict(format!("that actor is bound to the workflow `{}`", agent.flow_name));
    Err(Rejection::new("WORKFLOW_BINDING_MISMATCH", &error.with_hint("leave out `workflow` or `agentId`")))
}

impl Rejection {
    fn new(code: &str, error: &Error) -> Self {
        Self { status: status_of(error), code: code.into(), message: explain(error) }
    }
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        match &error.code {
            ErrorCode::InvalidDefinition => {
                Self { status: StatusCode::BAD_REQUEST, ..Self::new("INVALID_WORKFLOW_YAML", &error) }
            }
            ErrorCode::Internal => Self::new("EXECUTION_FAILED", &error),
            code => Self::new(&code.to_string(), &error),
        }
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"code": self.code, "message": self.message}))).into_response()
    }
}
