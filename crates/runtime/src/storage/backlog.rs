//! The Records that a run has appended since its last flush.
//!
//! Nobody outside the run can tell that they are not on disk yet, since the output gate holds back all that follows
//! from them. So a run may append more without waiting, and they share one flush with their journal entries.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use toolwright_store::storage::{Change, Item, Location};

use super::locks::Reservation;

/// It empties when the last of the receipts from [`Self::add`] is dropped.
#[derive(Default)]
pub(crate) struct Backlog(Mutex<Weak<Mutex<Appended>>>);

#[derive(Default)]
struct Appended {
    latest: HashMap<Location, Item>,
    reservations: Vec<Reservation>,
}

impl Backlog {
    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().strong_count() == 0
    }

    /// Without its data.
    pub(super) fn latest_at(&self, location: &Location) -> Option<Item> {
        self.0.lock().upgrade()?.lock().latest.get(location).cloned()
    }

    pub(super) fn add(&self, changes: Vec<Change>, reservation: Reservation) -> impl Send + Sync + use<> {
        let mut current = self.0.lock();
        let receipt = current.upgrade().unwrap_or_default();
        *current = Arc::downgrade(&receipt);
        let mut appended = receipt.lock();
        appended.reservations.push(reservation);
        for change in changes {
            if let Change::Add(record) = change {
                appended.latest.insert(record.location.clone(), Item { data: None, ..record });
            }
        }
        drop(appended);
        receipt
    }
}
