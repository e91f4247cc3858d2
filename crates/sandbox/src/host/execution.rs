//! Runs one function of a staged package, for a caller that journals its slices and answers its host calls.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use toolwright_model::bundle::Program;
use toolwright_model::call::{CallApproval, Handler};
use toolwright_model::error::LogLine;
use toolwright_model::function::{Answer, Asked, Function, Slice, Turn};
use toolwright_model::grants::Grants;
use toolwright_model::package::Export;
use toolwright_model::{ContentHash, EntryId, Error, RunId, Scope, Text, Timestamp, json};

use super::Mode;
use super::driver::{Driver, Halt, Job, Progress, Urgency, to_json};
use super::ending::point_at;
use super::pool::Pool;
use super::verdict;
use crate::program;
use crate::protocol::{Runner, Task};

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
    function: Function,
    /// Where a failure with no stack points. There is none without a stage.
    export: Option<Export>,
}

/// Mirrors `Assignment` in the prelude.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Assignment<'a> {
    export: &'a Export,
    state_schema: &'a Export,
    has_project: bool,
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
}

impl Execution {
    pub(super) fn new(pool: &Arc<Pool>, invocation: Invocation, history: Vec<Turn>) -> Self {
        let Invocation { scope, program, subject, stage, now, seed, idempotency_key, vars, has_project, mode, .. } =
            invocation;
        let function = match subject {
            Subject::Function(function) => function,
            Subject::Script { input, .. } => Function::Tool { export: Export::new(&program.entry, "default"), input },
        };
        let assignment = stage.as_ref().map(|stage| assign(&function, stage, has_project));
        let (argument, export) = (to_json(&assignment), assignment.map(|assignment| assignment.export.clone()));
        let task = Task {
            runner: Runner::PackageFunction,
            argument,
            state: stage.and_then(|stage| stage.state),
            vars: to_json(&vars),
            idempotency_key,
            now_ms: now.as_millis(),
            seed,
            isolated: mode == Mode::Rehearsal,
        };
        let job = Job { scope, program, task, urgency: Urgency::MustRun };
        Self { driver: Driver::new(pool, job, history), function, export }
    }

    /// Runs the slice that follows the history: in its own context if a worker still has it, or else by replay.
    ///
    /// It waits for a worker for as long as that takes, and gives `UNAVAILABLE` only if none can be started. A slice
    /// that ends the function asks for nothing, and whatever is still unanswered is of no more use.
    pub async fn next(&mut self) -> Slice {
        let (asked, result) = match self.advance().await {
            Ok(Progress::Blocked(asked)) => (asked.clone(), None),
            Ok(Progress::Returned(output)) => (Asked::default(), Some(verdict::check_output(&self.function, output))),
            Err(halt) => (Asked::default(), Some(Err(halt))),
        };
        let result = result.map(|result| result.map_err(|halt| self.explain(halt)));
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

    async fn advance(&mut self) -> Result<Progress<'_>, Halt> {
        if self.export.is_none() {
            return Err(Halt::Aborted(Error::internal("a package's function was run outside any stage")));
        }
        verdict::check_input(&self.function)?;
        self.driver.next().await
    }

    fn explain(&self, halt: Halt) -> Error {
        let error = match halt {
            Halt::Failed(failure) => {
                verdict::judge(&self.function, failure, self.driver.history(), self.driver.limits())
            }
            Halt::Aborted(error) => error,
        };
        match &self.export {
            Some(export) => point_at(error, || program::definition_of(self.driver.program(), export)),
            None => error,
        }
    }
}

fn assign<'a>(function: &'a Function, stage: &'a StageContext, has_project: bool) -> Assignment<'a> {
    let (export, role) = match function {
        Function::Initializer(export) => {
            let StageContext { run_id, flow_name, stage_name, intent, .. } = stage;
            let context = serde_json::json!({
                "runId": run_id, "flowName": flow_name, "stageName": stage_name, "intent": intent,
            });
            (export, Role::Initializer { context })
        }
        Function::Write(_) => (&stage.schema, Role::Code),
        Function::Code(export) => (export, Role::Code),
        Function::Tool { export, input } => (export, Role::Tool { input }),
        Function::Answer { schema, answer } => (schema, Role::Answer { answer }),
        Function::Save { field, output } => {
            let is_json = json::parse(output.as_bytes()).is_ok_and(|value| json::inexact_integers(&value).is_empty());
            (&stage.schema, Role::Save { field, output, is_json })
        }
    };
    Assignment { export, state_schema: &stage.schema, has_project, role }
}
