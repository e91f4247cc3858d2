//! `emit`: publishes an event to the scope's behaviours, and notes it on the step for those who follow the run.

use serde_json::Value;
use toolwright_model::behavior::Publication;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::Emit;
use toolwright_model::journal::Outcome;
use toolwright_model::{Error, Result, json};

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a Emit, context: &StepContext<'a>) -> Result<Progress> {
    let event_type = context.text(&step.event_type)?;
    let text = step.payload.as_ref().map_or(Ok(context.input.into()), |payload| context.text(payload))?;
    let Some(result) = context.settled() else {
        let payload = serde_json::from_str(&text).ok().filter(|value| json::check_depth(value, "").is_ok());
        let payload = payload.unwrap_or_else(|| Value::from(&*text));
        return Ok(Progress::request(EffectRequest::Publish(Publication { kind: event_type.to_string(), payload })));
    };
    result.map_err(Error::clone)?;
    Ok(Progress::annotated(Outcome::default(), [("emit.event_type", &event_type), ("emit.payload", &text)]))
}
