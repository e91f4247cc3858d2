//! An operator's view of a whole scope, and the means to stop any of it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Result, Revision, Scope};
use toolwright_store::{AuditAction, AuditRow, Commit, Halt};

use super::{Nature, Operation};
pub use crate::quotas::{Quota, QuotaUse};
use crate::release::{self, Releaser};
pub use crate::retention::Pruned;
use crate::{Caller, Runtime, retention};

/// The kill switch. New calls and runs get `HALTED`, code is stopped, and runs are held where they are until `unhalt`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HaltEntry {
    /// A script, a workflow or a tool. Without it, the whole scope.
    pub name: Option<EntryId>,
    /// Why, for the audit log and for callers.
    pub reason: Option<String>,
}

/// Lift a halt. Lifting the scope's leaves those of its entries.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Unhalt {
    /// A script, a workflow or a tool. Without it, the whole scope.
    pub name: Option<EntryId>,
    /// Why, for the audit log.
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Halts {
    /// All that are now in force in the scope.
    pub halts: Vec<Halt>,
}

impl Operation for HaltEntry {
    const NAME: &'static str = "halt";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Halts;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Halts> {
        release::halt(runtime, caller, entry_id(runtime, caller, self.name).await?.as_ref(), self.reason).await?;
        Ok(Halts { halts: runtime.store.halts(&caller.scope).await? })
    }
}

impl Operation for Unhalt {
    const NAME: &'static str = "unhalt";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Halts;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Halts> {
        release::unhalt(runtime, caller, entry_id(runtime, caller, self.name).await?.as_ref(), self.reason).await?;
        Ok(Halts { halts: runtime.store.halts(&caller.scope).await? })
    }
}

/// Take an entry out of service, and keep its history. It is refused while a live entry depends on it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Retire {
    /// A script, a workflow or a tool.
    pub name: EntryId,
    /// Why, for the audit log.
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Retired {
    pub entry: EntryId,
    /// The one that was live.
    pub previous_revision: Option<Revision>,
}

impl Operation for Retire {
    const NAME: &'static str = "retire";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Retired;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Retired> {
        let entry = runtime.catalog.named(&caller.scope, &self.name).await?;
        Releaser::new(runtime, caller, &entry, self.reason).retire().await?;
        Ok(Retired { entry: entry.id, previous_revision: entry.live_revision })
    }
}

/// List who did what and why, newest first.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AuditList {
    /// Only what concerns this script, workflow or tool.
    pub name: Option<EntryId>,
    /// 100 by default, and 1000 at most.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditLog {
    pub entries: Vec<AuditRow>,
    /// Present if there are more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl Operation for AuditList {
    const NAME: &'static str = "audit_list";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = AuditLog;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<AuditLog> {
        let (entry, limit) = (entry_id(runtime, caller, self.name).await?, self.limit.unwrap_or(100).clamp(1, 1_000));
        let mut entries = runtime.store.audit(&caller.scope, entry.as_ref(), self.cursor.as_deref(), limit + 1).await?;
        let has_more = entries.len() > limit as usize;
        entries.truncate(limit as usize);
        Ok(AuditLog { next_cursor: entries.last().filter(|_| has_more).map(|last| last.what.id.clone()), entries })
    }
}

/// Get how much of each quota the scope has used, and what in it is halted.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Usage {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScopeUsage {
    pub scope: Scope,
    pub quotas: BTreeMap<Quota, QuotaUse>,
    pub halts: Vec<Halt>,
}

impl Operation for Usage {
    const NAME: &'static str = "usage";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = ScopeUsage;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ScopeUsage> {
        let scope = caller.scope.clone();
        Ok(ScopeUsage { quotas: runtime.quotas.usage(&scope).await?, halts: runtime.store.halts(&scope).await?, scope })
    }
}

/// Remove the scope's runs that ended long ago, and its old call records. `serve` and `mcp` do so every hour.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PruneRuns {
    /// By default, `[retention] runs_days`.
    pub older_than_days: Option<u32>,
}

impl Operation for PruneRuns {
    const NAME: &'static str = "prune";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Pruned;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Pruned> {
        let days = self.older_than_days.unwrap_or(runtime.config.retention.runs_days.get());
        runtime.calls.recorder.flush().await;
        // First, so that nothing can go without a word of who asked.
        let (audit, mut commit) =
            (caller.audit(AuditAction::Prune, None, Some(format!("older than {days} days"))), Commit::default());
        commit.audit(&caller.scope, None, &audit);
        runtime.store.commit(commit).await?;
        retention::prune(&runtime.store, &caller.scope, days).await
    }
}

async fn entry_id(runtime: &Runtime, caller: &Caller, name: Option<EntryId>) -> Result<Option<EntryId>> {
    let Some(name) = name else { return Ok(None) };
    Ok(Some(runtime.catalog.named(&caller.scope, &name).await?.id))
}
