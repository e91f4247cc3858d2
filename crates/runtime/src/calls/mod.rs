//! The call path. Every call of a script takes it, whether it comes from MCP, HTTP, a step or a case.

mod policy;
mod recorder;
pub(crate) mod repair;
mod result;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use toolwright_model::call::{Determinants, Handler};
use toolwright_model::contract::ToolContract;
use toolwright_model::effect::EffectId;
use toolwright_model::{CallId, Error, ErrorCode, Limit, Result, RunId, Scope, json};
use toolwright_sandbox::{Completion, Mode, Sandbox};
use toolwright_store::{CallRecord, Circumstances};

pub(crate) use self::policy::{CalledBy, terms};
pub(crate) use self::recorder::Recorder;
pub(crate) use self::result::output_varies;
pub use self::result::{CallResult, OutputShape};
use crate::catalog::{Catalog, Compiled};
use crate::config::Config;
use crate::fresh;
use crate::quotas::Quotas;
use crate::telemetry::Traces;

pub(crate) struct Calls {
    config: Arc<Config>,
    pub catalog: Arc<Catalog>,
    sandbox: Sandbox,
    pub recorder: Arc<Recorder>,
    pub quotas: Arc<Quotas>,
    pub traces: Option<Arc<Traces>>,
}

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub id: CallId,
    pub scope: &'a Scope,
    pub target: &'a Compiled,
    pub handler: Handler,
    pub input: Value,
    pub footing: Footing,
    /// The run that the call is a part of, if any, and the effect that it serves there.
    pub place: Option<(&'a RunId, EffectId)>,
    pub determinants: Determinants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Footing {
    /// For real, of a revision that was live when it was picked.
    Live,
    /// For real, in that one's place.
    Canary,
    /// For real, of any other revision.
    Draft,
    /// A case or a dry run, which needs no approval and leaves no record.
    Rehearsal,
}

impl Footing {
    pub(crate) fn is_released(self) -> bool {
        matches!(self, Self::Live | Self::Canary)
    }
}

impl<'a> Call<'a> {
    /// None for a behaviour's signal or subscription.
    pub(crate) fn contract(&self) -> Option<&'a ToolContract> {
        self.target.contract_of(&self.handler).ok()?
    }
}

impl Calls {
    pub(crate) fn new(
        config: Arc<Config>,
        catalog: Arc<Catalog>,
        sandbox: Sandbox,
        recorder: Arc<Recorder>,
        quotas: Arc<Quotas>,
        traces: Option<Arc<Traces>>,
    ) -> Self {
        Self { config, catalog, sandbox, recorder, quotas, traces }
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The live revision that has a tool.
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
            mode: if call.footing == Footing::Rehearsal { Mode::Rehearsal } else { Mode::Live },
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

    /// Mends the arguments, and refuses those that no script could be given as they are.
    pub(crate) fn prepare(&self, call: &mut Call<'_>) -> Result<()> {
        self.config.limits.check(Limit::ValueMb, json::encoded_length(&call.input), "the input")?;
        call.contract().iter().for_each(|contract| repair::arguments(&mut call.input, &contract.input_schema));
        let error = match json::check_depth(&call.input, "the input").map(|()| json::inexact_integers(&call.input)) {
            Ok(inexact) if inexact.is_empty() => return Ok(()),
            Ok(inexact) => Error::invalid_arguments(inexact),
            Err(too_deep) => too_deep.blameless(),
        };
        let refusal = Completion { result: Err(error), logs: Vec::new(), cpu: Duration::ZERO };
        self.conclude(call.clone(), refusal).map(drop)
    }

    /// Records a call, and adds to its failure what its author needs.
    pub(crate) fn conclude(&self, call: Call<'_>, completion: Completion) -> Result<CallResult> {
        let Completion { result, logs, cpu } = completion;
        let (pin, contract) = (&call.target.pin, call.contract());
        let is_recorded = call.footing != Footing::Rehearsal && !result.as_ref().is_err_and(is_overload);
        // The call's own id is for the revision that answers it, which may yet be the live one.
        let call_id = if call.footing == Footing::Canary && result.is_err() { fresh::id("CALL") } else { call.id };
        if is_recorded {
            let (began, (run, effect)) = (call.determinants.now, call.place.unzip());
            let record = CallRecord {
                is_released: call.footing.is_released(),
                run_id: run.cloned(),
                duration_ms: fresh::now().since(began).as_millis() as u64,
                cpu_micros: cpu.as_micros() as u64,
                logs: logs.clone(),
                circumstances: Some(Circumstances { handler: call.handler, determinants: call.determinants, effect }),
                ..CallRecord::new(call_id.clone(), pin.clone(), began, call.input.clone(), result.clone())
            };
            self.recorder.record(call.scope, &record);
        }
        match result {
            Ok(output) => Ok(CallResult {
                output_varies: output.is_object() && output_varies(contract),
                logs: Some(logs),
                ..CallResult::new(call_id, pin.revision, output)
            }),
            Err(mut error) => {
                if error.code == ErrorCode::InvalidRequest && !error.details.issues.is_empty() {
                    error.details.input_schema = contract.map(|contract| contract.input_schema.clone());
                }
                error.report.call_id = is_recorded.then_some(call_id);
                error.blame(pin.clone(), call.input, logs);
                Err(error)
            }
        }
    }
}

pub(crate) fn is_overload(error: &Error) -> bool {
    error.code == ErrorCode::Busy && !error.report.deliberate
}
