//! The `http` connector.

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Method, Response, StatusCode};
use toolwright_model::connector::ConnectorRequest;
use url::Url;

use super::attempt::{Attempt, Failure, Output};
use super::endpoint::{Endpoint, describe_refusal, read_text, transport_failure};
use super::fields::Fields;
use super::oauth::{Credentials, OAuth};
use super::{AllowList, first_non_blank, paths};
use crate::transport::{becomes_get, is_redirect};

const MOST_REDIRECTS: usize = 10;
const JSON: HeaderValue = HeaderValue::from_static("application/json");

#[derive(Clone)]
pub(super) struct Settings {
    base_url: Url,
    rules: Rules,
    credentials: Option<Credentials>,
}

#[derive(Clone)]
struct Rules {
    methods: AllowList,
    paths: AllowList,
    headers: HeaderMap,
}

pub(super) struct Http {
    base: Endpoint,
    rules: Rules,
    oauth: Option<OAuth>,
}

struct Outgoing<'a> {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<&'a str>,
}

impl Settings {
    pub(super) fn read(fields: &mut Fields) -> Result<Self, String> {
        Ok(Self {
            base_url: fields.url("baseUrl")?.ok_or_else(|| fields.problem("baseUrl", "is missing"))?,
            rules: Rules {
                methods: fields.allow_list("allowedMethods")?,
                paths: fields.allow_list("allowedPaths")?,
                headers: fields.headers("defaultHeaders")?,
            },
            credentials: Credentials::read(fields)?,
        })
    }
}

pub(super) fn is_repeatable(request: &ConnectorRequest) -> bool {
    matches!(method_name(request).as_str(), "GET" | "HEAD" | "PUT" | "DELETE")
}

impl Http {
    pub(super) fn new(Settings { base_url, rules, credentials }: Settings) -> Self {
        // An `Authorization` among the headers wins.
        let credentials = credentials.filter(|_| !rules.headers.contains_key(AUTHORIZATION));
        Self { base: Endpoint::new(base_url), rules, oauth: credentials.map(OAuth::new) }
    }

    pub(super) async fn call(
        &self,
        request: &ConnectorRequest,
        idempotency_key: &str,
        run_authorization: Option<&str>,
        attempt: &Attempt<'_>,
    ) -> Result<Output, Failure> {
        let mut outgoing = self.prepare(request, idempotency_key)?;
        let token = match &self.oauth {
            Some(oauth) => Some(oauth.token(attempt).await?),
            None => None,
        };
        let bearer = token.as_ref().map(|token| format!("Bearer {token}"));
        if !outgoing.headers.contains_key(AUTHORIZATION)
            && let Some(value) = first_non_blank([&bearer.unwrap_or_default(), run_authorization.unwrap_or_default()])
        {
            attempt.keep_secret(value);
            outgoing.headers.insert(AUTHORIZATION, header_value("authorization", value)?);
        }
        let response = self.exchange(outgoing, attempt).await?;
        let status = response.status();
        if let (StatusCode::UNAUTHORIZED, Some(oauth), Some(token)) = (status, &self.oauth, token) {
            oauth.forget(&token).await;
        }
        if !status.is_success() {
            return Err(Failure::Failed(describe_refusal(response, attempt).await));
        }
        let annotation = ("connector.http.status_code", status.as_u16().to_string());
        Ok(Output { text: read_text(response, attempt).await?, annotation })
    }

    fn prepare<'a>(&self, request: &'a ConnectorRequest, idempotency_key: &str) -> Result<Outgoing<'a>, Failure> {
        let name = method_name(request);
        self.rules.methods.check("method", &name)?;
        let method: Method = name.parse().map_err(|_| Failure::Failed(format!("`{name}` is not an HTTP method")))?;
        let path = first_non_blank([&request.path, &request.operation]).unwrap_or("/");
        let url = paths::resolve(&self.base.url, &self.rules.paths, path).map_err(Failure::Failed)?;

        let mut headers = self.rules.headers.clone();
        headers.entry(ACCEPT).or_insert(JSON);
        headers.insert("idempotency-key", header_value("idempotency key", idempotency_key)?);
        if let Some((name, span)) = crate::telemetry::outgoing() {
            headers.insert(name, header_value("span", &span)?);
        }
        let content_type = first_non_blank([&request.content_type]);
        if let Some(content_type) = content_type {
            headers.insert(CONTENT_TYPE, header_value("`content_type`", content_type)?);
        }
        let has_body = content_type.is_some() || !matches!(method, Method::GET | Method::HEAD);
        if has_body {
            headers.entry(CONTENT_TYPE).or_insert(JSON);
            // It would be left out for an empty body, and some servers insist on it.
            headers.insert(CONTENT_LENGTH, request.payload.len().into());
        }
        Ok(Outgoing { method, url, headers, body: has_body.then_some(&request.payload) })
    }

    /// Sends the request, and follows the redirects that the allow-lists permit.
    async fn exchange(&self, mut outgoing: Outgoing<'_>, attempt: &Attempt<'_>) -> Result<Response, Failure> {
        let client = self.base.client().await?;
        attempt.mark_sent();
        for hop in 0..=MOST_REDIRECTS {
            let mut request = client.request(outgoing.method.clone(), outgoing.url.clone());
            if let Some(body) = outgoing.body {
                request = request.body(body.to_owned());
            }
            let response = request.headers(outgoing.headers.clone()).send().await;
            let response = response.map_err(|error| match transport_failure(&error) {
                // The first request did arrive.
                Failure::Unreachable(cause) if hop > 0 => Failure::Lost(cause),
                failure => failure,
            })?;
            let status = response.status();
            let location = response.headers().get(LOCATION).filter(|_| is_redirect(status));
            let Some(location) = location else { return Ok(response) };
            self.redirect(&mut outgoing, status, &String::from_utf8_lossy(location.as_bytes()))
                .map_err(|cause| Failure::Failed(format!("HTTP {status}, which was not followed: {cause}")))?;
        }
        Err(Failure::Failed(format!("more than {MOST_REDIRECTS} redirects")))
    }

    fn redirect(&self, outgoing: &mut Outgoing, status: StatusCode, location: &str) -> Result<(), String> {
        outgoing.url = paths::follow(&self.base.url, &self.rules.paths, &outgoing.url, location)?;
        if becomes_get(status, &outgoing.method) {
            if !self.rules.methods.contains("GET") {
                return Err(self.rules.methods.refusal("method", "GET"));
            }
            (outgoing.method, outgoing.body) = (Method::GET, None);
            outgoing.headers.remove(CONTENT_TYPE);
            outgoing.headers.remove(CONTENT_LENGTH);
        }
        Ok(())
    }
}

fn method_name(request: &ConnectorRequest) -> String {
    first_non_blank([&request.method]).unwrap_or("POST").to_ascii_uppercase()
}

fn header_value(subject: &str, text: &str) -> Result<HeaderValue, Failure> {
    text.parse().map_err(|_| Failure::Failed(format!("the {subject} has a line break or control character")))
}
