//! Where the database is, and the terms of every connection to it.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;
use toolwright_model::{Error, Result};

use super::failure;

/// For a connection to open, and for a silent network.
const PATIENCE: Duration = Duration::from_secs(10);

/// The first two make the server let go of the locks of a node that has stopped. The others keep a plan that was made
/// while a table was small from scanning it once it is large.
const SETTINGS: &str = "-c idle_in_transaction_session_timeout=5s -c tcp_user_timeout=10s \
    -c enable_seqscan=off -c jit=off";

type Connection = tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

#[derive(Clone)]
pub struct Address {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Address {
    /// With TLS, the server's certificate must be for its name, and from an authority that the system trusts.
    pub fn new(url: &str, password: Option<&str>) -> Result<Self> {
        let invalid = |why: String| Error::invalid_request(format!("`database_url` {why}"));
        let mut config: Config = url.parse().map_err(|cause| {
            let why = std::error::Error::source(&cause).map(ToString::to_string).unwrap_or_default();
            invalid(format!("cannot be read: {why}")).with_hint(
                "write it as postgres://USER@HOST/DATABASE?sslmode=require, which checks the certificate too",
            )
        })?;
        if config.get_password().is_some() {
            return Err(
                invalid("holds a password".into()).with_hint("put that in PGPASSWORD, and keep it out of files")
            );
        }
        password.into_iter().for_each(|password| _ = config.password(password));
        let options = format!("{SETTINGS} {}", config.get_options().unwrap_or_default());
        config.options(options).application_name("toolwright").connect_timeout(PATIENCE).tcp_user_timeout(PATIENCE);
        config.keepalives_idle(PATIENCE / 2).keepalives_interval(PATIENCE / 10);

        let mut roots = RootCertStore::empty();
        if config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let tls = tls.with_safe_default_protocol_versions().map_err(Error::internal)?;
        Ok(Self { config, tls: MakeRustlsConnect::new(tls.with_root_certificates(roots).with_no_client_auth()) })
    }

    pub(super) fn pool(&self, size: usize) -> Result<Pool> {
        let pool = Pool::builder(Manager::new(self.config.clone(), self.tls.clone())).max_size(size);
        let pool = pool.runtime(Runtime::Tokio1).wait_timeout(Some(PATIENCE)).create_timeout(Some(PATIENCE));
        pool.build().map_err(Error::internal)
    }

    pub(crate) async fn connect(&self) -> Result<(Client, Connection)> {
        self.config.connect(self.tls.clone()).await.map_err(failure)
    }

    pub(super) fn named(&self, error: Error) -> Error {
        let database = self.config.get_dbname().or(self.config.get_user()).unwrap_or_default();
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => String::new(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        let remedies = [
            ("password", "the password comes from PGPASSWORD"),
            ("UnknownIssuer", "name a file of the authorities to trust in SSL_CERT_FILE"),
        ];
        let remedy = remedies.into_iter().find(|(cause, _)| error.message.contains(cause));
        let message = format!("the PostgreSQL database `{database}` at {host}:{port}: {}", error.message);
        Error { message, ..error }.with_suggestion(remedy.map(|(_, remedy)| remedy.into()))
    }
}
