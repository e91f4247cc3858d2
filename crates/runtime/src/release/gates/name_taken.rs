//! `NAME_TAKEN`: a tool's name belongs to one live entry, so no script can take over another's callers.

use toolwright_model::identity::Role;
use toolwright_model::{EntryId, ToolName};

use super::{Candidate, Reason, ReasonCode};
use crate::catalog::{Compiled, LiveIndex};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let (name, holder) = holder_of_name(candidate.revision, candidate.live)?;
    let message = format!("the tool `{name}` belongs to `{holder}`; change that entry, or choose another `id`");
    let renaming =
        if candidate.role == Role::Operator { ". If you renamed its file, use `push --promote --force`" } else { "" };
    Some(Reason::refusal(ReasonCode::NameTaken, message + renaming))
}

/// The other entry that holds the name of one of this revision's tools, if one does.
pub(in crate::release) fn holder_of_name<'a>(
    revision: &'a Compiled,
    live: &LiveIndex,
) -> Option<(&'a ToolName, EntryId)> {
    let mut held = revision.summary.tool_names().filter_map(|name| Some((name, live.tool_owner(name.as_str())?.entry)));
    held.find(|(_, holder)| *holder != revision.pin.entry)
}
