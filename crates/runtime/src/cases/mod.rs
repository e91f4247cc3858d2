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
use toolwright_model::call::{CallStart, Determinants, Handler};
use toolwright_model::case::{Case, Mock, Setting};
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Scope, Text, Timestamp, json};

use crate::behaviors::ScratchInstances;
use crate::calls::{Call, CallResult, Footing};
use crate::catalog::Compiled;
use crate::effects::{Candidates, MockedPort, Mocks, Scene};
use crate::history::ReplayReport;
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayReport>,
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

#[derive(Clone)]
pub(crate) struct Rehearsal<'a> {
    pub runtime: &'a Runtime,
    pub scope: &'a Scope,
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

pub(crate) struct Observed {
    pub result: Result<CallResult>,
    path: Vec<String>,
    pub effects: Vec<Value>,
    pub events: Vec<BehaviorEvent>,
}

impl<'a> Rehearsal<'a> {
    pub(crate) fn new(runtime: &'a Runtime, scope: &'a Scope) -> Self {
        Self { runtime, scope, candidates: Arc::default() }
    }

    /// Has a revision stand in for its entry's live one.
    pub(crate) fn add_candidate(&mut self, revision: &Arc<Compiled>) {
        Arc::make_mut(&mut self.candidates).add(revision);
    }

    /// Its own cases, and then those that have been pinned to its entry.
    pub(crate) async fn test(&self, target: &Arc<Compiled>) -> Result<TestReport> {
        let pinned = self.runtime.store.pinned_cases(self.scope, &target.pin.entry).await?;
        self.test_on(target, target.bundle.cases.iter().chain(&pinned).collect()).await
    }

    pub(crate) async fn test_on(&self, target: &Arc<Compiled>, wanted: Vec<&Case>) -> Result<TestReport> {
        let (mut cases, started) = (Vec::new(), Instant::now());
        for case in wanted {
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

    pub(crate) async fn observe(&self, target: &Arc<Compiled>, case: &Case) -> Result<Observed> {
        let call = match &case.setting {
            Some(Setting::Call(recorded)) => recorded.clone(),
            _ => CallStart::of(case.handler.clone().unwrap_or_else(|| Handler::Tool(case.command.clone()))),
        };
        let (input, call) = match target.summary.kind() {
            EntryKind::Workflow => (json::to_text(&case.input).into(), None),
            EntryKind::Script if target.summary.is_pure() => {
                let (path, effects, events) = Default::default();
                return Ok(Observed { result: self.compute(target, case, call).await, path, effects, events });
            }
            EntryKind::Script => (case.input.to_string().into(), Some(call)),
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
    async fn compute(&self, target: &Compiled, case: &Case, start: CallStart) -> Result<CallResult> {
        target.contract_of(&start.handler)?;
        let seed = ContentHash::of(FIXED_SEED);
        let fixed = Determinants { now: case.now.unwrap_or(FIXED_TIME), idempotency_key: seed.clone(), seed };
        let call = Call {
            id: fresh::id("CALL"),
            scope: self.scope,
            target,
            handler: start.handler,
            input: case.input.clone(),
            footing: Footing::Rehearsal,
            place: None,
            determinants: start.determinants.unwrap_or(fixed),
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
        let (pin, grants, is_replay) = (target.pin.clone(), target.summary.grants(), case.setting.is_some());
        let mut start = RunStart {
            released: false,
            call,
            variables: case.variables.clone(),
            heritage: Heritage { has_project: true, is_replay, ..Heritage::default() },
            ..RunStart::new(FIXED_RUN_ID.parse()?, pin, grants, ContentHash::of(FIXED_SEED), input)
        };
        if let Some(Setting::Run { run_id, seed, variables, has_project, agent_executor }) = case.setting.clone() {
            let heritage = Heritage { has_project, agent_executor, ..start.heritage };
            start = RunStart { run_id, seed, variables, heritage, ..start };
        }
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

impl TestReport {
    pub(crate) fn failures(self) -> impl Iterator<Item = CaseResult> {
        self.cases.into_iter().filter(|case| !case.ok)
    }
}

impl FromIterator<CaseResult> for TestReport {
    fn from_iter<I: IntoIterator<Item = CaseResult>>(cases: I) -> Self {
        let cases: Vec<CaseResult> = cases.into_iter().collect();
        let passed = cases.iter().filter(|case| case.ok).count();
        Self { passed, failed: cases.len() - passed, cases, replay: None }
    }
}
