//! What the `script_*` and `workflow_*` operations have in common, which is all but the name of their id.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::case::Mock;
use toolwright_model::contract::ToolContract;
use toolwright_model::grants::Grants;
use toolwright_model::{Diagnostic, EntryId, Error, Result, Revision};
use toolwright_store::EntryRow;

use super::EntryStatus;
use crate::cases::Rehearsal;
use crate::catalog::{Compiled, Provenance};
use crate::history::Replayer;
use crate::release::{Goal, Manner, Releaser};
use crate::{Caller, ListedTool, Promotion, Rollback, Runtime, TestReport};

const DEFAULT_CANARY_PERCENT: u32 = 10;
const MOST_REPLAYED: u32 = 1_000;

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
    Shadow,
    Canary,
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
    /// What each of a behaviour's commands declares.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<ToolContract>,
    #[serde(default)]
    pub grants: Grants,
    pub tools: Vec<ListedTool>,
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
    let drafted = runtime.draft(caller, kind, id, files, Provenance::Author).await?;
    Ok(CompileResult {
        success: drafted.output.is_some(),
        revision: drafted.output.as_ref().map(|compiled| compiled.pin.revision),
        tools: drafted.output.map(|compiled| compiled.tools()).unwrap_or_default(),
        diagnostics: drafted.diagnostics,
    })
}

pub(super) fn goal(mode: Option<PromotionMode>, percent: Option<u32>) -> Result<Goal> {
    match (mode, percent) {
        (None | Some(PromotionMode::Live), None) => Ok(Goal::Live),
        (Some(PromotionMode::Shadow), None) => Ok(Goal::Shadow),
        (Some(PromotionMode::Canary), percent) => match percent.unwrap_or(DEFAULT_CANARY_PERCENT) {
            percent @ 1..=100 => Ok(Goal::Canary { percent: percent as u8 }),
            percent => Err(Error::invalid_request(format!("`percent` is {percent}, and must be from 1 to 100"))),
        },
        (_, Some(_)) => {
            Err(Error::invalid_request("`percent` is only for a canary").with_hint("add `mode: \"canary\"`"))
        }
    }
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

    pub(super) async fn rehearsal(&self) -> Result<Rehearsal<'a>> {
        self.runtime
            .quotas
            .check_authors_cpu(self.caller)
            .await
            .map(|()| Rehearsal::new(self.runtime, &self.caller.scope))
    }

    pub(super) async fn test(&self, revision: Option<Revision>, replay: Option<u32>) -> Result<TestReport> {
        if replay.is_some_and(|count| count > MOST_REPLAYED) {
            return Err(Error::invalid_request(format!("`replay` is at most {MOST_REPLAYED} calls")));
        }
        let (scope, target) = (&self.caller.scope, self.revision(revision).await?);
        let mut report = self.rehearsal().await?.test(&target).await?;
        report.replay = match (replay, self.runtime.catalog.live(scope).await?.pin(&self.entry.id)) {
            (Some(count), Some(live)) => Some(Replayer::new(self.runtime, scope).latest(&live, count, &target).await?),
            (wanted, _) => wanted.map(|_| Default::default()),
        };
        Ok(report)
    }

    pub(super) async fn promote(
        &self,
        revision: Option<Revision>,
        goal: Goal,
        reason: Option<String>,
        ask_first: Option<bool>,
    ) -> Result<Promotion> {
        self.runtime.quotas.check_authors_cpu(self.caller).await?;
        let manner = if ask_first == Some(true) { Manner::AskingFirst } else { Manner::Ordinary };
        Releaser { manner, ..self.releaser(reason) }.promote(&self.revision(revision).await?, goal, None).await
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
            commands: compiled.summary.behavior().map(|behavior| behavior.commands.clone()).unwrap_or_default(),
            grants: compiled.summary.grants(),
            tools: compiled.tools(),
        })
    }

    pub(super) async fn status(&self) -> Result<EntryStatus> {
        EntryStatus::of(self.runtime, &self.caller.scope, &self.entry).await
    }

    fn releaser(&self, reason: Option<String>) -> Releaser<'_> {
        Releaser::new(self.runtime, self.caller, &self.entry, reason)
    }
}
