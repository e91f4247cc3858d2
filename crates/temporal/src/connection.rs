//! Connects to Temporal, with the credentials that its own tools read from the environment.

use std::io;
use std::time::Duration;

use temporalio_client::errors::ClientConnectError;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::{Client, ClientOptions, ClientTlsOptions, Connection, ConnectionOptions, TlsOptions, tonic};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use tokio::sync::OnceCell;
use toolwright_model::error::root_cause;
use toolwright_model::{Error, Result};
use toolwright_runtime::cluster::{CREDENTIAL_VARIABLES, ClusterConfig};

use crate::failure;

const PATIENCE: Duration = Duration::from_secs(10);

/// It is made when it is first needed, so that a command which starts no run works while Temporal is down.
pub(crate) struct LazyClient {
    config: ClusterConfig,
    client: OnceCell<Client>,
}

impl LazyClient {
    pub(crate) fn new(config: ClusterConfig) -> Self {
        Self { config, client: OnceCell::new() }
    }

    pub(crate) async fn get(&self) -> Result<&Client> {
        self.client.get_or_try_init(|| open(&self.config)).await
    }
}

async fn open(ClusterConfig { temporal_url, namespace, .. }: &ClusterConfig) -> Result<Client> {
    let [_, api_key] = CREDENTIAL_VARIABLES.map(|name| std::env::var(name).ok());
    let options = ConnectionOptions::new(temporal_url.clone())
        .connect_timeout(PATIENCE)
        .maybe_api_key(api_key)
        .maybe_tls_options((temporal_url.scheme() == "https").then(tls_options).transpose()?);
    let open = async {
        let connection = Connection::connect(options.build()).await.map_err(unreached)?;
        let client = Client::new(connection, ClientOptions::new(namespace).build()).map_err(failure)?;
        let request = DescribeNamespaceRequest { namespace: namespace.clone(), ..Default::default() };
        let described = WorkflowService::describe_namespace(&mut client.clone(), tonic::Request::new(request)).await;
        described.map(|_| client).map_err(|status| refusal(&status))
    };
    let opened =
        tokio::time::timeout(PATIENCE, open).await.map_err(|_| failure(io::Error::other("it does not answer")));
    opened.flatten().map_err(|error| Error { message: format!("{temporal_url}: {}", error.message), ..error })
}

fn unreached(cause: ClientConnectError) -> Error {
    let error = match &cause {
        ClientConnectError::SystemInfoCallError(status) => refusal(status),
        _ => failure(cause),
    };
    error.with_hint("`temporal_url` must name Temporal's gRPC port, with https if and only if that has TLS")
}

/// Its own text is a dump of all its fields.
fn refusal(status: &tonic::Status) -> Error {
    let cause = std::error::Error::source(status).map_or_else(|| status.message().into(), root_cause);
    failure(io::Error::other(cause))
}

fn tls_options() -> Result<TlsOptions> {
    let file = |variable: &str| {
        let read = std::env::var_os(variable).map(std::fs::read).transpose();
        read.map_err(|cause| Error::invalid_request(format!("cannot read the file in {variable}: {cause}")))
    };
    let identity = match (file("TEMPORAL_TLS_CLIENT_CERT_PATH")?, file("TEMPORAL_TLS_CLIENT_KEY_PATH")?) {
        (Some(certificate), Some(key)) => {
            Some(ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build())
        }
        (None, None) => None,
        _ => {
            return Err(Error::invalid_request(
                "TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH go together",
            ));
        }
    };
    let authority = file("TEMPORAL_TLS_SERVER_CA_CERT_PATH")?;
    Ok(TlsOptions::builder().maybe_server_root_ca_cert(authority).maybe_client_tls_options(identity).build())
}
