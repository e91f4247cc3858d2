//! Workflow runs: starting them, looking at them, waiting for them and sending them messages.

mod advance;
mod driver;
mod rehearse;
mod stepper;
mod view;
mod watchers;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use toolwright_machine::RunState;
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Message, RunStart};
use toolwright_model::{Error, Result, RunId, Scope, Text};
use toolwright_store::{Commit, JournalWriter, Letter, RunStatus, Store, StoredJournal};

use self::driver::Driver;
pub(crate) use self::rehearse::rehearse;
pub(crate) use self::stepper::Stepper;
pub use self::view::RunView;
use self::view::status_of;
use self::watchers::{Watch, Watchers};
use crate::caller::Caller;
use crate::calls::Calls;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::fresh;

pub(crate) struct Runs {
    config: Arc<Config>,
    store: Arc<Store>,
    catalog: Arc<Catalog>,
    calls: Arc<Calls>,
    driver: Arc<Driver>,
    watchers: Watchers,
    /// No run will move again in this process.
    pub parked: CancellationToken,
}

impl Runs {
    pub(crate) fn new(config: Arc<Config>, store: Arc<Store>, catalog: Arc<Catalog>, calls: Arc<Calls>) -> Arc<Self> {
        Arc::new_cyclic(|runs| {
            let (driver, parked) = (Driver::new(runs.clone()), CancellationToken::new());
            Self { config, store, catalog, calls, driver, watchers: Watchers::default(), parked }
        })
    }

    pub(crate) fn recover(&self) {
        self.driver.start_sweeping();
    }

    pub(crate) async fn park(&self) {
        self.driver.park().await;
        self.parked.cancel();
    }

    /// Returns once the run has ended, or after `patience`, but never before it is on disk.
    pub(crate) async fn start(
        &self,
        caller: &Caller,
        pin: Pin,
        released: bool,
        input: Text,
        patience: Duration,
    ) -> Result<RunView> {
        let run_id: RunId = fresh::id("RUN");
        let mut watch = self.watchers.watch(&run_id);
        let (flow_name, revision) = (pin.entry, pin.revision);
        let start =
            RunStart { run_id, flow_name, revision, released, source: caller.source, seed: fresh::seed(), input };
        self.driver.start(&caller.scope, start)?;
        let first = watch.news.wait_for(Option::is_some).await.map_err(Error::internal)?.clone();
        let first = first.ok_or_else(|| Error::internal("a run gave no news"))??;
        Ok(self.follow(watch, first, patience).await)
    }

    /// The run as it is stored, once it has ended or after `patience`.
    pub(crate) async fn view(&self, scope: &Scope, id: &RunId, patience: Duration) -> Result<RunView> {
        let watch = self.watchers.watch(id);
        let view = RunView::of(&self.restore(scope, id).await?.0);
        // A short command does not sweep the inbox, but it does advance a run that it waits for.
        if view.status == RunStatus::Running && !patience.is_zero() && !self.driver.is_sweeping() {
            self.driver.wake(scope, id, fresh::now());
        }
        Ok(self.follow(watch, view, patience).await)
    }

    /// Stores a message in the run's inbox, unless the run has ended, and then waits as [`Self::view`] does.
    pub(crate) async fn post(
        &self,
        scope: &Scope,
        id: &RunId,
        message: Message,
        patience: Duration,
    ) -> Result<RunView> {
        let watch = self.watchers.watch(id);
        let view = RunView::of(&self.restore(scope, id).await?.0);
        if view.status == RunStatus::Running {
            let (now, mut commit) = (fresh::now(), Commit::default());
            commit.post(scope, id, &Letter { id: fresh::id("MAIL"), message }, now);
            self.store.commit(commit).await?;
            self.driver.wake(scope, id, now);
        }
        Ok(self.follow(watch, view, patience).await)
    }

    async fn follow(&self, mut watch: Watch<'_>, known: RunView, patience: Duration) -> RunView {
        if known.status != RunStatus::Running || patience.is_zero() {
            return known;
        }
        let has_ended = |view: &Result<RunView>| view.as_ref().is_ok_and(|view| view.status != RunStatus::Running);
        let ended = async { drop(watch.news.wait_for(|news| news.as_ref().is_some_and(has_ended)).await) };
        _ = tokio::time::timeout(patience, self.parked.run_until_cancelled(ended)).await;
        let latest = watch.news.borrow().clone().and_then(Result::ok);
        latest.filter(|latest| latest.updated_at >= known.updated_at).unwrap_or(known)
    }

    async fn restore(&self, scope: &Scope, id: &RunId) -> Result<(RunState, JournalWriter)> {
        let stored = self.store.journal(scope, id, RunState::SNAPSHOT_FORMAT).await?;
        let StoredJournal { snapshot, records, writer } = stored.ok_or_else(|| {
            Error::not_found(format!("there is no run `{id}`")).with_hint("`list_runs` gives the ids")
        })?;
        Ok((RunState::restore(snapshot, records)?, writer))
    }
}
