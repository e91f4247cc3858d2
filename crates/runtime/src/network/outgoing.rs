//! A request that has been found fit to send, and what a redirect makes of it.

use reqwest::header::{
    AUTHORIZATION, CONTENT_ENCODING, CONTENT_LANGUAGE, CONTENT_LENGTH, CONTENT_LOCATION, CONTENT_TYPE, COOKIE,
    HeaderMap, HeaderName, HeaderValue,
};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::http::HttpRequest;
use toolwright_model::{Error, Result};
use url::Url;

use crate::transport::becomes_get;

const LONGEST_URL: usize = 32 * 1024;
const MOST_HEADERS: usize = 100;

/// These describe the connection. `accept-encoding` could ask for a reply in which no secret can be found.
const HOSTS_OWN: &str =
    "accept-encoding connection content-length expect host keep-alive te trailer transfer-encoding upgrade";

pub(super) struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
}

pub(super) fn parse_url(text: &str) -> Result<Url> {
    if text.len() > LONGEST_URL {
        return Err(invalid(format!("a URL may be {LONGEST_URL} bytes long"), "send the data in the body"));
    }
    let mut url = Url::parse(text).map_err(|cause| {
        invalid(
            format!("`{}` is not a URL: {cause}", excerpt(text)),
            "write it in full: https://api.example.com/orders",
        )
    })?;
    url.set_fragment(None);
    Ok(url)
}

pub(super) fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

impl Outgoing {
    pub(super) fn new(url: Url, request: &HttpRequest) -> Result<Self> {
        if has_credentials(&url) {
            return Err(invalid("a URL cannot hold a user or a password".into(), "send an `Authorization` header"));
        }
        let is_allowed = |name: &&str| !["CONNECT", "TRACE", "TRACK"].contains(&&*name.to_ascii_uppercase());
        let method: Method =
            Some(&*request.method).filter(is_allowed).and_then(|name| name.parse().ok()).ok_or_else(|| {
                let message = format!("`{}` is not a method that `fetch` can use", excerpt(&request.method));
                invalid(message, "use GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS")
            })?;
        let body = request.body_bytes()?;
        if body.is_some() && matches!(method, Method::GET | Method::HEAD) {
            return Err(invalid(format!("a {method} request cannot have a body"), "add `method: \"POST\"`"));
        }
        if request.headers.len() > MOST_HEADERS {
            return Err(Error::invalid_request(format!("a request may have {MOST_HEADERS} headers")));
        }
        let headers = request.headers.iter().map(|(name, value)| header(name, value)).collect::<Result<_>>()?;
        Ok(Self { method, url, headers, body })
    }

    pub(super) fn with_defaults(mut self, idempotency_key: &str) -> Result<Self> {
        for (name, value) in
            [("idempotency-key", idempotency_key.into())].into_iter().chain(crate::telemetry::outgoing())
        {
            let (name, value) = header(name, &value)?;
            self.headers.entry(name).or_insert(value);
        }
        Ok(self)
    }

    pub(super) fn redirect(&mut self, status: StatusCode, target: Url) {
        if becomes_get(status, &self.method) {
            (self.method, self.body) = (Method::GET, None);
            for name in [CONTENT_ENCODING, CONTENT_LANGUAGE, CONTENT_LOCATION, CONTENT_TYPE] {
                self.headers.remove(name);
            }
        }
        if target.origin() != self.url.origin() {
            self.headers.remove(AUTHORIZATION);
            self.headers.remove(COOKIE);
        }
        self.url = target;
    }

    pub(super) fn through(mut self, client: &Client) -> RequestBuilder {
        if self.body.is_some() || matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            // It would be left out for an empty body, and some servers insist on it.
            self.headers.insert(CONTENT_LENGTH, self.body.as_ref().map_or(0, Vec::len).into());
        }
        self.body.into_iter().fold(client.request(self.method, self.url).headers(self.headers), RequestBuilder::body)
    }
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let name: HeaderName =
        name.parse().map_err(|_| Error::invalid_request(format!("`{}` is not a header's name", excerpt(name))))?;
    if HOSTS_OWN.split(' ').any(|own| name == own) || name.as_str().starts_with("proxy-") {
        return Err(invalid(format!("a script cannot set the header `{name}`"), "remove it: `fetch` sees to that"));
    }
    let bytes: Option<Vec<u8>> = value.chars().map(|letter| u8::try_from(letter).ok()).collect();
    let value = bytes.and_then(|bytes| HeaderValue::try_from(bytes).ok()).ok_or_else(|| {
        let message = format!("the header `{name}` has a control character, or one beyond Latin-1");
        invalid(message, "encode the value, as with `encodeURIComponent`")
    })?;
    Ok((name, value))
}

fn invalid(message: String, hint: &str) -> Error {
    Error::invalid_request(message).with_hint(hint)
}
