//! Those who wait for a run. They hear of it only after a flush, and a run that nobody waits for costs nothing here.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::watch;
use toolwright_model::{Result, RunId};

use super::RunView;

/// The run as last stored or, if it never has been, why not. None until there is news.
type News = Option<Result<RunView>>;

#[derive(Default)]
pub(super) struct Watchers(Mutex<HashMap<RunId, watch::Sender<News>>>);

pub(super) struct Watch<'a> {
    watchers: &'a Watchers,
    run: RunId,
    pub news: watch::Receiver<News>,
}

impl Watchers {
    pub(super) fn watch(&self, run: &RunId) -> Watch<'_> {
        let news = self.0.lock().entry(run.clone()).or_default().subscribe();
        Watch { watchers: self, run: run.clone(), news }
    }

    /// A fault never replaces a view: a run that was stored once is still there.
    pub(super) fn publish(&self, run: &RunId, news: impl FnOnce() -> Result<RunView>) {
        let Some(sender) = self.0.lock().get(run).cloned() else { return };
        let news = news();
        if news.is_ok() || sender.borrow().is_none() {
            sender.send_replace(Some(news));
        }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut senders = self.watchers.0.lock();
        // Let go under the lock, or two watchers that leave at once would each count the other.
        self.news = watch::channel(None).1;
        if senders.get(&self.run).is_some_and(|sender| sender.receiver_count() == 0) {
            senders.remove(&self.run);
        }
    }
}
