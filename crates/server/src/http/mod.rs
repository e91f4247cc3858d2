//! The HTTP routes.

mod body;
mod console;
mod events;
mod guard;
mod hooks;
mod openapi;
mod reply;
mod stream;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router, middleware};
use serde_json::{Value, json};
use toolwright_model::Error;
use toolwright_model::identity::Role;
use toolwright_runtime::operations::{Operation, WorkspacePlan};
use toolwright_runtime::{Caller, Runtime, operations};

pub(crate) use self::body::{LARGEST_WORKSPACE, largest_request, read as read_body, read_json, too_large};
pub use self::console::CONSOLE_NOTICES;
use self::guard::Guard;
pub(crate) use self::guard::{ROLE_HEADER, SCOPE_HEADER, SOURCE_HEADER, Token};
pub(crate) use self::reply::{Refusal, status_of};
pub(crate) use self::stream::Streams;
use crate::{aevatar, mcp};

pub(crate) fn router(runtime: &Arc<Runtime>, address: SocketAddr) -> Router {
    let guard = Arc::new(Guard::new(Arc::clone(runtime), address));
    let streams = Streams::new(Arc::clone(runtime));
    Router::new()
        .route("/api/v1/{operation}", post(operation).with_state(Arc::clone(runtime)))
        .route("/api/v1/runs/{run}/events", get(events::follow).with_state(streams.clone()))
        .route("/mcp", any(mcp::serve_http).with_state(Arc::new(mcp::Endpoints::new(Arc::clone(runtime)))))
        .route("/metrics", get(metrics).with_state(Arc::clone(runtime)))
        .route("/openapi.json", get(async || Json(&*openapi::DOCUMENT)))
        .merge(aevatar::router().with_state(streams))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unknown_route)
        .layer(middleware::from_fn_with_state(guard, guard::admit))
        .route("/hooks/{scope}/{webhook}", post(hooks::receive).with_state(Arc::clone(runtime)))
        .merge(console::router())
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
}

async fn operation(
    State(runtime): State<Arc<Runtime>>,
    Extension(caller): Extension<Caller>,
    Path(name): Path<String>,
    body: Body,
) -> Result<Json<Value>, Refusal> {
    // An operator's request may carry a whole workspace.
    let takes_workspace =
        name == WorkspacePlan::NAME || operations::find(&name).is_some_and(|row| row.role == Role::Operator);
    let is_operators = caller.role() == Role::Operator && takes_workspace;
    let limit = if is_operators { LARGEST_WORKSPACE } else { largest_request(&runtime.config().limits) };
    let input = read_json(body, limit).await?;
    runtime.invoke(&caller, &name, input).await.map(Json).map_err(|error| Refusal::to(&caller, error))
}

async fn metrics(
    State(runtime): State<Arc<Runtime>>,
    Extension(caller): Extension<Caller>,
) -> Result<impl IntoResponse, Refusal> {
    Ok((
        [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        runtime.metrics(&caller).await?,
    ))
}

async fn wrong_method(method: Method, uri: Uri) -> impl IntoResponse {
    let error = Error::invalid_request(format!("{} does not take {method}", uri.path()));
    (StatusCode::METHOD_NOT_ALLOWED, Refusal::from(error.with_hint("an operation is called with POST")))
}

async fn unknown_route(uri: Uri) -> Refusal {
    Error::not_found(format!("there is nothing at {}", uri.path())).with_hint("operations are at /api/v1/<name>").into()
}
