//! What a build without the feature `cluster` says to `[cluster]`.

use std::path::Path;
use std::sync::Arc;

use toolwright_model::{Error, Result};
use toolwright_runtime::Runtime;
use toolwright_runtime::cluster::ClusterConfig;

use crate::Settings;

pub(crate) async fn join(_: &ClusterConfig, _: &Path, _: &Settings) -> Result<Arc<Runtime>> {
    Err(refusal())
}

pub(crate) async fn import(_: &ClusterConfig, _: &Path) -> Result<()> {
    Err(refusal())
}

fn refusal() -> Error {
    Error::invalid_request("the settings have `[cluster]`, and this Toolwright was built without it")
        .with_hint("install it with `--features cluster`")
}
