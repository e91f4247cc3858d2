//! Swaps a function's placeholders for its secrets, wherever those are allowed to go.

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use toolwright_model::{ContentHash, Error, Limit, Limits, Result};
use url::Url;

use super::outgoing::Outgoing;
use super::{Permit, denied, host_of};
use crate::redaction::{Redactor, escape_for_json, latin1};
use crate::secrets::Secret;

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b':').remove(b'@');

/// What `access.secret(name)` gives. No encoding of text changes it, and no text from outside can pose as it, since
/// that would take the seed. A rehearsal has none, and sends nothing.
pub(crate) fn placeholder(seed: Option<&ContentHash>, name: &str) -> String {
    format!("secret-{name}-{}", seed.map_or_else(|| "placeholder".into(), mark))
}

/// How all of one function's placeholders end.
fn mark(seed: &ContentHash) -> String {
    ContentHash::of(format!("placeholder {}", seed.as_str())).as_str()[..32].to_owned()
}

/// The secrets that one function was granted.
pub(super) struct Keyring {
    mark: String,
    keys: Vec<Key>,
    /// Turns what was swapped in back into what the function wrote.
    pub redactor: Redactor,
}

struct Key {
    name: String,
    placeholder: String,
    /// None if no operator has set it.
    secret: Option<Secret>,
}

/// A part of a request, which decides how a value is written there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Path,
    Query,
    Header,
    Body(Format),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Form,
    Markup,
    Other,
}

impl Keyring {
    pub(super) fn new(Permit { grants, seed, .. }: Permit<'_>, mut secrets: Vec<Secret>) -> Self {
        let mut keyring = Self { mark: mark(seed), keys: Vec::new(), redactor: Redactor::default() };
        for name in &grants.secrets {
            let placeholder = placeholder(Some(seed), name);
            let secret = secrets.extract_if(.., |secret| secret.name == *name).next();
            secret.iter().for_each(|secret| keyring.redactor.hide(&secret.value, &placeholder));
            keyring.keys.push(Key { name: name.clone(), placeholder, secret });
        }
        keyring
    }

    /// The request as it goes on the wire. No placeholder ever does: it is swapped, or the request is refused.
    pub(super) fn fill(&mut self, request: &Outgoing, limits: &Limits) -> Result<Outgoing> {
        let url = &request.url;
        let mut filled =
            Outgoing { method: request.method.clone(), url: url.clone(), headers: HeaderMap::new(), body: None };
        if request.headers.keys().map(HeaderName::as_str).chain([host_of(url)]).any(|name| name.contains(&self.mark)) {
            let message = "a secret cannot be part of the name of a host or of a header";
            return Err(denied(message.into(), "put it in a header's value, the path or the query"));
        }
        let in_url = |text: &str, place| self.swap(text.as_bytes(), place, url, limits).map(|text| latin1(&text));
        filled.url.set_path(&in_url(url.path(), Place::Path)?);
        filled.url.set_query(url.query().map(|query| in_url(query, Place::Query)).transpose()?.as_deref());
        if let Some(body) = &request.body {
            filled.body = Some(self.swap(body, Place::Body(Format::of(&request.headers)), url, limits)?);
        }
        for (name, value) in &request.headers {
            let value = match basic_credentials(name, value).filter(|(_, text)| self.is_in(text)) {
                Some((written, credentials)) => {
                    let encoded = BASE64_STANDARD.encode(self.swap(&credentials, Place::Header, url, limits)?);
                    self.redactor.hide(&encoded, written);
                    format!("Basic {encoded}").into()
                }
                None => self.swap(value.as_bytes(), Place::Header, url, limits)?,
            };
            let value = HeaderValue::try_from(value).map_err(|_| {
                Error::invalid_request(format!("a secret in the header `{name}` has a line break or control character"))
                    .with_hint("an operator must set it again without one")
            })?;
            filled.headers.append(name, value);
        }
        Ok(filled)
    }

