//! What a person looks at to judge an entry or a run: its traffic, its users, its changes and the way a run has gone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::EntryKind;
use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Result, Revision, RunId, Timestamp};
use toolwright_store::CallBucket;

use super::{Nature, Operation};
use crate::history::{self, RunGraph};
use crate::{Caller, RevisionDiff, Runtime, fresh, release};

/// Get an entry's calls, failures and durations over time, by revision.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallStats {
    /// A script, a workflow or a tool.
    pub name: EntryId,
    /// How far back to look. 24 by default, and a year at most.
    pub hours: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallChart {
    pub from: Timestamp,
    pub to: Timestamp,
    pub bucket_ms: u64,
    /// Only those that have a call, oldest first.
    pub buckets: Vec<CallBucket>,
}

impl Operation for CallStats {
    const NAME: &'static str = "call_stats";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = CallChart;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<CallChart> {
        const BUCKETS: i64 = 60;
        let entry = runtime.catalog.named(&caller.scope, &self.name).await?;
        // With sixty of them, each has as many minutes as the chart has hours.
        let minutes = self.hours.unwrap_or(24).clamp(1, 366 * 24);
        let bucket_ms = i64::from(minutes) * 60_000;
        let end = (fresh::now().as_millis() / bucket_ms + 1) * bucket_ms;
        let [from, to] = [end - BUCKETS * bucket_ms, end].map(Timestamp::from_millis);
        runtime.calls.recorder.flush().await;
        let buckets = runtime.store.call_buckets(&caller.scope, &entry.id, from, minutes).await?;
        Ok(CallChart { from, to, bucket_ms: bucket_ms.unsigned_abs(), buckets })
    }
}

/// List the live entries that call this one by name, or read its read model.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EntryDependents {
    /// A script, a workflow or a tool.
    pub name: EntryId,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Dependents {
    pub dependents: Vec<Dependent>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Dependent {
    pub entry: EntryId,
    pub kind: EntryKind,
    pub revision: Revision,
}

impl Operation for EntryDependents {
    const NAME: &'static str = "entry_dependents";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = Dependents;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Dependents> {
        let entry = runtime.catalog.named(&caller.scope, &self.name).await?;
        let live = runtime.catalog.live(&caller.scope).await?;
        let dependents = live.dependents(&entry.id).into_iter().filter_map(|pin| {
            Some(Dependent { kind: live.summary(&pin.entry)?.kind(), entry: pin.entry, revision: pin.revision })
        });
        Ok(Dependents { dependents: dependents.collect() })
    }
}

/// Get a run's workflow as steps and the routes between them, with how often the run has been through each.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetRunGraph {
    pub run_id: RunId,
}

impl Operation for GetRunGraph {
    const NAME: &'static str = "run_graph";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = RunGraph;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunGraph> {
        history::run_graph(&runtime.runs, &caller.scope, &self.run_id).await
    }
}

/// Compare two revisions of an entry: their source, their schemas and their grants.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DiffRevisions {
    /// A script, a workflow or a tool.
    pub name: EntryId,
    /// By default the live one or, if that is `to`, the one that was live before it.
    pub from: Option<Revision>,
    /// By default, the one compiled last.
    pub to: Option<Revision>,
}

impl Operation for DiffRevisions {
    const NAME: &'static str = "revision_diff";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = RevisionDiff;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RevisionDiff> {
        let entry = runtime.catalog.named(&caller.scope, &self.name).await?;
        let (to, mut from) = (self.to.unwrap_or(entry.latest_revision), self.from.or(entry.live_revision));
        if self.from.is_none() && from == Some(to) {
            let others =
                runtime.store.revisions(&caller.scope, &entry.id).await?.into_iter().filter(|row| row.revision != to);
            from = others.filter_map(|row| row.released_as.zip(Some(row.revision))).max().map(|(_, revision)| revision);
        }
        release::diff(runtime, &caller.scope, &entry, from, to).await
    }
}
