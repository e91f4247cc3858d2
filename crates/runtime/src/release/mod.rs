//! Promotion and rollback: the only two ways in which what is live changes.

mod gates;
mod proposals;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::identity::Role;
use toolwright_model::{ContentHash, Error, Result, Revision, Severity};
use toolwright_store::{AuditAction, Commit, EntryRow, Release, RevisionState};

use self::gates::Candidate;
pub use self::gates::{Reason, ReasonCode};
pub use self::proposals::ProposedPromotion;
pub(crate) use self::proposals::{Proposal, decide};
use crate::caller::Caller;
use crate::cases::{CaseResult, Rehearsal};
use crate::catalog::{Compiled, ListedTool};
use crate::config::Review;
use crate::{Runtime, fresh};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Promotion {
    pub status: PromotionStatus,
    pub revision: Revision,
    pub reasons: Vec<Reason>,
    /// Present while a person has yet to decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    pub passed_cases: usize,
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
    PendingApproval,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollback {
    pub live_revision: Revision,
    pub previous_revision: Revision,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    Ordinary,
    /// With an operator's authority, but with no person looking.
    Unattended,
    /// Retires the entry that holds the tool's name, if another does. That is how a script's file is renamed.
    Forced,
    /// Carries no approval, so that an operator can see the reasons before giving it.
    AskingFirst,
}

/// The files on disk that a revision was loaded from.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LoadedFrom {
    pub place: String,
    pub source_hash: ContentHash,
}

pub(crate) struct Releaser<'a> {
    pub runtime: &'a Runtime,
    pub caller: &'a Caller,
    /// As it was read. A release fails with `CONFLICT` if there has been another since.
    pub entry: &'a EntryRow,
    pub reason: Option<String>,
    pub manner: Manner,
}

