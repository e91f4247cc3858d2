//! Promotions that were left to a person.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Result, Revision, Scope};

use crate::statement::{json_column, sql, to_json};
use crate::{AuditAction, Commit, EntryRow, Store};

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
pub struct ProposalRow<T> {
    pub id: String,
    pub state: ProposalState,
    #[serde(deserialize_with = "json_column")]
    pub body: T,
}

/// Only `Pending` ever changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ProposalState {
    Pending,
    Approved,
    Rejected,
    /// The entry has been promoted, rolled back or retired since, or the revision has been proposed for something else.
    Lapsed,
}

impl Store {
    pub async fn proposal<T: DeserializeOwned>(&self, scope: &Scope, id: &str) -> Result<Option<ProposalRow<T>>> {
        self.first(sql!("SELECT * FROM proposals WHERE scope = $1 AND id = $2", scope, id)).await
    }

    pub async fn pending_proposal<T: DeserializeOwned>(
        &self,
        scope: &Scope,
        entry: &EntryId,
        revision: Revision,
    ) -> Result<Option<ProposalRow<T>>> {
        self.first(sql!(
            "SELECT * FROM proposals WHERE state = 'pending' AND scope = $1 AND entry = $2 AND revision = $3",
            scope,
            entry.key(),
            revision
        ))
        .await
    }

    /// Whether a promotion of this revision was rejected, and it has not been released since.
    pub async fn was_last_rejected(&self, scope: &Scope, entry: &EntryId, revision: Revision) -> Result<bool> {
        let query = sql!(
            "SELECT action AS value FROM audit WHERE scope = $1 AND entry = $2 AND revision = $3
             AND action IN ('reject', 'promote', 'canary') AND EXISTS (
                 SELECT 1 FROM proposals WHERE scope = $1 AND entry = $2 AND revision = $3 AND state = 'rejected')
             ORDER BY id DESC LIMIT 1",
            scope,
            entry.key(),
            revision
        );
        Ok(self.values(query).await?.pop() == Some(AuditAction::Reject))
    }

    /// Oldest first.
    pub async fn pending_proposals<T: DeserializeOwned>(
        &self,
        scope: &Scope,
        limit: usize,
    ) -> Result<Vec<ProposalRow<T>>> {
        self.all(sql!(
            "SELECT * FROM proposals WHERE state = 'pending' AND scope = $1 ORDER BY id LIMIT $2",
            scope,
            limit
        ))
        .await
    }
}

impl Commit {
    /// A revision that is pending already keeps its id. The commit is conditional on there having been no release since
    /// `entry` was read.
    pub fn propose(&mut self, scope: &Scope, entry: &EntryRow, revision: Revision, id: &str, body: &impl Serialize) {
        self.require(
            sql!(
                "INSERT INTO proposals (id, scope, entry, revision, state, body)
                 SELECT $1, $2, $3, $4, 'pending', $5 FROM entries WHERE scope = $2 AND key = $3 AND release_count = $6
                 ON CONFLICT (scope, entry, revision) WHERE state = 'pending' DO UPDATE SET body = $5",
                id,
                scope,
                entry.id.key(),
                revision,
                to_json(body),
                entry.release_count
            ),
            format!("`{}` was promoted or rolled back while this release was being checked", entry.id),
        );
    }

    /// The commit becomes conditional on it still being pending, so call it before [`Self::release`].
    pub fn decide_proposal(&mut self, id: &str, state: ProposalState) {
        self.require(
            sql!("UPDATE proposals SET state = $2 WHERE id = $1 AND state = 'pending'", id, state),
            format!("{id} has been decided already, or has lapsed"),
        );
    }

    pub(crate) fn lapse_proposals(&mut self, scope: &Scope, entry: &EntryId) {
        self.push(sql!(
            "UPDATE proposals SET state = 'lapsed' WHERE state = 'pending' AND scope = $1 AND entry = $2",
            scope,
            entry.key()
        ));
    }
}
