//! A call that comes from outside any run. It becomes a run of its own only if it must.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use toolwright_model::call::{CallStart, Handler};
use toolwright_model::journal::RunStart;
use toolwright_model::{Error, Result, Text};

use super::{PATIENCE, ToolResult};
use crate::calls::{self, Call, CallResult, Footing};
use crate::catalog::{Compiled, LiveIndex, Route, halted};
use crate::telemetry::DirectCall;
use crate::{Caller, RunView, Runtime, fresh};

pub(super) struct CallRequest<'a> {
    pub runtime: &'a Runtime,
    pub caller: &'a Caller,
    pub route: Route,
    pub input: Value,
    pub idempotency_key: Option<String>,
}

impl CallRequest<'_> {
    /// `footing` is that of the revision which the caller has been shown.
    pub(super) async fn call(self, handler: Handler, footing: Footing) -> Result<ToolResult> {
        let Self { runtime, caller, route, input, idempotency_key } = self;
        let (scope, live) = (&caller.scope, runtime.catalog.live(&caller.scope).await?);
        let as_run = AsRun { runtime, caller, idempotency_key };
        live.check_not_halted(&route.target.pin.entry)?;
        if route.target.workflow_tool().is_some() {
            let (route, input) = route.with_tool_input(input, &runtime.config.limits)?;
            return as_run
                .run(RunStart { fallback: route.run_fallback(), ..as_run.start(&route.target, footing, input) })
                .await;
        }
        let is_pure = |target: &Compiled| {
            calls::terms(target, handler.clone(), footing, None, &live).map(|callee| callee.is_pure())
        };
        let needs_run = !is_pure(route.listed())?
            || as_run.idempotency_key.is_some()
            || (route.fallback.is_some() && !is_pure(&route.target)?);
        runtime.quotas.admit_call(scope).await?;
        let (id, target, determinants) = (fresh::id("CALL"), &**route.listed(), fresh::determinants());
        let mut call = Call { id, scope, target, handler, input, footing, place: None, determinants };
        if !needs_run {
            let canary = route.fallback.is_some().then_some(&*route.target);
            let traced = runtime.calls.traces.as_ref().map(|traces| (traces, DirectCall::of(&call)));
            let result = compute(runtime, &live, call, canary).await;
            traced.iter().for_each(|(traces, call)| traces.send_call(caller.trace_parent, call, &result));
            return result.map(|result| ToolResult::Done(Box::new(result)));
        }
        runtime.calls.prepare(&mut call)?;
        let start = as_run.start(&route.target, footing, call.input.to_string().into());
        let own = CallStart { output_varies: calls::output_varies(call.contract()), ..CallStart::of(call.handler) };
        as_run.run(RunStart { call: Some(own), ..start }).await
    }
}

/// A pure script cannot have acted, so a canary's failure is always hidden, and a halt can simply drop the call.
async fn compute(runtime: &Runtime, live: &LiveIndex, call: Call<'_>, canary: Option<&Compiled>) -> Result<CallResult> {
    let entry = &call.target.pin.entry;
    let answer = async {
        if let Some(target) = canary {
            match runtime.calls.call(Call { target, footing: Footing::Canary, ..call.clone() }).await {
                Err(error) if !error.is_meant() && !calls::is_overload(&error) => {}
                result => return result,
            }
        }
        runtime.calls.call(call).await
    };
    tokio::select! {
        biased;
        result = answer => result,
        halt = live.until_halted(entry) => Err(halted(&halt)),
    }
}

struct AsRun<'a> {
    runtime: &'a Runtime,
    caller: &'a Caller,
    idempotency_key: Option<String>,
}

impl AsRun<'_> {
    fn start(&self, target: &Compiled, footing: Footing, input: Text) -> RunStart {
        self.caller.run_start(target.pin.clone(), footing.is_released(), target.summary.grants(), input)
    }

    async fn run(&self, start: RunStart) -> Result<ToolResult> {
        // Boxed, or its size would be that of every call's future, which is copied several times.
        let run = Box::pin(self.attend(start)).await?;
        if let Some(mut error) = run.last_error {
            error.details.run_id = Some(run.run_id);
            return Err(error);
        }
        Ok(match (&run.result, &run.output) {
            (Some(result), _) => ToolResult::Done(Box::new(result.clone())),
            (None, Some(output)) => {
                let result = CallResult::new(run.run_id.as_str().parse()?, run.revision, Value::from(&**output));
                ToolResult::Done(Box::new(result))
            }
            (None, None) => ToolResult::Unfinished { run: Box::new(run) },
        })
    }

    /// If its caller goes away before the answer, the run is cancelled, as any other call would be. One that has sent
    /// an idempotency key can come back for the answer, so its run goes on.
    async fn attend(&self, start: RunStart) -> Result<RunView> {
        let (runs, scope, id) = (Arc::clone(&self.runtime.runs), self.caller.scope.clone(), start.run_id.clone());
        if let Some(key) = &self.idempotency_key {
            return runs.start_once(&scope, start, key, PATIENCE).await;
        }
        let (mut answered, answer) = tokio::sync::oneshot::channel();
        self.runtime.changes.spawn(async move {
            let run = match runs.start(&scope, start, None, Duration::ZERO).await {
                Ok(run) if !run.is_at_rest() && !run.halted => tokio::select! {
                    biased;
                    run = runs.view(&scope, &id, PATIENCE) => run,
                    () = answered.closed() => runs.cancel(&scope, &id, "the call was cancelled".into(), Duration::ZERO).await,
                },
                started => started,
            };
            drop(answered.send(run));
        });
        answer.await.map_err(Error::internal)?
    }
}
