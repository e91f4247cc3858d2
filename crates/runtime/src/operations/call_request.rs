//! A call that comes from outside any run. It becomes a run of its own only if it must.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use toolwright_model::call::{CallStart, Handler};
use toolwright_model::journal::RunStart;
use toolwright_model::{Error, Result};
use toolwright_sandbox::Mode;

use super::{PATIENCE, ToolResult};
use crate::calls::{self, Call, CallResult, Determinants, Footing};
use crate::catalog::{Compiled, tool_input};
use crate::{Caller, RunView, Runtime, fresh};

pub(super) struct CallRequest<'a> {
    pub runtime: &'a Runtime,
    pub caller: &'a Caller,
    pub target: &'a Compiled,
    pub input: Value,
    pub idempotency_key: Option<String>,
}

impl CallRequest<'_> {
    pub(super) async fn call(mut self, handler: Handler, footing: Footing) -> Result<ToolResult> {
        let Self { runtime, caller, target, .. } = self;
        let (scope, input, is_live) = (&caller.scope, self.input.take(), footing == Footing::Live);
        let start = |input| caller.run_start(target.pin.clone(), is_live, target.summary.grants(), input);
        if let Some(contract) = target.workflow_tool() {
            return self.run(start(tool_input(contract, input, &runtime.config.limits)?)).await;
        }
        let callee = calls::terms(target, handler, footing, None, &*runtime.catalog.live(scope).await?)?;
        let (id, contract, determinants) =
            (fresh::id("CALL"), target.contract_of(&callee.handler)?, Determinants::fresh());
        let mut call = Call { id, scope, target, contract, input, mode: Mode::Live, run: None, determinants };
        if callee.is_pure() && self.idempotency_key.is_none() {
            return Ok(ToolResult::Done(Box::new(runtime.calls.call(call).await?)));
        }
        runtime.calls.prepare(&mut call)?;
        let own = CallStart { handler: callee.handler, sender: None, output_varies: calls::output_varies(contract) };
        self.run(RunStart { call: Some(own), ..start(call.input.to_string().into()) }).await
    }

    async fn run(self, start: RunStart) -> Result<ToolResult> {
        let run = self.attend(start).await?;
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
                Ok(run) if !run.is_at_rest() => tokio::select! {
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
