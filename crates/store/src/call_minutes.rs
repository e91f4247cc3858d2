//! Calls added up by the minute, so that a chart costs the same however many there were.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Result, Revision, Scope, Timestamp};

use crate::statement::sql;
use crate::{Commit, Store};

const MINUTE_MS: i64 = 60_000;

/// The calls of one revision that ended in one span of time.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallBucket {
    /// When the span starts.
    pub at: Timestamp,
    pub revision: Revision,
    pub calls: u64,
    /// Bad arguments and deliberate refusals are not failures.
    pub failures: u64,
    pub mean_ms: f64,
    pub slowest_ms: u64,
}

impl Store {
    /// Those that have a call, oldest first. Each is so many `minutes` long, and starts at a multiple of that.
    pub async fn call_buckets(
        &self,
        scope: &Scope,
        entry: &EntryId,
        from: Timestamp,
        minutes: u32,
    ) -> Result<Vec<CallBucket>> {
        #[derive(Deserialize)]
        struct Row {
            start: i64,
            revision: Revision,
            calls: u64,
            failures: u64,
            total_ms: u64,
            slowest_ms: u64,
        }
        let query = sql!(
            "SELECT minute - minute % $4 AS start, revision, CAST(SUM(calls) AS BIGINT) AS calls,
             CAST(SUM(failures) AS BIGINT) AS failures, CAST(SUM(total_ms) AS BIGINT) AS total_ms, MAX(slowest_ms) AS slowest_ms
             FROM call_minutes WHERE scope = $1 AND entry = $2 AND minute >= $3 GROUP BY 1, 2 ORDER BY 1, 2",
            scope,
            entry.key(),
            minute_of(from),
            minutes
        );
        let bucket = |Row { start, revision, calls, failures, total_ms, slowest_ms }| CallBucket {
            at: Timestamp::from_millis(start * MINUTE_MS),
            revision,
            calls,
            failures,
            mean_ms: total_ms as f64 / calls as f64,
            slowest_ms,
        };
        Ok(self.all(query).await?.into_iter().map(bucket).collect())
    }
}

impl Commit {
    pub(crate) fn chart_calls(&mut self, scope: &Scope, pin: &Pin, at: Timestamp, figures: [u64; 4]) {
        let [calls, failures, total_ms, slowest_ms] = figures;
        self.push(sql!(
            "INSERT INTO call_minutes AS so_far (scope, entry, minute, revision, calls, failures, total_ms, slowest_ms)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (scope, entry, minute, revision) DO UPDATE SET
             calls = so_far.calls + $5, failures = so_far.failures + $6, total_ms = so_far.total_ms + $7,
             slowest_ms = CASE WHEN so_far.slowest_ms > $8 THEN so_far.slowest_ms ELSE $8 END",
            scope,
            pin.entry.key(),
            minute_of(at),
            pin.revision,
            calls,
            failures,
            total_ms,
            slowest_ms
        ));
    }

    pub fn remove_call_minutes(&mut self, scope: &Scope, before: Timestamp) {
        self.push(sql!("DELETE FROM call_minutes WHERE scope = $1 AND minute < $2", scope, minute_of(before)));
    }
}

fn minute_of(at: Timestamp) -> i64 {
    at.as_millis() / MINUTE_MS
}
