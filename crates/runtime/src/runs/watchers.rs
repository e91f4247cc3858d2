//! Those who wait for a run, or follow it. A run that nobody watches costs nothing here.
//!
//! They hear of it only after a flush. The one exception is the text that a model is still writing.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};
use toolwright_model::conversation::Delta;
use toolwright_model::effect::EffectId;
use toolwright_model::{Result, RunId};

use super::RunView;

/// A follower that falls further behind than this gets a reply's text when the reply is whole.
const DELTAS_BUFFERED: usize = 256;

/// The run as last stored or, if it never has been, why not. None until there is news.
type News = Option<Result<RunView>>;

#[derive(Clone, Default)]
pub(crate) struct Watchers(Arc<Mutex<HashMap<RunId, Channels>>>);

#[derive(Default)]
struct Channels {
    watchers: usize,
    news: watch::Sender<News>,
    deltas: Option<broadcast::Sender<Written>>,
}

#[derive(Clone)]
pub(super) struct Written {
    pub effect: EffectId,
    /// How many bytes of the reply's text came before this.
    pub offset: usize,
    pub delta: Delta,
}

pub(super) struct Watch {
    watchers: Watchers,
    run: RunId,
    pub news: watch::Receiver<News>,
}

impl Watchers {
    pub(super) fn watch(&self, run: &RunId) -> Watch {
        let mut all = self.0.lock();
        let channels = all.entry(run.clone()).or_default();
        channels.watchers += 1;
        Watch { watchers: self.clone(), run: run.clone(), news: channels.news.subscribe() }
    }

    /// A fault never replaces a view: a run that was stored once is still there.
    pub(super) fn publish(&self, run: &RunId, news: impl FnOnce() -> Result<RunView>) {
        let Some(sender) = self.0.lock().get(run).map(|channels| channels.news.clone()) else { return };
        let news = news();
        if news.is_ok() || sender.borrow().is_none() {
            sender.send_replace(Some(news));
        }
    }

    pub(crate) fn publish_delta(&self, run: &RunId, effect: EffectId, offset: usize, delta: Delta) {
        if let Some(deltas) = self.0.lock().get(run).and_then(|channels| channels.deltas.as_ref()) {
            _ = deltas.send(Written { effect, offset, delta });
        }
    }
}

impl Watch {
    pub(super) fn deltas(&self) -> broadcast::Receiver<Written> {
        let mut all = self.watchers.0.lock();
        all.entry(self.run.clone())
            .or_default()
            .deltas
            .get_or_insert_with(|| broadcast::Sender::new(DELTAS_BUFFERED))
            .subscribe()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut all = self.watchers.0.lock();
        let channels = all.entry(self.run.clone()).or_default();
        channels.watchers -= 1;
        if channels.watchers == 0 {
            all.remove(&self.run);
        }
    }
}
