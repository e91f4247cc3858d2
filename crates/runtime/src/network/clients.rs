//! The connections that `fetch` uses.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Client;
use reqwest::dns::Resolve;
use tokio::sync::OnceCell;
use toolwright_model::host::HostPattern;
use url::Url;

use super::addresses::PublicOnly;
use crate::config::NetworkConfig;
use crate::transport::{self, CONNECT_TIMEOUT};

pub(super) struct Clients {
    resolver: Arc<dyn Resolve>,
    private_hosts: Vec<HostPattern>,
    connect_timeout: Duration,
    /// By whether the host may be private, and then by whether it uses TLS.
    built: [[OnceCell<Client>; 2]; 2],
}

impl Clients {
    pub(super) fn new(config: &NetworkConfig, resolver: Arc<dyn Resolve>) -> Self {
        // It runs out before the request's own time, so that a request which never left is known not to have.
        let connect_timeout = CONNECT_TIMEOUT.min(Duration::from_millis(config.timeout_ms.get().into()) * 3 / 4);
        Self { resolver, private_hosts: config.private_hosts.clone(), connect_timeout, built: Default::default() }
    }

    pub(super) async fn for_url(&self, url: &Url) -> reqwest::Result<&Client> {
        let may_be_private = self.private_hosts.iter().any(|host| host.covers(url));
        let build = || async {
            let resolver = Arc::clone(&self.resolver);
            let resolver = if may_be_private { resolver } else { Arc::new(PublicOnly(resolver)) };
            // A proxy would resolve the name itself, unchecked.
            transport::client_for(url).no_proxy().dns_resolver(resolver).connect_timeout(self.connect_timeout).build()
        };
        self.built[usize::from(may_be_private)][usize::from(url.scheme() == "https")].get_or_try_init(build).await
    }
}
