//! How an attempt can fail, whether to make another, and what to tell the caller.

use std::time::{Duration, SystemTime};

use genai::webc;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use toolwright_model::{Error, ErrorCode};

use super::calls::MOST_CALLS;
use super::config::ModelConfig;
use super::draft::LARGEST_REPLY_MIB;
use super::target::{Target, without_query};

const LONGEST_DELAY: Duration = Duration::from_secs(60);
const LONGEST_EXCERPT: usize = 400;

/// The strings are the server's own, and may quote the key: only [`Failure::into_error`] may show them.
pub(super) enum Failure {
    Connection {
        cause: String,
        timed_out: bool,
    },
    Status {
        status: StatusCode,
        body: String,
        retry_after: Option<Duration>,
    },
    Stalled(Duration),
    Unsendable(String),
    Empty,
    CutOff,
    Malformed(String),
    NotUtf8,
    /// An error object in a response whose status was a success.
    Reported(Value),
    Withheld(String),
    OutOfTokens {
        call: Option<String>,
    },
    NamelessCall,
    TooLarge,
    TooManyCalls,
}

impl Failure {
    /// How long to wait before the next attempt, if one is worth making.
    pub(super) fn retry_delay(&self, config: &ModelConfig, retries: u32) -> Option<Duration> {
        let delay = match self {
            _ if !self.is_transient() => return None,
            // These have had their wait already.
            Self::Connection { timed_out: true, .. } | Self::Stalled(_) => return None,
            Self::Status { retry_after: Some(delay), .. } => *delay,
            _ => {
                let longest = config.retry_delay_ms.saturating_mul(2_u64.saturating_pow(retries));
                Duration::from_millis(rand::random_range(longest / 2..=longest))
            }
        };
        Some(delay.min(LONGEST_DELAY))
    }

    pub(super) fn into_error(self, target: &Target<'_>, retries: u32) -> Error {
        use ErrorCode::{LimitExceeded, LlmRequestFailed, LlmResponseInvalid};
        let quote = |text: &str| excerpt(text, target.key.as_deref());
        let (code, problem) = match &self {
            Self::Connection { cause, .. } => (LlmRequestFailed, format!("could not be reached: {}", quote(cause))),
            Self::Status { status, body, .. } => (LlmRequestFailed, format!("answered {status}: {}", quote(body))),
            Self::Stalled(wait) => (LlmRequestFailed, format!("sent nothing for {} ms", wait.as_millis())),
            Self::Unsendable(cause) => (LlmRequestFailed, format!("could not be asked: {}", quote(cause))),
            Self::Empty => (LlmResponseInvalid, "sent an empty response".into()),
            Self::CutOff => (LlmResponseInvalid, "ended its stream before the reply was complete".into()),
            Self::Malformed(body) => (LlmResponseInvalid, format!("sent what is not a reply: {}", quote(body))),
            Self::NotUtf8 => (LlmResponseInvalid, "sent what is not UTF-8 text".into()),
            Self::Reported(error) => (LlmResponseInvalid, format!("reported an error: {}", quote(&error.to_string()))),
            Self::Withheld(reason) => (LlmResponseInvalid, format!("withheld its reply: {}", quote(reason))),
            Self::OutOfTokens { call: None } => (LlmResponseInvalid, "ran out of tokens before it replied".into()),
            Self::OutOfTokens { call: Some(name) } => {
                (LlmResponseInvalid, format!("ran out of tokens in the middle of a call to `{}`", quote(name)))
            }
            Self::NamelessCall => (LlmResponseInvalid, "sent a tool call without a name".into()),
            Self::TooLarge => (LimitExceeded, format!("passed the limit of {LARGEST_REPLY_MIB} MiB for one reply")),
            Self::TooManyCalls => (LimitExceeded, format!("passed the limit of {MOST_CALLS} tool calls in one reply")),
        };
        let attempts = if retries == 0 { String::new() } else { format!(" (after {} attempts)", retries + 1) };
        let (name, model, url) = (target.name(), target.model, without_query(&target.url(true)));
        let mut error = Error::new(code, format!("model `{model}` of [models.{name}] at {url} {problem}{attempts}"));
        error.retryable = self.is_transient();
        error.with_suggestion(self.hint(target.config()))
    }

