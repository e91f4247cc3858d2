//! Decides when each run is advanced, and where. What advancing means is not its business.

mod clustered;
mod embedded;

use std::sync::{Arc, Weak};

use tokio_util::sync::CancellationToken;
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope};

pub(super) use self::clustered::Clustered;
use self::embedded::Embedded;
use super::Runs;
use super::advance::Origin;
use crate::cluster::Scheduler;
use crate::fresh;

/// How many runs may be in memory before a new one is refused.
const MOST_ADVANCING: usize = 1_024;

/// From this many on, a run gives up its seat whenever it is idle.
const CROWD: usize = MOST_ADVANCING / 2;

/// Why a stored run is woken. That decides how full memory may be before it has to wait its turn.
#[derive(Clone, Copy)]
pub(super) enum Urgency {
    /// A timer, a child's start or a recovery. These leave room for new runs, however many of them one run causes.
    Routine,
    /// These get in even when new runs do not, so that what fills the seats can always be cancelled.
    Mail,
}

pub(super) struct Driver {
    kind: Kind,
    parking: CancellationToken,
}

enum Kind {
    Embedded(Arc<Embedded>),
    Clustered(Arc<Clustered>),
}

/// Calls the method that both kinds have.
macro_rules! either {
    ($driver:expr, $($call:tt)*) => {
        match &$driver.kind {
            Kind::Embedded(driver) => driver.$($call)*,
            Kind::Clustered(driver) => driver.$($call)*,
        }
    };
}

impl Driver {
    pub(super) fn new(runs: Weak<Runs>, scheduler: Option<Arc<dyn Scheduler>>) -> Self {
        let parking = CancellationToken::new();
        let kind = match scheduler {
            None => Kind::Embedded(Embedded::new(runs, parking.clone())),
            Some(scheduler) => Kind::Clustered(Clustered::new(runs, scheduler, parking.clone())),
        };
        Self { kind, parking }
    }

    pub(super) fn clustered(&self) -> Option<&Arc<Clustered>> {
        if let Kind::Clustered(driver) = &self.kind { Some(driver) } else { None }
    }

    /// Begins a run that is not stored yet. Its first flush is what makes it exist, and its watchers hear how that went.
    pub(super) fn start(&self, scope: &Scope, id: RunId, origin: Origin) -> Result<()> {
        if self.parking.is_cancelled() {
            return Err(Error::new(ErrorCode::Unavailable, "the server is shutting down"));
        }
        either!(self, start(scope, id, origin))
    }

    /// Has the run advanced as soon as there is room. The inbox must already say so too.
    pub(super) fn wake(&self, scope: &Scope, id: &RunId, urgency: Urgency) {
        match &self.kind {
            Kind::Embedded(driver) => driver.wake(scope, id, fresh::now(), urgency),
            Kind::Clustered(driver) => driver.wake(scope, id),
        }
    }

    /// From now on, wakes whatever the inbox says is due.
    pub(super) fn start_sweeping(&self) {
        either!(self, start_sweeping());
    }

    /// For when rows of the inbox have been made due with no [`Self::wake`].
    pub(super) fn sweep_now(&self) {
        either!(self, sweep_now());
    }

    pub(super) fn is_sweeping(&self) -> bool {
        either!(self, is_sweeping())
    }

    pub(super) fn is_crowded(&self) -> bool {
        either!(self, is_crowded())
    }

    /// In this process.
    pub(super) fn is_advancing(&self, id: &RunId) -> bool {
        either!(self, is_advancing(id))
    }

    /// Has each run that this process is advancing stored where it is.
    pub(super) async fn park(&self) {
        self.parking.cancel();
        either!(self, park().await);
    }
}
