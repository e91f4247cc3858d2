//! `secure_input`: asks a person for a secret. The machine only ever learns whether there was one.

use toolwright_model::graph::SecureInput;
use toolwright_model::wait::Subject;
use toolwright_model::{Result, readers};

use super::human_input::REPORTED_SECONDS;
use super::{Progress, StepContext, step_failure};

pub(super) fn advance<'a>(step: &'a SecureInput, context: &StepContext<'a>) -> Result<Progress> {
    let (variable, mask) = (context.trimmed(&step.variable)?, context.text(&step.mask)?.into_owned());
    match context.persons_reply()? {
        None => context.ask(&step.ask, Subject::Secret { variable, mask }, REPORTED_SECONDS),
        Some(reply) if !reply.is_withheld && !reply.approved => context.unanswered(&step.on_timeout),
        Some(reply) if !reply.is_withheld && !readers::flag(&context.text(&step.allow_empty)?) => {
            Err(step_failure(format!("the answer for `{variable}` was empty"))
                .with_hint("`allow_empty: true` accepts that"))
        }
        Some(_) => Ok(Progress::annotated(
            context.output(&mask),
            [("secure.input", &true), ("secure.variable", &variable), ("secure.redacted_output", &mask)],
        )),
    }
}
