//! `LOOSER_APPROVAL`: only a person lets a tool be called with less oversight than its live revision has.

use toolwright_model::EntryId;
use toolwright_model::contract::ToolContract;

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let live = candidate.live.summary(&candidate.revision.pin.entry)?;
    let (before, after) = (live.contracts(), candidate.revision.summary.contracts());
    let is_among = |tool: &ToolContract, tools: &[ToolContract]| tools.iter().any(|other| other.name() == tool.name());
    let mut changes = Vec::new();
    for new in after {
        // A tool with a new name may be any that has gone, so renaming one sheds nothing.
        let is_earlier =
            |old: &&ToolContract| old.name() == new.name() || !is_among(old, after) && !is_among(new, before);
        let subject = new.name().map_or("it".into(), |name| format!("`{name}`"));
        let losses = before.iter().filter(is_earlier).flat_map(|old| losses(old, new));
        changes.extend(losses.map(|loss| format!("{subject} {loss}")));
    }
    changes.sort();
    changes.dedup();
    (!changes.is_empty()).then(|| Reason::refusal(ReasonCode::LooserApproval, changes.join("; ")))
}

fn losses(old: &ToolContract, new: &ToolContract) -> Vec<String> {
    let is_waived = |was, is| old.needs_approval(was) && !new.needs_approval(is);
    let flags = [
        (old.destructive && !new.destructive, "is no longer `destructive`"),
        (is_waived(old.approval.live, new.approval.live), "no longer needs approval when it is live"),
        (is_waived(old.approval.sandbox, new.approval.sandbox), "no longer needs approval as a draft"),
        (old.callers.is_some() && new.callers.is_none(), "may be called by anyone"),
    ];
    let is_new =
        |caller: &&EntryId| old.callers.as_ref().is_some_and(|old| old.iter().all(|old| old.key() != caller.key()));
    let callers = new.callers.iter().flatten().filter(is_new).map(|caller| format!("may be called by `{caller}`"));
    flags.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, words)| words.to_owned()).chain(callers).collect()
}
