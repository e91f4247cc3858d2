//! `evaluate`: has the model score the input, and may branch on a low score.

use toolwright_model::Result;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::expression::parse_number;
use toolwright_model::graph::Evaluate;
use toolwright_model::journal::Outcome;

use super::{Progress, StepContext, step_failure};
use crate::conversation::{Exchange, exchange};
use crate::text::print_verdict;

pub(super) fn advance<'a>(step: &'a Evaluate, context: &StepContext<'a>) -> Result<Progress> {
    let threshold = context.text(&step.threshold)?;
    let threshold = parse_number(&threshold)
        .ok_or_else(|| step_failure(format!("`threshold` must be a number, not {:?}", excerpt(&threshold))))?;
    let prompt = || {
        let (criteria, scale, input) = (context.text(&step.criteria)?, context.text(&step.scale)?, context.input);
        Ok(format!(
            "Score the text below for: {criteria}\nThe scale is {scale}. Reply with the number alone.\n\nText:\n{input}"
        ))
    };
    let reply = match exchange(context, 0, &step.timeout_ms, prompt)? {
        Exchange::InProgress(progress) => return Ok(*progress),
        Exchange::Replied(reply) => reply,
    };
    let score = reply.split([' ', '\r', '\n', ',', '/', ':']).find_map(parse_number).unwrap_or(0.0);
    let passed = score >= threshold;
    let branch_key = Some(context.trimmed(&step.on_below)?).filter(|key| !passed && !key.is_empty());
    Ok(Progress::annotated(
        Outcome { branch_key, ..Outcome::default() },
        [("evaluate.score", &format!("{score:.1}")), ("evaluate.passed", &print_verdict(passed))],
    ))
}
