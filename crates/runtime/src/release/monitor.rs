//! Watches the revisions that are on trial, and acts on what it sees: it withdraws them, or lets them climb.
//!
//! It goes by the stored counts alone, so it has nothing to lose in a crash.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use toolwright_model::effect::Pin;
use toolwright_model::identity::Role;
use toolwright_model::{CallId, EntryId, ErrorCode, Result, Scope};
use toolwright_store::{CallRecord, Commit, Trial, TrialKind};

use super::Releaser;
use super::rule::{PROBATION_CALLS, Tally, condemns};
use crate::Runtime;
use crate::caller::{Caller, Credential};
use crate::history::Shadows;

const CONFLICT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Monitor {
    runtime: Weak<Runtime>,
    shadows: Arc<Shadows>,
    /// The entries that are being reviewed, each with whether there has been news since that began.
    reviews: Mutex<HashMap<(Scope, EntryId), bool>>,
}

impl Monitor {
    pub(crate) fn new(runtime: Weak<Runtime>) -> Arc<Self> {
        Arc::new(Self { runtime, shadows: Arc::default(), reviews: Mutex::default() })
    }

    /// Whether [`Self::notice`] would have anything to do for this call.
    pub(crate) fn watches(&self, scope: &Scope, call: &CallRecord) -> bool {
        call.is_released
            && self.runtime.upgrade().is_some_and(|runtime| !trials_of(&runtime, scope, &call.pin()).is_empty())
    }

    /// For a call of a released revision, once it has been stored and counted.
    pub(crate) fn notice(self: &Arc<Self>, scope: &Scope, pin: &Pin, call: &CallId) {
        let Some(runtime) = self.runtime.upgrade() else { return };
        for trial in trials_of(&runtime, scope, pin) {
            if trial.kind == TrialKind::Shadow {
                self.shadows.offer(&runtime, scope, Pin { revision: trial.revision, ..pin.clone() }, call.clone());
            } else if self.reviews.lock().insert((scope.clone(), pin.entry.clone()), true).is_none() {
                runtime
                    .changes
                    .spawn(Arc::clone(self).keep_reviewing(Arc::clone(&runtime), (scope.clone(), pin.entry.clone())));
            }
        }
    }

    async fn keep_reviewing(self: Arc<Self>, runtime: Arc<Runtime>, subject: (Scope, EntryId)) {
        let caller = Caller::new(subject.0.clone(), Role::Author, Credential::Monitor);
        while self.take_news(&subject) {
            match review(&runtime, &caller, &subject.1).await {
                Ok(()) => {}
                // Another release got in first, and may have left the trial as it was.
                Err(error) if error.code == ErrorCode::Conflict && !runtime.closing.is_cancelled() => {
                    tokio::time::sleep(CONFLICT_PAUSE).await;
                    self.reviews.lock().insert(subject.clone(), true);
                }
                Err(error) => tracing::warn!("`{}` will be reviewed again after its next call: {error}", subject.1),
            }
        }
    }

    /// Without any, the review is over.
    fn take_news(&self, subject: &(Scope, EntryId)) -> bool {
        let mut reviews = self.reviews.lock();
        let has_news = reviews.get_mut(subject).is_some_and(std::mem::take);
        if !has_news {
            reviews.remove(subject);
        }
        has_news
    }
}

/// Those that a call of this revision bears on.
fn trials_of(runtime: &Runtime, scope: &Scope, pin: &Pin) -> Vec<Trial> {
    let mut trials = runtime.catalog.live_if_loaded(scope).map(|live| live.trials(&pin.entry)).unwrap_or_default();
    trials
        .retain(|trial| pin.revision == if trial.kind == TrialKind::Shadow { trial.baseline } else { trial.revision });
    trials
}

async fn review(runtime: &Runtime, caller: &Caller, id: &EntryId) -> Result<()> {
    let (store, scope) = (&runtime.store, &caller.scope);
    // Read first, so that whatever is decided is conditional on all that it was decided from.
    let entry = runtime.catalog.named(scope, id).await?;
    for trial in store.trials(scope, Some(id)).await?.into_iter().filter(|trial| trial.kind != TrialKind::Shadow) {
        let tally = Tally { successes: trial.successes, failures: trial.failures };
        let previous = store.revision(scope, id, trial.baseline).await?;
        let previous = previous.map(|row| Tally { successes: row.served_successes, failures: row.served_failures });
        let releaser = |reason| Releaser::new(runtime, caller, &entry, Some(reason));
        if let Some(why) = condemns(tally, previous.unwrap_or_default()) {
            tracing::warn!("revision {} of `{id}` is being withdrawn: it {why}", trial.revision);
            return releaser(format!("revision {} {why}", trial.revision)).withdraw(&trial).await;
        }
        if trial.climbs_at.is_some_and(|wanted| trial.successes >= wanted) {
            return releaser(format!("{} of its {} calls have succeeded", tally.successes, tally.calls()))
                .climb(trial)
                .await;
        }
        if trial.kind == TrialKind::Probation && tally.calls() >= PROBATION_CALLS {
            let mut commit = Commit::default();
            commit.end_trial(scope, &trial);
            runtime.catalog.commit_release(scope, id, commit).await?;
        }
    }
    Ok(())
}
