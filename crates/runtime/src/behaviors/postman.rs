//! Decides when each message is delivered. There is one task for each entry that has messages, however many those are.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use toolwright_model::{Error, ErrorCode, Result, RunId};
use toolwright_store::outbox::{Lane, NextParcel};

use super::delivery::{self, Progress};
use crate::fresh;
use crate::runs::Runs;

/// The wall clock may be set, or the machine suspended, during a sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

const FIRST_BACKOFF: Duration = Duration::from_millis(20);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);

pub(crate) struct Postman {
    runs: Weak<Runs>,
    is_started: AtomicBool,
    /// The lanes that have a task.
    bells: Mutex<HashMap<Lane, Arc<Notify>>>,
    /// The run that each of those has started last.
    followed: Mutex<HashMap<RunId, watch::Sender<Progress>>>,
    stopping: CancellationToken,
}

impl Postman {
    pub(super) fn new(runs: Weak<Runs>) -> Arc<Self> {
        Arc::new(Self {
            runs,
            is_started: AtomicBool::new(false),
            bells: Mutex::default(),
            followed: Mutex::default(),
            stopping: CancellationToken::new(),
        })
    }

    /// Until this is called, messages only collect.
    pub(crate) fn start(self: &Arc<Self>) {
        self.is_started.store(true, Ordering::SeqCst);
        let postman = Arc::clone(self);
        self.spawn(async move {
            let lanes = postman.persist(|runs| async move { runs.store.lanes().await }).await;
            lanes.into_iter().flatten().for_each(|lane| postman.wake(lane));
        });
    }

    /// A delivery is one commit, so there is nothing to wait for.
    pub(crate) fn stop(&self) {
        self.stopping.cancel();
    }

    pub(super) fn wake(self: &Arc<Self>, lane: Lane) {
        if !self.is_started.load(Ordering::SeqCst) || self.stopping.is_cancelled() {
            return;
        }
        match self.bells.lock().entry(lane.clone()) {
            Entry::Occupied(bell) => bell.get().notify_one(),
            Entry::Vacant(place) => self.spawn(Arc::clone(self).serve(lane, Arc::clone(place.insert(Arc::default())))),
        }
    }

    /// Says how far a run has got with its key, in case it is a message that the next one waits behind.
    pub(super) fn report(&self, run: &RunId, progress: Progress) {
        if let Some(follower) = self.followed.lock().get(run) {
            follower
                .send_if_modified(|known| *known != Progress::Opened && std::mem::replace(known, progress) != progress);
        }
    }

    async fn serve(self: Arc<Self>, lane: Lane, bell: Arc<Notify>) {
        while let Some(pause) = self.persist(|runs| self.deliver_next(runs, &lane)).await {
            match pause {
                Some(Duration::ZERO) => {}
                Some(pause) => _ = timeout(pause.min(LONGEST_SLEEP), bell.notified()).await,
                None => {
                    let mut bells = self.bells.lock();
                    if bell.notified().now_or_never().is_none() {
                        return drop(bells.remove(&lane));
                    }
                }
            }
        }
    }

    /// Gives how long it is until the lane may have another that is due, or nothing if it is empty.
    async fn deliver_next(&self, runs: Arc<Runs>, lane: &Lane) -> Result<Option<Duration>> {
        let parcel = match runs.store.next_parcel(lane, fresh::now()).await? {
            None => return Ok(None),
            Some(NextParcel::At(due_at)) => return Ok(Some(due_at.since(fresh::now()))),
            Some(NextParcel::Due(parcel)) => parcel,
        };
        if runs.is_crowded() {
            return Err(Error::new(ErrorCode::Busy, "messages leave room for calls"));
        }
        let (run, (sender, progress)) = (fresh::id::<RunId>("RUN"), watch::channel(Progress::Started));
        self.followed.lock().insert(run.clone(), sender);
        let delivered = delivery::deliver(&runs, *parcel, &run, progress).await;
        self.followed.lock().remove(&run);
        delivered.map(|()| Some(Duration::ZERO))
    }

    /// Keeps trying through overload and faults. It gives nothing once the runtime is gone.
    async fn persist<T, F: Future<Output = Result<T>>>(&self, work: impl Fn(Arc<Runs>) -> F) -> Option<T> {
        let mut backoff = FIRST_BACKOFF;
        loop {
            match work(self.runs.upgrade()?).await {
                Ok(done) => return Some(done),
                Err(error) if matches!(error.code, ErrorCode::Busy | ErrorCode::Halted | ErrorCode::QuotaExceeded) => {}
                Err(error) => tracing::warn!("a message could not be delivered yet: {error}"),
            }
            sleep(backoff).await;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}
