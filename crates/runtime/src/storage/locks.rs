//! Keeps what a commit has read from changing until that commit is on disk.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};
use toolwright_model::Scope;
use toolwright_store::storage::{Category, Location};

/// Enough that the commits of one flush seldom share a stripe by chance.
const STRIPES: usize = 4_096;

pub(super) struct Locks {
    stripes: Vec<Arc<Mutex<()>>>,
    hasher: RandomState,
}

pub(super) struct Reservation {
    _guards: Vec<OwnedMutexGuard<()>>,
}

impl Default for Locks {
    fn default() -> Self {
        Self { stripes: (0..STRIPES).map(|_| Arc::default()).collect(), hasher: RandomState::new() }
    }
}

impl Locks {
    pub(super) async fn reserve(
        &self,
        scope: &Scope,
        ids: &[(Category, &str)],
        locations: &[(Category, &Location)],
    ) -> Reservation {
        // A location holds any number of Records, so runs that append to the same one can share a flush.
        let locations = locations.iter().filter(|(category, _)| *category == Category::Artifact);
        let of_ids = ids.iter().map(|id| self.hasher.hash_one((scope, id)));
        let of_locations = locations.map(|location| self.hasher.hash_one((scope, location)));
        // Taken in one order by all, so that no two commits wait for each other.
        let stripes: BTreeSet<usize> = of_ids.chain(of_locations).map(|hash| hash as usize % STRIPES).collect();
        let mut guards = Vec::with_capacity(stripes.len());
        for stripe in stripes {
            guards.push(Arc::clone(&self.stripes[stripe]).lock_owned().await);
        }
        Reservation { _guards: guards }
    }
}
