//! Reads a request's body, up to a limit.

use axum::body::Body;
use futures::StreamExt;
use serde_json::Value;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result, json};

pub(crate) const LARGEST_WORKSPACE: usize = 256 << 20;

/// Room for the largest value or source, even with every character escaped as clients commonly do.
pub(crate) fn largest_request(limits: &Limits) -> usize {
    limits.get(Limit::ValueMb).max(limits.get(Limit::SourceMb)).saturating_mul(4)
}

pub(crate) async fn read(body: Body, limit: usize) -> Result<Vec<u8>> {
    let (mut chunks, mut kept, mut length) = (body.into_data_stream(), Vec::new(), 0);
    // What is past the limit is read and dropped, within reason: a client that is cut off never sees the refusal.
    while length <= limit.max(LARGEST_WORKSPACE)
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.map_err(|cause| Error::invalid_request(format!("the body could not be read: {cause}")))?;
        length += chunk.len();
        if length <= limit {
            kept.extend_from_slice(&chunk);
        }
    }
    if length > limit { Err(too_large(limit)) } else { Ok(kept) }
}

/// An empty body is null.
pub(crate) async fn read_json(body: Body, limit: usize) -> Result<Value> {
    let body = read(body, limit).await?;
    json::check_node_count(&body)?;
    match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii() {
        [] => Ok(Value::Null),
        text => {
            json::parse(text).map_err(|cause| Error::invalid_request(format!("the body is not valid JSON: {cause}")))
        }
    }
}

pub(crate) fn too_large(limit: usize) -> Error {
    Error::new(ErrorCode::PayloadTooLarge, format!("the request passed the limit of {} MiB", limit >> 20)).with_hint(
        match limit {
            LARGEST_WORKSPACE => "push the workspace in parts",
            _ => "the limit is four times the larger of `value_mb` and `source_mb` under `[limits]`",
        },
    )
}
