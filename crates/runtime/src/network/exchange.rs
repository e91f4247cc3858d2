//! One `fetch` on the wire: its redirects, its response, and what a failure on the way means.

use reqwest::Response;
use reqwest::header::{HeaderValue, LOCATION};
use tokio::time::timeout;
use toolwright_model::http::{HttpResponse, Redirect};
use toolwright_model::{Error, ErrorCode, Limit, Result, json};
use url::Url;

use super::addresses::NotPublic;
use super::keyring::Keyring;
use super::outgoing::{Outgoing, has_credentials, parse_url};
use super::{Network, Permit, denied, host_of};
use crate::redaction::latin1;
use crate::transport::{causes, is_redirect, root_cause};

/// As in the Fetch standard.
const MOST_REDIRECTS: usize = 20;

pub(super) struct Exchange<'a> {
    pub network: &'a Network,
    pub permit: Permit<'a>,
    pub keyring: Keyring,
    pub redirect: Redirect,
    pub is_repeatable: bool,
}

enum Failure {
    /// We would not go on, and the error says why.
    Refused(Error),
    /// Nothing has left.
    Unsent(String),
    /// Something may have arrived, and no whole answer came.
    Lost(String),
    /// An answer came that leads nowhere, and would again.
    Unusable(String),
}

impl Exchange<'_> {
    pub(super) async fn run(mut self, mut request: Outgoing) -> Result<HttpResponse> {
        let patience = self.network.patience();
        let failure = match timeout(patience, self.follow(&mut request)).await {
            Ok(Ok(response)) => return Ok(response),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::Lost(format!(
                "did not answer in full within {} ms (`timeout_ms` under `[network]` in toolwright.toml)",
                patience.as_millis()
            )),
        };
        let error = self.explain(failure, host_of(&request.url));
        let redact = |text: &str| self.keyring.redactor.whole(text);
        Err(Error { message: redact(&error.message), hint: error.hint.as_deref().map(redact), ..error })
    }

    /// `request` keeps its placeholders, so that each hop is given only the secrets that it may have.
    async fn follow(&mut self, request: &mut Outgoing) -> Result<HttpResponse, Failure> {
        for hop in 0..=MOST_REDIRECTS {
            let response = self.send(request).await.map_err(|failure| match failure {
                // The first request did arrive.
                Failure::Unsent(cause) if hop > 0 => Failure::Lost(format!("was redirected to, and {cause}")),
                Failure::Refused(error) if hop > 0 => not_followed(error),
                failure => failure,
            })?;
            let status = response.status();
            let location = match self.redirect {
                Redirect::Error if is_redirect(status) => {
                    return Err(Failure::Unusable(format!("answered {status}, and `redirect` is \"error\"")));
                }
                Redirect::Follow if is_redirect(status) => response.headers().get(LOCATION),
                _ => None,
            };
            match location {
                Some(location) => request.redirect(status, self.target(response.url(), location)?),
                None => return self.read(response, hop > 0).await,
            }
        }
        Err(Failure::Unusable(format!("was reached by more than {MOST_REDIRECTS} redirects")))
    }

    async fn send(&mut self, request: &Outgoing) -> Result<Response, Failure> {
        let filled = self.keyring.fill(request, &self.network.config.limits)?;
        let client = self.network.clients.for_url(&filled.url).await;
        let client = client
            .map_err(|error| Failure::Unsent(format!("needs TLS, which cannot be set up: {}", root_cause(&error))))?;
        filled.through(client).send().await.map_err(|error| {
            if causes(&error).any(|cause| cause.is::<NotPublic>()) {
                let name = request.url.host_str().unwrap_or_default();
                Failure::Refused(denied(
                    format!("`{name}` {NotPublic}, and is not in `private_hosts`"),
                    format!("an operator may add `private_hosts = [\"{name}\"]` under `[network]` in toolwright.toml"),
                ))
            } else if error.is_builder() {
                Error::invalid_request(format!("the request cannot be sent: {}", root_cause(&error))).into()
            } else if error.is_connect() {
                Failure::Unsent(format!("cannot be reached: {}", root_cause(&error)))
            } else {
                lost(&error)
            }
        })
    }

    fn target(&self, from: &Url, location: &HeaderValue) -> Result<Url, Failure> {
        let joined = from.join(&String::from_utf8_lossy(location.as_bytes())).ok();
        let unusable = |what| Failure::Unusable(format!("redirected to {what}"));
        let target = joined
            .and_then(|url| parse_url(url.as_str()).ok())
            .ok_or_else(|| unusable("something that is not a URL"))?;
        self.network.check_grant(self.permit.scope, self.permit.grants, &target).map_err(not_followed)?;
        self.keyring.check_location(location.as_bytes(), &target).map_err(not_followed)?;
        if has_credentials(&target) { Err(unusable("a URL with a user or a password")) } else { Ok(target) }
    }

    async fn read(&self, mut response: Response, is_redirected: bool) -> Result<HttpResponse, Failure> {
        let (limits, redactor, status) = (&self.network.config.limits, &self.keyring.redactor, response.status());
        let check_size = |size| limits.check(Limit::ValueMb, size, &format!("the response (HTTP {status})"));
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| lost(&error))? {
            check_size(body.len() + chunk.len())?;
            body.extend_from_slice(&chunk);
        }
        let redact = |bytes: &[u8]| redactor.bytes(bytes, limits.get(Limit::ValueMb));
        // A name is lower case throughout, which a placeholder need not be.
        let headers = (response.headers().iter())
            .map(|(name, value)| (redactor.whole(name.as_str()).to_lowercase(), latin1(&redact(value.as_bytes()))));
        let head = HttpResponse {
            status: status.as_u16(),
            // The server's own words are never read, so they cannot echo anything.
            status_text: status.canonical_reason().unwrap_or_default().into(),
            headers: headers.collect(),
            redirected_to: is_redirected.then(|| redactor.whole(response.url().as_str())),
            ..HttpResponse::default()
        };
        let response = head.with_body(redact(&body));
        check_size(json::encoded_length(&response))?;
        Ok(response)
    }

    fn explain(&self, failure: Failure, host: &str) -> Error {
        let failed =
            |cause, retryable| Error { retryable, ..Error::new(ErrorCode::HttpFailed, format!("`{host}` {cause}")) };
        match failure {
            Failure::Refused(error) => error,
            Failure::Unsent(cause) => failed(cause, true),
            Failure::Lost(cause) if self.is_repeatable => failed(cause, true),
            Failure::Unusable(cause) if self.is_repeatable => failed(cause, false),
            Failure::Lost(cause) | Failure::Unusable(cause) => {
                Error::new(ErrorCode::EffectUnknown, format!("the request may have taken effect: `{host}` {cause}"))
                    .with_hint("find out whether it did before you repeat it")
            }
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

fn not_followed(error: Error) -> Failure {
    Error { message: format!("the request was sent, and its redirect was not followed: {error}"), ..error }.into()
}

fn lost(error: &reqwest::Error) -> Failure {
    Failure::Lost(format!("broke off: {}", root_cause(error)))
}
