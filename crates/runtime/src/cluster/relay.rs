//! Lets a run be watched on one node while another advances it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Notify, broadcast};
use toolwright_model::conversation::Delta;
use toolwright_model::{Result, RunId, Scope};
use toolwright_store::peers::News;

use crate::runs::{Runs, Written};

/// What is said in this time goes out together.
const REMARK_INTERVAL: Duration = Duration::from_millis(20);
const MOST_UNSENT: usize = 4_096;
/// Even with every byte escaped, it fits in a remark.
const LONGEST_TEXT: usize = 1_000;

const VIEWS_AT_ONCE: usize = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// What is never stored. Whoever misses one only waits longer.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Remark {
    Written(RunId, Written),
    /// A message's run has its key.
    Opened(RunId),
}

#[derive(Default)]
pub(crate) struct Relay {
    unsent: Mutex<Vec<Remark>>,
    bell: Notify,
}

impl Relay {
    pub(crate) fn pass_on(&self, remark: Remark) {
        let mut unsent = self.unsent.lock();
        if unsent.len() < MOST_UNSENT
            && !unsent.iter_mut().rfind(|last| last.run() == remark.run()).is_some_and(|last| last.absorb(&remark))
        {
            unsent.push(remark);
            self.bell.notify_one();
        }
    }
}

impl Remark {
    fn run(&self) -> &RunId {
        let (Self::Written(run, _) | Self::Opened(run)) = self;
        run
    }

    /// Whether `next` goes on from this, and has been added to it.
    fn absorb(&mut self, next: &Self) -> bool {
        let (Self::Written(_, own), Self::Written(_, next)) = (self, next) else { return false };
        let (text, more) = match (&mut own.delta, &next.delta) {
            (Delta::Text(text), Delta::Text(more)) if own.offset + text.len() == next.offset => (text, more),
            (Delta::Reasoning(text), Delta::Reasoning(more)) => (text, more),
            _ => return false,
        };
        (own.effect == next.effect && text.len() + more.len() <= LONGEST_TEXT).then(|| text.push_str(more)).is_some()
    }
}

pub(super) async fn serve(runs: Arc<Runs>, news: broadcast::Receiver<News>) {
    tokio::select! {
        () = speak(&runs) => {}
        () = listen(&runs, news) => {}
    }
}

async fn speak(runs: &Runs) {
    loop {
        runs.relay.bell.notified().await;
        let remarks = std::mem::take(&mut *runs.relay.unsent.lock());
        for remark in remarks {
            _ = runs.store.tell(json!(remark)).await;
        }
        tokio::time::sleep(REMARK_INTERVAL).await;
    }
}

async fn listen(runs: &Runs, mut news: broadcast::Receiver<News>) {
    let mut moved = HashSet::new();
    loop {
        let mut remarks = Vec::new();
        // All that has come meanwhile, so that a busy run is read once for many flushes.
        for _ in 0..news.len().max(moved.is_empty().into()) {
            match news.recv().await {
                Ok(News::Appended(scope, run)) => _ = moved.insert((scope, run)),
                Ok(News::Posted(run)) => runs.note_mail(Some(&run)),
                Ok(News::Remark(remark)) => remarks.extend(serde_json::from_value::<Remark>(remark)),
                Ok(News::Changed(_)) => {}
                Ok(News::Missed) | Err(RecvError::Lagged(_)) => {
                    moved.extend(runs.watchers.all());
                    runs.note_mail(None);
                }
                Err(RecvError::Closed) => return,
            }
        }
        moved.retain(|(_, run)| runs.watchers.has(run));
        let read = |(scope, run)| async move {
            show(runs, &scope, &run).await.err().filter(|error| error.retryable).map(|_| (scope, run))
        };
        moved = stream::iter(moved)
            .map(read)
            .buffer_unordered(VIEWS_AT_ONCE)
            .filter_map(std::future::ready)
            .collect()
            .await;
        for remark in remarks {
            match remark {
                Remark::Written(run, written) => runs.watchers.publish_delta(&run, written),
                Remark::Opened(run) => runs.behaviors.note_opened(&run),
            }
        }
        if !moved.is_empty() {
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}

async fn show(runs: &Runs, scope: &Scope, run: &RunId) -> Result<()> {
    // Otherwise the view might not know of the halt that has stopped the run.
    runs.catch_up().await?;
    let (view, length) = runs.stored_view(scope, run).await?;
    runs.watchers.publish(run, length, || view);
    Ok(())
}
