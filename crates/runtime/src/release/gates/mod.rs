//! The gates that a revision must pass to be promoted. Each looks at the same facts and gives at most one reason.

mod cases_failed;
mod looser_approval;
mod name_taken;
mod new_grants;
mod no_cases;
mod review;
mod sensitive_change;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::Severity;
use toolwright_model::identity::Role;

pub(super) use self::name_taken::holder_of_name;
use crate::cases::TestReport;
use crate::catalog::{Compiled, LiveIndex};
use crate::config::Review;

const GATES: [fn(&Candidate<'_>) -> Option<Reason>; 7] = [
    no_cases::check,
    cases_failed::check,
    name_taken::check,
    new_grants::check,
    looser_approval::check,
    sensitive_change::check,
    review::check,
];

pub(super) struct Candidate<'a> {
    pub revision: &'a Compiled,
    pub report: &'a TestReport,
    pub live: &'a LiveIndex,
    /// Of whoever asks for the promotion.
    pub role: Role,
    pub review: Review,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: ReasonCode,
    /// An error keeps the revision from going live. A warning does not.
    pub severity: Severity,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ReasonCode {
    NoCases,
    CasesFailed,
    NameTaken,
    StoredEvents,
    NewGrants,
    LooserApproval,
    SensitiveChange,
    /// `[release] review` is `always`.
    Review,
    /// A person has said no.
    Rejected,
    /// A push would replace a live revision that exists in no workspace.
    Drift,
}

/// Every reason, not only the first.
pub(super) fn check(candidate: &Candidate<'_>) -> Vec<Reason> {
    GATES.iter().filter_map(|gate| gate(candidate)).collect()
}

impl Reason {
    pub(crate) fn refusal(code: ReasonCode, message: String) -> Self {
        Self { code, severity: Severity::Error, message }
    }

    pub(super) fn is_blocking(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl ReasonCode {
    /// Whether a person may let a revision through in spite of it.
    pub(super) fn is_for_a_person(self) -> bool {
        matches!(self, Self::NewGrants | Self::LooserApproval | Self::SensitiveChange | Self::Review)
    }
}
