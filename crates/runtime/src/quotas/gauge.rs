//! How many of something the store holds. Counting them is slow, so it is done only when they might be too many.

use std::sync::Arc;

use tokio::sync::Mutex;
use toolwright_model::Result;

#[derive(Default)]
pub(super) struct Gauge {
    /// The last count, plus all that have been admitted since. Those that have gone since are still in it.
    at_most: Mutex<Option<u64>>,
    slots: Arc<()>,
}

/// Room for one that is not stored yet, and that a count would therefore miss.
pub(crate) struct Slot {
    _counted: Arc<()>,
}

impl Gauge {
    /// None if there are `limit` already.
    pub(super) async fn reserve(&self, limit: u64, count: impl Future<Output = Result<u64>>) -> Result<Option<Slot>> {
        let mut at_most = self.at_most.lock().await;
        let taken = match *at_most {
            Some(bound) if bound < limit => bound,
            _ => (Arc::strong_count(&self.slots) - 1) as u64 + count.await?,
        };
        let slot = (taken < limit).then(|| Slot { _counted: Arc::clone(&self.slots) });
        *at_most = Some(taken + u64::from(slot.is_some()));
        Ok(slot)
    }
}
