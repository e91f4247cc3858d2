//! The catalog and its releases, the call path, runs, and the table of operations over them.
//!
//! Nothing here knows a wire protocol. The way in is [`Runtime::invoke`], with an operation's name and its JSON.

mod backups;
mod behaviors;
mod built_in;
mod caller;
mod calls;
mod cases;
mod catalog;
pub mod cluster;
mod config;
mod connectors;
mod effects;
mod fresh;
mod guide;
mod history;
mod models;
mod network;
mod notices;
pub mod operations;
mod postman;
mod project;
mod quotas;
mod redaction;
mod release;
mod retention;
mod runs;
mod secrets;
#[cfg(test)]
mod simulation;
mod storage;
mod supervision;
mod telemetry;
mod tokens;
mod transport;
mod triggers;
mod vault;
mod workspace;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolwright_model::{Diagnostic, EntryId, Result, RunId, Scope};
use toolwright_sandbox::Sandbox;
pub use toolwright_sandbox::{
    PACKAGE_TYPE_DECLARATIONS, THIRD_PARTY_NOTICES, TYPE_DECLARATIONS, WORKER_ARGUMENT, ZOD_VERSION, run_worker,
};
use toolwright_store::Store;
pub use toolwright_store::storage::Item as StorageItem;
pub use toolwright_store::{AuditEntry, AuditRow, Halt, RevisionState, RunStatus, copy_store};

pub use crate::backups::{Restored, prepare_restore};
pub use crate::built_in::BuiltIn;
pub use crate::caller::Caller;
use crate::calls::{Calls, Recorder};
pub use crate::cases::{CaseResult, TestReport};
use crate::catalog::Catalog;
pub use crate::catalog::{Annotations, Builder, ListedTool};
use crate::cluster::{Mirror, Scheduler};
pub use crate::config::Config;
pub use crate::connectors::ConnectorsFile;
pub use crate::history::{CallView, Difference, ReplayReport, Trace, Traced};
use crate::notices::Notifier;
use crate::quotas::Quotas;
use crate::release::Monitor;
pub use crate::release::{
    Goal, Patch, Promotion, PromotionStatus, ProposedPromotion, Reason, ReasonCode, RevisionDiff, Rollback,
};
use crate::runs::Runs;
pub use crate::runs::{
    ActionRequest, Confirmation, Follower, PendingAction, Question, RunEvent, RunEventKind, RunView, SignalRequest,
    WaitingCall,
};
use crate::telemetry::Traces;
use crate::tokens::Tokens;
pub use crate::triggers::Delivery;
pub use crate::workspace::{
    EntryFiles, LoadMode, LoadOutcome, LoadedEntry, LoadedWorkspace, PrunedEntry, callees_first,
};

pub struct Runtime {
    config: Arc<Config>,
    store: Arc<Store>,
    builder: Builder,
    catalog: Arc<Catalog>,
    calls: Arc<Calls>,
    quotas: Arc<Quotas>,
    runs: Arc<Runs>,
    tokens: Tokens,
    mirror: Mirror,
    /// Workspaces load one at a time, so that two commands with the same files do not race to promote them.
    loading: tokio::sync::Mutex<()>,
    /// Of the workflows whose files did not compile when they were last loaded.
    load_errors: parking_lot::Mutex<HashMap<(Scope, EntryId), Vec<Diagnostic>>>,
    /// Operations that change something, which finish even if their caller goes away, and the monitor's work.
    changes: TaskTracker,
    closing: CancellationToken,
}

impl Runtime {
    /// The caller must hold the data folder's lock. Stored runs stay where they are until [`Self::recover`].
    pub async fn open(database: &Path, config: Config) -> Result<Arc<Self>> {
        let (store, builder) = (Store::open(database)?, Builder::new(config.limits)?);
        Self::assemble(store, None, builder, database.parent().unwrap_or(database), config).await
    }

