//! Releases: all the ways in which it changes which revision answers callers.
//!
//! Each is one commit, conditional on there having been no other release of the entry since it was read.

mod baseline;
mod diff;
mod evidence;
mod gates;
mod monitor;
mod preview;
mod promotion;
mod proposals;
mod rollback;
mod rule;
mod stops;
mod trials;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::EntryKind;
use toolwright_model::identity::Role;
use toolwright_model::{ContentHash, Result, Revision, Severity};
use toolwright_store::{AuditAction, Commit, EntryRow, Release, RevisionState, Trial, TrialKind};

pub use self::diff::{Patch, RevisionDiff};
pub(crate) use self::diff::{diff, diff_to_files};
use self::evidence::Evidence;
use self::gates::Candidate;
pub use self::gates::{Reason, ReasonCode};
pub(crate) use self::monitor::Monitor;
pub(crate) use self::preview::Preview;
pub use self::promotion::{Promotion, PromotionStatus};
pub use self::proposals::ProposedPromotion;
pub(crate) use self::proposals::{Proposal, decide};
pub use self::rollback::Rollback;
pub(crate) use self::stops::{halt, unhalt};
use crate::caller::Caller;
use crate::cases::Rehearsal;
use crate::catalog::Compiled;
use crate::config::Review;
use crate::{Runtime, fresh, triggers};

/// Where a promotion is to take a revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Goal {
    #[default]
    Live,
    Shadow,
    Canary {
        percent: u8,
    },
    /// To live, through the shares of `[release] rollout`.
    Rollout,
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

impl<'a> Releaser<'a> {
    pub(crate) fn new(runtime: &'a Runtime, caller: &'a Caller, entry: &'a EntryRow, reason: Option<String>) -> Self {
        Self { runtime, caller, entry, reason, manner: Manner::Ordinary }
    }

    /// `loaded` is recorded if, and when, the revision goes live.
    pub(crate) async fn promote(
        self,
        revision: &Arc<Compiled>,
        goal: Goal,
        loaded: Option<LoadedFrom>,
    ) -> Result<Promotion> {
        let (store, scope) = (&self.runtime.store, &self.caller.scope);
        let mut commit = Commit::default();
        if self.entry.live_revision == Some(revision.pin.revision) && goal == Goal::Live {
            self.mark_loaded(&mut commit, revision, loaded.as_ref());
            store.commit(commit).await?;
            return Ok(Promotion::with_reasons(Vec::new(), revision.pin.revision).went_live(revision));
        }
        let goal = self.settle_goal(revision, goal).await?;
        let promotion = self.judge(revision, goal, &mut commit).await?;
        if promotion.status == PromotionStatus::Refused {
            return Ok(promotion);
        }
        let pending = store.pending_proposal::<Proposal>(scope, &self.entry.id, revision.pin.revision).await?;
        let pending = pending.filter(|_| goal != Goal::Shadow);
        let loaded = loaded.or_else(|| pending.as_ref()?.body.loaded.clone());
        if promotion.status == PromotionStatus::PendingApproval {
            return self.propose(promotion, goal, loaded, pending).await;
        }
        let answered = pending.filter(|pending| goal == Goal::Live || pending.body.shown.goal == goal);
        answered.iter().for_each(|pending| self.approve(&mut commit, pending));
        self.carry_out(revision, goal, promotion, loaded.as_ref(), commit).await
    }

    /// Runs the cases and the gates. `release` gets whatever else going live would take.
    async fn judge(&self, revision: &Arc<Compiled>, goal: Goal, release: &mut Commit) -> Result<Promotion> {
        let Self { runtime, caller, entry, .. } = *self;
        let (scope, role, review) = (&caller.scope, caller.role, runtime.config.release.review);
        let (live, row) = (
            runtime.catalog.live(scope).await?,
            runtime.store.revision(scope, &entry.id, revision.pin.revision).await?,
        );
        let evidence = Evidence::gather(&Rehearsal::new(runtime, scope), revision, row).await?;
        let mut reasons = gates::check(&Candidate { revision, evidence: &evidence, live: &live, role, review });
        if self.manner == Manner::Forced
            && let Some((name, holder)) = gates::displace_holder(&mut reasons, revision, &live)
            && let Some(holder) = runtime.store.entry(scope, &holder).await?
        {
            let reason = Some(format!("`{}` took over {name}", entry.id));
            release.retire(scope, &holder, fresh::now());
            release.audit(scope, Some(&holder.id), &caller.audit(AuditAction::Retire, holder.live_revision, reason));
        }
        // A shadow touches nothing, and what a person has let a canary do it may do when it is live.
        let canary = live.trial(&entry.id, TrialKind::Canary).filter(|canary| canary.revision == revision.pin.revision);
        let is_approved = |code: ReasonCode| canary.iter().any(|canary| canary.approved.contains(&code.to_string()));
        reasons
            .iter_mut()
            .filter(|reason| reason.code.is_for_a_person())
            .filter(|reason| goal == Goal::Shadow || is_approved(reason.code) || self.waives(reason.code))
            .for_each(|reason| reason.severity = Severity::Warning);
        Ok(evidence.verdict(reasons, revision.pin.revision))
    }

