//! What a stage does around its steps: creating its State, saving to it, and reading their outcomes.

use serde_json::Value;
use toolwright_model::function::Function;
use toolwright_model::journal::Outcome;
use toolwright_model::{Error, Result, json};

use super::{Progress, StepContext};
use crate::routing;

pub(super) fn initialize(context: &StepContext<'_>) -> Result<Progress> {
    let state = context.graph.stages[context.visit.step.stage].state.as_ref();
    run(context, state.map(|state| Function::Initializer(state.initialize.clone())))
}

pub(super) fn save(context: &StepContext<'_>) -> Result<Progress> {
    let output = context.state.variables.result(&context.visit.name).map(|result| result.output.clone());
    run(context, context.step.save.clone().zip(output).map(|(field, output)| Function::Save { field, output }))
}

fn run(context: &StepContext<'_>, function: Option<Function>) -> Result<Progress> {
    match context.settled() {
        None => function.map(Progress::function).ok_or_else(|| Error::internal("the step has no such part")),
        Some(result) => result.map(|_| Progress::Done(Outcome::default())).map_err(Clone::clone),
    }
}

impl StepContext<'_> {
    /// Ends a Code or an Agent step. An outcome with no route is the step's failure, so a retry does the step again.
    pub(super) fn outcome(&self, outcome: &Value) -> Result<Progress> {
        let outcome = json::to_text(outcome);
        routing::route_of(self.step, &outcome)?;
        Ok(Progress::Done(Outcome { branch_key: Some(outcome.to_string()), ..self.output(&outcome) }))
    }
}
