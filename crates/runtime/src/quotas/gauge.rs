//! How many of something the store holds. Counting them is slow, so it is done only when they might be too many.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;
use toolwright_model::Result;
use toolwright_store::Store;
use toolwright_store::peers::{Access, Lock};

/// A node takes it that the others admit no more than so many in so long. Nearer the limit, they take turns to count.
const PEERS_MAY_ADMIT: (u64, Duration) = (10_000, Duration::from_secs(1));

#[derive(Default)]
pub(super) struct Gauge {
    /// The last count, plus all that have been admitted since, and its time. Those that have gone since are still in it.
    at_most: Mutex<Option<(u64, Instant)>>,
    slots: Arc<()>,
}

/// Room for one that is not stored yet, and that a count would therefore miss.
pub(crate) struct Slot {
    _counted: Arc<()>,
    _among_nodes: Lock,
}

impl Gauge {
    /// None if there are `limit` already. `name` is the same on every node.
    pub(super) async fn reserve(
        &self,
        store: &Store,
        name: &[&str],
        limit: u64,
        count: impl Future<Output = Result<u64>>,
    ) -> Result<Option<Slot>> {
        let (margin, lifetime) = if store.is_shared() { PEERS_MAY_ADMIT } else { (0, Duration::MAX) };
        let (mut at_most, mut lock) = (self.at_most.lock().await, Lock::default());
        let (taken, counted_at) = match *at_most {
            Some((bound, at)) if bound + margin < limit && at.elapsed() < lifetime => (bound, at),
            _ => {
                lock = store.lock(name, Access::Exclusive).await?;
                ((Arc::strong_count(&self.slots) - 1) as u64 + count.await?, Instant::now())
            }
        };
        let slot = (taken < limit).then(|| Slot { _counted: Arc::clone(&self.slots), _among_nodes: lock });
        *at_most = Some((taken + u64::from(slot.is_some()), counted_at));
        Ok(slot)
    }
}
