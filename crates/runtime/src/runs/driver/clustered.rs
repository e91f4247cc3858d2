//! The driver of a node in a cluster. It asks the scheduler for each wake, and advances the runs that it is given.
//!
//! The inbox and the outbox still say what is due. A wake is asked for after its commit and so can be lost, which is
//! why every node sweeps them for what is overdue.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope, Timestamp};

use super::CROWD;
use crate::cluster::{Errand, MOST_ERRANDS, Scheduler};
use crate::runs::Runs;
use crate::runs::advance::{Origin, Signals};
use crate::{fresh, postman};

const SWEEP_INTERVAL: Duration = Duration::from_secs(5);
/// What has been due for less than this is most likely on its way.
const SWEEP_GRACE_MS: i64 = 2_000;
const SWEEP_PAGE: usize = 512;
const WAKES_AT_ONCE: usize = 8;

/// A full node puts off called runs, so that however many one run has, others get in and it can be cancelled. The
/// longer that one has waited, the less often it asks.
const CROWDED_PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

/// After this, a wake is left to the sweep.
const WAKE_PATIENCE: Duration = Duration::from_secs(5);

pub(in crate::runs) struct Clustered {
    runs: Weak<Runs>,
    pub(in crate::runs) scheduler: Arc<dyn Scheduler>,
    advancing: Mutex<HashMap<RunId, Arc<Seat>>>,
    is_sweeping: AtomicBool,
    sweep_sooner: Notify,
    tasks: TaskTracker,
    parking: CancellationToken,
}

#[derive(Default)]
struct Seat {
    mail: Notify,
    /// The scheduler may give a node a run that it has only just recalled from the same node.
    turn: tokio::sync::Mutex<()>,
}

impl Clustered {
    pub(super) fn new(runs: Weak<Runs>, scheduler: Arc<dyn Scheduler>, parking: CancellationToken) -> Arc<Self> {
        let (advancing, is_sweeping, sweep_sooner, tasks) = Default::default();
        Arc::new(Self { runs, scheduler, advancing, is_sweeping, sweep_sooner, tasks, parking })
    }

    /// It only stores the run. Even its first step is the scheduler's to give out.
    pub(super) fn start(self: &Arc<Self>, scope: &Scope, id: RunId, origin: Origin) -> Result<()> {
        let (driver, runs, scope) = (Arc::clone(self), self.runs()?, scope.clone());
        self.tasks.spawn(async move {
            let at_once = CancellationToken::new();
            at_once.cancel();
            let store = async {
                driver.scheduler.connect().await?;
                runs.advance(&scope, &id, origin, &Signals { mail: &Notify::new(), park: &at_once }).await
            };
            match store.await {
                Ok(_) => driver.wake(&scope, &id),
                Err(error) => runs.watchers.publish_fault(&id, error),
            }
        });
        Ok(())
    }

    pub(super) fn wake(self: &Arc<Self>, scope: &Scope, id: &RunId) {
        self.note_mail(Some(id));
        if !self.is_sweeping() {
            self.tasks.spawn(self.parking.clone().run_until_cancelled_owned(Arc::clone(self).enlist_if_alone()));
        }
        self.hand_out(Errand::Run(scope.clone(), id.clone()));
    }

    pub(in crate::runs) fn hand_out(self: &Arc<Self>, errand: Errand) {
        let driver = Arc::clone(self);
        self.tasks.spawn(async move {
            if let Ok(Err(error)) = timeout(WAKE_PATIENCE, driver.ask_for(&errand)).await {
                tracing::debug!("{} is left to the sweep: {error}", errand.name());
            }
        });
    }

    /// Has one of the runs that this node is advancing look in its inbox, or all of them.
    pub(in crate::runs) fn note_mail(&self, id: Option<&RunId>) {
        let advancing = self.advancing.lock();
        match id {
            Some(id) => advancing.get(id).into_iter().for_each(|seat| seat.mail.notify_one()),
            None => advancing.values().for_each(|seat| seat.mail.notify_one()),
        }
    }

    pub(in crate::runs) async fn run_errand(
        &self,
        errand: &Errand,
        recall: &CancellationToken,
    ) -> Result<Option<Duration>> {
        let (runs, park, _tracked) = (self.runs()?, self.parking.child_token(), self.tasks.token());
        let work = async {
            match errand {
                Errand::Run(scope, id) => self.advance_in_turn(&runs, scope, id, &park).await,
                Errand::Lane(lane) => park
                    .run_until_cancelled(postman::deliver_due(&runs, lane))
                    .await
                    .unwrap_or(Ok(Some(Duration::ZERO))),
            }
        };
        let heed_recall = async {
            recall.cancelled().await;
            park.cancel();
            std::future::pending().await
        };
        let done = tokio::select! {
            done = work => done,
            never = heed_recall => never,
        };
        done.inspect_err(|error| tracing::warn!("{} could not be advanced: {error}", errand.name()))
    }

    pub(super) fn start_sweeping(self: &Arc<Self>) {
        if !self.is_sweeping.swap(true, Ordering::Relaxed) {
            self.enlist();
            self.runs.upgrade().inspect(|runs| runs.store.announce_node());
            self.tasks.spawn(self.parking.clone().run_until_cancelled_owned(Arc::clone(self).sweep()));
        }
    }

