//! Finding and removing the runs and call records that are old enough to go.

use toolwright_model::{CallId, Result, RunId, Scope, Timestamp};

use crate::statement::{Statement, sql};
use crate::{Commit, Store};

/// A page of one scope's old rows.
pub struct Expiry<'a> {
    pub scope: &'a Scope,
    pub cutoff: Timestamp,
    /// The ids to look between, with neither included. An id starts with the time of its making.
    pub ids: (&'a str, &'a str),
    pub limit: u32,
}

impl Store {
    /// Those that have an entry or a run, in order.
    pub async fn scopes(&self) -> Result<Vec<Scope>> {
        self.values(sql!("SELECT scope AS value FROM entries UNION SELECT scope FROM runs ORDER BY 1")).await
    }

    /// Runs that ended before the cutoff and that nothing leads to any more, oldest first.
    ///
    /// A run outlasts the one that called it and the one that it retries, so removing a page may free others.
    pub async fn expired_runs(&self, expiry: &Expiry<'_>, now: Timestamp) -> Result<Vec<RunId>> {
        self.values(select_runs(expiry, now)).await
    }

    /// Records that belong to no stored run, oldest first.
    pub async fn expired_calls(&self, Expiry { scope, ids, limit, .. }: &Expiry<'_>) -> Result<Vec<CallId>> {
        // `|| ''` keeps the planner on the index of ids, so that a page does not sort the whole scope.
        self.values(sql!(
            "SELECT id AS value FROM calls WHERE id > $2 AND id < $3 AND scope || '' = $1
             AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = calls.run) ORDER BY id LIMIT $4",
            scope,
            ids.0,
            ids.1,
            limit
        ))
        .await
    }
}

pub(crate) fn select_runs(Expiry { scope, cutoff, ids, limit }: &Expiry<'_>, now: Timestamp) -> Statement {
    sql!(
        "SELECT id AS value FROM runs run
         WHERE id > $3 AND id < $4 AND scope = $1 AND status IN ('completed', 'failed') AND updated_at < $2
         AND NOT EXISTS (SELECT 1 FROM runs earlier WHERE earlier.id IN (run.root, run.retry_of) AND earlier.id <> run.id)
         AND NOT EXISTS (SELECT 1 FROM runs child WHERE child.root = run.id AND child.root <> child.id
                         AND child.status IN ('running', 'waiting'))
         AND NOT EXISTS (SELECT 1 FROM idempotency_keys used WHERE used.run = run.id AND used.expires_at > $6)
         ORDER BY id LIMIT $5",
        scope,
        cutoff,
        ids.0,
        ids.1,
        limit,
        now
    )
}

impl Commit {
    /// With its journal, its own record and those of the calls that it made.
    pub fn remove_run(&mut self, run: &RunId) {
        self.statements.extend([
            sql!("DELETE FROM calls WHERE run = $1 AND effect IS NOT NULL", run),
            sql!("DELETE FROM calls WHERE id IN ($1, $1 || '-canary')", run),
            sql!("DELETE FROM inbox WHERE recipient = $1", run),
            sql!("DELETE FROM waits WHERE run = $1", run),
            sql!("DELETE FROM snapshots WHERE run = $1", run),
            sql!("DELETE FROM blobs WHERE run = $1", run),
            sql!("DELETE FROM events WHERE run = $1", run),
            sql!("DELETE FROM runs WHERE id = $1", run),
        ]);
    }

    pub fn remove_call(&mut self, call: &CallId) {
        self.push(sql!("DELETE FROM calls WHERE id = $1", call));
    }
}
