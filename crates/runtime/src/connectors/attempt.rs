//! One try at a call: its bounds, whether anything has left yet, and how its failure is told.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result};

use super::file::Entry;

/// Hiding every `1` or `on` would garble a message and protect nothing.
const SHORTEST_SECRET: usize = 4;

pub(super) struct Attempt<'a> {
    pub entry: &'a Entry,
    pub hidden_variables: &'a [String],
    limits: Limits,
    sent: AtomicBool,
    /// Those that the entry does not hold: an OAuth token, or the run's own.
    credentials: Mutex<Vec<String>>,
}

pub(super) struct Output {
    pub text: String,
    pub annotation: (&'static str, String),
}

pub(super) enum Failure {
    /// Nothing was sent, or the other side answered that it failed.
    Failed(String),
    /// No connection could be made.
    Unreachable(String),
    /// No whole answer came.
    Lost(String),
    TooLarge,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(entry: &'a Entry, limits: Limits, hidden_variables: &'a [String]) -> Self {
        Self { entry, hidden_variables, limits, sent: AtomicBool::new(false), credentials: Mutex::default() }
    }

    pub(super) async fn run<T>(
        &self,
        timeout_ms: u64,
        repeatable: bool,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T> {
        let outcome = tokio::time::timeout(Duration::from_millis(timeout_ms), work).await;
        let outcome = outcome.unwrap_or_else(|_| Err(Failure::Lost(format!("timed out after {timeout_ms} ms"))));
        let name = &self.entry.name;
        let error = |code, cause: &str| Error::new(code, format!("connector `{name}`: {}", self.redact(cause)));
        outcome.map_err(|failure| match failure {
            Failure::Lost(cause) if !repeatable && self.sent.load(Ordering::Relaxed) => {
                error(ErrorCode::EffectUnknown, &format!("{cause}; the request may or may not have taken effect"))
                    .with_hint(
                        "find out what happened before sending it again; if repeating is harmless, \
                         an operator can set `\"idempotent\": true` on the connector",
                    )
            }
            Failure::Lost(cause) | Failure::Unreachable(cause) => {
                Error { retryable: true, ..error(ErrorCode::ConnectorFailed, &cause) }
            }
            Failure::Failed(cause) => error(ErrorCode::ConnectorFailed, &cause),
            Failure::TooLarge => self.limits.exceeded(Limit::ValueMb, &format!("the response of connector `{name}`")),
        })
    }

    /// From here on, the other side may have acted.
    pub(super) fn mark_sent(&self) {
        self.sent.store(true, Ordering::Relaxed);
    }

    /// In bytes.
    pub(super) fn largest_response(&self) -> usize {
        self.limits.get(Limit::ValueMb)
    }

    pub(super) fn check_size(&self, bytes: usize) -> Result<(), Failure> {
        if bytes > self.largest_response() { Err(Failure::TooLarge) } else { Ok(()) }
    }

    pub(super) fn keep_secret(&self, credential: &str) {
        self.credentials.lock().push(credential.into());
    }

    /// Servers and programs quote what they were given. Do this before cutting their text short, or half a secret stays.
    pub(super) fn redact(&self, text: &str) -> String {
        let credentials = self.credentials.lock();
        let whole = self.entry.secrets.iter().chain(credentials.iter());
        // The last word is the token in `Bearer token`.
        let mut secrets: Vec<&str> =
            whole.flat_map(|secret| [secret.trim(), secret.split_whitespace().last().unwrap_or_default()]).collect();
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        secrets.into_iter().fold(text.into(), |text, secret| text.replace(secret, "***"))
    }

    /// The start of the other side's text, fit for a message.
    pub(super) fn quote(&self, text: &str, characters: usize) -> String {
        self.redact(text).trim().chars().take(characters).collect()
    }
}

/// `message: detail`, if there is any detail.
pub(super) fn with_detail(message: String, detail: &str) -> String {
    if detail.is_empty() { message } else { format!("{message}: {detail}") }
}
