//! Rehearsals: running a revision on a fixed clock and seed, with timers skipped, so that nothing comes of it.
//!
//! A case is a rehearsal with an expectation, and a dry run is one without.

pub(crate) mod compare;
mod judge;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_machine::RunState;
use toolwright_model::bundle::EntryKind;
use toolwright_model::case::{Case, Mock};
use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::{ContentHash, Error, Result, Scope, Text, Timestamp, json};

use crate::Runtime;
use crate::calls::{Answer, Call, Determinants, Footing};
use crate::catalog::Compiled;
use crate::effects::{Candidates, MockedPort, Script};
use crate::runs;

/// What the clock says unless a case sets `now`: the start of 2026. Stored cases depend on it, and on the seed.
const FIXED_TIME: Timestamp = Timestamp::from_millis(1_767_225_600_000);
const FIXED_SEED: &str = "rehearsal";
const FIXED_RUN_ID: &str = "RUN-20260101T000000000Z-rehearsal000000000000";

/// A script that loops for ever would spend its whole CPU limit on every case, and its author's client would give up.
const PATIENCE_WITH_FAILURES: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestReport {
    pub passed: usize,
    pub failed: usize,
    pub cases: Vec<CaseResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CaseResult {
    pub name: String,
    pub ok: bool,
    /// The first thing that was not as expected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub expected: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub actual: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

pub(crate) struct Rehearsal<'a> {
    runtime: &'a Runtime,
    scope: &'a Scope,
    candidates: Arc<Candidates>,
}

/// A workflow's rehearsal, once it has ended.
pub(crate) struct Rehearsed {
    pub state: RunState,
    /// Every step visited, where the state has only the latest.
    pub path: Vec<String>,
    pub effects: Vec<Value>,
}

struct Observed {
    result: Result<Value>,
    path: Vec<String>,
    effects: Vec<Value>,
}

impl<'a> Rehearsal<'a> {
    pub(crate) fn new(runtime: &'a Runtime, scope: &'a Scope) -> Self {
        Self { runtime, scope, candidates: Arc::default() }
    }

    pub(crate) fn with_candidates(self, candidates: Candidates) -> Self {
        Self { candidates: Arc::new(candidates), ..self }
    }

    pub(crate) async fn test(&self, target: &Compiled) -> Result<TestReport> {
        let (mut cases, started) = (Vec::new(), Instant::now());
        for case in &target.bundle.cases {
            let is_hopeless =
                started.elapsed() > PATIENCE_WITH_FAILURES && cases.iter().any(|case: &CaseResult| !case.ok);
            cases.push(if is_hopeless {
                judge::not_run(case)
            } else {
                judge::judge(case, self.observe(target, case).await?)
            });
        }
        Ok(cases.into_iter().collect())
    }

    pub(crate) async fn call(&self, target: &Compiled, input: Value, now: Option<Timestamp>) -> Result<Answer> {
        let seed = ContentHash::of(FIXED_SEED);
        let determinants = Determinants { now: now.unwrap_or(FIXED_TIME), idempotency_key: seed.clone(), seed };
        let call = Call { scope: self.scope, target, input, footing: Footing::Rehearsal, run: None, determinants };
        self.runtime.calls.call_patiently(call).await
    }

    pub(crate) async fn run(
        &self,
        target: &Compiled,
        input: Text,
        mocks: Vec<Mock>,
        now: Option<Timestamp>,
    ) -> Result<Rehearsed> {
        let start = RunStart {
            run_id: FIXED_RUN_ID.parse()?,
            flow_name: target.pin.entry.clone(),
            revision: target.pin.revision,
            released: false,
            seed: ContentHash::of(FIXED_SEED),
            input,
            variables: [].into(),
            grants: target.summary.grants(),
            parent: None,
            call: None,
            heritage: Heritage { has_project: true, ..Heritage::default() },
        };
        let script = Arc::new(Mutex::new(Script { unused_mocks: mocks, ..Script::default() }));
        let port = MockedPort {
            runs: Arc::clone(&self.runtime.runs),
            candidates: Arc::clone(&self.candidates),
            script: Arc::clone(&script),
            scope: self.scope.clone(),
            run: start.clone(),
        };
        let state = RunState::started(start, now.unwrap_or(FIXED_TIME));
        let stepper = runs::Stepper::new(&self.runtime.runs, self.scope, target.graph()?, state, Arc::new(port));
        let (state, path) = runs::rehearse(stepper, &self.runtime.config.limits).await?;
        Ok(Rehearsed { state, path, effects: std::mem::take(&mut script.lock().requests) })
    }

    async fn observe(&self, target: &Compiled, case: &Case) -> Result<Observed> {
        if target.summary.kind() == EntryKind::Script {
            let result = self.call(target, case.input.clone(), case.now).await.map(|answer| answer.output);
            return Ok(Observed { result, path: Vec::new(), effects: Vec::new() });
        }
        let input = json::to_text(&case.input).into();
        let Rehearsed { state, path, effects } = self.run(target, input, case.mocks.clone(), case.now).await?;
        let ending = state.ending.ok_or_else(|| Error::internal("a rehearsal stopped before its run ended"))?;
        Ok(Observed { result: ending.map(|output| Value::from(&*output)), path, effects })
    }
}

impl FromIterator<CaseResult> for TestReport {
    fn from_iter<I: IntoIterator<Item = CaseResult>>(cases: I) -> Self {
        let cases: Vec<CaseResult> = cases.into_iter().collect();
        let passed = cases.iter().filter(|case| case.ok).count();
        Self { passed, failed: cases.len() - passed, cases }
    }
}
