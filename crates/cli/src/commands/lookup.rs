//! Finds the entry that a name on the command line means, and sends it the operation for its kind.

use std::collections::HashMap;

use serde::Serialize;
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::{EntryId, Error, Result, Revision, ToolName};
use toolwright_runtime::operations::{
    EntryStatus, ListWorkflows, PromotionMode, ScriptList, ScriptPromote, ScriptRollback, ScriptSource, ScriptStatus,
    ScriptTest, SourceResult, Standing, ToolList, WorkflowPromote, WorkflowRollback, WorkflowSource, WorkflowStatus,
    WorkflowTest,
};
use toolwright_runtime::{Promotion, Rollback, TestReport};
use toolwright_server::{Connection, Gateway};

use crate::arguments::Promote;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry<'a> {
    #[serde(skip)]
    connection: &'a Connection,
    pub id: EntryId,
    pub kind: EntryKind,
    pub live_revision: Option<Revision>,
    pub latest_revision: Revision,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolName>,
    /// A behaviour lists one for each command.
    #[serde(skip)]
    listed: Vec<ToolName>,
    #[serde(flatten)]
    pub standing: Standing,
}

pub(super) async fn all(connection: &Connection) -> Result<Vec<Entry<'_>>> {
    let mut tools: HashMap<String, Vec<ToolName>> = HashMap::new();
    for tool in connection.send(ToolList::default()).await?.tools {
        tools.entry(tool.entry.key()).or_default().push(tool.name.clone());
    }
    let listed = |id: &EntryId| tools.get(&id.key()).cloned().unwrap_or_default();
    let scripts = connection.send(ScriptList { filter: None }).await?.scripts.into_iter().map(|script| Entry {
        connection,
        listed: listed(&script.script_id),
        id: script.script_id,
        kind: EntryKind::Script,
        live_revision: script.live_revision,
        latest_revision: script.latest_revision,
        tool: script.tool,
        standing: script.standing,
    });
    let workflows = connection.send(ListWorkflows {}).await?.workflows.into_iter().filter_map(|workflow| {
        Some(Entry {
            connection,
            tool: listed(&workflow.flow_name).pop(),
            listed: listed(&workflow.flow_name),
            id: workflow.flow_name,
            kind: EntryKind::Workflow,
            live_revision: workflow.live_revision,
            latest_revision: workflow.latest_revision?,
            standing: workflow.standing,
        })
    });
    Ok(scripts.chain(workflows).collect())
}

/// By an entry's id or, failing that, by the name of its live tool.
pub(super) async fn find<'a>(connection: &'a Connection, name: &EntryId) -> Result<Entry<'a>> {
    choose(all(connection).await?, name, |entry| entry.id.key() == name.key())
}

/// The other way around.
pub(super) async fn find_tool<'a>(connection: &'a Connection, name: &EntryId) -> Result<Entry<'a>> {
    choose(all(connection).await?, name, |entry| entry.has_tool(name))
}

/// The source of the revision that an error happened in, if it has a line to show and the caller may read it.
pub(super) async fn sources_of(connection: &Connection, error: &Error) -> Option<SourceFiles> {
    let script_id = error.report.entry.clone().filter(|_| !error.report.stack.is_empty())?;
    Some(connection.send(ScriptSource { script_id, revision: error.report.revision }).await.ok()?.source_files)
}

fn choose<'a>(
    mut entries: Vec<Entry<'a>>,
    name: &EntryId,
    is_preferred: impl Fn(&Entry<'_>) -> bool,
) -> Result<Entry<'a>> {
    let matches = |entry: &Entry<'_>| entry.id.key() == name.key() || entry.has_tool(name);
    if let Some(found) = entries.iter().position(is_preferred).or_else(|| entries.iter().position(matches)) {
        return Ok(entries.swap_remove(found));
    }
    let names = entries.iter().flat_map(|entry| entry.tool_names().chain([entry.id.as_str()]));
    Err(Error::not_found(format!("the catalog has nothing named `{name}`"))
        .with_hint("`toolwright status` lists the catalog, and `toolwright push` adds files to it")
        .with_suggestion(did_you_mean(name.as_str(), names)))
}

impl Entry<'_> {
    pub(super) async fn test(&self, revision: Option<Revision>, replay: Option<u32>) -> Result<TestReport> {
        match (self.kind, self.id.clone()) {
            (EntryKind::Script, script_id) => self.connection.send(ScriptTest { script_id, revision, replay }).await,
            (EntryKind::Workflow, flow_name) => {
                self.connection.send(WorkflowTest { flow_name, revision, replay }).await
            }
        }
    }

    pub(super) async fn source(&self, revision: Option<Revision>) -> Result<SourceResult> {
        match (self.kind, self.id.clone()) {
            (EntryKind::Script, script_id) => self.connection.send(ScriptSource { script_id, revision }).await,
            (EntryKind::Workflow, flow_name) => self.connection.send(WorkflowSource { flow_name, revision }).await,
        }
    }

    pub(super) async fn status(&self) -> Result<EntryStatus> {
        match (self.kind, self.id.clone()) {
            (EntryKind::Script, script_id) => self.connection.send(ScriptStatus { script_id }).await,
            (EntryKind::Workflow, flow_name) => self.connection.send(WorkflowStatus { flow_name }).await,
        }
    }

    pub(super) async fn promote(&self, revision: Revision, given: &Promote, ask_first: bool) -> Result<Promotion> {
        let (percent, reason) = (given.canary, given.why.reason.clone());
        let mode = percent.map(|_| PromotionMode::Canary).or(given.shadow.then_some(PromotionMode::Shadow));
        let (revision, ask_first) = (Some(revision), ask_first.then_some(true));
        match (self.kind, self.id.clone()) {
            (EntryKind::Script, script_id) => {
                self.connection.send(ScriptPromote { script_id, revision, mode, percent, ask_first, reason }).await
            }
            (EntryKind::Workflow, flow_name) => {
                self.connection.send(WorkflowPromote { flow_name, revision, mode, percent, ask_first, reason }).await
            }
        }
    }

    pub(super) async fn roll_back(
        &self,
        target_revision: Option<Revision>,
        reason: Option<String>,
    ) -> Result<Rollback> {
        let expected_current_revision = self.live_revision;
        match (self.kind, self.id.clone()) {
            (EntryKind::Script, script_id) => {
                self.connection
                    .send(ScriptRollback { script_id, target_revision, expected_current_revision, reason })
                    .await
            }
            (EntryKind::Workflow, flow_name) => {
                self.connection
                    .send(WorkflowRollback { flow_name, target_revision, expected_current_revision, reason })
                    .await
            }
        }
    }

    fn has_tool(&self, name: &EntryId) -> bool {
        self.tool_names().any(|tool| tool == name.as_str())
    }

    fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tool.iter().chain(&self.listed).map(ToolName::as_str)
    }
}
