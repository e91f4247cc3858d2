//! What the `script_*` and `workflow_*` operations have in common, which is all but the name of their id.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::case::Mock;
use toolwright_model::contract::ToolContract;
use toolwright_model::{Diagnostic, EntryId, Error, Result, Revision, Timestamp, json};
use toolwright_store::{AuditEntry, CallRecord, EntryRow, RevisionState, RunFilter, RunStatus};

use crate::cases::Rehearsal;
use crate::catalog::{Compiled, Provenance};
use crate::release::{Manner, Releaser};
use crate::{Caller, ListedTool, Promotion, Rollback, RunView, Runtime, TestReport};

const RECENT_FAILURES: u32 = 5;
const RECENT_HISTORY: u32 = 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CompileResult {
    pub success: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    pub diagnostics: Vec<Diagnostic>,
    /// What promoting the revision would list.
    pub tools: Vec<ListedTool>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PromotionMode {
    Live,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceResult {
    pub revision: Revision,
    pub source_files: SourceFiles,
    /// The names of its cases.
    pub cases: Vec<String>,
    /// What a script declares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<ToolContract>,
    pub tools: Vec<ListedTool>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntryStatus {
    pub live_revision: Option<Revision>,
    /// The one compiled last.
    pub latest_revision: Revision,
    /// Whether new calls and runs are refused. No operation halts an entry.
    pub halted: bool,
    pub revisions: Vec<RevisionStatus>,
    /// Newest first.
    pub recent_failures: Vec<RecentFailure>,
    /// Its latest compiles and releases, newest first.
    pub history: Vec<AuditEntry>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionStatus {
    pub revision: Revision,
    pub state: RevisionState,
    /// A workflow's calls are its runs that have ended.
    pub calls: u64,
    /// Bad arguments and deliberate refusals are not failures.
    pub failures: u64,
    pub created_at: Timestamp,
    pub created_by: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum RecentFailure {
    Call(Box<CallRecord>),
    Run(Box<RunView>),
}

/// An entry, as one caller addresses it.
pub(super) struct Subject<'a> {
    runtime: &'a Runtime,
    caller: &'a Caller,
    entry: EntryRow,
}

pub(super) async fn compile(
    runtime: &Runtime,
    caller: &Caller,
    kind: EntryKind,
    id: &EntryId,
    files: &SourceFiles,
) -> Result<CompileResult> {
    let drafted = runtime.catalog.draft(&runtime.builder, caller, kind, id, files, Provenance::Author).await?;
    Ok(CompileResult {
        success: drafted.output.is_some(),
        revision: drafted.output.as_ref().map(|compiled| compiled.pin.revision),
        tools: drafted.output.map(|compiled| compiled.tools()).unwrap_or_default(),
        diagnostics: drafted.diagnostics,
    })
}

/// The mocks of a dry run, or None for a real one.
pub(super) fn dry_run_mocks(dry_run: Option<bool>, mocks: Option<&Value>) -> Result<Option<Vec<Mock>>> {
    match (dry_run.unwrap_or_default(), mocks) {
        (true, mocks) => mocks.map_or(Ok(Vec::new()), toolwright_compile::mocks).map(Some),
        (false, None) => Ok(None),
        (false, Some(_)) => {
            Err(Error::invalid_request("`mocks` are only for a dry run").with_hint("add `dryRun: true`"))
        }
    }
}

impl<'a> Subject<'a> {
    pub(super) async fn find(runtime: &'a Runtime, caller: &'a Caller, kind: EntryKind, id: &EntryId) -> Result<Self> {
        Ok(Self { runtime, caller, entry: runtime.catalog.entry(&caller.scope, kind, id).await? })
    }

    pub(super) async fn revision(&self, revision: Option<Revision>) -> Result<Arc<Compiled>> {
        self.runtime.catalog.revision(&self.caller.scope, &self.entry, revision).await
    }

    pub(super) fn is_live(&self, compiled: &Compiled) -> bool {
        self.entry.live_revision == Some(compiled.pin.revision)
    }

    pub(super) async fn test(&self, revision: Option<Revision>) -> Result<TestReport> {
        Rehearsal::new(self.runtime, &self.caller.scope).test(&self.revision(revision).await?).await
    }

    pub(super) async fn promote(
        &self,
        revision: Option<Revision>,
        reason: Option<String>,
        ask_first: Option<bool>,
    ) -> Result<Promotion> {
        let manner = if ask_first == Some(true) { Manner::AskingFirst } else { Manner::Ordinary };
        Releaser { manner, ..self.releaser(reason) }.promote(&self.revision(revision).await?, None).await
    }

    pub(super) async fn roll_back(
        &self,
        target: Option<Revision>,
        expected: Option<Revision>,
        reason: Option<String>,
    ) -> Result<Rollback> {
        self.releaser(reason).roll_back(target, expected).await
    }

    pub(super) async fn source(&self, revision: Option<Revision>) -> Result<SourceResult> {
        let compiled = self.revision(revision).await?;
        let revision = compiled.pin.revision;
        Ok(SourceResult {
            revision,
            source_files: self
                .runtime
                .store
                .sources(&self.caller.scope, &self.entry.id, revision)
                .await?
                .unwrap_or_default(),
            cases: compiled.bundle.cases.iter().map(|case| case.name.clone()).collect(),
            contract: compiled.summary.contract(None).cloned(),
            tools: compiled.tools(),
        })
    }

    pub(super) async fn status(&self) -> Result<EntryStatus> {
        let (store, scope, id) = (&self.runtime.store, &self.caller.scope, &self.entry.id);
        self.runtime.calls.flush_records().await;
        let revisions = store.revisions(scope, id).await?.into_iter().map(|row| RevisionStatus {
            revision: row.revision,
            state: row.state,
            calls: row.calls,
            failures: row.failures,
            created_at: row.created_at,
            created_by: row.created_by,
        });
        Ok(EntryStatus {
            live_revision: self.entry.live_revision,
            latest_revision: self.entry.latest_revision,
            halted: false,
            revisions: revisions.collect(),
            recent_failures: self.recent_failures().await?,
            history: store.history(scope, id, RECENT_HISTORY).await?,
        })
    }

    async fn recent_failures(&self) -> Result<Vec<RecentFailure>> {
        let (store, scope, id) = (&self.runtime.store, &self.caller.scope, &self.entry.id);
        if self.entry.kind == EntryKind::Script {
            let calls = store.failed_calls(scope, id, RECENT_FAILURES).await?.into_iter();
            return Ok(calls
                .map(|call| RecentFailure::Call(Box::new(CallRecord { input: json::clipped(call.input), ..call })))
                .collect());
        }
        let filter =
            RunFilter { entry: Some(id), status: Some(RunStatus::Failed), before: None, limit: RECENT_FAILURES };
        let mut failures = Vec::new();
        for run in store.runs(scope, &filter).await? {
            failures
                .push(RecentFailure::Run(self.runtime.runs.view(scope, &run, std::time::Duration::ZERO).await?.into()));
        }
        Ok(failures)
    }

    fn releaser(&self, reason: Option<String>) -> Releaser<'_> {
        Releaser { runtime: self.runtime, caller: self.caller, entry: &self.entry, reason, manner: Manner::Ordinary }
    }
}
