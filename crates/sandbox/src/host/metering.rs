//! What a scope is charged for a request to a worker.

use std::time::Duration;

use tokio::time::Instant;
use toolwright_model::Scope;

use super::pool::Pool;

pub(super) type Meter = Box<dyn Fn(&Scope, Duration) + Send + Sync>;

/// It is paid when it is dropped, so giving a request up saves nothing. A worker that has not said what CPU time it
/// used is taken to have used all the time that has passed.
pub(super) struct Charge<'a> {
    pool: &'a Pool,
    scope: &'a Scope,
    began: Instant,
    reported: Option<Duration>,
}

impl<'a> Charge<'a> {
    pub(super) fn open(pool: &'a Pool, scope: &'a Scope, began: Instant) -> Self {
        Self { pool, scope, began, reported: None }
    }

    /// Gives what is charged. One thread cannot have used more CPU time than has passed.
    pub(super) fn settle(mut self, reported: Duration) -> Duration {
        *self.reported.insert(reported.min(self.began.elapsed()))
    }
}

impl Drop for Charge<'_> {
    fn drop(&mut self) {
        if let Some(meter) = self.pool.meter.get() {
            meter(self.scope, self.reported.unwrap_or_else(|| self.began.elapsed()));
        }
    }
}
