//! The call path. Every call of a script takes it, whether it comes from MCP, HTTP, a step or a case.

mod policy;
mod recorder;
pub(crate) mod repair;
mod result;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use toolwright_model::contract::ToolContract;
use toolwright_model::{CallId, ContentHash, Error, ErrorCode, Limit, Result, RunId, Scope, Timestamp, json};
use toolwright_sandbox::{Completion, Mode, Sandbox};
use toolwright_store::{CallRecord, Store, Verdict};

pub(crate) use self::policy::{CalledBy, terms};
use self::recorder::Recorder;
pub(crate) use self::result::output_varies;
pub use self::result::{CallResult, OutputShape};
use crate::catalog::{Catalog, Compiled};
use crate::config::Config;
use crate::fresh;

pub(crate) struct Calls {
    config: Arc<Config>,
    catalog: Arc<Catalog>,
    sandbox: Sandbox,
    recorder: Arc<Recorder>,
}

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub id: CallId,
    pub scope: &'a Scope,
    pub target: &'a Compiled,
    /// Absent for a behaviour's signal or subscription.
    pub contract: Option<&'a ToolContract>,
    pub input: Value,
    /// A rehearsal leaves no record.
    pub mode: Mode,
    /// The run that the call is a part of, if any.
    pub run: Option<&'a RunId>,
    pub determinants: Determinants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Footing {
    /// For real, of a revision that was live when it was picked.
    Live,
    /// For real, of any other revision.
    Draft,
    /// A case or a dry run, which needs no approval and leaves no record.
    Rehearsal,
}

/// All that a script can observe besides its input. The same determinants give the same result.
#[derive(Clone)]
pub(crate) struct Determinants {
    pub now: Timestamp,
    pub seed: ContentHash,
    pub idempotency_key: ContentHash,
}

impl Calls {
    pub(crate) fn new(config: Arc<Config>, store: Arc<Store>, catalog: Arc<Catalog>, sandbox: Sandbox) -> Self {
        Self { config, catalog, sandbox, recorder: Recorder::new(store) }
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Picks the revision that answers for a tool's name.
    pub(crate) async fn pick(&self, scope: &Scope, name: &str) -> Result<Arc<Compiled>> {
        let pin = self.catalog.live(scope).await?.tool(name)?;
        self.catalog.load(scope, &pin).await
    }

    /// For a pure script, once its [`terms`] are known: parses the arguments, executes, parses the result, and records.
    pub(crate) async fn call(&self, mut call: Call<'_>) -> Result<CallResult> {
        self.prepare(&mut call)?;
        let invocation = toolwright_sandbox::Call {
            scope: call.scope,
            program: call.target.program()?,
            input: &call.input,
            now: call.determinants.now,
            seed: &call.determinants.seed,
            idempotency_key: call.determinants.idempotency_key.as_str(),
            vars: self.config.vars(call.scope),
            mode: call.mode,
        };
        let completion = self.sandbox.call(invocation).await;
        self.conclude(call, completion)
    }

    /// As [`Self::call`], but waits out a full pool: a step or a case must not fail because the server is busy.
    pub(crate) async fn call_patiently(&self, call: Call<'_>) -> Result<CallResult> {
        loop {
            match self.call(call.clone()).await {
                Err(error) if is_overload(&error) => tokio::time::sleep(Duration::from_millis(20)).await,
                result => return result,
            }
        }
    }

    pub(crate) async fn flush_records(&self) {
        self.recorder.flush().await;
    }

    /// Mends the arguments, and refuses those that no script could be given as they are.
    pub(crate) fn prepare(&self, call: &mut Call<'_>) -> Result<()> {
        self.config.limits.check(Limit::ValueMb, json::encoded_length(&call.input), "the input")?;
        call.contract.iter().for_each(|contract| repair::arguments(&mut call.input, &contract.input_schema));
        let checked = json::check_depth(&call.input, "the input").and_then(|()| {
            let inexact = json::inexact_integers(&call.input);
            if inexact.is_empty() { Ok(()) } else { Err(Error::invalid_arguments(inexact)) }
        });
        checked.or_else(|error| {
            let refusal = Completion { result: Err(error), logs: Vec::new(), cpu: Duration::ZERO };
            self.conclude(call.clone(), refusal).map(drop)
        })
    }

    /// Records a call, and adds to its failure what its author needs.
    pub(crate) fn conclude(&self, call: Call<'_>, completion: Completion) -> Result<CallResult> {
        let Completion { result, logs, cpu } = completion;
        let (call_id, pin) = (call.id, &call.target.pin);
        if call.mode == Mode::Live && !result.as_ref().is_err_and(is_overload) {
            let record = CallRecord {
                call_id: call_id.clone(),
                entry: pin.entry.clone(),
                revision: pin.revision,
                at: call.determinants.now,
                verdict: result.as_ref().map_or_else(verdict_on, |_| Verdict::Succeeded),
                run_id: call.run.cloned(),
                cpu_micros: cpu.as_micros().try_into().unwrap_or(u64::MAX),
                input: call.input.clone(),
                output: result.as_ref().ok().cloned(),
                error: result.as_ref().err().cloned(),
                logs: logs.clone(),
            };
            self.recorder.record(call.scope, &record);
        }
        match result {
            Ok(output) => Ok(CallResult {
                output_varies: output.is_object() && output_varies(call.contract),
                logs: Some(logs),
                ..CallResult::new(call_id, pin.revision, output)
            }),
            Err(mut error) => {
                if error.code == ErrorCode::InvalidRequest && !error.details.issues.is_empty() {
                    error.details.input_schema = call.contract.map(|contract| contract.input_schema.clone());
                }
                error.report.entry = Some(pin.entry.clone());
                error.report.revision = Some(pin.revision);
                error.report.input = Some(json::clipped(call.input));
                error.report.logs = Some(logs);
                Err(error)
            }
        }
    }
}

impl Determinants {
    pub(crate) fn fresh() -> Self {
        Self { now: fresh::now(), seed: fresh::seed(), idempotency_key: fresh::seed() }
    }
}

/// Whether an error counts against the revision that gave it.
pub(crate) fn verdict_on(error: &Error) -> Verdict {
    use ErrorCode::{ApprovalDenied, InvalidRequest, RunStopped, WorkerLost};
    let is_blameless =
        error.report.deliberate || matches!(error.code, InvalidRequest | ApprovalDenied | WorkerLost | RunStopped);
    if is_blameless { Verdict::Refused } else { Verdict::Failed }
}

fn is_overload(error: &Error) -> bool {
    error.code == ErrorCode::Busy && !error.report.deliberate
}
