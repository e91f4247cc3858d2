//! Who changed what. Rows are only ever added.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Result, Revision, Scope, Timestamp};

use crate::statement::sql;
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    /// Ids sort in the order that they were made.
    pub id: String,
    pub at: Timestamp,
    pub actor: String,
    pub action: AuditAction,
    pub revision: Option<Revision>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditRow {
    /// The id of the entry that it concerns, in lower case.
    pub entry: Option<String>,
    #[serde(flatten)]
    pub what: AuditEntry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditAction {
    Compile,
    /// A promotion was left to a person.
    Propose,
    /// A promotion or a call.
    Approve,
    Reject,
    Shadow,
    /// A canary was given its first share, or another.
    Canary,
    Promote,
    Rollback,
    Retire,
    Halt,
    Unhalt,
    CasePin,
    CaseUnpin,
    TokenCreate,
    TokenRevoke,
    SecretSet,
    SecretRemove,
    /// Old runs and call records were removed on request.
    Prune,
}

impl AuditRow {
    pub(crate) fn log(&self, scope: &Scope) {
        let Self { entry, what: AuditEntry { actor, action, revision, reason, .. } } = self;
        let revision = revision.map(tracing::field::display);
        tracing::info!(%scope, %action, entry, revision, actor, reason, "a change was made");
    }
}

impl Store {
    /// Newest first, from just before the row `before`.
    pub async fn audit(
        &self,
        scope: &Scope,
        entry: Option<&EntryId>,
        before: Option<&str>,
        limit: u32,
    ) -> Result<Vec<AuditRow>> {
        // Every id starts with `AUDIT-`.
        let before = before.unwrap_or("B");
        self.all(match entry {
            None => {
                sql!("SELECT * FROM audit WHERE scope = $1 AND id < $2 ORDER BY id DESC LIMIT $3", scope, before, limit)
            }
            Some(entry) => sql!(
                "SELECT * FROM audit WHERE scope = $1 AND entry = $4 AND id < $2 ORDER BY id DESC LIMIT $3",
                scope,
                before,
                limit,
                entry.key()
            ),
        })
        .await
    }
}

impl Commit {
    pub fn audit(&mut self, scope: &Scope, subject: Option<&EntryId>, audit: &AuditEntry) {
        self.audited.push((scope.clone(), AuditRow { entry: subject.map(EntryId::key), what: audit.clone() }));
        self.push(sql!(
            "INSERT INTO audit (id, scope, at, actor, action, entry, revision, reason)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            audit.id,
            scope,
            audit.at,
            audit.actor,
            audit.action,
            subject.map(EntryId::key),
            audit.revision,
            audit.reason
        ));
    }
}
