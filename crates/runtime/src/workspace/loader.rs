//! Loads entries into the catalog.

use std::collections::{HashMap, HashSet};

use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::{ContentHash, Diagnostic, EntryId, Error, ErrorCode, Result, Revision};
use toolwright_store::{Commit, EntryRow};

use super::prune::unwanted;
use super::{
    EntryFiles, LoadMode, LoadOutcome, LoadedEntry, LoadedWorkspace, PrunedEntry, in_given_order, loading_order,
};
use crate::catalog::{LiveIndex, Provenance, source_hash};
use crate::release::{Goal, LoadedFrom, Manner, Promotion, Reason, ReasonCode, Releaser};
use crate::{Caller, Runtime, fresh};

pub(crate) struct Loader<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) caller: &'a Caller,
    pub(super) entries: &'a [EntryFiles],
    mode: LoadMode,
    /// The keys of the entries, if all others are to be retired.
    wanted: Option<HashSet<String>>,
    loaded_before: HashMap<String, ContentHash>,
}

impl<'a> Loader<'a> {
    pub(crate) async fn new(
        runtime: &'a Runtime,
        caller: &'a Caller,
        entries: &'a [EntryFiles],
        mode: LoadMode,
        prunes: bool,
    ) -> Result<Self> {
        let wanted = prunes.then(|| entries.iter().map(|entry| entry.id.key()).collect());
        Ok(Self {
            runtime,
            caller,
            entries,
            mode,
            wanted,
            loaded_before: runtime.store.loaded_files(&caller.scope).await?,
        })
    }

    /// A broken entry does not stop the others. It does stop the pruning, since it may be what replaces another.
    pub(crate) async fn load(&self) -> Result<LoadedWorkspace> {
        let mut results = Vec::new();
        for (position, entry) in loading_order(self.entries, self.runtime.config.limits).await? {
            let mut diagnostics = Vec::new();
            let outcome = match self.load_entry(entry, &mut diagnostics).await {
                Err(error)
                    if matches!(
                        error.code,
                        ErrorCode::Conflict | ErrorCode::InvalidRequest | ErrorCode::QuotaExceeded
                    ) =>
                {
                    LoadOutcome::Failed { error }
                }
                outcome => outcome?,
            };
            self.note_errors(entry, &diagnostics);
            results.push((
                position,
                LoadedEntry { id: entry.id.clone(), kind: entry.kind, outcome, diagnostics, diff: None },
            ));
        }
        let entries = in_given_order(results);
        let pruned = self.unwanted(&entries, &*self.runtime.catalog.live(&self.caller.scope).await?);
        self.retire(pruned.as_deref().unwrap_or_default()).await?;
        Ok(LoadedWorkspace { entries, pruned })
    }

    pub(super) fn unwanted(&self, loaded: &[LoadedEntry], live: &LiveIndex) -> Option<Vec<PrunedEntry>> {
        let wanted = self.wanted.as_ref().filter(|_| loaded.iter().all(|entry| entry.outcome.is_success()))?;
        Some(unwanted(live.entries(), wanted))
    }

    async fn retire(&self, unwanted: &[PrunedEntry]) -> Result<()> {
        let Self { runtime, caller, .. } = *self;
        let unused = || unwanted.iter().filter(|entry| entry.used_by.is_empty());
        let leaving: HashSet<String> = unused().map(|entry| entry.id.key()).collect();
        for PrunedEntry { id, kind, .. } in unused() {
            let entry = runtime.catalog.entry(&caller.scope, *kind, id).await?;
            let reason = Some("the workspace that was pushed does not have it".into());
            Releaser::new(runtime, caller, &entry, reason).retire_among(&leaving).await?;
        }
        Ok(())
    }

    /// Whether it is to be retired if it holds a name that this revision has. That is how a file is renamed.
    pub(super) fn displaces_holder(&self, live: &LiveIndex, id: &EntryId, summary: &Summary) -> bool {
        let is_unwanted =
            |(_, holder): (_, EntryId)| self.wanted.as_ref().is_some_and(|wanted| !wanted.contains(&holder.key()));
        self.mode == LoadMode::Force || live.holder_of_name(id, summary).is_some_and(is_unwanted)
    }

