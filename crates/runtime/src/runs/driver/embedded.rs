//! The embedded driver: decides when each run is advanced, in this process. What advancing means is not its business.
//!
//! It keeps nothing for a run that sleeps. The inbox says what is due, so waking on time and recovering from a crash
//! are the same thing.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope, Timestamp};

use super::{CROWD, MOST_ADVANCING, Urgency};
use crate::fresh;
use crate::runs::Runs;
use crate::runs::advance::{Origin, Signals};

/// How long the sweep pauses when it has more due runs than room, and at the longest.
const SHORTEST_SWEEP_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(5);

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);

impl Urgency {
    fn seats(self) -> usize {
        match self {
            Self::Routine => MOST_ADVANCING * 3 / 4,
            Self::Mail => MOST_ADVANCING * 2,
        }
    }
}

pub(in crate::runs) struct Embedded {
    runs: Weak<Runs>,
    advancing: Mutex<HashMap<RunId, Seat>>,
    is_sweeping: AtomicBool,
    /// When the sweep looks next. None while it is looking.
    next_sweep: Mutex<Option<Timestamp>>,
    sweep_sooner: Notify,
    tasks: TaskTracker,
    parking: CancellationToken,
}

/// Held by the one task that may append to a run's journal.
#[derive(Default)]
struct Seat {
    mail: Arc<Notify>,
    /// The run was woken while it advanced, perhaps too late for it to notice.
    is_woken_again: bool,
}

impl Embedded {
    pub(super) fn new(runs: Weak<Runs>, parking: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            runs,
            advancing: Mutex::default(),
            is_sweeping: AtomicBool::new(false),
            next_sweep: Mutex::default(),
            sweep_sooner: Notify::new(),
            tasks: TaskTracker::new(),
            parking,
        })
    }

    pub(super) fn start(self: &Arc<Self>, scope: &Scope, id: RunId, origin: Origin) -> Result<()> {
        let mut advancing = self.advancing.lock();
        if advancing.len() >= MOST_ADVANCING {
            return Err(Error::new(ErrorCode::Busy, format!("{MOST_ADVANCING} runs are executing already")));
        }
        self.seat(&mut advancing, scope.clone(), id, origin);
        Ok(())
    }

    /// Has the run advanced at `at`, or as soon after as there is room. The inbox must already say so too.
    pub(super) fn wake(self: &Arc<Self>, scope: &Scope, id: &RunId, at: Timestamp, urgency: Urgency) {
        let delay = at.since(fresh::now());
        if delay.is_zero() {
            let mut advancing = self.advancing.lock();
            if let Some(seat) = advancing.get_mut(id) {
                seat.is_woken_again = true;
                return seat.mail.notify_one();
            }
            if advancing.len() < urgency.seats() {
                return self.seat(&mut advancing, scope.clone(), id.clone(), Origin::Stored);
            }
        }
        if !self.is_sweeping() {
            let (driver, scope, id) = (Arc::clone(self), scope.clone(), id.clone());
            self.spawn_until_parked(async move {
                sleep(delay.max(SHORTEST_SWEEP_PAUSE)).await;
                driver.wake(&scope, &id, at, urgency);
            });
        } else if self.next_sweep.lock().is_none_or(|next| at < next) {
            self.sweep_sooner.notify_one();
        }
    }

    pub(super) fn start_sweeping(self: &Arc<Self>) {
        if !self.is_sweeping.swap(true, Ordering::Relaxed) {
            self.spawn_until_parked(Arc::clone(self).sweep());
        }
    }

    pub(super) fn sweep_now(&self) {
        self.sweep_sooner.notify_one();
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.advancing.lock().len() >= CROWD
    }

    pub(super) fn is_advancing(&self, id: &RunId) -> bool {
        self.advancing.lock().contains_key(id)
    }

    pub(super) fn is_sweeping(&self) -> bool {
        self.is_sweeping.load(Ordering::Relaxed)
    }

    pub(super) async fn park(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn spawn_until_parked(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.parking.clone().run_until_cancelled_owned(work));
    }

    fn seat(self: &Arc<Self>, advancing: &mut HashMap<RunId, Seat>, scope: Scope, id: RunId, origin: Origin) {
        let mail = Arc::clone(&advancing.entry(id.clone()).or_default().mail);
        let driver = Arc::clone(self);
        self.tasks.spawn(async move {
            let next = driver.drive(&scope, &id, origin, &mail).await;
            let is_woken_again = driver.advancing.lock().remove(&id).is_some_and(|seat| seat.is_woken_again);
            if let Some(at) = is_woken_again.then(fresh::now).or(next).filter(|_| !driver.parking.is_cancelled()) {
                driver.wake(&scope, &id, at, if is_woken_again { Urgency::Mail } else { Urgency::Routine });
            }
        });
    }

    /// Keeps trying through faults, such as a full disk, so that the run goes on once they are over.
    async fn drive(&self, scope: &Scope, id: &RunId, mut origin: Origin, mail: &Notify) -> Option<Timestamp> {
        let (runs, signals) = (self.runs.upgrade()?, Signals { mail, park: &self.parking });
        let mut backoff = FIRST_BACKOFF;
        loop {
            match runs.advance(scope, id, std::mem::replace(&mut origin, Origin::Stored), &signals).await {
                Ok(next) => return next,
                // Its first flush failed, so it never existed, and whoever started it has been told so.
                Err(error) if error.code == ErrorCode::NotFound => return None,
                // It was refused, since it would have overlapped an exclusive run.
                Err(error) if error.code == ErrorCode::Busy => {
                    runs.watchers.publish_fault(id, error);
                    return None;
                }
                // Another commit got in first. What is stored says what is left to do, if anything is.
                Err(error) if error.code == ErrorCode::Conflict => runs.watchers.publish_fault(id, error),
                Err(error) => {
                    tracing::warn!("{id} could not be advanced: {error}");
                    runs.watchers.publish_fault(id, error);
                }
            }
            self.parking.run_until_cancelled(sleep(backoff)).await?;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    async fn sweep(self: Arc<Self>) {
        loop {
            *self.next_sweep.lock() = None;
            let pause = self.wake_due_runs().await.unwrap_or_else(|error| {
                tracing::warn!("the inbox could not be read: {error}");
                LONGEST_SWEEP_PAUSE
            });
            *self.next_sweep.lock() = Some(fresh::now().plus_millis(pause.as_millis() as u64));
            _ = tokio::time::timeout(pause, self.sweep_sooner.notified()).await;
        }
    }

    /// Gives how long it is until the next is due.
    async fn wake_due_runs(self: &Arc<Self>) -> Result<Duration> {
        let Some(runs) = self.runs.upgrade() else {
            return Ok(LONGEST_SWEEP_PAUSE);
        };
        // Runs that are advancing have rows too, so the page must reach past those.
        let page = self.advancing.lock().len() + 256;
        let rows = runs.store.next_due(page).await?;
        let (now, is_last_page, mut advancing) = (fresh::now(), rows.len() < page, self.advancing.lock());
        for row in rows {
            if row.due_at > now {
                return Ok(row.due_at.since(now).min(LONGEST_SWEEP_PAUSE));
            }
            if advancing.len() >= Urgency::Routine.seats() {
                return Ok(SHORTEST_SWEEP_PAUSE);
            }
            if !advancing.contains_key(&row.recipient) {
                self.seat(&mut advancing, row.scope, row.recipient, Origin::Stored);
            }
        }
        Ok(if is_last_page { LONGEST_SWEEP_PAUSE } else { SHORTEST_SWEEP_PAUSE })
    }
}
