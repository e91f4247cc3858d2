//! `human_approval`: asks a person for a yes or a no, and branches on it.

use toolwright_model::graph::HumanApproval;
use toolwright_model::journal::Outcome;
use toolwright_model::wait::Subject;
use toolwright_model::{Error, ErrorCode, Result, Text, readers};

use super::{Progress, StepContext};
use crate::text::print_boolean;

const REPORTED_SECONDS: u64 = 3_600;

pub(super) fn advance<'a>(step: &'a HumanApproval, context: &StepContext<'a>) -> Result<Progress> {
    let Some(reply) = context.persons_reply()? else {
        let approvers = readers::list(&context.text(&step.approvers)?);
        // Otherwise a variable that happened to be unset would let anyone approve.
        if approvers.is_empty() && step.approvers.as_literal().is_none() {
            return Err(super::step_failure("`approvers` came out empty, so nobody could answer"));
        }
        return context.ask(
            &step.ask,
            Subject::Approval { content: context.visit.input.clone(), approvers },
            REPORTED_SECONDS,
        );
    };
    let branch_key = Some(print_boolean(reply.approved).to_owned());
    let comment = first_said([&reply.feedback]).map(|text| ("approval.feedback".to_owned(), text.to_owned()));
    let annotations = comment.into_iter().collect();
    if reply.approved {
        let output = first_said([&reply.edited_content, &reply.text]).unwrap_or(context.input);
        return Ok(Progress::Done(Outcome { branch_key, annotations, ..context.output(output) }));
    }
    let feedback = first_said([&reply.feedback, &reply.text, &reply.edited_content]);
    let outcome = match feedback {
        Some(feedback) => {
            context.output(&format!("[Previous content]\n{}\n\n[User feedback]\n{feedback}", context.input))
        }
        None => Outcome::default(),
    };
    if !context.says(&step.on_reject, "fail")? {
        return Ok(Progress::Done(Outcome { branch_key, annotations, ..outcome }));
    }
    let message = match (reply.by.as_str(), feedback) {
        ("", _) => format!("step `{}` was not approved in time", context.visit.name),
        (by, None) => format!("step `{}` was rejected by {by}", context.visit.name),
        (by, Some(feedback)) => format!("step `{}` was rejected by {by}: {feedback}", context.visit.name),
    };
    let error = Error::new(ErrorCode::StepExecutionFailed, message).blameless();
    Ok(Progress::Done(Outcome { error: Some(error), annotations, ..outcome }))
}

fn first_said<const N: usize>(texts: [&Text; N]) -> Option<&str> {
    texts.into_iter().map(|text| text.trim()).find(|text| !text.is_empty())
}
