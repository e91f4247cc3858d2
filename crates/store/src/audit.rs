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
    Promote,
    Rollback,
    Retire,
    TokenCreate,
    TokenRevoke,
    SecretSet,
    SecretRemove,
}

impl Store {
    /// Newest first.
    pub async fn history(&self, scope: &Scope, entry: &EntryId, limit: u32) -> Result<Vec<AuditEntry>> {
        self.all(sql!(
            "SELECT * FROM audit WHERE scope = $1 AND entry = $2 ORDER BY at DESC, id DESC LIMIT $3",
            scope,
            entry.key(),
            limit
        ))
        .await
    }
}

impl Commit {
    pub fn audit(&mut self, scope: &Scope, subject: Option<&EntryId>, audit: &AuditEntry) {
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
