//! A run's functions between their slices: those of its own package, and the scripts that it calls.
//!
//! One that is blocked stays in its worker while the run stays in memory. That only saves time: the journal has all
//! that it takes to bring the function back.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use toolwright_machine::{Effect, Input, RunState};
use toolwright_model::call::{CallApproval, Callee, Determinants};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::{Function, Slice};
use toolwright_model::graph::Graph;
use toolwright_model::package::Package;
use toolwright_model::{Error, Result, Scope, Text, json};
use toolwright_sandbox::{Completion, Execution, Invocation, Mode, StageContext, Subject};

use super::Runs;
use crate::calls::{Call, repair};
use crate::catalog::Compiled;
use crate::effects::{EffectPort, call_of, determinants_of};
use crate::network::placeholder;
use crate::quotas::Quota;

pub(super) struct Functions<'a> {
    runs: &'a Runs,
    scope: &'a Scope,
    graph: &'a Graph,
    mode: Mode,
    blocked: HashMap<EffectId, Box<Running>>,
}

pub(super) struct Running {
    pub execution: Execution,
    /// Absent for a function of the run's own package.
    script: Option<Arc<Compiled>>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(runs: &'a Runs, scope: &'a Scope, graph: &'a Graph, mode: Mode) -> Self {
        Self { runs, scope, graph, mode, blocked: HashMap::new() }
    }

    /// The function that serves an effect, ready for its next slice.
    pub(super) async fn take_up(
        &mut self,
        state: &RunState,
        effect: &Effect,
        port: &impl EffectPort,
    ) -> Result<Box<Running>> {
        if let Some((mut running, answer)) = self.blocked.remove(&effect.id).zip(state.next_answer(effect.id)) {
            running.execution.answer(answer);
            return Ok(running);
        }
        let script = match effect.callee() {
            Some(callee) => Some(port.load(&callee.pin).await?),
            None if self.mode == Mode::Live => {
                self.runs.calls.quotas.check_daily(self.scope, Quota::CpuSecondsPerDay).await.map(|()| None)?
            }
            None => None,
        };
        Ok(Box::new(Running { execution: self.begin(state, effect, script.as_deref())?, script }))
    }

    pub(super) fn conclude(
        &mut self,
        state: &RunState,
        id: EffectId,
        mut slice: Slice,
        running: Box<Running>,
    ) -> Input {
        let Some(mut result) = slice.result.take() else {
            self.blocked.insert(id, running);
            return Input::Ran(id, slice, Vec::new());
        };
        let (logs, cpu) = (running.execution.logs().to_vec(), running.execution.cpu());
        if let Some((target, effect)) = running.script.as_deref().zip(state.outstanding(id)) {
            let completion = Completion { result, logs: logs.clone(), cpu };
            let answer = self.call(state, effect, target).and_then(|call| self.runs.calls.conclude(call, completion));
            result = answer.map(|answer| answer.output);
        }
        Input::Ran(id, Slice { result: Some(result), ..slice }, logs)
    }

    pub(super) fn forget_abandoned(&mut self, state: &RunState) {
        self.blocked.retain(|id, _| state.outstanding(*id).is_some_and(Effect::is_function));
    }

    fn begin(&self, state: &RunState, effect: &Effect, script: Option<&Compiled>) -> Result<Execution> {
        let lost = || Error::internal("the function is not in its package");
        let (first_state, history) = state.history(effect.id).ok_or_else(lost)?;
        let (program, subject, grants, has_stage) = match (effect.callee().zip(script), &effect.request) {
            (Some((callee, target)), _) => {
                let subject = script_subject(callee, self.call(state, effect, target)?);
                (target.program()?, subject, &callee.grants, callee.has_state)
            }
            (None, EffectRequest::Function(function)) => {
                let package = self.graph.package.as_ref().ok_or_else(lost)?;
                let subject = Subject::Function(with_repaired_input(function.clone(), package)?);
                (&package.program, subject, &self.graph.grants, true)
            }
            (None, _) => return Err(lost()),
        };
        let Determinants { now, seed, idempotency_key } = determinants_of(state, effect);
        // A case must be able to name a placeholder, and a real one must not be known to anything else.
        let mark = Some(&seed).filter(|_| self.mode == Mode::Live || state.start.heritage.is_replay);
        let invocation = Invocation {
            scope: self.scope.clone(),
            program: Arc::clone(program),
            subject,
            stage: self.stage(state, first_state).filter(|_| has_stage),
            secrets: grants.secrets.iter().map(|name| (name.clone(), placeholder(mark, name))).collect(),
            grants: grants.clone(),
            now,
            seed,
            idempotency_key: idempotency_key.as_str().into(),
            vars: Arc::clone(self.runs.config.vars(self.scope)),
            has_project: state.start.heritage.has_project,
            mode: self.mode,
        };
        Ok(self.runs.calls.sandbox().execution(invocation, history))
    }

    /// With its arguments mended.
    fn call<'c>(&'c self, state: &'c RunState, effect: &Effect, target: &'c Compiled) -> Result<Call<'c>> {
        let determinants = determinants_of(state, effect);
        let mut call = call_of(effect, determinants, (self.scope, &state.start), target, self.mode);
        self.runs.calls.prepare(&mut call).map(|()| call)
    }

    fn stage(&self, state: &RunState, first_state: Option<Text>) -> Option<StageContext> {
        let (run, stage) = (&state.start, self.graph.stages.get(state.cursor()?.stage)?);
        Some(StageContext {
            schema: stage.state.as_ref()?.schema.clone(),
            state: first_state,
            run_id: run.run_id.clone(),
            flow_name: run.flow_name.clone(),
            stage_name: stage.name.clone(),
            intent: run.input.clone(),
        })
    }
}

fn script_subject(callee: &Callee, call: Call<'_>) -> Subject {
    let approval = (!callee.approval_reasons.is_empty()).then(|| CallApproval {
        entry: callee.pin.entry.clone(),
        revision: callee.pin.revision,
        tool: call.contract().and_then(|contract| contract.name()).cloned(),
        input: call.input.clone(),
        reasons: callee.approval_reasons.clone(),
    });
    Subject::Script { handler: callee.handler.clone(), input: call.input, approval: approval.map(Box::new) }
}

/// What an Agent sends is mended as the arguments of any tool are.
fn with_repaired_input(mut function: Function, package: &Package) -> Result<Function> {
    match &mut function {
        Function::Tool { export, input } => {
            repair::arguments(input, package.tools.get(export).map_or(&Value::Null, |tool| &tool.input_schema));
            let inexact = json::inexact_integers(input);
            if !inexact.is_empty() {
                return Err(Error::invalid_arguments(inexact));
            }
        }
        Function::Answer { schema, answer } => {
            repair::arguments(answer, package.output_schemas.get(schema).unwrap_or(&Value::Null));
        }
        Function::Initializer(_) | Function::Code(_) | Function::Save { .. } | Function::Write(_) => {}
    }
    Ok(function)
}
