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
use toolwright_model::behavior::BehaviorEvent;
use toolwright_model::bundle::EntryKind;
use toolwright_model::call::{CallStart, Handler};
use toolwright_model::case::{Case, Mock};
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Scope, Text, Timestamp, ToolName, json};
use toolwright_sandbox::Mode;

use crate::behaviors::ScratchInstances;
use crate::calls::{Call, CallResult, Determinants};
use crate::catalog::Compiled;
use crate::effects::{Candidates, MockedPort, Mocks, Scene};
use crate::{Runtime, fresh, runs};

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

/// A rehearsed run, once it has ended.
pub(crate) struct Rehearsed {
    pub state: RunState,
    /// Every step visited, where the state has only the latest.
    pub path: Vec<String>,
    pub effects: Vec<Value>,
    /// Those that were committed to any behaviour.
    events: Vec<BehaviorEvent>,
}

struct Observed {
    result: Result<CallResult>,
    path: Vec<String>,
    effects: Vec<Value>,
    events: Vec<BehaviorEvent>,
}

impl<'a> Rehearsal<'a> {
    pub(crate) fn new(runtime: &'a Runtime, scope: &'a Scope) -> Self {
        Self { runtime, scope, candidates: Arc::default() }
    }

    pub(crate) fn with_candidates(self, candidates: Candidates) -> Self {
        Self { candidates: Arc::new(candidates), ..self }
    }

    pub(crate) async fn test(&self, target: &Arc<Compiled>) -> Result<TestReport> {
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

    /// A script's, which is no failure if it stops for want of a mock: its effects so far are what was asked for.
    pub(crate) async fn dry_run(&self, target: &Arc<Compiled>, case: &Case) -> Result<CallResult> {
        let Observed { result, effects, .. } = self.observe(target, case).await?;
        let result = match result {
            Err(error) if error.code == ErrorCode::UnmockedEffect => {
                CallResult { stopped: Some(error), logs: Some(Vec::new()), ..result_of(target, Value::Null)? }
            }
            result => result?,
        };
        Ok(CallResult { effects: Some(effects), ..result })
    }

    /// A workflow's dry run.
    pub(crate) async fn run(&self, target: &Arc<Compiled>, input: Text, mocks: Vec<Mock>) -> Result<Rehearsed> {
        self.rehearse(target, &Case { mocks, ..Case::default() }, input, None).await
    }

    async fn observe(&self, target: &Arc<Compiled>, case: &Case) -> Result<Observed> {
        let (input, call) = match target.summary.kind() {
            EntryKind::Workflow => (json::to_text(&case.input).into(), None),
            EntryKind::Script if target.summary.grants().is_pure() && target.summary.behavior().is_none() => {
                let (path, effects, events) = Default::default();
                return Ok(Observed { result: self.compute(target, case).await, path, effects, events });
            }
            EntryKind::Script => {
                let call =
                    CallStart { handler: Handler::Tool(case.command.clone()), sender: None, output_varies: false };
                (case.input.to_string().into(), Some(call))
            }
        };
        let Rehearsed { state, path, effects, events } = self.rehearse(target, case, input, call).await?;
        let result = match (CallResult::of_run(&state), state.ending) {
            (Some(result), _) => Ok(result),
            (None, Some(ending)) => ending.and_then(|output| result_of(target, Value::from(&*output))),
            (None, None) => return Err(Error::internal("a rehearsal stopped before its run ended")),
        };
        Ok(Observed { result, path, effects, events })
    }

    /// A pure script needs no run.
    async fn compute(&self, target: &Compiled, case: &Case) -> Result<CallResult> {
        let seed = ContentHash::of(FIXED_SEED);
        let call = Call {
            id: fresh::id("CALL"),
            scope: self.scope,
            target,
            contract: Some(target.contract(case.command.as_ref().map(ToolName::as_str))?),
            input: case.input.clone(),
            mode: Mode::Rehearsal,
            run: None,
            determinants: Determinants { now: case.now.unwrap_or(FIXED_TIME), idempotency_key: seed.clone(), seed },
        };
        self.runtime.calls.call_patiently(call).await
    }

    async fn rehearse(
        &self,
        target: &Arc<Compiled>,
        case: &Case,
        input: Text,
        call: Option<CallStart>,
    ) -> Result<Rehearsed> {
        let (runs, limits) = (&self.runtime.runs, &self.runtime.config.limits);
        let graph = call.as_ref().map_or_else(|| target.graph().cloned(), |call| Ok(Arc::new(Graph::of_call(call))))?;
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
            call,
            heritage: Heritage { has_project: true, ..Heritage::default() },
        };
        let scene = Arc::new(Scene {
            subject: Arc::clone(target),
            candidates: Arc::clone(&self.candidates),
            mocks: Mutex::new(Mocks::new(case.mocks.clone(), *limits)),
            storage: Mutex::default(),
            instances: ScratchInstances::given(case.given.clone()),
        });
        let port = MockedPort {
            runs: Arc::clone(runs),
            scene: Arc::clone(&scene),
            scope: self.scope.clone(),
            run: start.clone(),
        };
        let state = RunState::started(start, case.now.unwrap_or(FIXED_TIME));
        let (state, path) =
            runs::rehearse(runs::Stepper::new(runs, self.scope, &graph, state, Arc::new(port)), limits).await?;
        let effects = std::mem::take(&mut scene.mocks.lock().requests);
        Ok(Rehearsed { state, path, effects, events: scene.instances.events() })
    }
}

fn result_of(target: &Compiled, output: Value) -> Result<CallResult> {
    Ok(CallResult::new(fresh::call_id_of(&FIXED_RUN_ID.parse()?), target.pin.revision, output))
}

impl FromIterator<CaseResult> for TestReport {
    fn from_iter<I: IntoIterator<Item = CaseResult>>(cases: I) -> Self {
        let cases: Vec<CaseResult> = cases.into_iter().collect();
        let passed = cases.iter().filter(|case| case.ok).count();
        Self { passed, failed: cases.len() - passed, cases }
    }
}
