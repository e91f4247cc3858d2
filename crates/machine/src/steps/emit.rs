//! `emit`: notes an event on the step, where those who follow the run see it.

use toolwright_model::Result;
use toolwright_model::graph::Emit;
use toolwright_model::journal::Outcome;

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a Emit, context: &StepContext<'a>) -> Result<Progress> {
    let event_type = context.text(&step.event_type)?;
    let payload = step.payload.as_ref().map_or(Ok(context.input.into()), |payload| context.text(payload))?;
    Ok(Progress::annotated(Outcome::default(), [("emit.event_type", &event_type), ("emit.payload", &payload)]))
}
