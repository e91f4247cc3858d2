//! Whose turn it is in this process: one handler for each key, and none at all while their behaviour is released.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Mutex as FairMutex, OwnedMutexGuard, watch};
use toolwright_model::{EntryId, RunId, Scope};
use toolwright_store::peers::Lock;

#[derive(Default)]
pub(super) struct Turnstiles(Mutex<HashMap<(Scope, String), Arc<Turnstile>>>);

/// One behaviour's.
#[derive(Default)]
pub(super) struct Turnstile {
    /// Only the keys that somebody holds or waits for.
    queues: Mutex<HashMap<String, Queue>>,
    traffic: watch::Sender<Traffic>,
    /// Held by whoever writes or drops the states of a revision that is not live.
    pub refolding: Arc<FairMutex<()>>,
}

#[derive(Default)]
struct Queue {
    lock: Arc<FairMutex<()>>,
    length: usize,
}

#[derive(Default)]
struct Traffic {
    is_stopped: bool,
    /// How many handlers are running under each top-level run.
    running: HashMap<RunId, usize>,
}

/// Keeps other handlers from the key, and a release from the behaviour.
pub(crate) struct KeyGuard {
    _turn: Turn,
    _pass: Pass,
    /// The same two, for other nodes.
    _locks: [Lock; 2],
}

pub(super) struct Turn {
    _lock: OwnedMutexGuard<()>,
    _place: Place,
}

struct Place {
    turnstile: Arc<Turnstile>,
    key: String,
}

/// Counts a handler as running.
pub(super) struct Pass {
    turnstile: Arc<Turnstile>,
    root: RunId,
}

/// No handler begins while it lasts.
pub(super) struct Stop(Arc<Turnstile>);

impl Turnstiles {
    pub(super) fn of(&self, scope: &Scope, entry: &EntryId) -> Arc<Turnstile> {
        Arc::clone(self.0.lock().entry((scope.clone(), entry.key())).or_default())
    }
}

impl Turnstile {
    /// If others are ahead, `on_queued` is told how many, once nobody who comes later can pass.
    pub(super) async fn queue_for(self: &Arc<Self>, key: &str, on_queued: impl FnOnce(usize)) -> Turn {
        let (lock, ahead) = {
            let mut queues = self.queues.lock();
            let queue = queues.entry(key.into()).or_default();
            queue.length += 1;
            (Arc::clone(&queue.lock), queue.length - 1)
        };
        let place = Place { turnstile: Arc::clone(self), key: key.into() };
        let (lock, _) = futures::join!(lock.lock_owned(), async { (ahead > 0).then(|| on_queued(ahead)) });
        Turn { _lock: lock, _place: place }
    }

    /// A stop lets in what a running handler calls, or that handler could never finish.
    pub(super) async fn enter(self: &Arc<Self>, root: &RunId) -> Pass {
        let may_enter = |traffic: &Traffic| !traffic.is_stopped || traffic.running.contains_key(root);
        let try_to_enter = |traffic: &mut Traffic| {
            may_enter(traffic).then(|| *traffic.running.entry(root.clone()).or_default() += 1).is_some()
        };
        while !self.traffic.send_if_modified(try_to_enter) {
            self.until(may_enter).await;
        }
        Pass { turnstile: Arc::clone(self), root: root.clone() }
    }

    /// Returns once no handler in this process is running. The caller must hold `refolding`.
    pub(super) async fn stop(self: &Arc<Self>) -> Stop {
        self.traffic.send_modify(|traffic| traffic.is_stopped = true);
        let stop = Stop(Arc::clone(self));
        self.until(|traffic| traffic.running.is_empty()).await;
        stop
    }

    async fn until(&self, condition: impl Fn(&Traffic) -> bool) {
        drop(self.traffic.subscribe().wait_for(condition).await);
    }
}

impl KeyGuard {
    pub(super) fn new(turn: Turn, pass: Pass, locks: [Lock; 2]) -> Self {
        Self { _turn: turn, _pass: pass, _locks: locks }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut queues = self.turnstile.queues.lock();
        match queues.get_mut(&self.key) {
            Some(queue) if queue.length > 1 => queue.length -= 1,
            _ => drop(queues.remove(&self.key)),
        }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.turnstile.traffic.send_modify(|traffic| match traffic.running.get_mut(&self.root) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = traffic.running.remove(&self.root),
        });
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        self.0.traffic.send_modify(|traffic| traffic.is_stopped = false);
    }
}
