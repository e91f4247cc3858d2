//! Aevatar's HTTP API, in terms of the operations and a run's events. Nothing outside this module knows its shapes.

mod actor;
mod chat;
mod commands;
mod frames;
mod protobuf;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::json;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::BuiltIn;
use toolwright_runtime::operations::{GetRun, ListWorkflows, ListedWorkflow};
use toolwright_runtime::{Caller, RunView};

use crate::gateway::{Gateway, Local};
use crate::http::{Streams, largest_request, read_json, status_of};

pub(crate) fn router() -> Router<Streams> {
    Router::new()
        .route("/api/chat", post(chat::chat))
        .route("/api/scopes/{scope}/workflow/draft-run", post(chat::draft_run))
        .route("/api/workflows", get(list_workflows))
        .route("/api/workflows/{verb}", post(commands::unscoped))
        .route("/api/scopes/{scope}/runs/{target}", post(commands::scoped))
        .route("/api/scopes/{scope}/services/{service}/runs/{target}", post(commands::scoped))
        .route("/api/actors/{actor}", get(actor::describe))
}

async fn list_workflows(local: Local) -> Result<Json<Vec<String>>, Failure> {
    let mut names: Vec<String> = live_workflows(&local).await?.map(|live| live.flow_name.to_string()).collect();
    for built_in in BuiltIn::all().filter(|built_in| *built_in != BuiltIn::Build).map(|built_in| built_in.to_string()) {
        if !names.iter().any(|name| name.eq_ignore_ascii_case(&built_in)) {
            names.push(built_in);
        }
    }
    names.sort();
    Ok(Json(names))
}

/// An error as `{error}`, with text for its value.
struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (status_of(&self.0), Json(json!({"error": explain(&self.0)}))).into_response()
    }
}

impl FromRequestParts<Streams> for Local {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, streams: &Streams) -> Result<Self, StatusCode> {
        let caller = parts.extensions.get::<Caller>().ok_or(StatusCode::UNAUTHORIZED)?;
        Ok(Self { runtime: Arc::clone(&streams.runtime), caller: caller.clone() })
    }
}

/// Unknown fields are ignored.
async fn read_request<T: DeserializeOwned + Default>(local: &Local, body: Body) -> Result<T> {
    let body = read_json(body, largest_request(&local.runtime.config().limits)).await?;
    serde_path_to_error::deserialize(body).map(Option::unwrap_or_default).map_err(|error| {
        let (path, cause) = (error.path().to_string(), error.inner().to_string());
        // The cause quotes the value, which may be a secret, and ends with what was expected.
        let expected = cause.rsplit_once(", expected ").map(|(_, what)| what).filter(|what| !what.contains("struct"));
        Error::invalid_request(format!("`{}` in the body must be {}", excerpt(&path), expected.unwrap_or("an object")))
    })
}

fn in_scope(local: Local, scope: &str) -> Result<Local> {
    Ok(Local { caller: local.caller.in_scope(scope.parse()?)?, ..local })
}

async fn live_workflows(local: &Local) -> Result<impl Iterator<Item = ListedWorkflow>> {
    Ok(local.send(ListWorkflows {}).await?.workflows.into_iter().filter(|workflow| workflow.is_available))
}

/// An actor is a run, and has the run's id.
async fn find_run(local: &Local, id: &str) -> Result<Option<RunView>> {
    let Ok(run_id) = id.parse() else { return Ok(None) };
    match local.send(GetRun { run_id, wait_ms: None }).await {
        Err(error) if error.code == ErrorCode::NotFound => Ok(None),
        found => Ok(Some(found?.run)),
    }
}

fn no_such_actor(id: &str) -> Error {
    Error::not_found(format!("there is no actor `{}`", excerpt(id))).with_hint("an actor's id is that of its run")
}

/// A blank field counts as absent.
fn given(field: Option<&String>) -> Option<&str> {
    field.map(|text| text.trim()).filter(|text| !text.is_empty())
}

/// Aevatar's errors have no field for a hint.
fn explain(error: &Error) -> String {
    error.hint.as_ref().map_or_else(|| error.message.clone(), |hint| format!("{} ({hint})", error.message))
}
