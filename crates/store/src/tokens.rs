//! Bearer tokens. Only their hashes are stored.

use serde::Deserialize;
use toolwright_model::identity::Role;
use toolwright_model::{ContentHash, Result, Scope, Timestamp};

use crate::peers::Change;
use crate::statement::sql;
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct TokenRow {
    pub id: String,
    pub hash: ContentHash,
    pub scope: Scope,
    pub role: Role,
    pub label: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Store {
    /// Those of every scope that have not been revoked, oldest first.
    pub async fn tokens(&self) -> Result<Vec<TokenRow>> {
        self.all(sql!("SELECT * FROM tokens WHERE revoked_at IS NULL ORDER BY created_at, id")).await
    }
}

impl Commit {
    pub fn add_token(&mut self, token: &TokenRow) {
        self.note_change(Change::Tokens);
        self.push(sql!(
            "INSERT INTO tokens (id, hash, scope, role, label, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            token.id,
            token.hash,
            token.scope,
            token.role,
            token.label,
            token.created_at,
            token.expires_at
        ));
    }

    pub fn forget_token(&mut self, id: &str) {
        self.note_change(Change::Tokens);
        self.push(sql!("DELETE FROM tokens WHERE id = $1", id));
    }

    pub fn revoke_token(&mut self, id: &str, at: Timestamp) {
        self.note_change(Change::Tokens);
        self.require(
            sql!("UPDATE tokens SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL", id, at),
            format!("token `{id}` has already been revoked"),
        );
    }
}
