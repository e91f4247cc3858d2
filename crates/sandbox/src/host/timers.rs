//! The timers that a call is waiting for.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;
use toolwright_model::Timestamp;

use crate::protocol::HostCallId;

/// They are ordered on the script's own clock, so the order in which they fire never depends on the machine's load.
#[derive(Default)]
pub(super) struct Timers(BTreeMap<(Timestamp, HostCallId), Timer>);

pub(super) struct Timer {
    pub id: HostCallId,
    /// On the script's clock.
    pub due: Timestamp,
    set_at: Instant,
    delay: Duration,
}

impl Timers {
    pub(super) fn set(&mut self, id: HostCallId, now: Timestamp, due: Timestamp) {
        self.0.insert((due, id), Timer { id, due, set_at: Instant::now(), delay: due.since(now) });
    }

    pub(super) fn cancel(&mut self, id: HostCallId) {
        self.0.retain(|_, timer| timer.id != id);
    }

    pub(super) fn take_next(&mut self) -> Option<Timer> {
        self.0.pop_first().map(|(_, timer)| timer)
    }
}

impl Timer {
    pub(super) async fn elapsed(&self) {
        let left = self.delay.saturating_sub(self.set_at.elapsed());
        // Even a sleep of no length lasts until the runtime's next tick.
        if !left.is_zero() {
            tokio::time::sleep(left).await;
        }
    }
}
