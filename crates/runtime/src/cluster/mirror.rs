//! Keeps this node's copy of the catalog, the halts and the tokens up with what other nodes have stored.

use std::sync::Weak;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, broadcast};
use toolwright_model::{Error, Result};
use toolwright_store::Store;
use toolwright_store::peers::{Change, News, NumberedChange};

use crate::Runtime;

/// How often it looks even if it has heard nothing.
const INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Mirror {
    /// Counts the calls of [`Runtime::catch_up`].
    requests: AtomicU64,
    progress: Mutex<Progress>,
}

struct Progress {
    last_change: u64,
    /// How many requests had been made when the last look began. They all share its outcome.
    answered: u64,
    outcome: Result<()>,
}

impl Mirror {
    /// Before anything is copied.
    pub(crate) async fn new(store: &Store) -> Result<Self> {
        let changes = if store.is_shared() { store.changes(0).await? } else { Vec::new() };
        let progress =
            Progress { last_change: changes.last().map_or(0, |last| last.number), answered: 0, outcome: Ok(()) };
        Ok(Self { requests: AtomicU64::new(0), progress: Mutex::new(progress) })
    }
}

impl Runtime {
    /// Takes in every release, halt and token that any node had stored when this was called.
    ///
    /// It comes before each request and each errand, so a node that is cut off from the store does neither.
    pub async fn catch_up(&self) -> Result<()> {
        let Some(runtime) = self.store.is_shared().then(|| self.runs.runtime.upgrade()).flatten() else {
            return Ok(());
        };
        let request = self.mirror.requests.fetch_add(1, Ordering::SeqCst) + 1;
        // In a task, since a caller that stopped polling, as a stream of events does, would hold up all the others.
        tokio::spawn(async move { runtime.answer(request).await }).await.map_err(Error::internal)?
    }

    async fn answer(&self, request: u64) -> Result<()> {
        let mut progress = self.mirror.progress.lock().await;
        if progress.answered < request {
            progress.answered = self.mirror.requests.load(Ordering::SeqCst);
            progress.outcome = self.copy_changes(&mut progress.last_change).await;
        }
        progress.outcome.clone()
    }

    async fn copy_changes(&self, last: &mut u64) -> Result<()> {
        for NumberedChange { number, subject } in self.store.changes(*last).await? {
            match subject {
                Change::Entry(scope, id) => self.catalog.reread_entry(&scope, &id).await?,
                Change::Halts(scope) => self.catalog.reread_halts(&scope).await?,
                Change::Tokens => self.tokens.reread().await?,
            }
            *last = number;
        }
        Ok(())
    }
}

/// For what no request prompts: stopping a run that has been halted, and telling MCP clients of a new tool.
pub(super) async fn keep_current(runtime: Weak<Runtime>, mut news: broadcast::Receiver<News>) {
    while let Some(runtime) = runtime.upgrade() {
        // The session reports a store that cannot be reached.
        _ = runtime.catch_up().await;
        drop(runtime);
        let change = async { while matches!(news.recv().await, Ok(news) if !matches!(news, News::Changed(_))) {} };
        _ = tokio::time::timeout(INTERVAL, change).await;
    }
}
