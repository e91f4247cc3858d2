//! `NAME_TAKEN`: a tool, a read model or a webhook belongs to one live entry, so none can take over another's callers.

use toolwright_model::identity::Role;

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(Candidate { revision, live, role, .. }: &Candidate<'_>) -> Option<Reason> {
    let (name, holder) = live.holder_of_name(&revision.pin.entry, &revision.summary)?;
    let message = format!("{name} belongs to `{holder}`; change that entry, or choose another name");
    let renaming = if *role == Role::Operator { ". If you renamed its file, use `push --promote --prune`" } else { "" };
    Some(Reason::refusal(ReasonCode::NameTaken, message + renaming))
}
