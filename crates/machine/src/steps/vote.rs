//! `vote`: outputs the longest of the results in its input.

use std::cmp::Reverse;

use toolwright_model::Result;
use toolwright_model::readers::SEPARATOR;

use super::{Progress, StepContext, step_failure};
use crate::text::length;

pub(super) fn advance(context: &StepContext<'_>) -> Result<Progress> {
    let candidates = context.input.split(SEPARATOR).filter(|candidate| !candidate.is_empty());
    // Unlike `max_by_key`, this keeps the first of equals.
    let longest = candidates.min_by_key(|candidate| Reverse(length(candidate)));
    let longest = longest.ok_or_else(|| step_failure("`vote` has no candidates in its input"))?;
    Ok(Progress::Done(context.output(longest)))
}
