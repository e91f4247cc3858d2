//! `human_input`: asks a person a question, and outputs the answer.

use toolwright_model::Result;
use toolwright_model::graph::HumanInput;
use toolwright_model::journal::Outcome;
use toolwright_model::wait::Subject;

use super::{Progress, StepContext};

pub(super) const REPORTED_SECONDS: u64 = 1_800;

pub(super) fn advance<'a>(step: &'a HumanInput, context: &StepContext<'a>) -> Result<Progress> {
    let variable = context.trimmed(&step.variable)?;
    match context.persons_reply()? {
        None => {
            context.ask(&step.ask, Subject::Input { variable, content: context.visit.input.clone() }, REPORTED_SECONDS)
        }
        Some(reply) if !reply.approved && reply.text.is_empty() => context.unanswered(&step.on_timeout),
        Some(reply) => {
            let assigned_variable = Some(variable).filter(|name| !name.is_empty());
            Ok(Progress::Done(Outcome { assigned_variable, ..context.output(&reply.text) }))
        }
    }
}
