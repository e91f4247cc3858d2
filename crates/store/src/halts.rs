//! The kill switch, and the runs that it holds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Result, RunId, Scope, Timestamp};

use crate::inbox::WAKE;
use crate::peers::Change;
use crate::statement::{sql, to_json};
use crate::{Commit, Store};

/// When a run that is held is due. No timer is set so far ahead.
pub(crate) const NEVER: &str = "9999-01-01T00:00:00.000Z";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Halt {
    /// The entry. Absent for the whole scope.
    pub name: Option<EntryId>,
    pub reason: Option<String>,
    pub by: String,
    pub at: Timestamp,
}

impl Store {
    /// The scope's own comes first.
    pub async fn halts(&self, scope: &Scope) -> Result<Vec<Halt>> {
        self.bodies(sql!("SELECT body FROM halts WHERE scope = $1 ORDER BY entry", scope)).await
    }
}

impl Commit {
    pub fn halt(&mut self, scope: &Scope, halt: &Halt) {
        self.note_change(Change::Halts(scope.clone()));
        self.push(sql!(
            "INSERT INTO halts (scope, entry, body) VALUES ($1, $2, $3) ON CONFLICT (scope, entry) DO UPDATE SET body = $3",
            scope,
            key_of(halt.name.as_ref()),
            to_json(halt)
        ));
    }

    /// Makes every held run of the scope due. Those that another halt applies to are held again when they wake.
    pub fn unhalt(&mut self, scope: &Scope, entry: Option<&EntryId>, now: Timestamp) {
        self.note_change(Change::Halts(scope.clone()));
        self.push(sql!("DELETE FROM halts WHERE scope = $1 AND entry = $2", scope, key_of(entry)));
        self.push(sql!("UPDATE inbox SET due_at = $3 WHERE due_at = $2 AND scope = $1", scope, NEVER, now));
    }

    /// Puts off the run's wake until the next unhalt. If this halt has been lifted already, the wake stands.
    pub fn hold_run(&mut self, scope: &Scope, run: &RunId, halt: &Halt) {
        self.push(sql!(
            "UPDATE inbox SET due_at = $3 WHERE recipient = $1 AND id = $2
             AND EXISTS (SELECT 1 FROM halts WHERE scope = $4 AND entry = $5)",
            run,
            WAKE,
            NEVER,
            scope,
            key_of(halt.name.as_ref())
        ));
    }
}

fn key_of(entry: Option<&EntryId>) -> String {
    entry.map(EntryId::key).unwrap_or_default()
}