    pub(super) fn sweep_now(&self) {
        self.sweep_sooner.notify_one();
    }

    pub(super) fn is_sweeping(&self) -> bool {
        self.is_sweeping.load(Ordering::Relaxed)
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.advancing.lock().len() >= CROWD
    }

    pub(super) fn is_advancing(&self, id: &RunId) -> bool {
        self.advancing.lock().contains_key(id)
    }

    pub(super) async fn park(&self) {
        self.scheduler.withdraw();
        self.tasks.close();
        self.tasks.wait().await;
        self.scheduler.close().await;
    }

    fn runs(&self) -> Result<Arc<Runs>> {
        self.runs.upgrade().ok_or_else(|| Error::new(ErrorCode::Unavailable, "the server is shutting down"))
    }

    fn enlist(&self) {
        let runtime = self.runs.upgrade().and_then(|runs| runs.runtime.upgrade());
        runtime.iter().filter(|_| !self.parking.is_cancelled()).for_each(|runtime| self.scheduler.enlist(runtime));
    }

    /// A short command may not have the nodes' settings, so it takes on work only if there is no node to do its own.
    async fn enlist_if_alone(self: Arc<Self>) -> Result<()> {
        if !self.runs()?.store.has_nodes().await? {
            self.enlist();
        }
        Ok(())
    }

    async fn advance_in_turn(
        &self,
        runs: &Arc<Runs>,
        scope: &Scope,
        id: &RunId,
        park: &CancellationToken,
    ) -> Result<Option<Duration>> {
        if self.advancing.lock().len() >= MOST_ERRANDS * 3 / 4
            && let Some(due) = runs.store.overdue_but_not_urgent(id, fresh::now()).await?
        {
            let (shortest, longest) = CROWDED_PAUSES;
            return Ok(Some((fresh::now().since(due) / 2).clamp(shortest, longest)));
        }
        let seat = Arc::clone(self.advancing.lock().entry(id.clone()).or_default());
        let turn = seat.turn.lock().await;
        let next = advance_if_due(runs, scope, id, &Signals { mail: &seat.mail, park }).await;
        drop(turn);
        let mut advancing = self.advancing.lock();
        drop(seat);
        if advancing.get(id).is_some_and(|seat| Arc::strong_count(seat) == 1) {
            advancing.remove(id);
        }
        Ok(next?.map(|at| at.since(fresh::now())))
    }

    async fn sweep(self: Arc<Self>) {
        let mut grace = 0;
        loop {
            if let Err(error) = self.wake_overdue(Timestamp::from_millis(fresh::now().as_millis() - grace)).await {
                tracing::warn!("overdue work could not be handed out: {error}");
            }
            let is_prompted = timeout(SWEEP_INTERVAL, self.sweep_sooner.notified()).await.is_ok();
            grace = if is_prompted { 0 } else { SWEEP_GRACE_MS };
        }
    }

    async fn wake_overdue(&self, by: Timestamp) -> Result<()> {
        let (store, mut after) = (Arc::clone(&self.runs()?.store), None);
        let mut outcome = self.ask_for_all(store.lanes(Some(by)).await?.into_iter().map(Errand::Lane).collect()).await;
        loop {
            let mut page = store.overdue(by, after.as_ref(), SWEEP_PAGE).await?;
            page.iter().filter(|row| row.is_letter()).for_each(|row| self.note_mail(Some(&row.recipient)));
            let elsewhere = page.iter().filter(|row| !self.is_advancing(&row.recipient));
            let errands = elsewhere.map(|row| Errand::Run(row.scope.clone(), row.recipient.clone())).collect();
            outcome = outcome.and(self.ask_for_all(errands).await);
            if page.len() < SWEEP_PAGE {
                return outcome;
            }
            after = page.pop();
        }
    }

    /// One that fails does not stop the rest.
    async fn ask_for_all(&self, errands: Vec<Errand>) -> Result<()> {
        let asked = stream::iter(errands).map(|errand| async move { self.ask_for(&errand).await });
        asked.buffer_unordered(WAKES_AT_ONCE).fold(Ok(()), |outcome, next| std::future::ready(outcome.and(next))).await
    }

    /// A run that is at work looks at its inbox after its last flush, so waking it would only lengthen its history.
    async fn ask_for(&self, errand: &Errand) -> Result<()> {
        match errand {
            Errand::Run(_, id) if self.runs()?.store.is_awake(id, fresh::now()).await? => {
                self.scheduler.ensure(errand).await
            }
            _ => self.scheduler.wake(errand).await,
        }
    }
}

/// After an error it does not try again, since the run may by then be another node's.
async fn advance_if_due(
    runs: &Arc<Runs>,
    scope: &Scope,
    id: &RunId,
    signals: &Signals<'_>,
) -> Result<Option<Timestamp>> {
    match runs.store.due_time(id).await? {
        Some(due) if due <= fresh::now() && !signals.park.is_cancelled() => {
            runs.catch_up().await?;
            runs.advance(scope, id, Origin::Stored, signals).await?;
            runs.store.due_time(id).await
        }
        later => Ok(later),
    }
}
