//! The gates that a revision must pass to be promoted. Each looks at the same facts and gives at most one reason.

mod cases_failed;
mod name_taken;
mod new_grants;
mod no_cases;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::Severity;
use toolwright_model::identity::Role;

pub(super) use self::name_taken::holder_of_name;
use crate::cases::TestReport;
use crate::catalog::{Compiled, LiveIndex};

const GATES: [fn(&Candidate<'_>) -> Option<Reason>; 4] =
    [no_cases::check, cases_failed::check, name_taken::check, new_grants::check];

pub(super) struct Candidate<'a> {
    pub revision: &'a Compiled,
    pub report: &'a TestReport,
    pub live: &'a LiveIndex,
    /// Of whoever asks for the promotion.
    pub role: Role,
    /// Whether asking is a person's approval of what the revision reaches.
    pub carries_approval: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: ReasonCode,
    /// An error refuses the promotion. A warning does not.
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
}
