//! `STORED_EVENTS`: events are never rewritten, so each revision of a behaviour must be able to fold them all.

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    Some(Reason::refusal(ReasonCode::StoredEvents, candidate.evidence.unfoldable.clone()?))
}
