//! One attempt: the request goes out, and what comes back is read into a draft.

use std::time::Duration;

use futures::StreamExt;
use genai::chat::{ChatStreamEvent, FrameCtx, RawFrameRef};
use tokio::sync::mpsc;
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;

use super::config::ModelConfig;
use super::dialects;
use super::draft::Draft;
use super::failure::Failure;
use super::request::Request;

pub(super) async fn run(
    client: &genai::Client,
    request: &Request<'_>,
    config: &ModelConfig,
    draft: &mut Draft<'_>,
) -> Result<(), Failure> {
    match stream(client, request, config, draft).await? {
        Received::Nothing => Err(Failure::Empty),
        // `genai` discards a body that is not an event stream. It takes a plain request to learn what that holds.
        Received::NoEvents => fetch_whole(client, request, config, draft).await,
        Received::Events => Ok(()),
    }
}

#[derive(PartialEq)]
enum Received {
    Nothing,
    NoEvents,
    Events,
}

async fn stream(
    client: &genai::Client,
    request: &Request<'_>,
    config: &ModelConfig,
    draft: &mut Draft<'_>,
) -> Result<Received, Failure> {
    let (sender, mut frames) = mpsc::unbounded_channel();
    let options = request.options.clone().with_raw_frame_fn(move |_: &FrameCtx, frame: RawFrameRef<'_>| {
        let _ = sender.send(frame.data.to_owned());
    });
    let mut events = client.exec_chat_stream(request.service(true), request.chat.clone(), Some(&options)).await?.stream;
    let stall_timeout = Duration::from_millis(config.stall_timeout_ms.get());
    let mut received = Received::Nothing;
    let mut ending = None;
    // Frames come first, so those that arrived together with the ending are read before it takes effect.
    let ending: Result<(), Failure> = loop {
        tokio::select! {
            biased;
            Some(frame) = frames.recv(), if ending.is_none() || !frames.is_empty() => {
                if !frame.trim().is_empty() {
                    dialects::read_frame(config.provider, &frame, draft)?;
                    received = Received::Events;
                } else if received == Received::Nothing {
                    received = Received::NoEvents;
                }
            }
            event = unlogged(events.next()), if ending.is_none() => match event {
                None | Some(Ok(ChatStreamEvent::End(_))) => ending = Some(Ok(())),
                Some(Err(error @ genai::Error::WebStream { .. })) => ending = Some(Err(error.into())),
                // The rest is `genai`'s own reading of the frames.
                Some(_) => {}
            },
            () = tokio::time::sleep(stall_timeout), if ending.is_none() => {
                ending = Some(Err(Failure::Stalled(stall_timeout)));
            }
            else => break ending.unwrap_or(Ok(())),
        }
    };
    match ending {
        Err(Failure::Connection { .. }) if received == Received::Events => Ok(received),
        Err(failure) if draft.stop.is_none() => Err(failure),
        _ => Ok(received),
    }
}

async fn fetch_whole(
    client: &genai::Client,
    request: &Request<'_>,
    config: &ModelConfig,
    draft: &mut Draft<'_>,
) -> Result<(), Failure> {
    let options = request.options.clone().with_capture_raw_body(true);
    let stall_timeout = Duration::from_millis(config.stall_timeout_ms.get());
    let response = unlogged(client.exec_chat(request.service(false), request.chat.clone(), Some(&options)));
    let body = match tokio::time::timeout(stall_timeout, response).await.map_err(|_| Failure::Stalled(stall_timeout))? {
        Ok(response) => response.captured_raw_body.unwrap_or_default(),
        Err(genai::Error::ChatResponseGeneration { response_body, .. }) => *response_body,
        Err(error) => return Err(error.into()),
    };
    dialects::read_message(config.provider, &body, draft)?;
    if draft.stop.is_none() { Err(Failure::Malformed(body.to_string())) } else { Ok(()) }
}

/// `genai` logs the bodies of errors, in which a server may quote the key.
fn unlogged<F: Future>(future: F) -> impl Future<Output = F::Output> {
    future.with_subscriber(Dispatch::none())
}
