//! `CASES_FAILED`: a revision must do what its own cases say.

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let report = candidate.report;
    let first = report.cases.iter().find(|case| !case.ok)?;
    let why = first.message.as_deref().unwrap_or_default();
    let message =
        format!("{} of {} cases failed, starting with {:?}: {why}", report.failed, report.cases.len(), first.name);
    Some(Reason::refusal(ReasonCode::CasesFailed, message))
}
