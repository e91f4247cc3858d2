//! `llm_call`: one exchange with the role's model.

use toolwright_model::Result;
use toolwright_model::graph::LlmCall;

use super::{Progress, StepContext};
use crate::conversation::{Exchange, exchange};
use crate::text::with_prefix;

pub(super) fn advance<'a>(step: &'a LlmCall, context: &StepContext<'a>) -> Result<Progress> {
    let prompt = || Ok(with_prefix(&context.text(&step.prompt_prefix)?, context.input));
    Ok(match exchange(context, 0, &step.timeout_ms, prompt)? {
        Exchange::InProgress(progress) => *progress,
        Exchange::Replied(reply) => Progress::Done(context.output(&reply)),
    })
}
