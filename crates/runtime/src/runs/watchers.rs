//! Those who wait for a run, or follow it. A run that nobody watches costs nothing here.
//!
//! They hear of it only after a flush. The one exception is the text that a model is still writing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};
use toolwright_model::conversation::Delta;
use toolwright_model::effect::EffectId;
use toolwright_model::{Error, Result, RunId, Scope};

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
    /// Those that the run has been asked for in, of which at most one has it.
    scopes: HashSet<Scope>,
    /// Of the journal that `news` shows. In a cluster, views can come out of order.
    journal_length: u64,
    news: watch::Sender<News>,
    deltas: Option<broadcast::Sender<Written>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Written {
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
    pub(super) fn watch(&self, scope: &Scope, run: &RunId) -> Watch {
        let mut all = self.0.lock();
        let channels = all.entry(run.clone()).or_default();
        channels.watchers += 1;
        channels.scopes.insert(scope.clone());
        Watch { watchers: self.clone(), run: run.clone(), news: channels.news.subscribe() }
    }

    pub(crate) fn has(&self, run: &RunId) -> bool {
        self.0.lock().contains_key(run)
    }

    pub(crate) fn all(&self) -> Vec<(Scope, RunId)> {
        let all = self.0.lock();
        all.iter()
            .flat_map(|(run, channels)| channels.scopes.iter().map(|scope| (scope.clone(), run.clone())))
            .collect()
    }

    pub(crate) fn publish(&self, run: &RunId, journal_length: u64, view: impl FnOnce() -> RunView) {
        let Some(view) = self.has(run).then(view) else { return };
        if let Some(channels) = self.0.lock().get_mut(run).filter(|known| known.journal_length <= journal_length) {
            channels.journal_length = journal_length;
            channels.news.send_replace(Some(Ok(view)));
        }
    }

    /// A fault never replaces a view: a run that was stored once is still there.
    pub(super) fn publish_fault(&self, run: &RunId, error: Error) {
        if let Some(channels) = self.0.lock().get(run).filter(|channels| channels.news.borrow().is_none()) {
            channels.news.send_replace(Some(Err(error)));
        }
    }

    pub(crate) fn publish_delta(&self, run: &RunId, written: Written) {
        if let Some(deltas) = self.0.lock().get(run).and_then(|channels| channels.deltas.as_ref()) {
            _ = deltas.send(written);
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
