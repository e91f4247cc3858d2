//! The secrets that an operator keeps for scripts. They arrive here encrypted.

use serde::{Deserialize, Serialize};
use toolwright_model::host::HostPattern;
use toolwright_model::{Result, Scope, Timestamp};

use crate::statement::{json_column, sql, to_json};
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct SecretRow {
    pub name: String,
    #[serde(deserialize_with = "json_column")]
    pub binding: SecretBinding,
    pub sealed: String,
    pub updated_at: Timestamp,
}

/// Where a secret may be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretBinding {
    pub hosts: Vec<HostPattern>,
    pub in_body: bool,
}

impl Store {
    pub async fn secrets(&self, scope: &Scope) -> Result<Vec<SecretRow>> {
        self.all(sql!("SELECT * FROM secrets WHERE scope = $1 ORDER BY name", scope)).await
    }

    pub async fn secret(&self, scope: &Scope, name: &str) -> Result<Option<SecretRow>> {
        self.first(sql!("SELECT * FROM secrets WHERE scope = $1 AND name = $2", scope, name)).await
    }
}

impl Commit {
    /// Replaces any of the same name.
    pub fn set_secret(&mut self, scope: &Scope, secret: &SecretRow) {
        self.push(sql!(
            "INSERT INTO secrets (scope, name, binding, sealed, updated_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (scope, name) DO UPDATE SET binding = $3, sealed = $4, updated_at = $5",
            scope,
            secret.name,
            to_json(&secret.binding),
            secret.sealed,
            secret.updated_at
        ));
    }

    pub fn remove_secret(&mut self, scope: &Scope, name: &str) {
        self.require(
            sql!("DELETE FROM secrets WHERE scope = $1 AND name = $2", scope, name),
            format!("the secret `{name}` has already been removed"),
        );
    }
}
