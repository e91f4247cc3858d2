//! Writes call records and spending in batches, behind the replies. A crash may lose the last batch, but no caller
//! waits for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use toolwright_model::effect::Pin;
use toolwright_model::{CallId, Scope};
use toolwright_store::{CallRecord, Commit, Counts, Spending, Store, Verdict};

use crate::release::Monitor;
use crate::telemetry::Metrics;

const BATCH_DELAY: Duration = Duration::from_millis(50);

/// When the disk falls this far behind, further calls are counted but their records are dropped.
const BATCH_BYTES: usize = 32 << 20;

pub(crate) struct Recorder {
    store: Arc<Store>,
    pub monitor: Arc<Monitor>,
    pub metrics: Metrics,
    batch: Mutex<Batch>,
    /// Held while a batch is written, so that a flush returns only once all earlier records are stored.
    writing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Batch {
    commit: Commit,
    bytes: usize,
    counts: HashMap<(Scope, Pin), Counts>,
    spending: HashMap<(Scope, i64), Spending>,
    /// The calls that the monitor is to hear of, once they are stored.
    watched: Vec<(Scope, Pin, CallId)>,
    /// The shortest delay that a flush has been set for. Its timer does nothing once this is gone.
    delay: Option<Arc<Duration>>,
}

impl Recorder {
    pub(crate) fn new(store: Arc<Store>, monitor: Arc<Monitor>) -> Arc<Self> {
        let (metrics, batch, writing) = Default::default();
        Arc::new(Self { store, monitor, metrics, batch, writing })
    }

    pub(super) fn record(self: &Arc<Self>, scope: &Scope, record: &CallRecord) {
        let (mut commit, is_watched) = (Commit::default(), self.monitor.watches(scope, record));
        commit.record_call(scope, record);
        self.metrics.count_call(scope, record);
        let mut batch = self.batch.lock();
        let counts = batch.counts.entry((scope.clone(), record.pin())).or_default();
        *counts = counts.with(record);
        if batch.bytes < BATCH_BYTES {
            batch.bytes += commit.bytes();
            batch.commit.extend(commit);
        }
        if is_watched {
            batch.watched.push((scope.clone(), record.pin(), record.call_id.clone()));
        }
        // A bad revision goes on failing for as long as its failures wait here.
        let is_urgent = is_watched && record.verdict == Verdict::Failed;
        self.flush_within(&mut batch, if is_urgent { Duration::ZERO } else { BATCH_DELAY });
    }

    pub(crate) fn spend(self: &Arc<Self>, scope: &Scope, day: i64, more: Spending) {
        self.metrics.count_spending(scope, more);
        let mut batch = self.batch.lock();
        *batch.spending.entry((scope.clone(), day)).or_default() += more;
        self.flush_within(&mut batch, BATCH_DELAY);
    }

    pub(crate) async fn flush(&self) {
        let _writing = self.writing.lock().await;
        let Batch { mut commit, counts, spending, watched, .. } = std::mem::take(&mut *self.batch.lock());
        counts.iter().for_each(|((scope, pin), counts)| commit.count_calls(scope, pin, *counts));
        spending.iter().for_each(|((scope, day), more)| commit.spend(scope, *day, *more));
        match self.store.commit(commit).await {
            Ok(()) => watched.iter().for_each(|(scope, pin, call)| self.monitor.notice(scope, pin, call)),
            Err(error) => tracing::warn!("a batch of call records was lost: {error}"),
        }
    }

    /// Before anybody is told of a call. Whoever reads records flushes first, but another node cannot flush these.
    pub(crate) async fn flush_for_peers(&self) {
        if self.store.is_shared() {
            Box::pin(self.flush()).await;
        }
    }

    fn flush_within(self: &Arc<Self>, batch: &mut Batch, delay: Duration) {
        if batch.delay.as_deref().is_some_and(|set| *set <= delay) {
            return;
        }
        let (recorder, setting) = (Arc::downgrade(self), Arc::downgrade(batch.delay.insert(delay.into())));
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            if let Some(recorder) = recorder.upgrade().filter(|_| setting.strong_count() > 0) {
                recorder.flush().await;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_timer_of_a_batch_that_left_early_does_not_cut_the_next_one_short() {
        let folder = tempfile::tempdir().unwrap();
        let store = Arc::new(Store::open(&folder.path().join("store.db")).unwrap());
        let recorder = Recorder::new(store, Monitor::new(std::sync::Weak::new()));
        let spend = || recorder.spend(&Scope::default(), 1, Spending { cpu_micros: 1, tokens: 0 });
        let is_held_a_little_later = async || {
            tokio::time::sleep(BATCH_DELAY * 3 / 5).await;
            !recorder.batch.lock().spending.is_empty()
        };
        spend();
        assert!(is_held_a_little_later().await);
        recorder.flush().now_or_never();
        spend();
        assert!(is_held_a_little_later().await);
        assert!(!is_held_a_little_later().await);
    }
}
