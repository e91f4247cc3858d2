//! The run that each idempotency key has started.

use serde::Deserialize;
use toolwright_model::{ContentHash, Result, RunId, Scope, Timestamp};

use crate::statement::sql;
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct KeyUse {
    pub key: ContentHash,
    pub input: ContentHash,
    pub run: RunId,
    pub expires_at: Timestamp,
}

impl Store {
    pub async fn key_use(&self, scope: &Scope, key: &ContentHash, now: Timestamp) -> Result<Option<KeyUse>> {
        self.first(sql!(
            "SELECT * FROM idempotency_keys WHERE scope = $1 AND key = $2 AND expires_at > $3",
            scope,
            key,
            now
        ))
        .await
    }
}

impl Commit {
    /// Conditional on the key being free.
    pub fn use_key(&mut self, scope: &Scope, KeyUse { key, input, run, expires_at }: &KeyUse, now: Timestamp) {
        let statement = sql!(
            "INSERT INTO idempotency_keys (scope, key, input, run, expires_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (scope, key) DO UPDATE SET input = $3, run = $4, expires_at = $5
             WHERE idempotency_keys.expires_at <= $6",
            scope,
            key,
            input,
            run,
            expires_at,
            now
        );
        self.require(statement, "the idempotency key has just been used".into());
        // More than it adds, so that nothing else has to sweep.
        self.push(sql!(
            "DELETE FROM idempotency_keys WHERE (scope, key) IN (
                 SELECT scope, key FROM idempotency_keys WHERE expires_at <= $1 ORDER BY expires_at LIMIT 4)",
            now
        ));
    }
}
