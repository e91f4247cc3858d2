//! Loads entries into the catalog.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use tokio::sync::OnceCell;
use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::effect::Pin;
use toolwright_model::{ContentHash, Diagnostic, EntryId, Error, ErrorCode, Result, Revision, Severity};
use toolwright_store::{Commit, EntryRow};

use super::prune::unwanted;
use super::{Agenda, EntryFiles, LoadMode, LoadOutcome, LoadedEntry, LoadedWorkspace, PrunedEntry, loading_order};
use crate::catalog::{Compiled, Drafted, LiveIndex, Provenance, source_hash};
use crate::release::{Goal, LoadedFrom, Manner, Promotion, PromotionStatus, Reason, ReasonCode, Releaser};
use crate::{Caller, Runtime, fresh};

pub(crate) struct Loader<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) caller: &'a Caller,
    pub(super) entries: &'a [EntryFiles],
    mode: LoadMode,
    /// The keys of the entries, if all others are to be retired.
    wanted: Option<HashSet<String>>,
    loaded_before: HashMap<String, ContentHash>,
    built: OnceCell<Vec<Drafted>>,
}

/// An entry that has been taken as far as it can be before its turn to go live.
struct Prepared {
    next: Next,
    diagnostics: Vec<Diagnostic>,
}

type Next = ControlFlow<LoadOutcome, Arc<Compiled>>;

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
            built: OnceCell::new(),
        })
    }

    /// A broken entry does not stop the others. It does stop the pruning, since it may be what replaces another.
    pub(crate) async fn load(&self) -> Result<LoadedWorkspace> {
        let (mut agenda, mut scripts) = self.prepare_scripts().await?;
        while let Some((position, entry)) = agenda.next() {
            let Prepared { next, diagnostics } = match scripts[position].take() {
                Some(script) => script,
                None => self.prepare(entry).await?,
            };
            let outcome = match next {
                Break(outcome) => outcome,
                Continue(compiled) => self.release(entry, &compiled).await.or_else(own_failure)?,
            };
            self.note_errors(entry, &diagnostics);
            agenda.note(
                position,
                LoadedEntry { id: entry.id.clone(), kind: entry.kind, outcome, diagnostics, diff: None },
            );
        }
        let (entries, live) = (agenda.results(), self.runtime.catalog.live(&self.caller.scope).await?);
        let mut pruned = self.unwanted(&entries, &live);
        if let Some(pruned) = &mut pruned {
            self.keep_until_replaced(pruned, &entries, &live).await?;
        }
        self.retire(pruned.as_deref().unwrap_or_default()).await?;
        Ok(LoadedWorkspace { entries, pruned })
    }

    pub(super) fn unwanted(&self, loaded: &[LoadedEntry], live: &LiveIndex) -> Option<Vec<PrunedEntry>> {
        let wanted = self.wanted.as_ref().filter(|_| loaded.iter().all(|entry| entry.outcome.is_success()))?;
        Some(unwanted(live.entries(), wanted))
    }

    /// A draft has not taken over from the entry whose name it has, so that one is still needed.
    async fn keep_until_replaced(
        &self,
        unwanted: &mut [PrunedEntry],
        loaded: &[LoadedEntry],
        live: &LiveIndex,
    ) -> Result<()> {
        for LoadedEntry { id, outcome, .. } in loaded {
            let LoadOutcome::Compiled { revision } = *outcome else { continue };
            let draft = self.runtime.catalog.load(&self.caller.scope, &Pin { entry: id.clone(), revision }).await?;
            if let Some((_, holder)) = live.holder_of_name(id, &draft.summary) {
                unwanted.iter_mut().filter(|entry| entry.id == holder).for_each(|entry| entry.used_by.push(id.clone()));
            }
        }
        Ok(())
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

    /// All of the entries, in the order given, with nothing stored.
    pub(super) async fn built(&self) -> Result<&[Drafted]> {
        let (runtime, scope) = (self.runtime, &self.caller.scope);
        let build = async || {
            runtime.builder.build_together(scope, self.entries, runtime.catalog.live(scope).await?.tool_names()).await
        };
        self.built.get_or_try_init(build).await.map(Vec::as_slice)
    }

    /// Whether to retire an entry that holds a name which this revision has. That is how a file is renamed.
    pub(super) async fn displaces_holder(&self, live: &LiveIndex, id: &EntryId, summary: &Summary) -> Result<bool> {
        let Some((_, holder)) = live.holder_of_name(id, summary) else { return Ok(false) };
        // One that came too either gives the name up in its own turn, or is a mistake.
        if self.entries.iter().any(|entry| entry.id.key() == holder.key()) {
            return Ok(false);
        }
        let Some(held) = live.summary(&holder).filter(|_| self.wanted.is_some() && self.mode != LoadMode::Force) else {
            return Ok(self.mode == LoadMode::Force);
        };
        let does_without =
            |built: &Drafted| built.output.as_ref().is_some_and(|built| !built.summary.calls_workflow(&holder, &held));
        Ok(self.built().await?.iter().all(does_without))
    }

    /// They are compiled before anything is promoted, since that shows which must go live first.
    async fn prepare_scripts(&self) -> Result<(Agenda<'a>, Vec<Option<Prepared>>)> {
        let (live, mut scripts, mut summaries) =
            (self.runtime.catalog.live(&self.caller.scope).await?, Vec::new(), Vec::new());
        for files in self.entries {
            let script = if files.kind == EntryKind::Script { Some(self.prepare(files).await?) } else { None };
            summaries.push(script.as_ref().and_then(|script| match &script.next {
                Continue(compiled) => Some(compiled.summary.clone()),
                Break(_) => live.summary(&files.id),
            }));
            scripts.push(script);
        }
        let order = loading_order(self.entries, summaries, self.runtime.config.limits).await?;
        Ok((Agenda::new(self.entries, order), scripts))
    }

    async fn prepare(&self, files: &EntryFiles) -> Result<Prepared> {
        let mut diagnostics = Vec::new();
        let next = self.compile(files, &mut diagnostics).await.or_else(|error| own_failure(error).map(Break))?;
        Ok(Prepared { next, diagnostics })
    }

    async fn compile(&self, files: &EntryFiles, diagnostics: &mut Vec<Diagnostic>) -> Result<Next> {
        let Self { runtime, caller, mode, .. } = *self;
        if mode == LoadMode::Pulled {
            return self.note_pulled(files).await.map(Break);
        }
        let (scope, id, provenance) = (&caller.scope, &files.id, self.provenance(&files.id).await?);
        if let Some(revision) = self.unchanged(files, provenance).await? {
            let live_revision = runtime.catalog.entry(scope, files.kind, id).await?.live_revision;
            return Ok(Break(LoadOutcome::Unchanged { revision, live_revision }));
        }

        let drafted = runtime.draft(caller, files.kind, id, &files.source_files, provenance).await?;
        *diagnostics = drafted.diagnostics;
        let Some(compiled) = drafted.output else {
            return Ok(Break(LoadOutcome::Invalid));
        };
        if mode != LoadMode::Draft {
            return Ok(Continue(compiled));
        }
        let (revision, mut commit) = (compiled.pin.revision, Commit::default());
        commit.mark_pushed(scope, id, revision, fresh::now());
        runtime.store.commit(commit).await.map(|()| Break(LoadOutcome::Compiled { revision }))
    }

    async fn release(&self, files: &EntryFiles, compiled: &Arc<Compiled>) -> Result<LoadOutcome> {
        let Self { runtime, caller, mode, .. } = *self;
        let (scope, id, revision) = (&caller.scope, &files.id, compiled.pin.revision);
        let entry = runtime.catalog.entry(scope, files.kind, id).await?;
        let drift = self.drift(&entry, files).await?;
        let is_push = matches!(mode, LoadMode::Promote | LoadMode::Force);
        let refusal = if is_push { drift.clone() } else { self.rejection(&entry, revision).await? };
        if let Some(refusal) = refusal {
            return Ok(LoadOutcome::Promotion(Promotion::with_reasons(vec![refusal], revision)));
        }
        let source_hash = source_hash(&files.source_files, Provenance::of(&compiled.summary));
        let manner = match mode {
            LoadMode::Unattended => Manner::Unattended,
            _ if self.displaces_holder(&*runtime.catalog.live(scope).await?, id, &compiled.summary).await? => {
                Manner::Forced
            }
            _ => Manner::Ordinary,
        };
        let reason = Some(format!("loaded from {}", files.place));
        let releaser = Releaser { runtime, caller, entry: &entry, reason, manner };
        let loaded = LoadedFrom { place: files.place.clone(), source_hash };
        let mut promotion = releaser.promote(compiled, Goal::Live, Some(loaded)).await?;
        if entry.live_revision == Some(revision) && promotion.status == PromotionStatus::Live {
            return Ok(LoadOutcome::Unchanged { revision, live_revision: entry.live_revision });
        }
        promotion.reasons.extend(drift);
        Ok(LoadOutcome::Promotion(promotion))
    }

    /// Starting a server is no change of mind about a file that a person has said no to.
    async fn rejection(&self, entry: &EntryRow, revision: Revision) -> Result<Option<Reason>> {
        let was_rejected = entry.live_revision != Some(revision)
            && self.runtime.store.was_last_rejected(&self.caller.scope, &entry.id, revision).await?;
        let message = "a person has rejected these files. Edit them, or overrule that with `push --promote`";
        Ok(was_rejected.then(|| Reason::refusal(ReasonCode::Rejected, message.into())))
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
        let mut known = None;
        // Files that were pulled with some left out are no revision's, but stand for the one that they came from.
        for hash in [hash].into_iter().chain(self.loaded_before.get(&pulled_to(&files.place))) {
            known = known.or(runtime.store.revision_with(scope, &files.id, hash).await?);
        }
        let Some(known) = known else { return Ok(None) };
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
        let entry = runtime.catalog.entry(scope, files.kind, &files.id).await?;
        let (revisions, hashes) = (runtime.store.revisions(scope, &entry.id).await?, files.hashes());
        let own = revisions.iter().find(|row| hashes.contains(&row.source_hash));
        let origin = own.or(revisions.iter().find(|row| Some(row.revision) == entry.live_revision));
        let origin = origin.ok_or_else(|| Error::conflict(format!("`{}` is not live", files.id)))?;
        commit.mark_loaded(scope, &files.place, own.map_or(&hashes[0], |own| &own.source_hash));
        commit.mark_loaded(scope, &pulled_to(&files.place), &origin.source_hash);
        runtime.store.commit(commit).await?;
        Ok(LoadOutcome::Unchanged { revision: origin.revision, live_revision: entry.live_revision })
    }

    /// It refuses a push. Where an edited file wins, it is a warning.
    pub(super) async fn drift(&self, entry: &EntryRow, files: &EntryFiles) -> Result<Option<Reason>> {
        let Some(live) = entry.live_revision.filter(|_| self.mode != LoadMode::Force) else { return Ok(None) };
        let live = self.runtime.store.revision(&self.caller.scope, &entry.id, live).await?;
        let is_known_here =
            |hash| files.hashes().contains(hash) || self.loaded_before.get(&pulled_to(&files.place)) == Some(hash);
        let Some(live) = live.as_ref().filter(|live| live.pushed_at.is_none() && !is_known_here(&live.source_hash))
        else {
            return Ok(None);
        };
        let (severity, advice) = match self.mode {
            LoadMode::Promote => {
                (Severity::Error, "`pull` it before you edit, push it once as it is, or replace it with `--force`")
            }
            _ => (Severity::Warning, "`rollback` brings it back"),
        };
        let message =
            format!("live revision {} came from {}, not from files: {advice}", live.revision, live.created_by);
        Ok(Some(Reason { code: ReasonCode::Drift, severity, message }))
    }
}

/// An error that is about one entry, and so need not stop the others.
fn own_failure(error: Error) -> Result<LoadOutcome> {
    let is_own = matches!(error.code, ErrorCode::Conflict | ErrorCode::InvalidRequest | ErrorCode::QuotaExceeded);
    if is_own { Ok(LoadOutcome::Failed { error }) } else { Err(error) }
}

/// Among the loaded files, the key for the revision that was last pulled to a place.
fn pulled_to(place: &str) -> String {
    format!("pulled to {place}")
}
