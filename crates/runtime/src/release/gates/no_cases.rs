//! `NO_CASES`: an agent ships nothing untested. A person may, with a warning.

use toolwright_model::bundle::EntryKind;

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    if !candidate.revision.bundle.cases.is_empty() {
        return None;
    }
    let remedy = match candidate.revision.summary.kind() {
        EntryKind::Script => "give it `examples: [{ input, output }]`, or a cases.yaml",
        EntryKind::Workflow => "give it a cases.yaml, such as `- { name: basic, input: …, output: … }`",
    };
    Some(candidate.for_authors(ReasonCode::NoCases, format!("the revision has no case; {remedy}")))
}
