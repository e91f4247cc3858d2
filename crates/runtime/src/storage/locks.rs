//! Keeps what a commit has read from changing until that commit is on disk.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::{Mutex, OwnedMutexGuard};
use toolwright_model::Scope;
use toolwright_store::storage::{Category, Location};

/// Those that are held or waited for, by the hash of what they guard.
type Table = parking_lot::Mutex<HashMap<u64, Arc<Mutex<()>>>>;

#[derive(Default)]
pub(super) struct Locks {
    table: Arc<Table>,
    hasher: RandomState,
}

pub(super) struct Reservation {
    table: Arc<Table>,
    keys: BTreeSet<u64>,
    guards: Vec<OwnedMutexGuard<()>>,
}

impl Locks {
    /// Nothing is held until it is acquired.
    pub(super) fn reserve(
        &self,
        scope: &Scope,
        ids: &[(Category, &str)],
        locations: &[(Category, &Location)],
    ) -> Reservation {
        // A location holds any number of Records, so runs that append to the same one can share a flush.
        let locations = locations.iter().filter(|(category, _)| *category == Category::Artifact);
        let of_ids = ids.iter().map(|id| self.hasher.hash_one((scope, id)));
        let of_locations = locations.map(|location| self.hasher.hash_one((scope, location)));
        Reservation { table: Arc::clone(&self.table), keys: of_ids.chain(of_locations).collect(), guards: Vec::new() }
    }
}

impl Reservation {
    /// Adds the key that stands for the whole scope.
    pub(super) fn widen(&mut self, locks: &Locks, scope: &Scope) {
        self.keys.insert(locks.hasher.hash_one(scope));
    }

    /// All take them in one order, so that no two commits wait for each other.
    pub(super) async fn acquire(&mut self) {
        for key in &self.keys {
            let lock = Arc::clone(self.table.lock().entry(*key).or_default());
            self.guards.push(lock.lock_owned().await);
        }
    }

    /// For whoever holds another already, and so could not keep to that order.
    pub(super) fn try_acquire(&mut self) -> bool {
        self.acquire().now_or_never().is_some()
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.guards.clear();
        let mut table = self.table.lock();
        for key in &self.keys {
            if table.get(key).is_some_and(|lock| Arc::strong_count(lock) == 1) {
                table.remove(key);
            }
        }
    }
}