impl Releaser<'_> {
    /// `loaded` is recorded if, and when, the revision goes live.
    pub(crate) async fn promote(self, revision: &Arc<Compiled>, loaded: Option<LoadedFrom>) -> Result<Promotion> {
        let (store, scope) = (&self.runtime.store, &self.caller.scope);
        let mut commit = Commit::default();
        if self.entry.live_revision == Some(revision.pin.revision) {
            self.mark_loaded(&mut commit, revision, loaded.as_ref());
            store.commit(commit).await?;
            return Ok(Promotion::new(PromotionStatus::Live, revision.pin.revision).went_live(revision));
        }
        let promotion = self.judge(revision, &mut commit).await?;
        if promotion.status == PromotionStatus::Refused {
            return Ok(promotion);
        }
        let pending = store.pending_proposal::<Proposal>(scope, &self.entry.id, revision.pin.revision).await?;
        let loaded = loaded.or_else(|| pending.as_ref()?.body.loaded.clone());
        if promotion.status == PromotionStatus::PendingApproval {
            return self.propose(promotion, loaded, pending.map(|pending| pending.body)).await;
        }
        pending.iter().for_each(|pending| self.approve(&mut commit, pending));
        self.go_live(revision, loaded.as_ref(), commit).await?;
        Ok(promotion.went_live(revision))
    }

    /// Runs the cases and the gates. `release` gets whatever else going live would take.
    async fn judge(&self, revision: &Arc<Compiled>, release: &mut Commit) -> Result<Promotion> {
        let Self { runtime, caller, .. } = *self;
        let (scope, role, review) = (&caller.scope, caller.role, runtime.config.release.review);
        let report = Rehearsal::new(runtime, scope).test(revision).await?;
        let live = runtime.catalog.live(scope).await?;
        let mut reasons = gates::check(&Candidate { revision, report: &report, live: &live, role, review });
        let unfoldable = runtime.runs.behaviors.check_stored_events(scope, revision).await?;
        reasons.extend(unfoldable.map(|why| Reason::refusal(ReasonCode::StoredEvents, why)));
        if let Some((name, holder)) = gates::holder_of_name(revision, &live).filter(|_| self.manner == Manner::Forced)
            && let Some(holder) = runtime.store.entry(scope, &holder).await?
        {
            let reason = Some(format!("`{}` took over {name}", self.entry.id));
            release.retire(scope, &holder);
            release.audit(scope, Some(&holder.id), &caller.audit(AuditAction::Retire, holder.live_revision, reason));
            reasons.iter_mut().filter(|reason| reason.code == ReasonCode::NameTaken).for_each(|reason| {
                (reason.severity, reason.message) =
                    (Severity::Warning, format!("`{}`, which had {name}, is retired", holder.id));
            });
        }
        reasons
            .iter_mut()
            .filter(|reason| self.waives(reason.code))
            .for_each(|reason| reason.severity = Severity::Warning);
        Ok(Promotion {
            passed_cases: report.passed,
            failed_cases: report.cases.into_iter().filter(|case| !case.ok).collect(),
            ..Promotion::with_reasons(reasons, revision.pin.revision)
        })
    }

    /// Whether no person need be asked about it, either because one is asking or because the settings say so.
    fn waives(&self, code: ReasonCode) -> bool {
        let is_approved = self.caller.role == Role::Operator
            && match self.manner {
                Manner::Ordinary | Manner::Forced => true,
                Manner::Unattended => !matches!(code, ReasonCode::NewGrants | ReasonCode::LooserApproval),
                Manner::AskingFirst => false,
            };
        let is_unreviewed = self.runtime.config.release.review == Review::Never && code != ReasonCode::NewGrants;
        code.is_for_a_person() && (is_approved || is_unreviewed)
    }

    async fn go_live(self, revision: &Compiled, loaded: Option<&LoadedFrom>, mut commit: Commit) -> Result<()> {
        self.mark_loaded(&mut commit, revision, loaded);
        self.switch_to(revision, AuditAction::Promote, RevisionState::Retired, commit).await
    }

    fn mark_loaded(&self, commit: &mut Commit, revision: &Compiled, loaded: Option<&LoadedFrom>) {
        if let Some(LoadedFrom { place, source_hash }) = loaded {
            commit.mark_pushed(&self.caller.scope, &self.entry.id, revision.pin.revision, fresh::now());
            commit.mark_loaded(&self.caller.scope, place, source_hash);
        }
    }

    /// Without a target, goes to the revision that was live before this one, passing over any that was rolled back.
    pub(crate) async fn roll_back(self, target: Option<Revision>, expected: Option<Revision>) -> Result<Rollback> {
        let (scope, id) = (&self.caller.scope, &self.entry.id);
        let current =
            self.entry.live_revision.ok_or_else(|| Error::conflict(format!("`{id}` has no live revision")))?;
        if let Some(expected) = expected.filter(|expected| *expected != current) {
            return Err(Error::conflict(format!("revision {current} of `{id}` is live, not revision {expected}")));
        }
        let target = self.rollback_target(current, target).await?;
        let revision = self.runtime.catalog.revision(scope, self.entry, Some(target)).await?;
        if let Some((name, holder)) = gates::holder_of_name(&revision, &*self.runtime.catalog.live(scope).await?) {
            return Err(Error::conflict(format!("revision {target} has {name}, which now belongs to `{holder}`")));
        }
        self.switch_to(&revision, AuditAction::Rollback, RevisionState::RolledBack, Commit::default()).await?;
        Ok(Rollback { live_revision: target, previous_revision: current })
    }

    async fn rollback_target(&self, current: Revision, wanted: Option<Revision>) -> Result<Revision> {
        let id = &self.entry.id;
        let revisions = self.runtime.store.revisions(&self.caller.scope, id).await?;
        let Some(wanted) = wanted else {
            let retired = revisions.iter().filter(|row| row.state == RevisionState::Retired);
            return retired.max_by_key(|row| row.released_as).map(|row| row.revision).ok_or_else(|| {
                Error::conflict(format!("`{id}` has no earlier live revision to go back to from revision {current}"))
            });
        };
        match revisions.iter().find(|row| row.revision == wanted) {
            None => Err(Error::not_found(format!("`{id}` has no revision {wanted}"))),
            Some(_) if wanted == current => {
                Err(Error::conflict(format!("revision {wanted} of `{id}` is already live")))
            }
            // Otherwise a rollback would be a way around the gates.
            Some(row) if row.released_as.is_none() => {
                Err(Error::conflict(format!("revision {wanted} of `{id}` has never been live"))
                    .with_hint("promote it instead"))
            }
            Some(_) => Ok(wanted),
        }
    }

    async fn switch_to(
        self,
        to: &Compiled,
        action: AuditAction,
        replaced: RevisionState,
        mut commit: Commit,
    ) -> Result<()> {
        let Self { runtime, caller, entry, reason, .. } = self;
        let (revision, live) = (to.pin.revision, runtime.catalog.live(&caller.scope).await?);
        commit.release(
            &caller.scope,
            &Release { entry, revision, tool_names: to.summary.tool_names().collect(), replaced },
        );
        commit.audit(&caller.scope, Some(&entry.id), &caller.audit(action, Some(revision), reason));
        let handover = runtime.runs.behaviors.hand_over(&caller.scope, to, &mut commit).await?;
        runtime.store.commit(commit).await?;
        live.apply_release(to.pin.clone(), to.summary.clone(), entry.release_count + 1);
        handover.finish().await;
        Ok(())
    }
}

impl Promotion {
    /// The status is the one that they lead to.
    pub(crate) fn with_reasons(reasons: Vec<Reason>, revision: Revision) -> Self {
        let blocking = || reasons.iter().filter(|reason| reason.is_blocking());
        let status = match blocking().next() {
            None => PromotionStatus::Live,
            Some(_) if blocking().all(|reason| reason.code.is_for_a_person()) => PromotionStatus::PendingApproval,
            Some(_) => PromotionStatus::Refused,
        };
        Self { reasons, ..Self::new(status, revision) }
    }

    fn new(status: PromotionStatus, revision: Revision) -> Self {
        Self {
            status,
            revision,
            reasons: Vec::new(),
            approval_id: None,
            passed_cases: 0,
            failed_cases: Vec::new(),
            tools: Vec::new(),
            hint: None,
        }
    }

    fn went_live(self, revision: &Compiled) -> Self {
        let tools = revision.tools();
        let hint = tools.first().map(|ListedTool { name, .. }| {
            format!("call `{name}` directly or, if your client does not list it yet, through `tool_call`")
        });
        Self { status: PromotionStatus::Live, tools, hint, ..self }
    }
}
