//! Writes call records in batches, behind the replies. A crash may lose the last batch, but no caller waits for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use toolwright_model::effect::Pin;
use toolwright_model::{Scope, json};
use toolwright_store::{CallRecord, Commit, Store, Verdict};

const BATCH_DELAY: Duration = Duration::from_millis(50);

/// When the disk falls this far behind, further calls are counted but their records are dropped.
const BATCH_BYTES: usize = 32 << 20;

pub(super) struct Recorder {
    store: Arc<Store>,
    batch: Mutex<Batch>,
    /// Held while a batch is written, so that a flush returns only once all earlier records are stored.
    writing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Batch {
    commit: Commit,
    bytes: usize,
    counts: HashMap<(Scope, Pin), Counts>,
}

#[derive(Default)]
struct Counts {
    calls: u64,
    failures: u64,
}

impl Recorder {
    pub(super) fn new(store: Arc<Store>) -> Arc<Self> {
        Arc::new(Self { store, batch: Mutex::default(), writing: tokio::sync::Mutex::default() })
    }

    pub(super) fn record(self: &Arc<Self>, scope: &Scope, record: &CallRecord) {
        let bytes = json::encoded_length(record);
        let mut batch = self.batch.lock();
        if batch.counts.is_empty() {
            let recorder = Arc::downgrade(self);
            tokio::spawn(async move {
                tokio::time::sleep(BATCH_DELAY).await;
                if let Some(recorder) = recorder.upgrade() {
                    recorder.flush().await;
                }
            });
        }
        let pin = Pin { entry: record.entry.clone(), revision: record.revision };
        let counts = batch.counts.entry((scope.clone(), pin)).or_default();
        counts.calls += 1;
        counts.failures += u64::from(record.verdict == Verdict::Failed);
        if batch.bytes < BATCH_BYTES {
            batch.bytes += bytes;
            batch.commit.record_call(scope, record);
        }
    }

    pub(super) async fn flush(&self) {
        let _writing = self.writing.lock().await;
        let Batch { mut commit, counts, .. } = std::mem::take(&mut *self.batch.lock());
        for ((scope, pin), counts) in counts {
            commit.count_calls(&scope, &pin.entry, pin.revision, counts.calls, counts.failures);
        }
        if let Err(error) = self.store.commit(commit).await {
            tracing::warn!("a batch of call records was lost: {error}");
        }
    }
}
