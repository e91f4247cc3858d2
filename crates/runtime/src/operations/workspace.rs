//! What the command line does with a workspace's files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::EntryKind;
use toolwright_model::identity::Role;
use toolwright_model::{Diagnostic, EntryId, Error, ErrorCode, Result, Text};

use super::runs::check_intent;
use super::{Nature, Operation, RunResult};
use crate::cases::Rehearsal;
use crate::catalog::Drafted;
use crate::workspace::Loader;
use crate::{Caller, EntryFiles, LoadMode, LoadedEntry, Runtime, TestReport};

/// Compile a workspace's entries into the catalog, and promote them as `mode` says.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspaceLoad {
    pub entries: Vec<EntryFiles>,
    pub mode: LoadMode,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoadedWorkspace {
    /// In the order given.
    pub entries: Vec<LoadedEntry>,
}

impl Operation for WorkspaceLoad {
    const NAME: &'static str = "workspace_load";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = LoadedWorkspace;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<LoadedWorkspace> {
        let _turn = runtime.loading.lock().await;
        let loader = Loader::new(runtime, caller, self.mode).await?;
        Ok(LoadedWorkspace { entries: loader.load(&self.entries).await? })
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
    let candidates = built.iter().filter_map(|drafted| drafted.output.clone()).collect();
    Ok((built, Rehearsal::new(runtime, &caller.scope).with_candidates(candidates)))
}
