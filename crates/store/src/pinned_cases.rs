//! The cases that operators have made of recorded calls. They belong to an entry, and to none of its revisions.

use toolwright_model::case::Case;
use toolwright_model::{CallId, EntryId, Result, Scope};

use crate::statement::{sql, to_json};
use crate::{Commit, Store};

impl Store {
    pub async fn pinned_cases(&self, scope: &Scope, entry: &EntryId) -> Result<Vec<Case>> {
        let query =
            sql!("SELECT body FROM pinned_cases WHERE scope = $1 AND entry = $2 ORDER BY call_id", scope, entry.key());
        self.bodies(query).await
    }

    pub async fn pinned_calls(&self, scope: &Scope, entry: &EntryId) -> Result<Vec<CallId>> {
        self.values(sql!(
            "SELECT call_id AS value FROM pinned_cases WHERE scope = $1 AND entry = $2 ORDER BY call_id",
            scope,
            entry.key()
        ))
        .await
    }
}

impl Commit {
    /// Pinning a call again replaces its case.
    pub fn pin_case(&mut self, scope: &Scope, entry: &EntryId, call: &CallId, case: &Case) {
        self.push(sql!(
            "INSERT INTO pinned_cases (scope, entry, call_id, body) VALUES ($1, $2, $3, $4)
             ON CONFLICT (scope, entry, call_id) DO UPDATE SET body = $4",
            scope,
            entry.key(),
            call,
            to_json(case)
        ));
    }

    pub fn unpin_case(&mut self, scope: &Scope, entry: &EntryId, call: &CallId) {
        self.push(sql!(
            "DELETE FROM pinned_cases WHERE scope = $1 AND entry = $2 AND call_id = $3",
            scope,
            entry.key(),
            call
        ));
    }
}
