//! Storage: the Artifacts and Records of a scope, as a workflow's functions read and commit them.
//!
//! The rules are in `read` and `commit`, which do no I/O. [`Storage`] applies them to the store, and [`Scratch`] to
//! memory.

mod backlog;
mod commit;
mod cursor;
mod field;
mod locks;
mod read;
mod request;
mod scratch;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::OnceCell;
use toolwright_model::{Limits, Result, Scope, Timestamp};
use toolwright_store::peers::{Access, Lock};
use toolwright_store::{Commit, Store};

pub(crate) use self::backlog::Backlog;
use self::commit::Operations;
pub(crate) use self::field::Field;
use self::locks::Locks;
pub(crate) use self::read::Read;
use self::request::Request;
pub(crate) use self::scratch::Scratch;
use crate::effects::{Served, Writes};

/// How far a burst of commits may date its Records ahead of the clock.
const LONGEST_LEAD: Duration = Duration::from_secs(1);

pub(crate) struct Storage {
    store: Arc<Store>,
    limits: Limits,
    locks: Locks,
    marks: OnceCell<Marks>,
}

struct Marks {
    store_id: String,
    /// Counted here, so that commits do not conflict over it. The store keeps the highest that was written.
    last_revision: AtomicU64,
}

impl Storage {
    pub(crate) fn new(store: Arc<Store>, limits: Limits) -> Self {
        Self { store, limits, locks: Locks::default(), marks: OnceCell::new() }
    }

    /// A read gives its result. A commit gives the result that it will have, and the writes that make it so.
    ///
    /// It gives nothing if the run must first flush its backlog, which only further appends can join.
    pub(crate) async fn serve(
        &self,
        scope: &Scope,
        request: &Value,
        now: Timestamp,
        backlog: &Backlog,
    ) -> Result<Option<Served>> {
        match Request::parse(request, &self.limits)? {
            Request::Read(read) if backlog.is_empty() => Ok(Some(self.read(scope, read).await?.into())),
            Request::Commit(operations) if backlog.is_empty() || operations.only_append() => {
                self.prepare(scope, operations, now, backlog).await
            }
            _ => Ok(None),
        }
    }

    pub(crate) async fn read(&self, scope: &Scope, read: Read) -> Result<Value> {
        let plan = read.plan(&format!("{} {scope}", self.marks().await?.store_id), &self.limits)?;
        let items = self.store.items(scope, &plan.selection, plan.count, plan.data_bytes).await?;
        Ok(plan.answer(items))
    }

    async fn prepare(
        &self,
        scope: &Scope,
        operations: Operations,
        now: Timestamp,
        backlog: &Backlog,
    ) -> Result<Option<Served>> {
        if self.store.is_shared() {
            operations.check_indexable()?;
        }
        let marks = self.marks().await?;
        let (ids, locations) = (operations.ids(), operations.locations());
        let mut reservation = self.locks.reserve(scope, &ids, &locations);
        // Among nodes there is one lock for the scope, which covers its revisions too. Appends take none.
        let is_contended = self.store.is_shared() && !operations.only_append();
        if is_contended {
            reservation.widen(&self.locks, scope);
        }
        if backlog.is_empty() {
            reservation.acquire().await;
        } else if !reservation.try_acquire() {
            return Ok(None);
        }
        let mut among_nodes = Lock::default();
        if is_contended {
            among_nodes = self.store.lock(&["storage", scope.as_str()], Access::Exclusive).await?;
            marks.last_revision.fetch_max(self.store.storage_marks().await?.last_revision, Ordering::Relaxed);
        }
        let mut heads = self.store.item_heads(scope, &ids, &locations).await?;
        heads.extend(locations.iter().filter_map(|(_, location)| backlog.latest_at(location)));
        let at = operations.timestamp(&heads, now);
        if at.since(now) > LONGEST_LEAD {
            // A commit gains at most a millisecond on the clock, so this stops the lead from growing. Waiting the
            // whole lead out would stall every run for as long as the clock had been set back.
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let can_wait = operations.only_append();
        let next_revision = || marks.last_revision.fetch_add(1, Ordering::Relaxed) + 1;
        let (result, changes) = operations.apply(&heads, at, next_revision, &self.limits)?;
        let mut commit = Commit::default();
        changes.iter().for_each(|change| commit.change_storage(scope, change));
        let writes = (!changes.is_empty()).then(|| match can_wait {
            true => Writes { commit, can_wait, reservation: Box::new(backlog.add(changes, reservation)) },
            false => Writes { commit, can_wait, reservation: Box::new((among_nodes, reservation)) },
        });
        Ok(Some(Served { result, writes }))
    }

    async fn marks(&self) -> Result<&Marks> {
        let load = || async {
            let stored = self.store.storage_marks().await?;
            Ok(Marks { store_id: stored.store_id, last_revision: stored.last_revision.into() })
        };
        self.marks.get_or_try_init(load).await
    }
}
