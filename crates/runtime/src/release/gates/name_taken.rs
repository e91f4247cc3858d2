//! `NAME_TAKEN`: a tool, a read model or a webhook belongs to one live entry, so none can take over another's callers.

use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Severity};

use super::{Candidate, Reason, ReasonCode};
use crate::catalog::{Compiled, LiveIndex};

pub(super) fn check(Candidate { revision, live, role, .. }: &Candidate<'_>) -> Option<Reason> {
    let (name, holder) = live.holder_of_name(&revision.pin.entry, &revision.summary)?;
    let message = format!("{name} belongs to `{holder}`; change that entry, or choose another name");
    let renaming = if *role == Role::Operator { ". If you renamed its file, use `push --promote --prune`" } else { "" };
    Some(Reason::refusal(ReasonCode::NameTaken, message + renaming))
}

/// Makes this gate's reason a warning that the holder is retired. Gives the name and its holder, if there is one.
pub(in crate::release) fn displace_holder(
    reasons: &mut [Reason],
    revision: &Compiled,
    live: &LiveIndex,
) -> Option<(String, EntryId)> {
    let (name, holder) = live.holder_of_name(&revision.pin.entry, &revision.summary)?;
    let reason = reasons.iter_mut().find(|reason| reason.code == ReasonCode::NameTaken)?;
    (reason.severity, reason.message) = (Severity::Warning, format!("`{holder}`, which had {name}, is retired"));
    Some((name, holder))
}
