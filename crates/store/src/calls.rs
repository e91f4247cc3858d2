//! The record of calls, and the counts that revisions keep of them. A workflow's calls are its runs that have ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::call::{Determinants, Handler};
use toolwright_model::effect::{EffectId, Pin};
use toolwright_model::error::LogLine;
use toolwright_model::{CallId, EntryId, Error, Result, Revision, RunId, Scope, Timestamp, json};

use crate::statement::{sql, to_json};
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallRecord {
    pub call_id: CallId,
    pub entry: EntryId,
    pub revision: Revision,
    pub at: Timestamp,
    pub verdict: Verdict,
    /// The revision was live or a canary.
    #[serde(default)]
    pub is_released: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    #[serde(default)]
    pub duration_ms: u64,
    pub cpu_micros: u64,
    /// A run's values are clipped here, since its journal has them.
    pub input: Value,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub output: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
    /// Present for a script that was called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub circumstances: Option<Circumstances>,
}

/// What it takes to make a script's call again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Circumstances {
    pub handler: Handler,
    pub determinants: Determinants,
    /// Which of its run's effects it served, if it had a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<EffectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Succeeded,
    /// It gave an error that is no fault of the revision's, such as bad arguments or a `ToolError`.
    Refused,
    Failed,
}

/// What some calls add to the counts of their revision.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    calls: u64,
    failures: u64,
    served_successes: u64,
    served_failures: u64,
    total_ms: u64,
    slowest_ms: u64,
    last_ended: Timestamp,
}

pub struct CallFilter<'a> {
    pub entry: &'a EntryId,
    pub revision: Option<Revision>,
    pub verdict: Option<Verdict>,
    /// Only calls that began before this one.
    pub before: Option<&'a CallId>,
    pub limit: u32,
}

impl CallRecord {
    pub fn new(call_id: CallId, pin: Pin, at: Timestamp, input: Value, result: Result<Value>) -> Self {
        let (verdict, output, error) = match result {
            Ok(output) => (Verdict::Succeeded, Some(output), None),
            Err(error) => (if error.is_fault() { Verdict::Failed } else { Verdict::Refused }, None, Some(error)),
        };
        let Pin { entry, revision } = pin;
        let (is_released, run_id, duration_ms, cpu_micros, logs, circumstances) = Default::default();
        Self {
            call_id,
            entry,
            revision,
            at,
            verdict,
            is_released,
            run_id,
            duration_ms,
            cpu_micros,
            input,
            output,
            error,
            logs,
            circumstances,
        }
    }

    pub fn pin(&self) -> Pin {
        Pin { entry: self.entry.clone(), revision: self.revision }
    }

    pub fn result(&self) -> Result<Value> {
        self.error.clone().map_or_else(|| Ok(self.output.clone().unwrap_or_default()), Err)
    }

    pub fn effect(&self) -> Option<EffectId> {
        self.circumstances.as_ref()?.effect
    }
}

impl Counts {
    #[must_use]
    pub fn with(self, call: &CallRecord) -> Self {
        let served = |verdict| u64::from(call.is_released && call.verdict == verdict);
        Self {
            calls: self.calls + 1,
            failures: self.failures + u64::from(call.verdict == Verdict::Failed),
            served_successes: self.served_successes + served(Verdict::Succeeded),
            served_failures: self.served_failures + served(Verdict::Failed),
            total_ms: self.total_ms + call.duration_ms,
            slowest_ms: self.slowest_ms.max(call.duration_ms),
            last_ended: self.last_ended.max(call.at.plus_millis(call.duration_ms)),
        }
    }
}

impl<'a> CallFilter<'a> {
    pub fn latest(entry: &'a EntryId, limit: u32) -> Self {
        Self { entry, revision: None, verdict: None, before: None, limit }
    }
}

impl Store {
    pub async fn call(&self, scope: &Scope, id: &CallId) -> Result<Option<CallRecord>> {
        Ok(self.bodies(sql!("SELECT body FROM calls WHERE id = $2 AND scope = $1", scope, id)).await?.pop())
    }

    /// The call in which a revision served one of a run's effects.
    pub async fn call_for(&self, run: &RunId, effect: EffectId, pin: &Pin) -> Result<Option<CallRecord>> {
        let query = sql!(
            "SELECT body FROM calls WHERE run = $1 AND effect = $2 AND revision = $3 ORDER BY id DESC LIMIT 1",
            run,
            effect.to_string(),
            pin.revision
        );
        Ok(self.bodies(query).await?.pop())
    }

    /// Newest first. Only their ids, since each record may be large.
    pub async fn calls(&self, scope: &Scope, filter: &CallFilter<'_>) -> Result<Vec<CallId>> {
        // Every id starts with `CALL-` or `RUN-`, so this bound is above them all and the index still serves.
        let (entry, before) = (filter.entry.key(), filter.before.map_or("S", CallId::as_str));
        self.values(match filter.verdict {
            None => sql!(
                "SELECT id AS value FROM calls WHERE scope = $1 AND entry = $2 AND id < $3
                 AND revision = COALESCE($4, revision) ORDER BY id DESC LIMIT $5",
                scope,
                entry,
                before,
                filter.revision,
                filter.limit
            ),
            Some(verdict) => sql!(
                "SELECT id AS value FROM calls WHERE scope = $1 AND entry = $2 AND verdict = $6 AND id < $3
                 AND revision = COALESCE($4, revision) ORDER BY id DESC LIMIT $5",
                scope,
                entry,
                before,
                filter.revision,
                filter.limit,
                verdict
            ),
        })
        .await
    }
}

impl Commit {
    pub fn record_call(&mut self, scope: &Scope, call: &CallRecord) {
        self.push(sql!(
            "INSERT INTO calls (id, scope, entry, revision, verdict, body, run, effect)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
            call.call_id,
            scope,
            call.entry.key(),
            call.revision,
            call.verdict,
            to_json(call),
            call.run_id,
            call.effect().map(|effect| effect.to_string())
        ));
    }

    /// Adds to a revision's counts, and to those of its trial if it is on one.
    pub fn count_calls(&mut self, scope: &Scope, pin: &Pin, more: Counts) {
        self.push(sql!(
            "UPDATE revisions SET calls = calls + $4, failures = failures + $5,
             served_successes = served_successes + $6, served_failures = served_failures + $7
             WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            pin.entry.key(),
            pin.revision,
            more.calls,
            more.failures,
            more.served_successes,
            more.served_failures
        ));
        self.push(sql!(
            "UPDATE trials SET successes = successes + $4, failures = failures + $5
             WHERE scope = $1 AND entry = $2 AND revision = $3 AND kind <> 'shadow'",
            scope,
            pin.entry.key(),
            pin.revision,
            more.served_successes,
            more.served_failures
        ));
        self.chart_calls(scope, pin, more.last_ended, [more.calls, more.failures, more.total_ms, more.slowest_ms]);
    }
}
