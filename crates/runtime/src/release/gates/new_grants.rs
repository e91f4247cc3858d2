//! `NEW_GRANTS`: only a person lets a revision reach further than the live one does, or be started in a new way.

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let (own, live) = (&candidate.revision.summary, candidate.live.summary(&candidate.revision.pin.entry));
    let held =
        live.as_ref().map(|live| if own.is_operators_package() { live.grants() } else { live.declared_grants() });
    let mut wanted = own.grants().beyond(&held.unwrap_or_default());
    let approved: Vec<String> = live.iter().flat_map(|live| live.triggers()).map(ToString::to_string).collect();
    let triggers = own.triggers().iter().map(ToString::to_string).filter(|trigger| !approved.contains(trigger));
    wanted.extend(triggers.map(|trigger| format!("a trigger on {trigger}")));
    (!wanted.is_empty())
        .then(|| Reason::refusal(ReasonCode::NewGrants, format!("it asks for {}", wanted.join(" and "))))
}
