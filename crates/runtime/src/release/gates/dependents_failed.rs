//! `DEPENDENTS_FAILED`: a revision must not break the live entries that call it, directly or through others.

use super::{Candidate, Reason, ReasonCode, starting_with};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let broken = &candidate.evidence.broken_dependents;
    let first = starting_with(&broken.first()?.1);
    let mut entries: Vec<String> = broken.iter().map(|(entry, _)| format!("`{entry}`")).collect();
    entries.dedup();
    Some(Reason::refusal(ReasonCode::DependentsFailed, format!("it breaks cases of {}, {first}", entries.join(", "))))
}
