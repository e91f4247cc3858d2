//! `dynamic_workflow`: the run goes on as the workflow that is drafted in the input, with the grants that it has.

use std::sync::Arc;

use toolwright_model::Result;
use toolwright_model::graph::DynamicWorkflow;

use super::workflow_yaml_validate::{last_yaml_fence, validate};
use super::{Progress, StepContext, step_failure};

pub(super) fn advance<'a>(step: &'a DynamicWorkflow, context: &StepContext<'a>) -> Result<Progress> {
    let graph = validate(last_yaml_fence(context.input)?, context)
        .map_err(|problems| step_failure(format!("the workflow is not valid:\n{problems}")))?;
    Ok(Progress::Replace { graph: Arc::new(graph), input: context.text(&step.original_input)?.into() })
}
