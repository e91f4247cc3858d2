//! What a build without the feature `cluster` says to `[cluster]`.

use std::path::Path;
use std::sync::Arc;

use toolwright_model::{Error, Result};
use toolwright_runtime::cluster::ClusterConfig;
use toolwright_runtime::{Config, Runtime};

pub(crate) async fn join(_: &ClusterConfig, _: &Path, _: &Config) -> Result<Arc<Runtime>> {
    Err(refusal())
}

pub(crate) async fn import(_: &ClusterConfig, _: &Path) -> Result<()> {
    Err(refusal())
}

fn refusal() -> Error {
    Error::invalid_request("the settings have `[cluster]`, and this Toolwright was built without it")
        .with_hint("install it with `--features cluster`")
}