    async fn assemble(
        store: Store,
        scheduler: Option<Arc<dyn Scheduler>>,
        builder: Builder,
        data_folder: &Path,
        config: Config,
    ) -> Result<Arc<Self>> {
        let sandbox: Sandbox = builder.sandbox().clone();
        let (config, store) = (Arc::new(config), Arc::new(store));
        let mirror = Mirror::new(&store).await?;
        let spent = store.spending(quotas::today()).await?;
        let notifier = Notifier::new(config.notify.as_ref(), data_folder)?;
        let tokens = Tokens::load(Arc::clone(&store)).await?;
        let traces = Traces::from_environment()?;
        let (changes, closing) = (TaskTracker::new(), CancellationToken::new());
        Ok(Arc::new_cyclic(|runtime| {
            let monitor = Monitor::new(runtime.clone());
            let recorder = Recorder::new(store.clone(), monitor);
            let quotas = Arc::new(Quotas::new(config.clone(), store.clone(), recorder.clone(), spent));
            let metered = quotas.clone();
            sandbox.meter_with(move |scope, cpu| metered.spend_cpu(scope, cpu));
            let catalog = Arc::new(Catalog::new(store.clone()));
            let calls =
                Arc::new(Calls::new(config.clone(), catalog.clone(), sandbox, recorder, quotas.clone(), traces));
            let runs = Runs::new(
                config.clone(),
                store.clone(),
                scheduler,
                calls.clone(),
                notifier,
                data_folder,
                runtime.clone(),
            );
            Self {
                config,
                store,
                builder,
                catalog,
                calls,
                quotas,
                runs,
                tokens,
                mirror,
                loading: Default::default(),
                load_errors: Default::default(),
                changes,
                closing,
            }
        }))
    }

    /// From now on, advances every run that has work to do, not only those that a request names, empties the outbox
    /// and prunes what is old.
    pub fn recover(self: &Arc<Self>) -> Result<()> {
        self.runs.notifier.check_key()?;
        self.builder.sandbox().warm(&Scope::default());
        self.runs.recover();
        tokio::spawn(Arc::clone(&self.catalog).prepare_search(Scope::default()));
        tokio::spawn(self.closing.clone().run_until_cancelled_owned(retention::enforce(Arc::downgrade(self))));
        Ok(())
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// An operator's token for every scope. It is never stored, and dies with this runtime.
    pub fn owner_token(&self) -> &str {
        self.tokens.owner_token()
    }

    /// What [`Self::owner_token`] is authenticated as.
    pub fn owner(&self) -> Caller {
        Caller::owner()
    }

    pub fn authenticate(&self, token: &str) -> Result<Caller> {
        self.tokens.authenticate(token)
    }

    /// For [`operations::ConsoleSignIn`] and nothing else, since a ticket may have been seen in a browser's history.
    pub fn authenticate_ticket(&self, ticket: &str) -> Result<Caller> {
        self.tokens.authenticate_ticket(ticket)
    }

    /// A live tool, for a protocol that must know its schema and cannot wait. [`Self::read_catalog`] must come first.
    pub fn describe_tool(&self, caller: &Caller, name: &str) -> Option<ListedTool> {
        self.catalog.live_if_loaded(&caller.scope)?.describe_tool(name)
    }

    pub async fn read_catalog(&self, caller: &Caller) -> Result<()> {
        self.catalog.live(&caller.scope).await.map(drop)
    }

    /// A run's events from its start, or from just after the one with the position `after`, as they happen.
    pub async fn follow(&self, caller: &Caller, run: RunId, after: Option<u64>) -> Result<Follower> {
        Follower::new(Arc::clone(&self.runs), caller.clone(), run, after).await
    }

    /// The first step of shutting down. Cancelling it answers the requests that only wait for news.
    pub fn closing(&self) -> &CancellationToken {
        &self.closing
    }

    /// The second step: stores each run where it is, for the next owner, and answers those who wait for one.
    pub async fn park_runs(&self) {
        self.runs.park().await;
    }

    /// Cancelled once [`Self::park_runs`] is done. Streams that would stay open for ever end with it.
    pub fn parked(&self) -> &CancellationToken {
        &self.runs.parked
    }

    /// The last step: lets changes in progress finish, and writes the call records that are still in memory.
    pub async fn close(&self) {
        self.closing.cancel();
        self.park_runs().await;
        self.changes.close();
        // Records set off the monitor, and what that does has a cost to record.
        for _ in 0..2 {
            self.changes.wait().await;
            self.calls.recorder.flush().await;
        }
        if let Some(traces) = self.calls.traces.clone() {
            traces.close().await;
        }
    }
}
