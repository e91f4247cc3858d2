//! Puts a node together from PostgreSQL, Temporal and the runtime.

use std::path::Path;
use std::sync::Arc;

use toolwright_model::Result;
use toolwright_runtime::Runtime;
use toolwright_runtime::cluster::{CREDENTIAL_VARIABLES, ClusterConfig, Scheduler};
use toolwright_store::Store;
use toolwright_store::postgres::{Address, import_store};
use toolwright_temporal::Temporal;

use crate::{Settings, Tenure};

pub(crate) async fn join(cluster: &ClusterConfig, data_folder: &Path, settings: &Settings) -> Result<Arc<Runtime>> {
    cluster.check(&settings.config)?;
    let store = Store::connect(address(cluster)?, cluster.readers.get()).await?;
    let temporal = Temporal::new(cluster.clone(), store.cluster_id().unwrap_or_default());
    if settings.tenure != Tenure::Command {
        temporal.connect().await?;
    }
    Runtime::join(store, Arc::new(temporal), data_folder, settings.config.clone()).await
}

pub(crate) async fn import(cluster: &ClusterConfig, store: &Path) -> Result<()> {
    import_store(store, &address(cluster)?).await
}

fn address(cluster: &ClusterConfig) -> Result<Address> {
    let [password, _] = CREDENTIAL_VARIABLES.map(|name| std::env::var(name).ok());
    Address::new(&cluster.database_url, password.as_deref())
}
