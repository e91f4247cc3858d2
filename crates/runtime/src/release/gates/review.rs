//! `REVIEW`: an operator may choose to see every revision that an author ships.

use toolwright_model::identity::Role;

use super::{Candidate, Reason, ReasonCode};
use crate::config::Review;

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    (candidate.review == Review::Always && candidate.role < Role::Operator)
        .then(|| Reason::refusal(ReasonCode::Review, "`review` under `[release]` is \"always\"".into()))
}
