//! `NO_CASES`: an agent ships nothing untested. A person may, with a warning.

use toolwright_model::Severity;
use toolwright_model::bundle::EntryKind;
use toolwright_model::identity::Role;

use super::{Candidate, Reason, ReasonCode};

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    if !candidate.report.cases.is_empty() {
        return None;
    }
    let remedy = match candidate.revision.summary.kind() {
        EntryKind::Script => "give it `examples: [{ input, output }]`, or a cases.yaml",
        EntryKind::Workflow => "give it a cases.yaml, such as `- { name: basic, input: …, output: … }`",
    };
    let severity = if candidate.role == Role::Operator { Severity::Warning } else { Severity::Error };
    Some(Reason { code: ReasonCode::NoCases, severity, message: format!("the revision has no case; {remedy}") })
}
