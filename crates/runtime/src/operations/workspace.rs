//! What the command line does with a workspace's files.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::identity::Role;
use toolwright_model::{ContentHash, Diagnostic, EntryId, Error, ErrorCode, Result, Revision, Text};
use toolwright_store::EntryRow;
use toolwright_store::peers::Access;

use super::runs::check_intent;
use super::{Nature, Operation, RunResult};
use crate::cases::Rehearsal;
use crate::catalog::Drafted;
use crate::workspace::Loader;
use crate::{Caller, EntryFiles, LoadMode, LoadedWorkspace, Runtime, TestReport};

/// Compile a workspace's entries into the catalog, and promote them as `mode` says.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspaceLoad {
    pub entries: Vec<EntryFiles>,
    pub mode: LoadMode,
    /// If all of them load, retire every other live entry.
    #[serde(default)]
    pub prune: bool,
}

impl Operation for WorkspaceLoad {
    const NAME: &'static str = "workspace_load";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = LoadedWorkspace;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<LoadedWorkspace> {
        let _turn = runtime.loading.lock().await;
        let _among_nodes = runtime.store.lock(&["loading"], Access::Exclusive).await?;
        runtime.catch_up().await?;
        Loader::new(runtime, caller, &self.entries, self.mode, self.prune).await?.load().await
    }
}

/// Say what an operator's `workspace_load` would come to, with the gates' reasons and the diffs. Nothing is stored.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspacePlan {
    pub entries: Vec<EntryFiles>,
    /// For the mode `force`, in place of `promote`.
    #[serde(default)]
    pub force: bool,
    #[serde(default)]
    pub prune: bool,
}

impl Operation for WorkspacePlan {
    const NAME: &'static str = "workspace_plan";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = LoadedWorkspace;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<LoadedWorkspace> {
        runtime.quotas.check_authors_cpu(caller).await?;
        let mode = if self.force { LoadMode::Force } else { LoadMode::Promote };
        Loader::new(runtime, caller, &self.entries, mode, self.prune).await?.plan().await
    }
}

/// Get the files of every live revision.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceExport {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExportedWorkspace {
    /// Every entry that has ever been live.
    pub entries: Vec<ExportedEntry>,
    /// For an operator: the hash of the files that were last loaded from each place, or pulled to it.
    #[serde(default)]
    #[schemars(with = "HashMap<String, String>")]
    pub loaded: HashMap<String, ContentHash>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportedEntry {
    pub id: EntryId,
    pub kind: EntryKind,
    /// Absent if it has been retired. It then has no files.
    pub revision: Option<Revision>,
    pub source_files: SourceFiles,
    /// The hashes of the files of each revision that has been live, oldest first.
    #[schemars(with = "Vec<String>")]
    pub released: Vec<ContentHash>,
}

impl Operation for WorkspaceExport {
    const NAME: &'static str = "workspace_export";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = ExportedWorkspace;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ExportedWorkspace> {
        let (store, scope, mut entries) = (&runtime.store, &caller.scope, Vec::new());
        for kind in [EntryKind::Script, EntryKind::Workflow] {
            for EntryRow { id, live_revision: revision, .. } in store.entries(scope, kind).await? {
                let released = store.revisions(scope, &id).await?.into_iter().filter(|row| row.released_as.is_some());
                let released: Vec<_> = released.map(|row| row.source_hash).collect();
                let source_files = match revision {
                    Some(live) => store.sources(scope, &id, live).await?.unwrap_or_default(),
                    None if released.is_empty() => continue,
                    None => SourceFiles::new(),
                };
                entries.push(ExportedEntry { id, kind, revision, source_files, released });
            }
        }
        let loaded = if caller.role == Role::Operator { store.loaded_files(scope).await? } else { HashMap::new() };
        Ok(ExportedWorkspace { entries, loaded })
    }
}

/// Run the cases of a workspace's entries, whose scripts stand in for the live tools of their names. Nothing is stored.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspaceTest {
    pub entries: Vec<EntryFiles>,
    /// Test only this one. The others are there for it to call.
    pub only: Option<EntryId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestedWorkspace {
    /// In the order given.
    pub entries: Vec<TestedEntry>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestedEntry {
    pub id: EntryId,
    pub diagnostics: Vec<Diagnostic>,
    /// Absent if it did not compile, or was not to be tested.
    pub report: Option<TestReport>,
}

impl Operation for WorkspaceTest {
    const NAME: &'static str = "workspace_test";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = TestedWorkspace;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<TestedWorkspace> {
        let (built, rehearsal) = rehearse_files(runtime, caller, &self.entries).await?;
        let mut entries = Vec::new();
        for (files, drafted) in self.entries.into_iter().zip(built) {
            let report = match drafted.output.filter(|_| self.only.as_ref().is_none_or(|only| *only == files.id)) {
                Some(compiled) => Some(rehearsal.test(&compiled).await?),
                None => None,
            };
            entries.push(TestedEntry { id: files.id, diagnostics: drafted.diagnostics, report });
        }
        Ok(TestedWorkspace { entries })
    }
}

/// Dry-run one of a workspace's workflows, whose scripts stand in for the live tools of their names. Nothing is stored.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspaceDryRun {
    pub entries: Vec<EntryFiles>,
    pub flow_name: EntryId,
    pub intent: Text,
}

impl Operation for WorkspaceDryRun {
    const NAME: &'static str = "workspace_dry_run";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let name = &self.flow_name;
        check_intent(runtime, caller, &self.intent)?;
        let wanted =
            self.entries.iter().position(|entry| entry.kind == EntryKind::Workflow && entry.id.key() == name.key());
        let wanted =
            wanted.ok_or_else(|| Error::not_found(format!("the workflow `{name}` is not among the entries")))?;
        let (mut built, rehearsal) = rehearse_files(runtime, caller, &self.entries).await?;
        let Drafted { output, diagnostics } = built.swap_remove(wanted);
        let Some(workflow) = output else {
            let mut error = Error::new(ErrorCode::InvalidDefinition, format!("`{name}` does not compile"));
            error.details.diagnostics = diagnostics;
            return Err(error);
        };
        Ok(rehearsal.run(&workflow, self.intent, Vec::new()).await?.into())
    }
}

async fn rehearse_files<'a>(
    runtime: &'a Runtime,
    caller: &'a Caller,
    entries: &[EntryFiles],
) -> Result<(Vec<Drafted>, Rehearsal<'a>)> {
    let live_tools = runtime.catalog.live(&caller.scope).await?.tool_names();
    let built = runtime.builder.build_together(&caller.scope, entries, live_tools).await?;
    let mut rehearsal = Rehearsal::new(runtime, &caller.scope);
    built.iter().filter_map(|drafted| drafted.output.as_ref()).for_each(|compiled| rehearsal.add_candidate(compiled));
    Ok((built, rehearsal))
}
