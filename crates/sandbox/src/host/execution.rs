//! Runs a script, or one function of a staged package, for a caller that journals its slices and answers its host calls.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use toolwright_model::bundle::Program;
use toolwright_model::call::{CallApproval, Handler};
use toolwright_model::error::LogLine;
use toolwright_model::function::{Answer, Asked, Function, Slice, StateOperation, Turn};
use toolwright_model::grants::Grants;
use toolwright_model::package::Export;
use toolwright_model::{ContentHash, EntryId, Error, Limit, RunId, Scope, Text, Timestamp, json};

use super::Mode;
use super::driver::{Driver, Halt, Job, Progress, Urgency, to_json};
use super::ending::point_at;
use super::pool::Pool;
use super::script::{self, Terms};
use super::verdict;
use crate::program;
use crate::protocol::{Cause, Runner, Task};

/// All that a function knows when it begins. With the same answers, it does the same thing.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub scope: Scope,
    pub program: Arc<Program>,
    pub subject: Subject,
    /// A package's function needs one. A script has one if an Agent step has called it.
    pub stage: Option<StageContext>,
    pub now: Timestamp,
    pub seed: ContentHash,
    pub idempotency_key: String,
    pub vars: Arc<Map<String, Value>>,
    pub has_project: bool,
    /// A rehearsal gets a fresh context. Its timers are the caller's to fire, like any others.
    pub mode: Mode,
    /// They only make for good errors: it is the caller that must refuse a host call which they do not allow.
    pub grants: Grants,
    /// The placeholder of each granted secret, by its name.
    pub secrets: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub enum Subject {
    /// Of a staged package.
    Function(Function),
    /// With an `approval`, the script waits for that once its input has parsed.
    Script { handler: Handler, input: Value, approval: Option<Box<CallApproval>> },
}

#[derive(Clone, Debug)]
pub struct StageContext {
    pub schema: Export,
    /// As JSON, and as it was when the function began, whatever the history has done to it since.
    pub state: Option<Text>,
    pub run_id: RunId,
    pub flow_name: EntryId,
    pub stage_name: String,
    pub intent: Text,
}

/// A function that has not ended yet. Dropping it frees its context.
pub struct Execution {
    driver: Driver,
    subject: Subject,
    /// Of a package's function: where a failure with no stack points. There is none without a stage.
    export: Option<Export>,
}

