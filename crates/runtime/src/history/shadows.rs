//! Replays each call of a live revision on its shadow, off the caller's path.
//!
//! A scope has one task for that, and one short queue. What does not fit is counted as skipped.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use toolwright_model::effect::Pin;
use toolwright_model::{CallId, Result, Scope};
use toolwright_store::{Commit, Trial, TrialKind};

use super::replay::MOST_DIFFS;
use super::{ReplayReport, Replayer};
use crate::Runtime;
use crate::quotas::Quota;

/// For each shadow.
const MOST_QUEUED: usize = 256;

/// A call's record can reach the disk a moment before the journal of its run does.
const SETTLING: Duration = Duration::from_millis(50);

/// By scope, and then by the shadow.
#[derive(Default)]
pub(crate) struct Shadows(Mutex<HashMap<Scope, HashMap<Pin, Backlog>>>);

#[derive(Default)]
struct Backlog {
    calls: Vec<CallId>,
    dropped: u64,
}

impl Shadows {
    pub(crate) fn offer(self: &Arc<Self>, runtime: &Arc<Runtime>, scope: &Scope, shadow: Pin, call: CallId) {
        let mut scopes = self.0.lock();
        let backlogs = scopes.entry(scope.clone()).or_insert_with(|| {
            runtime.changes.spawn(Arc::clone(self).serve(Arc::clone(runtime), scope.clone()));
            HashMap::new()
        });
        let backlog = backlogs.entry(shadow).or_default();
        if backlog.calls.len() < MOST_QUEUED {
            backlog.calls.push(call);
        } else {
            backlog.dropped += 1;
        }
    }

    async fn serve(self: Arc<Self>, runtime: Arc<Runtime>, scope: Scope) {
        while let Some(backlogs) = self.take(&scope) {
            tokio::time::sleep(SETTLING).await;
            for (shadow, backlog) in backlogs {
                if let Err(error) = work_off(&runtime, &scope, &shadow, backlog).await {
                    tracing::warn!("some calls were not replayed on the shadow of `{}`: {error}", shadow.entry);
                }
            }
        }
    }

    /// With nothing left, the scope has no task any more.
    fn take(&self, scope: &Scope) -> Option<HashMap<Pin, Backlog>> {
        let mut scopes = self.0.lock();
        let backlogs = scopes.get_mut(scope).map(std::mem::take).filter(|backlogs| !backlogs.is_empty());
        if backlogs.is_none() {
            scopes.remove(scope);
        }
        backlogs
    }
}

async fn work_off(
    runtime: &Runtime,
    scope: &Scope,
    shadow: &Pin,
    Backlog { calls, mut dropped }: Backlog,
) -> Result<()> {
    let (live, target) = (runtime.catalog.live(scope).await?, runtime.catalog.load(scope, shadow).await?);
    let mut replayer = Replayer::new(runtime, scope);
    // A few at a time, so that the counts keep up and each of these is soon noticed.
    for (index, calls) in calls.chunks(16).enumerate() {
        let Some(trial) =
            live.trial(&shadow.entry, TrialKind::Shadow).filter(|trial| trial.revision == shadow.revision)
        else {
            break;
        };
        let must_yield = runtime.runs.is_crowded()
            || live.halt_of(&shadow.entry).is_some()
            || (runtime.closing.is_cancelled() && index > 0)
            || runtime.quotas.check_daily(scope, Quota::CpuSecondsPerDay).await.is_err();
        let ReplayReport { same, different, skipped, mut diffs } = if must_yield {
            ReplayReport { skipped: calls.len() as u64, ..ReplayReport::default() }
        } else {
            replayer.replay(&Vec::from_iter(calls.iter().rev().cloned()), &target).await?
        };
        diffs.extend(runtime.store.shadow_diffs(scope, &shadow.entry).await?);
        diffs.truncate(MOST_DIFFS);
        let (skipped, mut commit) = (skipped + std::mem::take(&mut dropped), Commit::default());
        commit.count_shadowed(scope, &Trial { successes: same, failures: different, skipped, ..trial }, &diffs);
        runtime.store.commit(commit).await?;
    }
    Ok(())
}
