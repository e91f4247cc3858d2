//! Webhooks, whose signature stands in for a token.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use toolwright_model::{Error, ErrorCode, Limit};
use toolwright_runtime::{Delivery, Runtime};

use super::{Refusal, body};

pub(super) async fn receive(
    State(runtime): State<Arc<Runtime>>,
    Path((scope, webhook)): Path<(String, String)>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Delivery>), Refusal> {
    let limits = &runtime.config().limits;
    let body = async {
        body::read(body, limits.get(Limit::ValueMb)).await.map_err(|error| match error.code {
            ErrorCode::PayloadTooLarge => error.with_hint("the limit is `value_mb` under `[limits]`"),
            _ => error,
        })
    };
    let scope = scope.parse().map_err(|error| Error { code: ErrorCode::NotFound, ..error })?;
    let delivery = runtime.receive(&scope, &webhook, |name| headers.get(name)?.to_str().ok(), body).await;
    Ok((StatusCode::ACCEPTED, Json(delivery.map_err(Error::without_report)?)))
}
