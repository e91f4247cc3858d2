//! A run's functions between their slices.
//!
//! One that is blocked stays in its worker while the run stays in memory. That only saves time: the journal has all
//! that it takes to bring the function back.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use toolwright_machine::{Input, RunState};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::{Function, Slice};
use toolwright_model::graph::Graph;
use toolwright_model::package::Package;
use toolwright_model::{Error, Result, Scope, json};
use toolwright_sandbox::{Execution, Invocation, Mode, StageContext, Subject};

use super::Runs;
use crate::calls::{Determinants, repair};

pub(super) struct Functions<'a> {
    runs: &'a Runs,
    scope: &'a Scope,
    graph: &'a Graph,
    mode: Mode,
    blocked: HashMap<EffectId, Box<Execution>>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(runs: &'a Runs, scope: &'a Scope, graph: &'a Graph, mode: Mode) -> Self {
        Self { runs, scope, graph, mode, blocked: HashMap::new() }
    }

    /// The function that serves an effect, ready for its next slice.
    pub(super) fn take_up(&mut self, state: &RunState, id: EffectId) -> Result<Box<Execution>> {
        match self.blocked.remove(&id).zip(state.next_answer(id)) {
            Some((mut execution, answer)) => {
                execution.answer(answer);
                Ok(execution)
            }
            None => self.begin(state, id).unwrap_or_else(|| Err(Error::internal("the function is not in its package"))),
        }
    }

    pub(super) fn conclude(&mut self, id: EffectId, slice: Slice, execution: Box<Execution>) -> Input {
        if slice.result.is_some() {
            return Input::Ran(id, slice, execution.logs().to_vec());
        }
        self.blocked.insert(id, execution);
        Input::Ran(id, slice, Vec::new())
    }

    pub(super) fn forget_abandoned(&mut self, state: &RunState) {
        self.blocked.retain(|id, _| state.outstanding(*id).is_some());
    }

    fn begin(&self, state: &RunState, id: EffectId) -> Option<Result<Box<Execution>>> {
        let (effect, run, package) = (state.outstanding(id)?, &state.start, self.graph.package.as_ref()?);
        let EffectRequest::Function(function) = &effect.request else { return None };
        let (stage, (first_state, history)) = (self.graph.stages.get(state.cursor()?.stage)?, state.history(id)?);
        let stage = StageContext {
            schema: stage.state.as_ref()?.schema.clone(),
            state: first_state,
            run_id: run.run_id.clone(),
            flow_name: run.flow_name.clone(),
            stage_name: stage.name.clone(),
            intent: run.input.clone(),
        };
        Some(with_repaired_input(function.clone(), package).map(|function| {
            let Determinants { now, seed, idempotency_key } =
                Determinants::of_effect(effect, &state.lasting_name(effect));
            let invocation = Invocation {
                scope: self.scope.clone(),
                program: Arc::clone(&package.program),
                subject: Subject::Function(function),
                stage: Some(stage),
                now,
                seed,
                idempotency_key: idempotency_key.as_str().into(),
                vars: Arc::clone(self.runs.config.vars(self.scope)),
                has_project: run.heritage.has_project,
                mode: self.mode,
                grants: self.graph.grants.clone(),
                secrets: BTreeMap::new(),
            };
            Box::new(self.runs.calls.sandbox().execution(invocation, history))
        }))
    }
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
