//! Which revision a live one is held against, and goes back to if it fails.

use toolwright_model::{Result, Revision};
use toolwright_store::{RevisionState, TrialKind};

use super::Releaser;

impl Releaser<'_> {
    /// The live revision, unless that is new and has mostly failed: a bad mend must not be held against the bug.
    pub(super) async fn baseline_of_successor(&self) -> Result<Option<Revision>> {
        self.runtime.calls.recorder.flush().await;
        let trials = self.runtime.store.trials(&self.caller.scope, Some(&self.entry.id)).await?;
        let failing =
            trials.iter().find(|trial| trial.kind == TrialKind::Probation && trial.failures > trial.successes);
        Ok(failing.map(|trial| trial.baseline).or(self.entry.live_revision))
    }

    /// If `target` has never succeeded, the last revision before it that has. Watching every revision that is gone back
    /// to would let one outage unwind them all.
    pub(super) async fn proven_before_untried(&self, target: Revision) -> Result<Option<Revision>> {
        let revisions = self.runtime.store.revisions(&self.caller.scope, &self.entry.id).await?;
        let Some(untried) = revisions.iter().find(|row| row.revision == target && row.served_successes == 0) else {
            return Ok(None);
        };
        let proven = revisions.iter().filter(|row| {
            row.state == RevisionState::Retired && row.served_successes > 0 && row.released_as < untried.released_as
        });
        Ok(proven.max_by_key(|row| row.released_as).map(|row| row.revision))
    }
}
