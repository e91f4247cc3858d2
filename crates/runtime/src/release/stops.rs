//! Taking an entry out of service: for now, by a halt, or for good.

use std::collections::HashSet;

use toolwright_model::{EntryId, Error, Result};
use toolwright_store::{AuditAction, Commit, Halt};

use super::Releaser;
use crate::notices::News;
use crate::{Caller, Runtime, fresh};

/// Of an entry, or else of the caller's whole scope.
pub(crate) async fn halt(
    runtime: &Runtime,
    caller: &Caller,
    entry: Option<&EntryId>,
    reason: Option<String>,
) -> Result<()> {
    let mut commit = Commit::default();
    add_halt(&mut commit, runtime, caller, entry, reason);
    runtime.catalog.commit_halts(&caller.scope, commit).await
}

/// Lifting the scope's halt leaves those of its entries.
pub(crate) async fn unhalt(
    runtime: &Runtime,
    caller: &Caller,
    entry: Option<&EntryId>,
    reason: Option<String>,
) -> Result<()> {
    let mut commit = Commit::default();
    commit.unhalt(&caller.scope, entry, fresh::now());
    commit.audit(&caller.scope, entry, &caller.audit(AuditAction::Unhalt, None, reason));
    runtime.catalog.commit_halts(&caller.scope, commit).await?;
    runtime.runs.resume_held();
    Ok(())
}

pub(super) fn add_halt(
    commit: &mut Commit,
    runtime: &Runtime,
    caller: &Caller,
    entry: Option<&EntryId>,
    reason: Option<String>,
) {
    let halt = Halt { name: entry.cloned(), reason: reason.clone(), by: caller.name(), at: fresh::now() };
    commit.halt(&caller.scope, &halt);
    runtime.runs.notifier.add(commit, &caller.scope, || News::Halted(halt));
    commit.audit(&caller.scope, entry, &caller.audit(AuditAction::Halt, None, reason));
}

impl Releaser<'_> {
    /// Its revisions, records and events stay, and promoting one of those revisions brings it back.
    pub(crate) async fn retire(self) -> Result<()> {
        self.retire_among(&HashSet::new()).await
    }

    /// `leaving` has the keys of entries that are being retired too, and so do not keep it.
    pub(crate) async fn retire_among(self, leaving: &HashSet<String>) -> Result<()> {
        let (scope, id, mut commit) = (&self.caller.scope, &self.entry.id, Commit::default());
        let mut dependents = self.runtime.catalog.live(scope).await?.dependents(id);
        dependents.retain(|pin| !leaving.contains(&pin.entry.key()));
        if !dependents.is_empty() {
            let names: Vec<String> = dependents.iter().take(20).map(|pin| format!("`{}`", pin.entry)).collect();
            return Err(Error::conflict(format!("`{id}` is used by {}", names.join(", ")))
                .with_hint("change or retire those first; `halt` stops it at once"));
        }
        commit.retire(scope, self.entry, fresh::now());
        self.audit(&mut commit, AuditAction::Retire, self.entry.live_revision);
        self.commit(commit).await
    }
}