    /// Refuses a redirect that would hand a secret on to a host that it is not bound to.
    pub(super) fn check_location(&self, location: &[u8], target: &Url) -> Result<()> {
        let is_in = |key: &&Key| {
            [location, target.as_str().as_bytes()].iter().any(|text| self.redactor.finds(&key.placeholder, text))
        };
        self.keys.iter().filter(is_in).try_for_each(|key| key.value_for(Place::Query, target).map(drop))
    }

    fn is_in(&self, text: &[u8]) -> bool {
        memmem::find(text, self.mark.as_bytes()).is_some()
    }

    fn swap(&self, text: &[u8], place: Place, url: &Url, limits: &Limits) -> Result<Vec<u8>> {
        let (mut swapped, mut copied) = (Vec::new(), 0);
        for start in memmem::find_iter(text, &self.mark) {
            let piece = &text[copied..start + self.mark.len()];
            let found = self.keys.iter().find_map(|key| Some((key, piece.strip_suffix(key.placeholder.as_bytes())?)));
            let (key, before) = found.ok_or_else(|| {
                let message =
                    "the request has a placeholder that was altered, or whose secret is not in `grants.secrets`";
                denied(message.into(), "list the secret there, and send what `access.secret` gives as it is")
            })?;
            swapped.extend(before);
            swapped.extend(place.encode(key.value_for(place, url)?).bytes());
            limits.check(Limit::ValueMb, swapped.len(), "the request with its secrets")?;
            copied += piece.len();
        }
        swapped.extend(&text[copied..]);
        Ok(swapped)
    }
}

impl Key {
    fn value_for(&self, place: Place, url: &Url) -> Result<&str> {
        let (name, host, is_body) = (&self.name, host_of(url), matches!(place, Place::Body(_)));
        let fault = match &self.secret {
            None => "has not been set".into(),
            Some(Secret { binding, .. }) if !binding.hosts.iter().any(|bound| bound.matches(url)) => {
                format!("is not bound to `{host}`")
            }
            Some(Secret { binding, .. }) if is_body && !binding.in_body => "may not go in a body".into(),
            Some(Secret { value, .. }) => return Ok(value),
        };
        let flag = if is_body { " --in-body" } else { "" };
        Err(denied(
            format!("the secret `{name}` {fault}"),
            format!("if that host should have it, an operator runs `toolwright secret set {name} --host {host}{flag}`"),
        ))
    }
}

impl Place {
    fn encode(self, value: &str) -> String {
        match self {
            Self::Path => utf8_percent_encode(value, IN_PATH).to_string(),
            Self::Query | Self::Body(Format::Form) => utf8_percent_encode(value, IN_QUERY).to_string(),
            Self::Body(Format::Json) => escape_for_json(value),
            Self::Body(Format::Markup) => {
                let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
                entities.into_iter().fold(value.into(), |text, (letter, entity)| text.replace(letter, entity))
            }
            Self::Header | Self::Body(Format::Other) => value.into(),
        }
    }
}

impl Format {
    fn of(headers: &HeaderMap) -> Self {
        let content_type = headers.get(CONTENT_TYPE).map(|value| latin1(value.as_bytes()).to_lowercase());
        let essence = content_type.as_deref().and_then(|text| text.split(';').next()).unwrap_or_default();
        match essence.trim().rsplit(['/', '+']).next() {
            Some("json" | "x-ndjson") => Self::Json,
            Some("x-www-form-urlencoded") => Self::Form,
            Some("xml" | "html") => Self::Markup,
            _ => Self::Other,
        }
    }
}

/// What follows `Authorization: Basic`, as it is written and decoded.
fn basic_credentials<'a>(name: &HeaderName, value: &'a HeaderValue) -> Option<(&'a str, Vec<u8>)> {
    let (scheme, written) = value.to_str().ok().filter(|_| name == AUTHORIZATION)?.split_once(' ')?;
    let written = scheme.eq_ignore_ascii_case("basic").then_some(written.trim())?;
    Some((written, BASE64_STANDARD.decode(written).ok()?))
}
