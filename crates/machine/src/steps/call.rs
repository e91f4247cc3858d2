//! The one step of a run that is a call: it calls the run's entry with the run's input.

use toolwright_model::effect::EffectRequest;
use toolwright_model::{Error, Result};

use super::{Progress, StepContext};

pub(super) fn advance(context: &StepContext<'_>) -> Result<Progress> {
    Ok(match context.settled() {
        None => Progress::request(EffectRequest::Call {
            input: serde_json::from_str(context.input).map_err(Error::internal)?,
        }),
        Some(result) => Progress::Done(context.output(&result.map_err(Error::clone)?.to_string())),
    })
}
