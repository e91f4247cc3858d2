//! Writing, trying and releasing scripts.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::{EntryKind, SourceFiles, Summary};
use toolwright_model::call::Handler;
use toolwright_model::case::Case;
use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Result, Revision, ToolName};

use super::call_request::CallRequest;
use super::entries::{self, Subject};
use super::tools::no_arguments;
use super::{CompileResult, EntryStatus, Nature, Operation, PromotionMode, SourceResult, Standing, ToolResult};
use crate::calls::Footing;
use crate::{Caller, Promotion, Rollback, Runtime, TestReport};

#[doc = include_str!("script_compile.md")]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptCompile {
    /// Lower-case letters, digits, `_` and `-`. Use the same id for each new version.
    pub script_id: EntryId,
    /// Text by file name: `index.ts`, any files that it imports, and optionally `cases.yaml`.
    pub source_files: SourceFiles,
}

impl Operation for ScriptCompile {
    const NAME: &'static str = "script_compile";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = CompileResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<CompileResult> {
        entries::compile(runtime, caller, EntryKind::Script, &self.script_id, &self.source_files).await
    }
}

/// Try any revision of a script, promoted or not, and see its output and logs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptExecute {
    pub script_id: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
    /// The arguments, as the script's `inputSchema` describes them.
    #[serde(default = "no_arguments")]
    pub input: Value,
    /// Which of a behaviour's commands to call, if it has several.
    pub command: Option<ToolName>,
    /// Run it as a case runs: on a fixed clock and seed, with no approval and no record.
    pub dry_run: Option<bool>,
    /// For a dry run, as in a case.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub mocks: Option<Value>,
}

impl Operation for ScriptExecute {
    const NAME: &'static str = "script_execute";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Calls;
    type Output = ToolResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ToolResult> {
        let script = Subject::find(runtime, caller, EntryKind::Script, &self.script_id).await?;
        let target = &script.revision(self.revision).await?;
        let command = target.contract(self.command.as_ref().map(ToolName::as_str))?.name().cloned();
        if let Some(mocks) = entries::dry_run_mocks(self.dry_run, self.mocks.as_ref())? {
            let case = Case { input: self.input, command, mocks, ..Case::default() };
            return Ok(ToolResult::Done(Box::new(script.rehearsal().await?.dry_run(target, &case).await?)));
        }
        let footing = if script.is_live(target) { Footing::Live } else { Footing::Draft };
        let request =
            CallRequest { runtime, caller, route: Arc::clone(target).into(), input: self.input, idempotency_key: None };
        request.call(Handler::Tool(command), footing).await
    }
}

/// Run a script's cases, and say where each that fails first differs from what it expects.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptTest {
    pub script_id: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
    /// Also try it on this many of the live revision's latest calls, with their recorded effects.
    pub replay: Option<u32>,
}

impl Operation for ScriptTest {
    const NAME: &'static str = "script_test";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = TestReport;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<TestReport> {
        let script = Subject::find(runtime, caller, EntryKind::Script, &self.script_id).await?;
        script.test(self.revision, self.replay).await
    }
}

/// Make a revision live. Its tool is then listed, and `tool_call` reaches it at once.
/// It must have cases and pass them; if not, `status` is `refused` and `reasons` says what to mend.
/// A risky change is `pending_approval`: tell a person, since only they can decide it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptPromote {
    pub script_id: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
    /// A `shadow` is only compared with the live revision. A `canary` takes `percent` of its calls.
    pub mode: Option<PromotionMode>,
    pub percent: Option<u32>,
    /// For an operator: leave a risky change pending, as an author's is.
    pub ask_first: Option<bool>,
    /// Why, for the audit log.
    pub reason: Option<String>,
}

impl Operation for ScriptPromote {
    const NAME: &'static str = "script_promote";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = Promotion;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Promotion> {
        let script = Subject::find(runtime, caller, EntryKind::Script, &self.script_id).await?;
        script.promote(self.revision, entries::goal(self.mode, self.percent)?, self.reason, self.ask_first).await
    }
}

/// Go back to a revision of a script that was live before or, if it has a canary, withdraw that.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptRollback {
    pub script_id: EntryId,
    /// By default, the one before the live one.
    pub target_revision: Option<Revision>,
    /// Fail with `CONFLICT` unless this revision is the live one.
    pub expected_current_revision: Option<Revision>,
    /// Why, for the audit log.
    pub reason: Option<String>,
}

impl Operation for ScriptRollback {
    const NAME: &'static str = "script_rollback";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = Rollback;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Rollback> {
        let script = Subject::find(runtime, caller, EntryKind::Script, &self.script_id).await?;
        script.roll_back(self.target_revision, self.expected_current_revision, self.reason).await
    }
}

/// List the scripts, drafts and hidden ones included.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptList {
    /// Only those whose id or live tool name contains this.
    pub filter: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedScripts {
    pub scripts: Vec<ListedScript>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedScript {
    pub script_id: EntryId,
    pub live_revision: Option<Revision>,
    pub latest_revision: Revision,
    /// The name of its live revision's tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolName>,
    /// That tool's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
}

impl Operation for ScriptList {
    const NAME: &'static str = "script_list";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedScripts;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedScripts> {
        let live = runtime.catalog.live(&caller.scope).await?;
        let entries = runtime.store.entries(&caller.scope, EntryKind::Script).await?;
        let scripts = entries.into_iter().map(|entry| {
            let summary = live.summary(&entry.id);
            let listing = summary.iter().flat_map(Summary::contracts).find_map(|contract| contract.listing.as_ref());
            ListedScript {
                tool: listing.map(|listing| listing.name.clone()),
                description: listing.map(|listing| listing.description.clone()),
                standing: Standing::of(&live, &entry.id),
                script_id: entry.id,
                live_revision: entry.live_revision,
                latest_revision: entry.latest_revision,
            }
        });
        let filter = self.filter.unwrap_or_default().to_lowercase();
        let matches = |script: &ListedScript| {
            script.script_id.as_str().contains(&filter)
                || script.tool.iter().any(|tool| tool.as_str().contains(&filter))
        };
        Ok(ListedScripts { scripts: scripts.filter(matches).collect() })
    }
}

/// Get the files of a script's revision.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptSource {
    pub script_id: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
}

impl Operation for ScriptSource {
    const NAME: &'static str = "script_source";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = SourceResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<SourceResult> {
        let script = Subject::find(runtime, caller, EntryKind::Script, &self.script_id).await?;
        script.source(self.revision).await
    }
}

/// Get a script's revisions, which are live, canary and shadow, how often each has failed, and its latest failures in full.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScriptStatus {
    pub script_id: EntryId,
}

impl Operation for ScriptStatus {
    const NAME: &'static str = "script_status";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = EntryStatus;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<EntryStatus> {
        Subject::find(runtime, caller, EntryKind::Script, &self.script_id).await?.status().await
    }
}
