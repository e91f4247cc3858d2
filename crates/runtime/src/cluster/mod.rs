//! A runtime as one node among others, which share its store. None of this does anything in a single process.
//!
//! What a node keeps in memory, `mirror` keeps current. What it has to say of a run, `relay` passes on. Who advances a
//! run is up to a [`Scheduler`].

mod config;
mod mirror;
mod relay;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use toolwright_model::{Error, Result, RunId, Scope};
use toolwright_store::Store;
use toolwright_store::outbox::Lane;

pub use self::config::{CREDENTIAL_VARIABLES, ClusterConfig};
pub(crate) use self::mirror::Mirror;
pub(crate) use self::relay::{Relay, Remark};
use crate::vault::{KEY_VARIABLE, Vault};
use crate::{Builder, Config, Runtime};

/// How many a node should be given at once. The rest wait with the scheduler.
pub const MOST_ERRANDS: usize = 1_024;

/// Work that one node at a time may do. It names what the store holds, and has no data of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Errand {
    Run(Scope, RunId),
    Lane(Lane),
}

/// Decides when, and on which node, [`Runtime::run_errand`] is called. It calls that again after the pause that it
/// gives, after an error, and if the node falls silent.
pub trait Scheduler: Send + Sync {
    /// Fails unless it has been reached. The other methods try that too.
    fn connect(&self) -> BoxFuture<'_, Result<()>>;

    /// Has it run at once or, if it is running, again afterwards.
    fn wake<'a>(&'a self, errand: &'a Errand) -> BoxFuture<'a, Result<()>>;

    /// Has it run, unless it is running or is set to.
    fn ensure<'a>(&'a self, errand: &'a Errand) -> BoxFuture<'a, Result<()>>;

    /// From now on, this node is given errands. Only the first call counts.
    fn enlist(&self, runtime: &Arc<Runtime>);

    /// It is given no more.
    fn withdraw(&self);

    /// Resolves once the outcomes of its errands have been handed in, or that has been given up.
    fn close(&self) -> BoxFuture<'_, ()>;
}

impl Errand {
    pub fn name(&self) -> &str {
        match self {
            Self::Run(_, run) => run.as_str(),
            Self::Lane(lane) => lane.as_str(),
        }
    }
}

impl Runtime {
    /// As [`Self::open`], for a node of a cluster.
    pub async fn join(
        store: Store,
        scheduler: Arc<dyn Scheduler>,
        data_folder: &Path,
        config: Config,
    ) -> Result<Arc<Self>> {
        check_key(&store, data_folder).await?;
        let (changes, run_news) = (store.listen(), store.listen());
        let runtime = Self::assemble(store, Some(scheduler), Builder::new(config.limits)?, data_folder, config).await?;
        let (weak, parked) = (Arc::downgrade(&runtime), runtime.parked());
        tokio::spawn(parked.clone().run_until_cancelled_owned(mirror::keep_current(weak, changes)));
        tokio::spawn(parked.clone().run_until_cancelled_owned(relay::serve(Arc::clone(&runtime.runs), run_news)));
        runtime.runs.hand_out_lanes();
        Ok(runtime)
    }

    /// Does what is due, and gives how long it is until more may be, if any may. `recall` asks it to stop early.
    pub async fn run_errand(&self, errand: &Errand, recall: &CancellationToken) -> Result<Option<Duration>> {
        self.runs.run_errand(errand, recall).await
    }
}

/// With another key, a node would fail its share of every call that needs a secret, and get good revisions rolled back.
async fn check_key(store: &Store, data_folder: &Path) -> Result<()> {
    const OWNER: &str = "key check";
    let vault = Vault::new(data_folder.join("secret.key"));
    let check = store.agree_on_key_check(&vault.seal(OWNER, "")?).await?;
    vault.open(OWNER, &check).map(drop).map_err(|_| {
        Error::invalid_request(format!("{KEY_VARIABLE} is not the key that this cluster has")).with_hint(
            "to change that key, stop every node, run `UPDATE toolwright SET key_check = NULL`, and set each secret again",
        )
    })
}
