//! Promotions that are left to a person. Each is for one revision against one live revision.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Error, Result, Revision, Scope, Timestamp};
use toolwright_store::{AuditAction, Commit, ProposalRow, ProposalState};

use super::{Goal, LoadedFrom, Promotion, Reason, ReasonCode, Releaser};
use crate::notices::News;
use crate::{Caller, CaseResult, Runtime, fresh};

/// As it is stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Proposal {
    #[serde(flatten)]
    pub shown: ProposedPromotion,
    pub(super) loaded: Option<LoadedFrom>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProposedPromotion {
    pub entry: EntryId,
    pub revision: Revision,
    /// The one that it would replace.
    pub live_revision: Option<Revision>,
    #[serde(default)]
    pub goal: Goal,
    pub reasons: Vec<Reason>,
    pub passed_cases: usize,
    /// Those of the live revision and of its dependents that the reasons speak of.
    #[serde(default)]
    pub failed_cases: Vec<CaseResult>,
    pub requested_by: String,
    /// Why, in the words of whoever asked.
    pub note: Option<String>,
    pub created_at: Timestamp,
}

/// The caller must be an operator. An approval runs the gates again, and holds only for the reasons that were shown.
pub(crate) async fn decide(
    runtime: &Runtime,
    caller: &Caller,
    row: ProposalRow<Proposal>,
    approved: bool,
    reason: Option<String>,
) -> Result<Promotion> {
    let (scope, shown) = (&caller.scope, &row.body.shown);
    check_pending(&row)?;
    let entry = runtime.store.entry(scope, &shown.entry).await?.ok_or_else(|| Error::internal("an entry has gone"))?;
    let releaser = Releaser::new(runtime, caller, &entry, reason);
    if !approved {
        return releaser.reject(row).await;
    }
    let (revision, mut commit) =
        (runtime.catalog.revision(scope, &entry, Some(shown.revision)).await?, Commit::default());
    let promotion = releaser.judge(&revision, shown.goal, &mut commit).await?;
    let is_unseen =
        |found: &Reason| found.code.is_for_a_person() && shown.reasons.iter().all(|seen| seen.code != found.code);
    if let Some(Reason { code, message, .. }) =
        promotion.reasons.iter().find(|found| found.is_blocking() || is_unseen(found))
    {
        return Err(Error::conflict(format!("things have changed since this was asked for: {code}: {message}"))
            .with_hint("reject it, or promote the revision again"));
    }
    releaser.approve(&mut commit, &row);
    releaser.carry_out(&revision, shown.goal, promotion, row.body.loaded.as_ref(), commit).await
}

impl Releaser<'_> {
    /// Asking again for what is `pending` only brings its reasons up to date. Asking for more, or less, makes it lapse.
    pub(super) async fn propose(
        self,
        promotion: Promotion,
        goal: Goal,
        loaded: Option<LoadedFrom>,
        mut pending: Option<ProposalRow<Proposal>>,
    ) -> Result<Promotion> {
        let Self { runtime, caller, entry, reason, .. } = self;
        let (scope, revision, mut commit) = (&caller.scope, promotion.revision, Commit::default());
        if let Some(other) = pending.take_if(|pending| pending.body.shown.goal != goal) {
            commit.decide_proposal(&other.id, ProposalState::Lapsed);
        }
        let (is_new, new_id) = (pending.is_none(), fresh::id::<String>("APPROVAL"));
        let first = pending.map(|pending| pending.body.shown).unwrap_or_else(|| {
            commit.audit(scope, Some(&entry.id), &caller.audit(AuditAction::Propose, Some(revision), reason.clone()));
            ProposedPromotion {
                entry: entry.id.clone(),
                revision,
                live_revision: entry.live_revision,
                goal,
                reasons: Vec::new(),
                failed_cases: Vec::new(),
                passed_cases: promotion.passed_cases,
                requested_by: caller.name(),
                note: reason,
                created_at: fresh::now(),
            }
        });
        let (reasons, failed_cases) = (promotion.reasons.clone(), promotion.failed_cases.clone());
        let proposal = Proposal { shown: ProposedPromotion { reasons, failed_cases, ..first }, loaded };
        commit.propose(scope, entry, revision, &new_id, &proposal);
        if is_new {
            runtime.runs.notifier.add(&mut commit, scope, || News::proposal(&new_id, &proposal.shown));
        }
        runtime.store.commit(commit).await?;

        let stored = runtime.store.pending_proposal::<Proposal>(scope, &entry.id, revision).await?;
        let id = stored.ok_or_else(|| Error::conflict(format!("`{}` was released at the same moment", entry.id)))?.id;
        let in_scope = if *scope == Scope::default() { String::new() } else { format!(" --scope {scope}") };
        let hint = format!(
            "if the change is meant, there is nothing to mend: ask a person to run `toolwright approvals approve \
             {id}{in_scope}`. `{}_status` then has their decision in its `history`",
            entry.kind
        );
        Ok(Promotion { approval_id: Some(id), hint: Some(hint), ..promotion })
    }

    pub(super) fn approve(&self, release: &mut Commit, pending: &ProposalRow<Proposal>) {
        self.record(release, pending, ProposalState::Approved, AuditAction::Approve);
    }

    async fn reject(self, pending: ProposalRow<Proposal>) -> Result<Promotion> {
        let mut commit = Commit::default();
        self.record(&mut commit, &pending, ProposalState::Rejected, AuditAction::Reject);
        self.runtime.store.commit(commit).await?;
        let ProposedPromotion { revision, mut reasons, passed_cases, .. } = pending.body.shown;
        let why = self.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        reasons.push(Reason::refusal(ReasonCode::Rejected, format!("{} rejected it{why}", self.caller.name())));
        Ok(Promotion { passed_cases, ..Promotion::with_reasons(reasons, revision) })
    }

    fn record(&self, commit: &mut Commit, pending: &ProposalRow<Proposal>, state: ProposalState, action: AuditAction) {
        commit.decide_proposal(&pending.id, state);
        self.audit(commit, action, Some(pending.body.shown.revision));
    }
}

fn check_pending(ProposalRow { id, state, body }: &ProposalRow<Proposal>) -> Result<()> {
    let ProposedPromotion { entry, revision, .. } = &body.shown;
    match state {
        ProposalState::Pending => Ok(()),
        ProposalState::Approved | ProposalState::Rejected => {
            Err(Error::conflict(format!("{id} has been {state} already")))
        }
        ProposalState::Lapsed => Err(Error::conflict(format!(
            "{id} has lapsed, since `{entry}` has had another release, or another request for one"
        ))
        .with_hint(format!("promote revision {revision} again, to have it checked against what is live now"))),
    }
}