    fn is_transient(&self) -> bool {
        match self {
            Self::Connection { .. } | Self::Stalled(_) | Self::Empty | Self::CutOff => true,
            // OpenAI answers 429 to an account that has no credit, too.
            Self::Status { status, body, .. } => {
                is_transient_status(status.as_u16().into()) && !body.contains("insufficient_quota")
            }
            Self::Reported(error) => [&error["code"], &error["type"]].into_iter().any(|kind| {
                kind.as_u64().is_some_and(is_transient_status)
                    || matches!(
                        kind.as_str(),
                        Some(
                            "overloaded_error"
                                | "api_error"
                                | "rate_limit_error"
                                | "rate_limit_exceeded"
                                | "server_error"
                        )
                    )
            }),
            _ => false,
        }
    }

    fn hint(&self, config: &ModelConfig) -> Option<String> {
        Some(match self {
            Self::Status { status, .. } => match (status.as_u16(), config.key_variable()) {
                (300..=399, _) => "redirects are not followed; set `base_url` to the final address".into(),
                (401 | 403, Some(variable)) => format!("check the key in the environment variable {variable}"),
                (401 | 403, None) => "no key was sent; set `api_key_env` to the variable that holds one".into(),
                (404 | 405, _) => "check `model` and `base_url`, which for most servers ends in /v1".into(),
                _ => return None,
            },
            Self::Connection { .. } => "check that the server is running, and `base_url`".into(),
            Self::Malformed(_) | Self::NotUtf8 => "check `provider` and `base_url`".into(),
            Self::Stalled(_) => "if the model is only slow, raise `stall_timeout_ms`".into(),
            Self::OutOfTokens { .. } => "raise `max_tokens`, or ask for less at a time".into(),
            Self::TooLarge | Self::TooManyCalls => "set `max_tokens`, or ask for less at a time".into(),
            _ => return None,
        })
    }

    fn of_status(status: StatusCode, body: &str, headers: &HeaderMap) -> Self {
        Self::Status { status, body: body.into(), retry_after: retry_after(headers, SystemTime::now()) }
    }

    /// The error's own text is left out, since it has the URL with its query.
    fn of_transport(error: &reqwest::Error) -> Self {
        let cause =
            if error.is_timeout() { "the connection timed out".into() } else { crate::transport::root_cause(error) };
        Self::Connection { cause, timed_out: error.is_timeout() }
    }
}

impl From<genai::Error> for Failure {
    fn from(error: genai::Error) -> Self {
        match error {
            genai::Error::WebStream { error, .. } => match (error.downcast_ref(), error.downcast_ref()) {
                (Some(genai::Error::HttpError { status, body, headers, .. }), _) => {
                    Self::of_status(*status, body, headers)
                }
                (_, Some(error)) => Self::of_transport(error),
                _ => Self::NotUtf8,
            },
            genai::Error::WebModelCall { webc_error, .. } => match webc_error {
                webc::Error::ResponseFailedStatus { status, body, headers } => Self::of_status(status, &body, &headers),
                webc::Error::ResponseFailedNotJson { body, .. }
                | webc::Error::ResponseFailedInvalidJson { body, .. } => Self::Malformed(body),
                webc::Error::Reqwest(error) => Self::of_transport(&error),
                other @ webc::Error::JsonValueExt(_) => Self::Unsendable(other.to_string()),
            },
            other => Self::Unsendable(other.to_string()),
        }
    }
}

pub(crate) fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let number =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    let date = || Some(httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(now).unwrap_or_default());
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date)
}

fn is_transient_status(status: u64) -> bool {
    matches!(status, 408 | 409 | 429 | 500..600)
}

/// The start of `text` on one line. The key goes before the text is cut, so that no part of it is left at the end.
fn excerpt(text: &str, key: Option<&str>) -> String {
    let text =
        key.map_or_else(|| text.into(), |key| text.replace(key, "[key]").replace(&key.replace('/', "\\/"), "[key]"));
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = characters.by_ref().take(LONGEST_EXCERPT).filter(|c| !c.is_control()).collect();
    match characters.next() {
        Some(_) => format!("{start}..."),
        None if start.is_empty() => "(nothing)".into(),
        None => start,
    }
}
