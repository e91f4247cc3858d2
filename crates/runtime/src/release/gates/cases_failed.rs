//! `CASES_FAILED`: a revision must do what its own cases say, and those that an operator has pinned.

use super::{Candidate, Reason, ReasonCode, starting_with};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let report = &candidate.evidence.own;
    let first = starting_with(report.cases.iter().find(|case| !case.ok)?);
    Some(Reason::refusal(
        ReasonCode::CasesFailed,
        format!("{} of {} cases failed, {first}", report.failed, report.cases.len()),
    ))
}
