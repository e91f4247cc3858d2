//! The record of tool calls, and the counts that each revision keeps of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::error::LogLine;
use toolwright_model::{CallId, EntryId, Error, Result, Revision, RunId, Scope, Timestamp, json};

use crate::statement::{json_column, sql, to_json};
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallRecord {
    pub call_id: CallId,
    pub entry: EntryId,
    pub revision: Revision,
    pub at: Timestamp,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    pub cpu_micros: u64,
    pub input: Value,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub output: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Succeeded,
    /// It gave an error that is no fault of the revision's, such as bad arguments or a `ToolError`.
    Refused,
    Failed,
}

impl Store {
    /// Newest first.
    pub async fn failed_calls(&self, scope: &Scope, entry: &EntryId, limit: u32) -> Result<Vec<CallRecord>> {
        #[derive(Deserialize)]
        struct Row {
            #[serde(deserialize_with = "json_column")]
            body: CallRecord,
        }
        let query = sql!(
            "SELECT body FROM calls WHERE scope = $1 AND entry = $2 AND verdict = $3 ORDER BY id DESC LIMIT $4",
            scope,
            entry.key(),
            Verdict::Failed,
            limit
        );
        Ok(self.all::<Row>(query).await?.into_iter().map(|row| row.body).collect())
    }
}

impl Commit {
    pub fn record_call(&mut self, scope: &Scope, call: &CallRecord) {
        self.push(sql!(
            "INSERT INTO calls (id, scope, entry, revision, verdict, body) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT DO NOTHING",
            call.call_id,
            scope,
            call.entry.key(),
            call.revision,
            call.verdict,
            to_json(call)
        ));
    }

    /// Adds to a revision's counts. A workflow's calls are its runs.
    pub fn count_calls(&mut self, scope: &Scope, entry: &EntryId, revision: Revision, calls: u64, failures: u64) {
        self.push(sql!(
            "UPDATE revisions SET calls = calls + $4, failures = failures + $5
             WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            entry.key(),
            revision,
            calls,
            failures
        ));
    }
}
