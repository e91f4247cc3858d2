//! What every request but a health check, a webhook or a file of the console must pass: no foreign origin, and a valid token.

use std::net::SocketAddr;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, ORIGIN};
use axum::middleware::Next;
use axum::response::Response;
use reqwest::Url;
use toolwright_model::{Error, ErrorCode, Result, TraceParent};
use toolwright_runtime::operations::{ConsoleSignIn, Operation};
use toolwright_runtime::{Caller, Runtime};

use super::Refusal;

/// Lets the owner's token act in another scope.
pub(crate) const SCOPE_HEADER: &str = "Toolwright-Scope";
/// Lowers the token's role. This is how a stdio MCP server relays an agent's requests with the owner's token.
pub(crate) const ROLE_HEADER: &str = "Toolwright-Role";
/// Says which door a relayed request came through.
pub(crate) const SOURCE_HEADER: &str = "Toolwright-Source";

/// What a request was admitted with. A reply that stays open checks it again.
#[derive(Clone)]
pub(crate) struct Token(pub(super) String);

pub(super) struct Guard {
    runtime: Arc<Runtime>,
    /// Known beforehand. Comparing with `Host` instead would let in any page that points its own name at us.
    own_origins: Vec<String>,
}

pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    guard.runtime.catch_up().await?;
    let (caller, token) = guard.identify(request.uri().path(), request.headers())?;
    request.extensions_mut().insert(caller);
    request.extensions_mut().insert(token);
    Ok(next.run(request).await)
}

impl Guard {
    pub(super) fn new(runtime: Arc<Runtime>, address: SocketAddr) -> Self {
        let urls = [format!("http://{address}"), format!("http://localhost:{}", address.port())];
        let urls = urls.iter().chain(&runtime.config().server.public_url).filter_map(|url| Url::parse(url).ok());
        let origins = urls.map(|url| url.origin()).filter(|origin| origin.is_tuple());
        Self { own_origins: origins.map(|origin| origin.ascii_serialization()).collect(), runtime }
    }

    fn identify(&self, path: &str, headers: &HeaderMap) -> Result<(Caller, Token)> {
        if headers.get_all(ORIGIN).iter().any(|origin| self.own_origins.iter().all(|own| own != origin)) {
            return Err(Error::forbidden("requests from other web origins are refused")
                .with_hint("behind a proxy, set `public_url` under `[server]`"));
        }
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, token) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(|| {
            Error::new(ErrorCode::Unauthorized, "send a token, as `Authorization: Bearer <token>`")
                .with_hint("`toolwright token create` makes one")
        })?;
        let token = Token(token.trim().into());
        let mut caller = match path.strip_prefix("/api/v1/") {
            Some(ConsoleSignIn::NAME) => self.runtime.authenticate_ticket(&token.0)?,
            _ => self.runtime.authenticate(&token.0)?,
        };
        if let Some(scope) = header(headers, SCOPE_HEADER)? {
            caller = caller.in_scope(scope)?;
        }
        if let Some(role) = header(headers, ROLE_HEADER)? {
            caller = caller.at_most(role);
        }
        // The standard has a bad one ignored.
        let caller = caller.for_span(header(headers, TraceParent::KEY).unwrap_or_default());
        Ok((caller.through(header(headers, SOURCE_HEADER)?.unwrap_or_default()), token))
    }
}

pub(super) fn header<T: FromStr<Err: std::fmt::Display>>(headers: &HeaderMap, name: &str) -> Result<Option<T>> {
    let parsed = headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).parse());
    parsed.transpose().map_err(|cause| Error::invalid_request(format!("the header {name} is not valid: {cause}")))
}
