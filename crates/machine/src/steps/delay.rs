//! `delay`: passes its input on after a stored timer.

use toolwright_model::Result;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::Delay;
use toolwright_model::journal::Outcome;

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a Delay, context: &StepContext<'a>) -> Result<Progress> {
    if context.settled().is_some() {
        return Ok(Progress::Done(Outcome::default()));
    }
    let due = context.now.plus_millis(context.evaluator.integer(&step.duration_ms)?);
    Ok(Progress::Request { request: EffectRequest::Timer, deadline: Some(due) })
}
