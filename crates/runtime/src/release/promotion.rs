//! What came of a promotion.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::Revision;

use super::Reason;
use crate::cases::CaseResult;
use crate::catalog::{Compiled, ListedTool};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Promotion {
    pub status: PromotionStatus,
    pub revision: Revision,
    /// A canary's share of the calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percent: Option<u8>,
    pub reasons: Vec<Reason>,
    /// Present while a person has yet to decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    pub passed_cases: usize,
    /// Its own and the pinned ones, then the live revision's, then those of its dependents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_cases: Vec<CaseResult>,
    /// What went live, in full, for clients that never list tools again.
    pub tools: Vec<ListedTool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PromotionStatus {
    Live,
    Shadow,
    Canary,
    PendingApproval,
    Refused,
}

impl Promotion {
    /// The status is the one that they lead to.
    pub fn with_reasons(reasons: Vec<Reason>, revision: Revision) -> Self {
        let blocking = || reasons.iter().filter(|reason| reason.is_blocking());
        let status = match blocking().next() {
            None => PromotionStatus::Live,
            Some(_) if blocking().all(|reason| reason.code.is_for_a_person()) => PromotionStatus::PendingApproval,
            Some(_) => PromotionStatus::Refused,
        };
        let (percent, approval_id, passed_cases, failed_cases, tools, hint) = Default::default();
        Self { status, revision, percent, reasons, approval_id, passed_cases, failed_cases, tools, hint }
    }

    pub(super) fn went_live(self, revision: &Compiled) -> Self {
        let tools = revision.tools();
        let hint = tools.first().map(|ListedTool { name, .. }| {
            format!("call `{name}` directly or, if your client does not list it yet, through `tool_call`")
        });
        Self { status: PromotionStatus::Live, tools, hint, ..self }
    }
}
