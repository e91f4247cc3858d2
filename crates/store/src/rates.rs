//! How often something has happened lately, for quotas that several nodes count against.

use serde::Deserialize;
use toolwright_model::{Result, Scope, Timestamp};

use crate::statement::sql;
use crate::{Commit, Store};

/// The last `span_ms` before `now`. It slides in sixtieths.
#[derive(Clone, Copy)]
pub struct Period<'a> {
    pub scope: &'a Scope,
    pub quota: &'a str,
    pub span_ms: u64,
    pub now: Timestamp,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Rate {
    pub total: u64,
    /// When the oldest of them was counted.
    pub since: Option<Timestamp>,
}

impl Period<'_> {
    fn start(self) -> Timestamp {
        Timestamp::from_millis(self.now.as_millis() - self.span_ms.cast_signed())
    }

    fn current_sixtieth(self) -> Timestamp {
        Timestamp::from_millis(self.now.as_millis() - self.now.as_millis() % (self.span_ms.cast_signed() / 60))
    }
}

impl Store {
    pub async fn rate(&self, period: Period<'_>) -> Result<Rate> {
        let query = sql!(
            "SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) AS total, MIN(began) AS since FROM rates
             WHERE scope = $1 AND quota = $2 AND began > $3",
            period.scope,
            period.quota,
            period.start()
        );
        Ok(self.first(query).await?.unwrap_or_default())
    }
}

impl Commit {
    /// Counts one more. The commit becomes conditional on there having been fewer than `limit`.
    pub fn count_in(&mut self, period: Period<'_>, limit: u64) {
        let Period { scope, quota, .. } = period;
        self.push(sql!(
            "DELETE FROM rates WHERE scope = $1 AND quota = $2 AND began <= $3",
            scope,
            quota,
            period.start()
        ));
        let statement = sql!(
            "INSERT INTO rates (scope, quota, began, amount) SELECT $1, $2, $3, 1
             WHERE (SELECT COALESCE(SUM(amount), 0) FROM rates WHERE scope = $1 AND quota = $2) < $4
             ON CONFLICT (scope, quota, began) DO UPDATE SET amount = rates.amount + 1",
            scope,
            quota,
            period.current_sixtieth(),
            limit
        );
        self.require(statement, format!("`{quota}` has been reached"));
    }
}
