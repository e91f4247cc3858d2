//! `ROLLED_BACK`: an agent cannot put back, unchanged, what was withdrawn for failing. A person may, with a warning.

use toolwright_store::{RevisionRow, RevisionState};

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    Some(candidate.for_authors(ReasonCode::RolledBack, withdrawal_of(candidate.evidence.row.as_ref()?)?))
}

/// In words, unless a person has put the revision back since.
pub(in crate::release) fn withdrawal_of(row: &RevisionRow) -> Option<String> {
    let withdrawal = row.withdrawal.as_ref().filter(|_| row.state == RevisionState::RolledBack)?;
    Some(format!(
        "{}, so it was withdrawn; `call_list` shows its failures, and a mended revision can be promoted",
        withdrawal.reason
    ))
}
