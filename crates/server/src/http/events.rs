//! A run's events, as they happen.

use axum::Extension;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::response::sse::Event;
use futures::stream;
use serde_json::json;
use toolwright_runtime::{Caller, RunEvent};

use super::guard::header;
use super::{Refusal, Streams, Token};

pub(super) async fn follow(
    State(streams): State<Streams>,
    Extension(caller): Extension<Caller>,
    Extension(token): Extension<Token>,
    Path(run): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let (reservation, after) = (streams.reserve(&caller, token)?, header(&headers, "Last-Event-ID")?);
    let follower = streams.runtime.follow(&caller, run.parse()?, after).await;
    let follower = follower.map_err(|error| Refusal::to(&caller, error))?;
    // A fault only closes the stream. The client comes back for the rest, and is told then if the fault has lasted.
    Ok(reservation
        .send(stream::unfold(follower, async |mut follower| Some((frame(&follower.next().await.ok()??), follower)))))
}

fn frame(event: &RunEvent) -> Event {
    let data = json!(event);
    let frame = Event::default().event(data["type"].as_str().unwrap_or_default()).data(data.to_string());
    match event.position {
        Some(position) => frame.id(position.to_string()),
        None => frame,
    }
}
