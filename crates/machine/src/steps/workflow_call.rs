//! `workflow_call`: runs another workflow on the input, as a run of its own.

use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::WorkflowCall;
use toolwright_model::journal::{Dispatch, Outcome};
use toolwright_model::{Result, json};

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a WorkflowCall, context: &StepContext<'a>) -> Result<Progress> {
    let (run, visit) = (&context.state.start.run_id, context.visit);
    let invocation = format!("{run}:workflow_call:{}:{}-{}", visit.name, visit.id.0, visit.attempt);
    let name = context.trimmed(&step.workflow)?;
    let Some(result) = context.settled() else {
        let variables = [
            ("invocation_id", invocation.as_str()),
            ("parent_run_id", run.as_str()),
            ("parent_step_id", &visit.name),
            ("workflow_name", &name),
            ("lifecycle", &step.lifecycle),
        ];
        let variables = variables.map(|(key, value)| (format!("workflow_call.{key}"), value.into())).into();
        return Ok(Progress::request(EffectRequest::Workflow { name, input: visit.input.clone(), variables }));
    };
    let outcome = match result {
        Ok(output) => context.output(&json::to_text(output)),
        Err(error) => Outcome { error: Some(error.clone()), ..context.output("") },
    };
    let child = match &context.work.effects[0].dispatch {
        Some(Dispatch::Child(child)) => child.as_str(),
        _ => "",
    };
    Ok(Progress::annotated(
        outcome,
        [
            ("workflow_call.invocation_id", &invocation),
            ("workflow_call.workflow_name", &name),
            ("workflow_call.lifecycle", &step.lifecycle),
            ("workflow_call.child_actor_id", &child),
            ("workflow_call.child_run_id", &child),
        ],
    ))
}
