//! A script's `fetch`: only to the hosts that it was granted, and with secrets that it never sees.

mod addresses;
mod clients;
mod exchange;
mod keyring;
mod outgoing;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;
use toolwright_model::grants::Grants;
use toolwright_model::host::HostPattern;
use toolwright_model::http::{HttpRequest, HttpResponse, is_http};
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Scope};
use url::{Position, Url};

use self::clients::Clients;
use self::exchange::Exchange;
use self::keyring::Keyring;
pub(crate) use self::keyring::placeholder;
use self::outgoing::Outgoing;
use crate::config::Config;
use crate::secrets::Secrets;

pub(crate) struct Network {
    pub secrets: Secrets,
    config: Arc<Config>,
    clients: Clients,
    turns: Semaphore,
}

/// On whose behalf a request goes out.
#[derive(Clone, Copy)]
pub(crate) struct Permit<'a> {
    pub scope: &'a Scope,
    pub grants: &'a Grants,
    /// That of the calling function, which its placeholders derive from.
    pub seed: &'a ContentHash,
    /// That of this one request.
    pub idempotency_key: &'a str,
}

impl Network {
    pub(crate) fn new(config: Arc<Config>, secrets: Secrets) -> Self {
        let turns = Semaphore::new(config.network.connections.get() as usize);
        Self { secrets, clients: Clients::new(&config.network, Arc::new(addresses::System)), config, turns }
    }

    /// Every check that needs no I/O, so a mocked request passes them too.
    pub(crate) fn check(&self, scope: &Scope, grants: &Grants, request: &HttpRequest) -> Result<()> {
        self.read(scope, grants, request).map(drop)
    }

    /// Dropping the future abandons the request. One that is not repeatable fails as retryable only if it never left.
    pub(crate) async fn fetch(
        &self,
        permit: Permit<'_>,
        request: &HttpRequest,
        is_repeatable: bool,
    ) -> Result<HttpResponse> {
        let outgoing = self.read(permit.scope, permit.grants, request)?.with_defaults(permit.idempotency_key)?;
        let _turn = timeout(self.patience(), self.turns.acquire()).await.map_err(|_| {
            Error::new(ErrorCode::Busy, "the request was not sent, since too many others are under way")
                .with_hint("try again, or raise `connections` under `[network]` in toolwright.toml")
        })?;
        let keyring = Keyring::new(permit, self.secrets.open(permit.scope, &permit.grants.secrets).await?);
        Exchange { network: self, permit, keyring, redirect: request.redirect, is_repeatable }.run(outgoing).await
    }

    fn read(&self, scope: &Scope, grants: &Grants, request: &HttpRequest) -> Result<Outgoing> {
        let url = outgoing::parse_url(&request.url)?;
        self.check_grant(scope, grants, &url)?;
        Outgoing::new(url, request)
    }

    fn check_grant(&self, scope: &Scope, grants: &Grants, url: &Url) -> Result<()> {
        if !is_http(url) {
            return Err(denied(format!("no grant allows a `{}:` URL", url.scheme()), "use `https:` or `http:`"));
        }
        let granted = || grants.http.iter().map(|grant| HostPattern::of_grant(grant, self.config.vars(scope)));
        if granted().flatten().any(|pattern| pattern.matches(url)) {
            return Ok(());
        }
        let host = host_of(url);
        let void = granted().find_map(Result::err).map(|cause| format!(" (one item grants nothing: {cause})"));
        Err(denied(
            format!("`{host}` is not in `grants.http`{}", void.unwrap_or_default()),
            format!("add `grants: {{ http: [\"{host}\"] }}`, which an operator must approve"),
        ))
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(self.config.network.timeout_ms.get().into())
    }
}

/// As a grant would name it. Messages show no more of a URL than this.
fn host_of(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn denied(message: String, hint: impl Into<String>) -> Error {
    Error::new(ErrorCode::GrantDenied, message).with_hint(hint)
}
