//! `SENSITIVE_CHANGE`: where other code could do harm within what has been approved, a person sees each revision.

use toolwright_model::bundle::Summary;

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let (entry, new) = (&candidate.revision.pin.entry, &candidate.revision.summary);
    let live = candidate.live.summary(entry);
    let is_destructive = [new].into_iter().chain(&live).flat_map(Summary::contracts).any(|tool| tool.destructive);
    let grants: Vec<_> = [new].into_iter().chain(&live).map(Summary::declared_grants).collect();
    let flags = [
        (is_destructive, "is `destructive`"),
        (grants.iter().any(|grants| !grants.secrets.is_empty()), "holds secrets"),
        (grants.iter().any(|grants| grants.commands), "runs commands"),
    ];
    let mut facts =
        Vec::from_iter(candidate.live.guarded_tool(entry).map(|tool| format!("is among the `callers` of `{tool}`")));
    facts.extend(flags.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned()));
    (!facts.is_empty())
        .then(|| Reason::refusal(ReasonCode::SensitiveChange, format!("`{entry}` {}", facts.join(" and "))))
}
