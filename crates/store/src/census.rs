//! How many there are of the things that someone should look at.

use serde::Deserialize;
use toolwright_model::{Result, Scope};

use crate::Store;
use crate::statement::sql;

#[derive(Default, Deserialize)]
pub struct Census {
    pub approvals: i64,
    pub questions: i64,
    pub halts: i64,
    /// Revisions that have ever been rolled back automatically.
    pub withdrawals: u64,
}

impl Store {
    pub async fn census(&self, scope: &Scope) -> Result<Census> {
        let query = sql!(
            "SELECT (SELECT COUNT(*) FROM proposals WHERE scope = $1 AND state = 'pending')
                  + (SELECT COUNT(*) FROM waits WHERE scope = $1 AND substr(id, 1, 9) = 'APPROVAL-') AS approvals,
             (SELECT COUNT(*) FROM waits WHERE scope = $1 AND question_of IS NOT NULL) AS questions,
             (SELECT COUNT(*) FROM halts WHERE scope = $1) AS halts,
             (SELECT COUNT(*) FROM revisions WHERE scope = $1 AND withdrawal <> 'null') AS withdrawals",
            scope
        );
        Ok(self.first(query).await?.unwrap_or_default())
    }
}
