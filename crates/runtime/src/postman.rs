//! Decides when each item of the outbox is delivered. There is one task for each lane, however many items it has.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_store::Store;
use toolwright_store::outbox::{Lane, LaneKind};

use crate::runs::Runs;
use crate::{behaviors, fresh, triggers};

/// The wall clock may be set, or the machine suspended, during a sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

const FIRST_BACKOFF: Duration = Duration::from_millis(20);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);

/// In a cluster, a busy lane goes back to the scheduler this often, which keeps its history short.
const LONGEST_ROUND: Duration = Duration::from_secs(30);

pub(crate) struct Postman {
    runs: Weak<Runs>,
    /// The lanes that have a task.
    bells: Mutex<HashMap<Lane, Arc<Notify>>>,
    stopping: CancellationToken,
}

impl Postman {
    pub(crate) fn new(runs: Weak<Runs>) -> Arc<Self> {
        Arc::new(Self { runs, bells: Mutex::default(), stopping: CancellationToken::new() })
    }

    /// Until this is called, items only collect.
    pub(crate) fn start(self: &Arc<Self>, store: &Store) {
        let (postman, rung) = (Arc::clone(self), Arc::clone(self));
        store.on_mail(move |lane| rung.wake(lane));
        self.spawn(async move {
            let lanes = postman.persist(|runs| async move { runs.store.lanes(None).await }).await;
            lanes.into_iter().flatten().for_each(|lane| postman.wake(lane));
        });
    }

    /// An item leaves the outbox in one commit, so there is nothing to wait for.
    pub(crate) fn stop(&self) {
        self.stopping.cancel();
    }

    fn wake(self: &Arc<Self>, lane: Lane) {
        match self.bells.lock().entry(lane.clone()) {
            Entry::Occupied(bell) => bell.get().notify_one(),
            Entry::Vacant(place) => self.spawn(Arc::clone(self).serve(lane, Arc::clone(place.insert(Arc::default())))),
        }
    }

    async fn serve(self: Arc<Self>, lane: Lane, bell: Arc<Notify>) {
        let lane = &lane;
        while let Some(pause) = self.persist(|runs| async move { deliver_next(&runs, lane).await }).await {
            match pause {
                Some(Duration::ZERO) => {}
                Some(pause) => _ = timeout(pause.min(LONGEST_SLEEP), bell.notified()).await,
                None => {
                    let mut bells = self.bells.lock();
                    if bell.notified().now_or_never().is_none() {
                        return drop(bells.remove(lane));
                    }
                }
            }
        }
    }

    /// Keeps trying through overload and faults. It gives nothing once the runtime is gone.
    async fn persist<T, F: Future<Output = Result<T>>>(&self, work: impl Fn(Arc<Runs>) -> F) -> Option<T> {
        let mut backoff = FIRST_BACKOFF;
        loop {
            match work(self.runs.upgrade()?).await {
                Ok(done) => return Some(done),
                Err(error) if must_wait(&error) => {}
                Err(error) => tracing::warn!("an item of the outbox could not be delivered yet: {error}"),
            }
            sleep(backoff).await;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}

/// For a lane that a cluster's scheduler has given this node, in place of a task of its own.
pub(crate) async fn deliver_due(runs: &Runs, lane: &Lane) -> Result<Option<Duration>> {
    let began = Instant::now();
    loop {
        match deliver_next(runs, lane).await {
            Ok(Some(Duration::ZERO)) if began.elapsed() < LONGEST_ROUND => {}
            Err(error) if must_wait(&error) => return Ok(Some(LONGEST_BACKOFF)),
            other => return other,
        }
    }
}

fn must_wait(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Busy | ErrorCode::Halted | ErrorCode::QuotaExceeded)
}

/// Gives how long it is until the lane may have another that is due, or nothing if it is empty.
async fn deliver_next(runs: &Runs, lane: &Lane) -> Result<Option<Duration>> {
    let Some(next) = runs.store.next_in(lane, fresh::now()).await? else { return Ok(None) };
    if !next.is_due() {
        return Ok(Some(next.due_at.since(fresh::now())));
    }
    runs.catch_up().await?;
    match lane.kind() {
        LaneKind::Parcels => behaviors::deliver(runs, next.item()?).await?,
        LaneKind::Firings => triggers::fire(runs, next.item()?, next.due_at).await?,
        LaneKind::Notices => runs.notifier.deliver(&runs.store, lane, next.item()?, next.due_at).await?,
    }
    Ok(Some(Duration::ZERO))
}
