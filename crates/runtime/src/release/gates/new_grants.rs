//! `NEW_GRANTS`: only a person lets a revision reach further than the live one does.

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let pin = &candidate.revision.pin;
    let is_operators = candidate.revision.summary.is_operators_package();
    let held = candidate
        .live
        .summary(&pin.entry)
        .map(|live| if is_operators { live.grants() } else { live.declared_grants() });
    let wanted = candidate.revision.summary.grants().beyond(&held.unwrap_or_default());
    (!wanted.is_empty())
        .then(|| Reason::refusal(ReasonCode::NewGrants, format!("it asks for {}", wanted.join(" and "))))
}
