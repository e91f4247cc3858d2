//! What runs need of a cluster, and it of them.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use toolwright_model::{Error, Result, RunId, Scope};

use super::{RunView, Runs, Written};
use crate::cluster::{Errand, Remark};

impl Runs {
    pub(crate) async fn catch_up(&self) -> Result<()> {
        let Some(runtime) = self.runtime.upgrade() else { return Ok(()) };
        runtime.catch_up().await
    }

    /// A command that would wait for a run fails here, if nothing can advance it.
    pub(super) async fn reach_scheduler(&self) -> Result<()> {
        let Some(driver) = self.driver.clustered() else { return Ok(()) };
        driver.scheduler.connect().await
    }

    /// From now on, the scheduler hears of each lane that this node sends something to.
    pub(crate) fn hand_out_lanes(&self) {
        let driver = self.driver.clustered().map(Arc::clone);
        self.store.on_mail(move |lane| driver.iter().for_each(|driver| driver.hand_out(Errand::Lane(lane.clone()))));
    }

    pub(crate) async fn run_errand(&self, errand: &Errand, recall: &CancellationToken) -> Result<Option<Duration>> {
        self.driver.clustered().ok_or_else(|| Error::internal("this is no node"))?.run_errand(errand, recall).await
    }

    /// Another node has posted to this run, or may have to any.
    pub(crate) fn note_mail(&self, id: Option<&RunId>) {
        self.driver.clustered().into_iter().for_each(|driver| driver.note_mail(id));
    }

    /// To its followers on every node.
    pub(crate) fn publish_delta(&self, run: &RunId, written: Written) {
        if self.store.is_shared() {
            self.relay.pass_on(Remark::Written(run.clone(), written.clone()));
        }
        self.watchers.publish_delta(run, written);
    }

    /// With the length of its journal.
    pub(crate) async fn stored_view(&self, scope: &Scope, id: &RunId) -> Result<(RunView, u64)> {
        let (state, journal) = self.restore(scope, id).await?;
        Ok((RunView::within(&*self.catalog.live(scope).await?, &state), journal.stored_length()))
    }
}
