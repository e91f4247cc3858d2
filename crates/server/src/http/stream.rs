//! Replies that stay open, as server-sent events: how many there may be, and what ends them.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, future, stream};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::{Caller, Runtime};

use super::Token;

/// For each caller, so that one cannot shut out the others.
const MOST_STREAMS: usize = 512;
const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(crate) struct Streams {
    pub runtime: Arc<Runtime>,
    by_caller: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
}

/// Room for one stream.
pub(crate) struct Reservation {
    runtime: Arc<Runtime>,
    token: Token,
    _permit: OwnedSemaphorePermit,
}

impl Streams {
    pub(super) fn new(runtime: Arc<Runtime>) -> Self {
        Self { runtime, by_caller: Arc::default() }
    }

    pub(crate) fn reserve(&self, caller: &Caller, token: Token) -> Result<Reservation> {
        let mut by_caller = self.by_caller.lock();
        let room = by_caller.entry(caller.fingerprint()).or_insert_with(|| Arc::new(Semaphore::new(MOST_STREAMS)));
        let permit = Arc::clone(room).try_acquire_owned().map_err(|_| {
            Error::new(ErrorCode::Busy, format!("this token has {MOST_STREAMS} streams open")).with_hint("close one")
        })?;
        Ok(Reservation { runtime: Arc::clone(&self.runtime), token, _permit: permit })
    }
}

impl Reservation {
    /// Sends `events` until they end, or the token is no longer good.
    pub(crate) fn send(self, events: impl Stream<Item = Event> + Send + 'static) -> Response {
        let kept_alive = stream::unfold(events.boxed(), async |mut events| {
            let event = timeout(KEEP_ALIVE, events.next()).await.unwrap_or(Some(Event::DEFAULT_KEEP_ALIVE))?;
            Some((event, events))
        });
        let allowed = kept_alive.take_while(move |_| future::ready(self.is_still_allowed()));
        // Without the header, nginx holds events back until its buffer is full.
        ([("X-Accel-Buffering", "no")], Sse::new(allowed.map(Ok::<_, Infallible>))).into_response()
    }

    fn is_still_allowed(&self) -> bool {
        self.runtime.authenticate(&self.token.0).is_ok()
    }
}
