//! Writing, trying and releasing workflows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Result, Revision, Text};

use super::entries::{self, Subject};
use super::runs::{check_intent, patience};
use super::{CompileResult, EntryStatus, Nature, Operation, PATIENCE, PromotionMode, RunResult, SourceResult};
use crate::{Caller, Promotion, Rollback, Runtime, TestReport};

#[doc = include_str!("workflow_compile.md")]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowCompile {
    /// Use the same name for each new version.
    pub flow_name: EntryId,
    /// Text by file name: `workflow.yaml`, `cases.yaml` and, for a package, its other files.
    pub source_files: SourceFiles,
}

impl Operation for WorkflowCompile {
    const NAME: &'static str = "workflow_compile";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = CompileResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<CompileResult> {
        entries::compile(runtime, caller, EntryKind::Workflow, &self.flow_name, &self.source_files).await
    }
}

/// Run any revision of a workflow, promoted or not.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowExecute {
    pub flow_name: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
    /// The run's input, as text.
    pub intent: Text,
    /// Run it as a case runs: store nothing, skip timers, and list the calls that it makes.
    pub dry_run: Option<bool>,
    /// For a dry run, as in a case: `{"tools": {name: result}, "ai": [reply], "connectors": {name: reply}, "answers": [answer]}`.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub mocks: Option<Value>,
    /// 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for WorkflowExecute {
    const NAME: &'static str = "workflow_execute";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        let workflow = Subject::find(runtime, caller, EntryKind::Workflow, &self.flow_name).await?;
        let target = workflow.revision(self.revision).await?;
        check_intent(runtime, caller, &self.intent)?;
        if let Some(mocks) = entries::dry_run_mocks(self.dry_run, self.mocks.as_ref())? {
            return Ok(workflow.rehearsal().await?.run(&target, self.intent, mocks).await?.into());
        }
        // A draft holds no more than the live revision does, unless it is a person who runs it.
        let approved =
            runtime.catalog.live(&caller.scope).await?.summary(&self.flow_name).map(|live| live.declared_grants());
        let grants = if caller.role == Role::Operator || workflow.is_live(&target) {
            target.summary.grants()
        } else {
            target.summary.grants().for_a_draft(&approved.unwrap_or_default())
        };
        let start = caller.run_start(target.pin.clone(), workflow.is_live(&target), grants, self.intent);
        let run = runtime.runs.start(&caller.scope, start, None, patience(self.wait_ms, PATIENCE)).await?;
        Ok(RunResult::new(run, caller))
    }
}

/// Run a workflow's cases, and say where each that fails first differs from what it expects.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowTest {
    pub flow_name: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
    /// Also try it on this many of the live revision's latest runs, with their recorded effects.
    pub replay: Option<u32>,
}

impl Operation for WorkflowTest {
    const NAME: &'static str = "workflow_test";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = TestReport;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<TestReport> {
        let workflow = Subject::find(runtime, caller, EntryKind::Workflow, &self.flow_name).await?;
        workflow.test(self.revision, self.replay).await
    }
}

/// Make a revision live. `flow` then runs it; runs in progress keep their revision.
/// It must have cases and pass them; if not, `status` is `refused` and `reasons` says what to mend.
/// A risky change is `pending_approval`: tell a person, since only they can decide it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowPromote {
    pub flow_name: EntryId,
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

impl Operation for WorkflowPromote {
    const NAME: &'static str = "workflow_promote";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = Promotion;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Promotion> {
        let workflow = Subject::find(runtime, caller, EntryKind::Workflow, &self.flow_name).await?;
        workflow.promote(self.revision, entries::goal(self.mode, self.percent)?, self.reason, self.ask_first).await
    }
}

/// Go back to a revision of a workflow that was live before or, if it has a canary, withdraw that.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowRollback {
    pub flow_name: EntryId,
    /// By default, the one before the live one.
    pub target_revision: Option<Revision>,
    /// Fail with `CONFLICT` unless this revision is the live one.
    pub expected_current_revision: Option<Revision>,
    /// Why, for the audit log.
    pub reason: Option<String>,
}

impl Operation for WorkflowRollback {
    const NAME: &'static str = "workflow_rollback";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    type Output = Rollback;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Rollback> {
        let workflow = Subject::find(runtime, caller, EntryKind::Workflow, &self.flow_name).await?;
        workflow.roll_back(self.target_revision, self.expected_current_revision, self.reason).await
    }
}

/// Get the files of a workflow's revision.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowSource {
    pub flow_name: EntryId,
    /// By default, the one compiled last.
    pub revision: Option<Revision>,
}

impl Operation for WorkflowSource {
    const NAME: &'static str = "workflow_source";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = SourceResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<SourceResult> {
        let workflow = Subject::find(runtime, caller, EntryKind::Workflow, &self.flow_name).await?;
        workflow.source(self.revision).await
    }
}

/// Get a workflow's revisions, which are live, canary and shadow, how often each has failed, and its latest failures in full.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkflowStatus {
    pub flow_name: EntryId,
}

impl Operation for WorkflowStatus {
    const NAME: &'static str = "workflow_status";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = EntryStatus;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<EntryStatus> {
        Subject::find(runtime, caller, EntryKind::Workflow, &self.flow_name).await?.status().await
    }
}
