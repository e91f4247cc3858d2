//! The gates that a revision must pass to be promoted. Each looks at the same facts and gives at most one reason.

mod breaking_schema;
mod cases_failed;
mod dependents_failed;
mod looser_approval;
mod name_taken;
mod new_grants;
mod no_cases;
mod regression;
mod review;
mod rolled_back;
mod sensitive_change;
mod stored_events;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::Severity;
use toolwright_model::identity::Role;

pub(super) use self::name_taken::displace_holder;
pub(super) use self::rolled_back::withdrawal_of;
use super::Evidence;
use crate::cases::CaseResult;
use crate::catalog::{Compiled, LiveIndex};
use crate::config::Review;

const GATES: [fn(&Candidate<'_>) -> Option<Reason>; 12] = [
    no_cases::check,
    cases_failed::check,
    name_taken::check,
    stored_events::check,
    rolled_back::check,
    new_grants::check,
    looser_approval::check,
    sensitive_change::check,
    regression::check,
    breaking_schema::check,
    dependents_failed::check,
    review::check,
];

pub(super) struct Candidate<'a> {
    pub revision: &'a Compiled,
    pub evidence: &'a Evidence,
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
    RolledBack,
    NewGrants,
    LooserApproval,
    SensitiveChange,
    Regression,
    BreakingSchema,
    DependentsFailed,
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

/// How a reason's message ends that is about cases.
fn starting_with(first: &CaseResult) -> String {
    format!("starting with {:?}: {}", first.name, first.message.as_deref().unwrap_or_default())
}

impl Candidate<'_> {
    /// For what refuses an author, and only warns a person.
    fn for_authors(&self, code: ReasonCode, message: String) -> Reason {
        Reason {
            code,
            severity: if self.role == Role::Operator { Severity::Warning } else { Severity::Error },
            message,
        }
    }
}

impl Reason {
    pub(crate) fn refusal(code: ReasonCode, message: String) -> Self {
        Self { code, severity: Severity::Error, message }
    }

    pub(crate) fn is_blocking(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl ReasonCode {
    /// Whether a person may let a revision through in spite of it.
    pub(super) fn is_for_a_person(self) -> bool {
        use ReasonCode::*;
        match self {
            NoCases | CasesFailed | NameTaken | StoredEvents | RolledBack | Rejected | Drift => false,
            NewGrants | LooserApproval | SensitiveChange | Regression | BreakingSchema | DependentsFailed | Review => {
                true
            }
        }
    }
}
