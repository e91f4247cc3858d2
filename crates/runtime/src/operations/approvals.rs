//! What waits for a person: promotions and calls. None of this is ever a tool, so no agent can decide one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result, json};
use toolwright_store::{ProposalRow, ProposalState};

use super::runs::patience;
use super::{Nature, Operation, PATIENCE};
use crate::release::{self, Proposal};
use crate::{Caller, Promotion, ProposedPromotion, RunView, Runtime, WaitingCall};

/// Of each kind.
const MOST_LISTED: usize = 200;

/// A list of calls with large arguments ends early.
const LISTED_BYTES: usize = 8 << 20;

/// List the promotions and then the calls that wait for a decision, oldest first.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ApprovalList {
    /// Only this one, if it is still waiting.
    pub id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedApprovals {
    pub approvals: Vec<Approval>,
    /// The rest are listed once these have been decided.
    pub has_more: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub id: String,
    #[serde(flatten)]
    pub subject: ApprovalSubject,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ApprovalSubject {
    Promotion(ProposedPromotion),
    Call(WaitingCall),
}

impl Operation for ApprovalList {
    const NAME: &'static str = "approval_list";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedApprovals;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedApprovals> {
        let (store, scope, id) = (&runtime.store, &caller.scope, self.id.as_deref());
        let mut proposals: Vec<ProposalRow<Proposal>> = match id {
            Some(id) => store.proposal(scope, id).await?.into_iter().collect(),
            None => store.pending_proposals(scope, MOST_LISTED + 1).await?,
        };
        proposals.retain(|row| row.state == ProposalState::Pending);
        let waits = store.approval_waits(scope, id, MOST_LISTED + 1).await?;
        let (mut has_more, mut bytes) = (proposals.len().max(waits.len()) > MOST_LISTED, 0);
        let promotions = proposals.into_iter().take(MOST_LISTED);
        let mut approvals: Vec<_> = promotions
            .map(|row| Approval { id: row.id, subject: ApprovalSubject::Promotion(row.body.shown) })
            .collect();
        for row in waits.into_iter().take(MOST_LISTED) {
            if bytes > LISTED_BYTES {
                has_more = true;
                break;
            }
            if let Some(waiting) = runtime.runs.waiting_call(scope, &row).await? {
                bytes += json::encoded_length(&waiting);
                approvals.push(Approval { id: row.id, subject: ApprovalSubject::Call(waiting) });
            }
        }
        Ok(ListedApprovals { approvals, has_more })
    }
}

/// Approve or reject a promotion or a call.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ApprovalDecide {
    pub id: String,
    pub approved: bool,
    /// Why, for the audit log and for whoever asked.
    pub reason: Option<String>,
    /// How long to wait for a call's run to next wait or end. 45000 by default.
    pub wait_ms: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Promotion(Promotion),
    Run(Box<RunView>),
}

impl Operation for ApprovalDecide {
    const NAME: &'static str = "approval_decide";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Decision;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Decision> {
        let Self { id, approved, reason, wait_ms } = self;
        let reason = reason.filter(|reason| !reason.trim().is_empty());
        if let Some(proposal) = runtime.store.proposal(&caller.scope, &id).await? {
            return release::decide(runtime, caller, proposal, approved, reason).await.map(Decision::Promotion);
        }
        let wait = runtime.store.approval_waits(&caller.scope, Some(&id), 1).await?.pop();
        let (wait, patience) = (wait.ok_or_else(|| Approval::not_waiting(&id))?, patience(wait_ms, PATIENCE));
        Ok(Decision::Run(runtime.runs.decide_call(caller, &wait, approved, reason, patience).await?.into()))
    }
}

impl Approval {
    pub fn not_waiting(id: &str) -> Error {
        Error::not_found(format!("nothing is waiting for the approval `{}`", excerpt(id)))
            .with_hint("it may have been decided, or have lapsed; `toolwright approvals list` gives those that wait")
    }
}