    /// Whether no person need be asked about it, either because one is asking or because the settings say so.
    fn waives(&self, code: ReasonCode) -> bool {
        let is_approved = self.caller.role == Role::Operator
            && match self.manner {
                Manner::Ordinary | Manner::Forced => true,
                Manner::Unattended => !matches!(code, ReasonCode::NewGrants | ReasonCode::LooserApproval),
                Manner::AskingFirst => false,
            };
        is_approved || (self.runtime.config.release.review == Review::Never && code != ReasonCode::NewGrants)
    }

    /// For a promotion that nothing stands in the way of.
    async fn carry_out(
        self,
        revision: &Compiled,
        goal: Goal,
        promotion: Promotion,
        loaded: Option<&LoadedFrom>,
        mut commit: Commit,
    ) -> Result<Promotion> {
        if goal != Goal::Live {
            return self.begin_trial(revision, goal, promotion, commit).await;
        }
        let is_revived = self.entry.retired_at.is_some() && self.entry.kind == EntryKind::Script;
        let _slot = if is_revived { Some(self.runtime.quotas.admit_script(&self.caller.scope).await?) } else { None };
        self.mark_loaded(&mut commit, revision, loaded);
        self.release(&mut commit, revision, AuditAction::Promote, RevisionState::Retired);
        if let Some(baseline) = self.baseline_of_successor().await? {
            let probation = Trial::new(&self.entry.id, TrialKind::Probation, revision.pin.revision, baseline);
            commit.set_trial(&self.caller.scope, &probation);
        }
        self.switch_to(revision, commit).await.map(|()| promotion.went_live(revision))
    }

    fn mark_loaded(&self, commit: &mut Commit, revision: &Compiled, loaded: Option<&LoadedFrom>) {
        if let Some(LoadedFrom { place, source_hash }) = loaded {
            commit.mark_pushed(&self.caller.scope, &self.entry.id, revision.pin.revision, fresh::now());
            commit.mark_loaded(&self.caller.scope, place, source_hash);
        }
    }

    fn release(&self, commit: &mut Commit, to: &Compiled, action: AuditAction, replaced: RevisionState) {
        let (revision, tool_names) = (to.pin.revision, to.summary.tool_names().collect());
        commit.release(&self.caller.scope, &Release { entry: self.entry, revision, tool_names, replaced });
        self.audit(commit, action, Some(revision));
    }

    /// Stores a commit that makes `to` live. A behaviour's commands are drained first, and its events folded.
    async fn switch_to(&self, to: &Compiled, mut commit: Commit) -> Result<()> {
        let (Self { runtime, entry, .. }, scope) = (self, &self.caller.scope);
        let live = match entry.live_revision {
            Some(live) => Some(runtime.catalog.revision(scope, entry, Some(live)).await?),
            None => None,
        };
        triggers::arm(&mut commit, scope, live.as_deref(), to);
        let handover = runtime.runs.behaviors.hand_over(scope, to, &mut commit).await?;
        self.commit(commit).await?;
        handover.finish().await;
        Ok(())
    }

    /// For what the audit row's own fields cannot say.
    fn preface_reason(&mut self, fact: String) {
        let why = self.reason.take().map(|reason| format!(": {reason}")).unwrap_or_default();
        self.reason = Some(fact + &why);
    }

    fn audit(&self, commit: &mut Commit, action: AuditAction, revision: Option<Revision>) {
        commit.audit(
            &self.caller.scope,
            Some(&self.entry.id),
            &self.caller.audit(action, revision, self.reason.clone()),
        );
    }

    async fn commit(&self, commit: Commit) -> Result<()> {
        self.runtime.catalog.commit_release(&self.caller.scope, &self.entry.id, commit).await
    }
}
