//! Entries that come from files on disk: checking them, testing them and loading them into the catalog.

mod call_graph;

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::effect::Pin;
use toolwright_model::grants::Grants;
use toolwright_model::{
    ContentHash, Diagnostic, DiagnosticCode, EntryId, Error, ErrorCode, Limits, Location, Result, Revision, Scope,
    ToolName,
};
use toolwright_store::{Commit, EntryRow};

pub use self::call_graph::callees_first;
use crate::caller::Caller;
use crate::catalog::{Builder, Built, Compiled, Drafted, Provenance, source_hash};
use crate::release::{Goal, LoadedFrom, Manner, Promotion, Reason, ReasonCode, Releaser};
use crate::{Runtime, fresh};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EntryFiles {
    pub kind: EntryKind,
    pub id: EntryId,
    /// Where the files are on disk. It is only compared, never opened.
    pub place: String,
    pub source_files: SourceFiles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoadMode {
    /// Compile only.
    Draft,
    /// Promote, but not over a live revision that came from no workspace.
    Promote,
    /// Promote over anything, and retire an entry that holds a tool's name.
    Force,
    /// Promote what differs from what was last loaded from its place, so that a restart undoes no release.
    Changed,
    /// The same, for files that an agent may have edited unseen: new grants and looser approval are left to a person.
    Unattended,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoadedEntry {
    pub id: EntryId,
    pub kind: EntryKind,
    #[serde(flatten)]
    pub outcome: LoadOutcome,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum LoadOutcome {
    /// The diagnostics say why.
    Invalid,
    Failed {
        error: Error,
    },
    /// The files were loaded before. `revision` is theirs, which a later release may have replaced.
    Unchanged {
        revision: Revision,
        live_revision: Option<Revision>,
    },
    Compiled {
        revision: Revision,
    },
    Promotion(Promotion),
}

impl Builder {
    /// The diagnostics of each entry, in the order given.
    pub async fn check(&self, entries: &[EntryFiles]) -> Result<Vec<Vec<Diagnostic>>> {
        let built = self.build_together(&Scope::default(), entries, Vec::new()).await?;
        Ok(built.into_iter().map(|drafted| drafted.diagnostics).collect())
    }

    /// What a workflow's own steps and roles may reach. None if it does not compile.
    pub async fn grants(&self, files: &SourceFiles) -> Result<Option<Grants>> {
        let built = self.build(&Scope::default(), EntryKind::Workflow, files, Provenance::Author, Vec::new).await?;
        Ok(built.output.map(|built| built.summary.grants()))
    }

    /// Builds entries so that the workflows know the tools that came with them. None is stored.
    pub(crate) async fn build_together(
        &self,
        scope: &Scope,
        entries: &[EntryFiles],
        mut known_tools: Vec<ToolName>,
    ) -> Result<Vec<Drafted>> {
        let (mut results, mut holders) = (Vec::new(), HashMap::new());
        for (position, entry) in loading_order(entries, self.limits()).await? {
            let Diagnosed { output, mut diagnostics } = self
                .build(scope, entry.kind, &entry.source_files, Provenance::Operator, || known_tools.clone())
                .await?;
            let names = output.iter().flat_map(|built| built.summary.tool_names());
            for (name, holder) in names.filter_map(|name| Some((name, holders.insert(name.clone(), &entry.id)?))) {
                let (place, message) =
                    (Location::start_of(entry.id.as_str()), format!("`{holder}` has the tool `{name}` too"));
                diagnostics.push(
                    Diagnostic::error(DiagnosticCode::InvalidTool, place, message)
                        .with_hint("give one of them another `id`"),
                );
            }
            let output = output.map(|Built { summary, bundle }| {
                known_tools.extend(summary.tool_names().cloned());
                Arc::new(Compiled { pin: Pin { entry: entry.id.clone(), revision: Revision::INLINE }, summary, bundle })
            });
            results.push((position, Diagnosed { output, diagnostics }));
        }
        Ok(in_given_order(results))
    }
}

pub(crate) struct Loader<'a> {
    runtime: &'a Runtime,
    caller: &'a Caller,
    mode: LoadMode,
    loaded_before: HashMap<String, ContentHash>,
}

impl<'a> Loader<'a> {
    pub(crate) async fn new(runtime: &'a Runtime, caller: &'a Caller, mode: LoadMode) -> Result<Self> {
        Ok(Self { runtime, caller, mode, loaded_before: runtime.store.loaded_files(&caller.scope).await? })
    }

    /// One result for each entry, in the order given. A broken entry does not stop the others.
    pub(crate) async fn load(&self, entries: &[EntryFiles]) -> Result<Vec<LoadedEntry>> {
        let mut results = Vec::new();
        for (position, entry) in loading_order(entries, self.runtime.config.limits).await? {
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
            results.push((position, LoadedEntry { id: entry.id.clone(), kind: entry.kind, outcome, diagnostics }));
        }
        Ok(in_given_order(results))
    }

    async fn load_entry(&self, files: &EntryFiles, diagnostics: &mut Vec<Diagnostic>) -> Result<LoadOutcome> {
        let Self { runtime, caller, mode, .. } = *self;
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
        if let Some(drift) = self.drift(&entry, revision).await? {
            return Ok(LoadOutcome::Promotion(Promotion::with_reasons(vec![drift], revision)));
        }
        let source_hash = source_hash(&files.source_files, Provenance::of(&compiled.summary));
        let manner = match mode {
            LoadMode::Force => Manner::Forced,
            LoadMode::Unattended => Manner::Unattended,
            LoadMode::Draft | LoadMode::Promote | LoadMode::Changed => Manner::Ordinary,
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
        let is_theirs = |hash: &&ContentHash| {
            [Provenance::Author, Provenance::Operator]
                .into_iter()
                .any(|by| source_hash(&files.source_files, by) == **hash)
        };
        let before = self
            .loaded_before
            .get(&files.place)
            .filter(|_| matches!(self.mode, LoadMode::Changed | LoadMode::Unattended));
        let Some(hash) = before.filter(is_theirs) else { return Ok(None) };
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

    async fn drift(&self, entry: &EntryRow, pushed: Revision) -> Result<Option<Reason>> {
        let Some(live) = entry.live_revision.filter(|live| self.mode == LoadMode::Promote && *live != pushed) else {
            return Ok(None);
        };
        let live = self.runtime.store.revision(&self.caller.scope, &entry.id, live).await?;
        Ok(live.filter(|live| live.pushed_at.is_none()).map(|live| {
            let (revision, author) = (live.revision, live.created_by);
            let message = format!("live revision {revision} came from {author}, not from files; `--force` replaces it");
            Reason::refusal(ReasonCode::Drift, message)
        }))
    }
}

/// A workflow's cases call the scripts and the workflows that came with it, so those go first.
async fn loading_order(entries: &[EntryFiles], limits: Limits) -> Result<Vec<(usize, &EntryFiles)>> {
    let (scripts, mut workflows): (Vec<usize>, Vec<usize>) =
        (0..entries.len()).partition(|position| entries[*position].kind == EntryKind::Script);
    if workflows.len() > 1 {
        let entries = entries.to_vec();
        let ordering = tokio::task::spawn_blocking(move || callees_first(&entries, workflows, &limits));
        workflows = ordering.await.map_err(Error::internal)?;
    }
    Ok(scripts.into_iter().chain(workflows).map(|position| (position, &entries[position])).collect())
}

fn in_given_order<T>(mut results: Vec<(usize, T)>) -> Vec<T> {
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
