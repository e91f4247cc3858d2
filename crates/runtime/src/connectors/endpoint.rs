//! A URL from the file with the client that talks to it, and the reading of its responses.

use encoding_rs::{Encoding, UTF_8};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Response};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::attempt::{Attempt, Failure, with_detail};
use crate::transport::{client_for, root_cause};

pub(super) struct Endpoint {
    /// Any part of it may be a secret, so no message shows it.
    pub url: Url,
    client: OnceCell<Client>,
}

impl Endpoint {
    pub(super) fn new(url: Url) -> Self {
        Self { url, client: OnceCell::new() }
    }

    /// It never follows a redirect or sends a request again.
    pub(super) async fn client(&self) -> Result<&Client, Failure> {
        let build = || async {
            let mut builder = client_for(&self.url);
            if self.is_loopback() {
                builder = builder.no_proxy();
            }
            builder.build()
        };
        let client = self.client.get_or_try_init(build).await;
        client.map_err(|error| Failure::Failed(format!("cannot set up TLS: {}", root_cause(&error))))
    }

    fn is_loopback(&self) -> bool {
        self.url.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        })
    }
}

pub(super) async fn read_text(mut response: Response, attempt: &Attempt<'_>) -> Result<String, Failure> {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let content_type = content_type.unwrap_or_default().to_lowercase();
    let charset = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = charset.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| transport_failure(&error))? {
        attempt.check_size(body.len() + chunk.len())?;
        body.extend_from_slice(&chunk);
    }
    Ok(encoding.unwrap_or(UTF_8).decode(&body).0.into_owned())
}

/// The status of a response that is not a success, and the reason that its body gives.
pub(super) async fn describe_refusal(response: Response, attempt: &Attempt<'_>) -> String {
    let status = response.status();
    let body = read_text(response, attempt).await.unwrap_or_default();
    let json: Value = serde_json::from_str(&body).unwrap_or_default();
    let reason = ["description", "error"].into_iter().find_map(|key| json[key].as_str());
    let reason = reason.map_or_else(|| attempt.quote(&body, 200), |reason| attempt.quote(reason, 2_000));
    with_detail(format!("HTTP {status}"), &reason)
}

pub(super) fn transport_failure(error: &reqwest::Error) -> Failure {
    let cause = root_cause(error);
    if error.is_connect() || error.is_builder() {
        Failure::Unreachable(format!("cannot connect: {cause}"))
    } else {
        Failure::Lost(format!("the connection was lost: {cause}"))
    }
}