    async fn load_entry(&self, files: &EntryFiles, diagnostics: &mut Vec<Diagnostic>) -> Result<LoadOutcome> {
        let Self { runtime, caller, mode, .. } = *self;
        if mode == LoadMode::Pulled {
            return self.note_pulled(files).await;
        }
        let (scope, id, provenance) = (&caller.scope, &files.id, self.provenance(&files.id).await?);
        if let Some(revision) = self.unchanged(files, provenance).await? {
            let live_revision = runtime.catalog.entry(scope, files.kind, id).await?.live_revision;
            return Ok(LoadOutcome::Unchanged { revision, live_revision });
        }

        let drafted = runtime.draft(caller, files.kind, id, &files.source_files, provenance).await?;
        *diagnostics = drafted.diagnostics;
        let Some(compiled) = drafted.output else {
            return Ok(LoadOutcome::Invalid);
        };
        let revision = compiled.pin.revision;
        if mode == LoadMode::Draft {
            let mut commit = Commit::default();
            commit.mark_pushed(scope, id, revision, fresh::now());
            runtime.store.commit(commit).await?;
            return Ok(LoadOutcome::Compiled { revision });
        }

        let entry = runtime.catalog.entry(scope, files.kind, id).await?;
        if let Some(drift) = self.drift(&entry, files).await? {
            return Ok(LoadOutcome::Promotion(Promotion::with_reasons(vec![drift], revision)));
        }
        let source_hash = source_hash(&files.source_files, Provenance::of(&compiled.summary));
        let manner = match mode {
            LoadMode::Unattended => Manner::Unattended,
            _ if self.displaces_holder(&*runtime.catalog.live(scope).await?, id, &compiled.summary) => Manner::Forced,
            _ => Manner::Ordinary,
        };
        let reason = Some(format!("loaded from {}", files.place));
        let releaser = Releaser { runtime, caller, entry: &entry, reason, manner };
        releaser
            .promote(&compiled, Goal::Live, Some(LoadedFrom { place: files.place.clone(), source_hash }))
            .await
            .map(LoadOutcome::Promotion)
    }

    /// Files that nobody has looked at count as an operator's only where they follow on from an operator's.
    async fn provenance(&self, id: &EntryId) -> Result<Provenance> {
        let live = self.runtime.catalog.live(&self.caller.scope).await?.summary(id);
        Ok(if self.mode == LoadMode::Unattended {
            live.map_or(Provenance::Author, |live| Provenance::of(&live))
        } else {
            Provenance::Operator
        })
    }

    /// The files' revision, if this mode passes over them because they are what was last loaded from their place.
    async fn unchanged(&self, files: &EntryFiles, provenance: Provenance) -> Result<Option<Revision>> {
        let (runtime, scope) = (self.runtime, &self.caller.scope);
        let before = self
            .loaded_before
            .get(&files.place)
            .filter(|_| matches!(self.mode, LoadMode::Changed | LoadMode::Unattended));
        let Some(hash) = before.filter(|hash| files.hashes().contains(hash)) else { return Ok(None) };
        let Some(known) = runtime.store.revision_with(scope, &files.id, hash).await? else { return Ok(None) };
        let live = runtime.catalog.live(scope).await?;
        // A package that went live unattended gets its project once a person loads it.
        let gains = provenance == Provenance::Operator
            && live.summary(&files.id).is_some_and(|live| live.package().is_some_and(|package| !package.is_operators))
            && live.workflow(&files.id).is_ok_and(|live| live.revision == known.revision);
        Ok((!gains).then_some(known.revision))
    }

    fn note_errors(&self, files: &EntryFiles, diagnostics: &[Diagnostic]) {
        let errors: Vec<Diagnostic> = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned().collect();
        let (key, mut known) = ((self.caller.scope.clone(), files.id.clone()), self.runtime.load_errors.lock());
        if errors.is_empty() || files.kind != EntryKind::Workflow {
            known.remove(&key)
        } else {
            known.insert(key, errors)
        };
    }

    /// Otherwise the next start would take them for an edit, and promote them over whatever has been released since.
    async fn note_pulled(&self, files: &EntryFiles) -> Result<LoadOutcome> {
        let (runtime, scope, mut commit) = (self.runtime, &self.caller.scope, Commit::default());
        let live_revision = runtime.catalog.entry(scope, files.kind, &files.id).await?.live_revision;
        for hash in files.hashes() {
            if let Some(known) = runtime.store.revision_with(scope, &files.id, &hash).await? {
                commit.mark_loaded(scope, &files.place, &hash);
                runtime.store.commit(commit).await?;
                return Ok(LoadOutcome::Unchanged { revision: known.revision, live_revision });
            }
        }
        Err(Error::conflict(format!("no revision of `{}` has these files", files.id)))
    }

    pub(super) async fn drift(&self, entry: &EntryRow, files: &EntryFiles) -> Result<Option<Reason>> {
        let Some(live) = entry.live_revision.filter(|_| self.mode == LoadMode::Promote) else { return Ok(None) };
        let live = self.runtime.store.revision(&self.caller.scope, &entry.id, live).await?;
        Ok(live.filter(|live| live.pushed_at.is_none() && !files.hashes().contains(&live.source_hash)).map(|live| {
            let message = format!(
                "live revision {} came from {}, not from files. Keep it with `pull`, or replace it with `--force`",
                live.revision, live.created_by
            );
            Reason::refusal(ReasonCode::Drift, message)
        }))
    }
}
