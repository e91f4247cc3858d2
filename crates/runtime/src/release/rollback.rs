//! Taking a release back, because somebody asks or because the monitor has seen it fail.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::effect::Pin;
use toolwright_model::identity::Role;
use toolwright_model::{Error, ErrorCode, Result, Revision};
use toolwright_store::{AuditAction, CallFilter, Commit, RevisionState, Trial, TrialKind, Verdict, Withdrawal};

use super::{Releaser, gates, stops};
use crate::fresh;
use crate::notices::News;

/// How many failing calls a withdrawn revision names.
const NAMED_FAILURES: u32 = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollback {
    pub live_revision: Revision,
    /// The one that was taken back, which may have been a canary or a shadow.
    pub previous_revision: Revision,
}

impl Releaser<'_> {
    /// Without a target, it withdraws the canary. If there is none it goes to the revision that was live before this
    /// one, passing over any that was rolled back. A target that is live already ends the canary and the shadow.
    pub(crate) async fn roll_back(self, target: Option<Revision>, expected: Option<Revision>) -> Result<Rollback> {
        let (scope, id) = (&self.caller.scope, &self.entry.id);
        let live = self.entry.live_revision.ok_or_else(|| Error::conflict(format!("`{id}` has no live revision")))?;
        let mut trials = self.runtime.store.trials(scope, Some(id)).await?;
        trials.retain(|trial| match trial.kind {
            TrialKind::Canary => target.is_none_or(|target| target == live),
            TrialKind::Shadow => target == Some(live),
            TrialKind::Probation => false,
        });
        trials.sort_by_key(|trial| trial.kind != TrialKind::Canary);
        let taken_back = trials.first().map_or(live, |trial| trial.revision);
        if let Some(expected) = expected.filter(|expected| ![live, taken_back].contains(expected)) {
            return Err(Error::conflict(format!("revision {live} of `{id}` is live, not revision {expected}")));
        }
        if trials.is_empty() {
            let target = self.rollback_target(live, target).await?;
            self.go_back(target, None).await?;
            return Ok(Rollback { live_revision: target, previous_revision: live });
        }
        self.end_trials(&trials, None).await?;
        Ok(Rollback { live_revision: live, previous_revision: taken_back })
    }

    /// For a canary or a new live revision that fails too often. If there is no way back, its entry is halted.
    pub(super) async fn withdraw(self, trial: &Trial) -> Result<()> {
        let Self { runtime, caller, entry, .. } = self;
        let (revision, verdict) = (Some(trial.revision), Some(Verdict::Failed));
        let failures = CallFilter { revision, verdict, ..CallFilter::latest(&entry.id, NAMED_FAILURES) };
        let (failed_calls, reason) =
            (runtime.store.calls(&caller.scope, &failures).await?, self.reason.clone().unwrap_or_default());
        let withdrawal = Withdrawal { at: fresh::now(), reason, failed_calls };
        if trial.kind == TrialKind::Canary {
            return self.end_trials(std::slice::from_ref(trial), Some(&withdrawal)).await;
        }
        match self.go_back(trial.baseline, Some(&withdrawal)).await {
            // If it was another release that got in the way, this commit fails too.
            Err(obstacle) if obstacle.code == ErrorCode::Conflict => {
                let mut commit = Commit::default();
                commit.count_release(&caller.scope, entry);
                commit.end_trial(&caller.scope, trial);
                let reason = format!("{}, and it cannot be rolled back: {obstacle}", withdrawal.reason);
                stops::add_halt(&mut commit, runtime, caller, Some(&entry.id), Some(reason));
                runtime.catalog.commit_halts(&caller.scope, commit).await?;
                self.commit(Commit::default()).await
            }
            result => result,
        }
    }

    async fn end_trials(mut self, trials: &[Trial], withdrawal: Option<&Withdrawal>) -> Result<()> {
        // The audit row names the revision that stays live.
        if withdrawal.is_none() {
            let ended = Vec::from_iter(trials.iter().map(|trial| trial.revision.to_string())).join(" and ");
            self.preface_reason(format!("ended the trial of revision {ended}"));
        }
        let (scope, mut commit) = (&self.caller.scope, Commit::default());
        commit.count_release(scope, self.entry);
        for trial in trials {
            commit.end_trial(scope, trial);
            if trial.kind == TrialKind::Canary {
                self.take_back(&mut commit, trial.revision, trial.baseline, withdrawal);
            }
        }
        self.audit(&mut commit, AuditAction::Rollback, self.entry.live_revision);
        self.commit(commit).await
    }

    async fn go_back(&self, target: Revision, withdrawal: Option<&Withdrawal>) -> Result<()> {
        let (scope, catalog, mut commit) = (&self.caller.scope, &self.runtime.catalog, Commit::default());
        let revision = catalog.load(scope, &self.pin(target)).await?;
        if let Some((name, holder)) = catalog.live(scope).await?.holder_of_name(&self.entry.id, &revision.summary) {
            return Err(Error::conflict(format!("revision {target} has {name}, which now belongs to `{holder}`")));
        }
        self.release(&mut commit, &revision, AuditAction::Rollback, RevisionState::RolledBack);
        self.entry.live_revision.iter().for_each(|live| self.take_back(&mut commit, *live, target, withdrawal));
        if withdrawal.is_some()
            && let Some(proven) = self.proven_before_untried(target).await?
        {
            commit.set_trial(scope, &Trial::new(&self.entry.id, TrialKind::Probation, target, proven));
        }
        self.switch_to(&revision, commit).await
    }

    fn take_back(
        &self,
        commit: &mut Commit,
        revision: Revision,
        live_revision: Revision,
        withdrawal: Option<&Withdrawal>,
    ) {
        let Self { runtime, caller, entry, .. } = *self;
        commit.mark_rolled_back(&caller.scope, &self.pin(revision), withdrawal);
        runtime.runs.notifier.add(commit, &caller.scope, || News::RolledBack {
            entry: entry.id.clone(),
            revision,
            live_revision,
            is_automatic: withdrawal.is_some(),
            by: caller.name(),
            reason: self.reason.clone(),
        });
    }

    async fn rollback_target(&self, current: Revision, wanted: Option<Revision>) -> Result<Revision> {
        let id = &self.entry.id;
        let revisions = self.runtime.store.revisions(&self.caller.scope, id).await?;
        let Some(wanted) = wanted else {
            let retired = revisions.iter().filter(|row| row.state == RevisionState::Retired);
            return retired.max_by_key(|row| row.released_as).map(|row| row.revision).ok_or_else(|| {
                Error::conflict(format!("`{id}` has no earlier live revision to go back to from revision {current}"))
                    .with_hint(format!("to end a shadow, roll back to revision {current}"))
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
            Some(row) if let Some(why) = gates::withdrawal_of(row).filter(|_| self.caller.role < Role::Operator) => {
                Err(Error::conflict(format!("ROLLED_BACK: {why}")))
            }
            Some(_) => Ok(wanted),
        }
    }

    fn pin(&self, revision: Revision) -> Pin {
        Pin { entry: self.entry.id.clone(), revision }
    }
}
