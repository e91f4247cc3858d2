//! `[cluster]`.

use std::num::NonZeroUsize;

use serde::{Deserialize, Deserializer};
use toolwright_model::{Error, Result};
use url::Url;

use crate::{Config, vault};

/// The database's password, and Temporal's API key.
pub const CREDENTIAL_VARIABLES: [&str; 2] = ["PGPASSWORD", "TEMPORAL_API_KEY"];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterConfig {
    pub database_url: String,
    #[serde(deserialize_with = "grpc_url")]
    pub temporal_url: Url,
    #[serde(default = "default_namespace")]
    pub namespace: String,
    /// How many connections each node reads with.
    #[serde(default = "default_readers")]
    pub readers: NonZeroUsize,
    /// The operator's word that `--project` is the same folder on every node.
    #[serde(default)]
    pub shared_project: bool,
}

impl ClusterConfig {
    /// Refuses whatever would differ from one node to the next.
    pub fn check(&self, config: &Config) -> Result<()> {
        let refuse =
            |what: &str, hint: &str| Err(Error::invalid_request(format!("in a cluster, {what}")).with_hint(hint));
        if std::env::var(vault::KEY_VARIABLE).unwrap_or_default().trim().is_empty() {
            return refuse(
                &format!("{} must be set, and the same on every node", vault::KEY_VARIABLE),
                "use the text of the data folder's secret.key if there is one, or else 32 random bytes in base64",
            );
        }
        if config.notify.as_ref().is_some_and(|notify| notify.secret_env.is_none()) {
            return refuse(
                "`[notify]` needs `secret_env`",
                "put the text of the data folder's notify.key in that variable",
            );
        }
        if config.project.is_some() && !self.shared_project {
            return refuse(
                "a run moves between nodes, and `--project` is a folder of this one",
                "leave it out, or mount the same folder on every node and set `shared_project = true` under `[cluster]`",
            );
        }
        Ok(())
    }
}

fn grpc_url<'de, D: Deserializer<'de>>(toml: D) -> Result<Url, D::Error> {
    let url = Url::parse(&String::deserialize(toml)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        serde::de::Error::custom("`temporal_url` is a whole URL, such as http://temporal:7233, or https for TLS")
    })
}

fn default_namespace() -> String {
    "default".into()
}

fn default_readers() -> NonZeroUsize {
    NonZeroUsize::new(8).expect("it is not 0")
}
