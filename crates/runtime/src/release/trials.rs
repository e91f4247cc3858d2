//! Shadows and canaries: releases that leave the live revision where it is.

use toolwright_model::bundle::Body;
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result};
use toolwright_store::{AuditAction, Commit, Trial, TrialKind};

use super::{Goal, Promotion, PromotionStatus, Releaser};
use crate::caller::Credential;
use crate::catalog::Compiled;

impl Releaser<'_> {
    /// What was asked for, as `[release] rollout` has it for an author. It fails if the revision cannot go there.
    pub(super) async fn settle_goal(&self, revision: &Compiled, wanted: Goal) -> Result<Goal> {
        let (id, number) = (&self.entry.id, revision.pin.revision);
        let is_paced = self.caller.role < Role::Operator && !matches!(self.caller.credential, Credential::Monitor);
        let largest_share = self.runtime.config.release.rollout.last().copied().filter(|_| is_paced);
        let live = match self.entry.live_revision {
            None if wanted == Goal::Live => return Ok(wanted),
            None => {
                return Err(Error::conflict(format!("`{id}` has no live revision to hold revision {number} against"))
                    .with_hint("promote it to live"));
            }
            Some(live) if live == number => {
                return Err(Error::conflict(format!("revision {number} of `{id}` is live")));
            }
            Some(live) => self.runtime.catalog.revision(&self.caller.scope, self.entry, Some(live)).await?,
        };
        match (wanted, obstacle_to_canary(&live, revision)) {
            (Goal::Live, None) if largest_share.is_some() => Ok(Goal::Rollout),
            (Goal::Live | Goal::Shadow, _) => Ok(wanted),
            (Goal::Canary { percent }, None) => Ok(Goal::Canary { percent: percent.min(largest_share.unwrap_or(100)) }),
            (Goal::Rollout, None) => Ok(wanted),
            (Goal::Canary { .. } | Goal::Rollout, Some(why)) => {
                Err(Error::invalid_request(format!("revision {number} of `{id}` cannot be a canary, since {why}"))
                    .with_hint("try it as a shadow, and then promote it to live, where it is watched too"))
            }
        }
    }

    pub(super) async fn begin_trial(
        self,
        revision: &Compiled,
        goal: Goal,
        promotion: Promotion,
        commit: Commit,
    ) -> Result<Promotion> {
        let (settings, id) = (&self.runtime.config.release, &self.entry.id);
        let live = self.entry.live_revision.ok_or_else(|| Error::internal("a trial has no live revision"))?;
        if goal == Goal::Shadow {
            let hint = format!("`{}_status` shows where it differs from the live revision", self.entry.kind);
            self.store_trial(&Trial::new(id, TrialKind::Shadow, revision.pin.revision, live), commit).await?;
            return Ok(Promotion { status: PromotionStatus::Shadow, hint: Some(hint), ..promotion });
        }
        let trials = self.runtime.store.trials(&self.caller.scope, Some(id)).await?;
        let under_way =
            trials.into_iter().find(|trial| (trial.kind, trial.revision) == (TrialKind::Canary, revision.pin.revision));
        let mut canary = under_way.unwrap_or_else(|| Trial::new(id, TrialKind::Canary, revision.pin.revision, live));
        match goal {
            Goal::Canary { percent } => (canary.percent, canary.climbs_at) = (percent, None),
            _ if canary.climbs_at.is_some() => {}
            _ => self.set_share(&mut canary, settings.rollout.first().copied().unwrap_or(100)),
        }
        let overruled = promotion.reasons.iter().filter(|reason| reason.code.is_for_a_person());
        canary.approved = overruled.map(|reason| reason.code.to_string()).collect();
        self.store_trial(&canary, commit).await?;
        let hint = match canary.climbs_at {
            Some(_) => {
                format!("it goes live by itself, once {} calls have succeeded at each share", settings.min_calls)
            }
            None => "it keeps this share until it is promoted again or rolled back".into(),
        };
        Ok(Promotion { status: PromotionStatus::Canary, percent: Some(canary.percent), hint: Some(hint), ..promotion })
    }

    /// Takes a canary that has had enough successes to its next share or, after the last, to live.
    pub(super) async fn climb(self, mut canary: Trial) -> Result<()> {
        let Self { runtime, caller, entry, .. } = self;
        if let Some(share) = runtime.config.release.rollout.iter().find(|share| **share > canary.percent) {
            self.set_share(&mut canary, *share);
            return self.store_trial(&canary, Commit::default()).await;
        }
        let revision = runtime.catalog.revision(&caller.scope, entry, Some(canary.revision)).await?;
        let promotion = self.promote(&revision, Goal::Live, None).await?;
        let Some(obstacle) = promotion.reasons.iter().find(|reason| reason.is_blocking()) else { return Ok(()) };
        let reason = Some(format!("it has stopped climbing, for {}: {}", obstacle.code, obstacle.message));
        let stopped = Trial { climbs_at: None, ..canary };
        Releaser::new(runtime, caller, entry, reason).store_trial(&stopped, Commit::default()).await
    }

    fn set_share(&self, canary: &mut Trial, percent: u8) {
        let wanted = u64::from(self.runtime.config.release.min_calls.get());
        (canary.percent, canary.climbs_at) = (percent, Some(canary.successes + wanted));
    }

    async fn store_trial(mut self, trial: &Trial, mut commit: Commit) -> Result<()> {
        commit.count_release(&self.caller.scope, self.entry);
        commit.set_trial(&self.caller.scope, trial);
        let action = if trial.kind == TrialKind::Shadow { AuditAction::Shadow } else { AuditAction::Canary };
        if action == AuditAction::Canary {
            self.preface_reason(format!("at {}%", trial.percent));
        }
        self.audit(&mut commit, action, Some(trial.revision));
        self.commit(commit).await
    }
}

/// A canary must be able to take any call that is meant for the live revision, and to hand it back.
fn obstacle_to_canary(live: &Compiled, next: &Compiled) -> Option<&'static str> {
    let doors = |revision: &Compiled| {
        Vec::from_iter(revision.summary.contracts().iter().map(|tool| (tool.name().cloned(), tool.callers.clone())))
    };
    match (&live.bundle.body, &next.bundle.body) {
        _ if live.summary.behavior().or(next.summary.behavior()).is_some() => {
            Some("two revisions of a behaviour cannot share its instances")
        }
        _ if doors(live) != doors(next) => Some("its tool has another name or other `callers` than the live one"),
        (Body::Script(_), _) if live.summary.tool_names().next().is_none() => Some("a hidden script has no callers"),
        (Body::Workflow(one), Body::Workflow(other)) if one.exclusive != other.exclusive => {
            Some("only one of it and the live revision is `exclusive`")
        }
        _ => None,
    }
}
