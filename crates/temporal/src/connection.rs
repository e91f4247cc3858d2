//! Connects to Temporal, with the credentials that its own tools read from the environment.

use std::time::Duration;

use temporalio_client::grpc::WorkflowService;
use temporalio_client::{Client, ClientOptions, ClientTlsOptions, Connection, ConnectionOptions, TlsOptions, tonic};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use toolwright_model::{Error, Result};
use toolwright_runtime::cluster::{CREDENTIAL_VARIABLES, ClusterConfig};

use crate::failure;

const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) async fn open(ClusterConfig { temporal_url, namespace, .. }: &ClusterConfig) -> Result<Client> {
    let [_, api_key] = CREDENTIAL_VARIABLES.map(|name| std::env::var(name).ok());
    let options = ConnectionOptions::new(temporal_url.clone())
        .connect_timeout(PATIENCE)
        .maybe_api_key(api_key)
        .maybe_tls_options((temporal_url.scheme() == "https").then(tls_options).transpose()?);
    let open = async {
        let connection = Connection::connect(options.build()).await.map_err(failure)?;
        let client = Client::new(connection, ClientOptions::new(namespace).build()).map_err(failure)?;
        let request = DescribeNamespaceRequest { namespace: namespace.clone(), ..Default::default() };
        let described = WorkflowService::describe_namespace(&mut client.clone(), tonic::Request::new(request)).await;
        described.map(|_| client).map_err(|status| failure(std::io::Error::other(status.message())))
    };
    open.await.map_err(|error| Error { message: format!("{temporal_url}: {}", error.message), ..error })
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
