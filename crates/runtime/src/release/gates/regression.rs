//! `REGRESSION`: a revision is held to the live one's cases too, so changing or deleting a case hides nothing.

use super::{Candidate, Reason, ReasonCode, starting_with};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let failed = &candidate.evidence.regressions;
    let message = format!("it fails {} of the live revision's cases, {}", failed.len(), starting_with(failed.first()?));
    Some(Reason::refusal(ReasonCode::Regression, message))
}
