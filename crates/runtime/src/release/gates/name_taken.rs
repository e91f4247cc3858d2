//! `NAME_TAKEN`: a tool or a read model belongs to one live entry, so no script can take over another's callers.

use toolwright_model::EntryId;
use toolwright_model::identity::Role;

use super::{Candidate, Reason, ReasonCode};
use crate::behaviors::read_models;
use crate::catalog::{Compiled, LiveIndex};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let (name, holder) = holder_of_name(candidate.revision, candidate.live)?;
    let message = format!("{name} belongs to `{holder}`; change that entry, or choose another `id`");
    let renaming =
        if candidate.role == Role::Operator { ". If you renamed its file, use `push --promote --force`" } else { "" };
    Some(Reason::refusal(ReasonCode::NameTaken, message + renaming))
}

/// The other entry that holds one of this revision's names, if one does, and that name as in "the tool `x`".
pub(in crate::release) fn holder_of_name(revision: &Compiled, live: &LiveIndex) -> Option<(String, EntryId)> {
    let tools = revision.summary.tool_names();
    let tools = tools.filter_map(|name| Some((format!("the tool `{name}`"), live.tool_owner(name.as_str())?.entry)));
    let read_model = revision.summary.behavior().and_then(|behavior| behavior.read_model.as_ref()).and_then(|own| {
        let (holder, _) = read_models(live).into_iter().find(|(_, other)| other.id == own.id)?;
        Some((format!("the read model `{}`", own.id), holder))
    });
    tools.chain(read_model).find(|(_, holder)| *holder != revision.pin.entry)
}