/// Mirrors `Assignment` in `js/src/prelude/functions/run.ts`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Assignment<'a> {
    export: &'a Export,
    state_schema: &'a Export,
    #[serde(flatten)]
    terms: Terms<'a>,
    #[serde(flatten)]
    role: Role<'a>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Role<'a> {
    Initializer { context: Value },
    Code,
    Tool { input: &'a Value },
    Answer { answer: &'a Value },
    Save { field: &'a str, output: &'a str, is_json: bool },
    Write { operation: &'a StateOperation },
}

impl Execution {
    pub(super) fn new(pool: &Arc<Pool>, invocation: Invocation, history: Vec<Turn>) -> Self {
        let Invocation { scope, program, subject, stage, now, seed, idempotency_key, vars, mode, .. } = invocation;
        let terms =
            Terms { grants: &invocation.grants, secrets: &invocation.secrets, has_project: invocation.has_project };
        let (runner, argument, export, approval) = match &subject {
            Subject::Function(function) => {
                let assignment = stage.as_ref().map(|stage| assign(function, stage, terms));
                (Runner::PackageFunction, to_json(&assignment), assignment.map(|it| it.export.clone()), None)
            }
            Subject::Script { handler, input, approval } => {
                let (needs_approval, has_stage) = (approval.is_some(), stage.is_some());
                let assignment = script::Assignment { handler, input, needs_approval, has_stage, terms };
                (Runner::Script, to_json(&assignment), None, approval.clone())
            }
        };
        let task = Task {
            runner,
            argument,
            state: stage.and_then(|stage| stage.state),
            vars: to_json(&vars),
            idempotency_key,
            now_ms: now.as_millis(),
            seed,
            isolated: mode == Mode::Rehearsal,
        };
        let job = Job { scope, program, task, approval, urgency: Urgency::MustRun };
        Self { driver: Driver::new(pool, job, history), subject, export }
    }

    /// Runs the slice that follows the history: in its own context if a worker still has it, or else by replay.
    ///
    /// It waits for a worker for as long as that takes, and gives `UNAVAILABLE` only if none can be started. A slice
    /// that ends the function asks for nothing, and whatever is still unanswered is of no more use.
    pub async fn next(&mut self) -> Slice {
        let (asked, result) = match self.advance().await {
            Ok(ControlFlow::Continue(asked)) => (asked, None),
            Ok(ControlFlow::Break(output)) => (Asked::default(), Some(Ok(output))),
            Err(halt) => (Asked::default(), Some(Err(self.explain(halt)))),
        };
        Slice { state: self.driver.take_state_write(), asked, result }
    }

    /// Adds the slice that has just blocked, and this answer, to the history.
    ///
    /// # Panics
    ///
    /// Unless the last thing done was a [`Self::next`] that blocked.
    pub fn answer(&mut self, answer: Answer) {
        self.driver.answer(answer);
    }

    /// From the top of the function, each line once however often it has been replayed.
    pub fn logs(&self) -> &[LogLine] {
        self.driver.logs()
    }

    /// Spent on the function's code, replays included.
    pub fn cpu(&self) -> Duration {
        self.driver.cpu()
    }

    async fn advance(&mut self) -> Result<ControlFlow<Value, Asked>, Halt> {
        self.check_start()?;
        let asked = match (self.driver.next().await?, &self.subject) {
            (Progress::Blocked(asked), _) => asked.clone(),
            (Progress::Returned(output), Subject::Script { .. }) => return Ok(ControlFlow::Break(output)),
            (Progress::Returned(output), Subject::Function(function)) => {
                return verdict::check_output(function, output).map(ControlFlow::Break);
            }
        };
        // Only a package's function may sleep for long. Somebody waits for a script, which may be holding a key.
        if matches!(self.subject, Subject::Script { .. }) && !self.driver.can_afford_its_sleep() {
            return Err(Cause::Exceeded(Limit::CallTimeoutMs).into());
        }
        Ok(ControlFlow::Continue(asked))
    }

    /// Refuses an input that JavaScript would round before a schema could see it.
    fn check_start(&self) -> Result<(), Halt> {
        let issues = match &self.subject {
            Subject::Function(_) if self.export.is_none() => {
                return Err(Halt::Aborted(Error::internal("a package's function was run outside any stage")));
            }
            Subject::Function(Function::Tool { input, .. }) | Subject::Script { input, .. }
                if self.driver.history().is_empty() =>
            {
                json::inexact_integers(input)
            }
            _ => Vec::new(),
        };
        if issues.is_empty() { Ok(()) } else { Err(Cause::InvalidInput(issues).into()) }
    }

    fn explain(&self, halt: Halt) -> Error {
        let (history, limits, program) = (self.driver.history(), self.driver.limits(), self.driver.program());
        let error = match (halt, &self.subject) {
            (Halt::Failed(failure), Subject::Function(function)) => verdict::judge(function, failure, history, limits),
            (Halt::Failed(failure), Subject::Script { .. }) => script::judge(failure, history, limits),
            (Halt::Aborted(error), _) => error,
        };
        point_at(error, || match &self.export {
            Some(export) => program::definition_of(program, export),
            None => program::definition(program),
        })
    }
}

fn assign<'a>(function: &'a Function, stage: &'a StageContext, terms: Terms<'a>) -> Assignment<'a> {
    let (export, role) = match function {
        Function::Initializer(export) => {
            let StageContext { run_id, flow_name, stage_name, intent, .. } = stage;
            let context = serde_json::json!({
                "runId": run_id, "flowName": flow_name, "stageName": stage_name, "intent": intent,
            });
            (export, Role::Initializer { context })
        }
        Function::Write(operation) => (&stage.schema, Role::Write { operation }),
        Function::Code(export) => (export, Role::Code),
        Function::Tool { export, input } => (export, Role::Tool { input }),
        Function::Answer { schema, answer } => (schema, Role::Answer { answer }),
        Function::Save { field, output } => {
            let is_json = json::parse(output.as_bytes()).is_ok_and(|value| json::inexact_integers(&value).is_empty());
            (&stage.schema, Role::Save { field, output, is_json })
        }
    };
    Assignment { export, state_schema: &stage.schema, terms, role }
}
