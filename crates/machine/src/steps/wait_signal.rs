//! `wait_signal`: waits for a named signal, and outputs its payload.

use toolwright_model::Result;
use toolwright_model::graph::WaitSignal;
use toolwright_model::wait::{Subject, Wait};

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a WaitSignal, context: &StepContext<'a>) -> Result<Progress> {
    if let Some(reply) = context.reply()? {
        return Ok(Progress::Done(context.output(if reply.text.is_empty() { context.input } else { &reply.text })));
    }
    let (subject, timeout_ms) = (Subject::signal(&context.text(&step.name)?), context.time_limit(step.limit.as_ref())?);
    let wait =
        Wait { subject, prompt: context.text(&step.prompt)?.into(), timeout_ms, delivery_target_id: String::new() };
    Ok(context.wait(wait, timeout_ms))
}
