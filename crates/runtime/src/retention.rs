//! Removes ended runs, call records and their charts once they are old. Nothing else is ever pruned.

use std::num::NonZeroU32;
use std::sync::Weak;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::{Result, Scope, Timestamp};
use toolwright_store::{Commit, Expiry, Store};

use crate::{Runtime, fresh};

const INTERVAL: Duration = Duration::from_secs(60 * 60);
const DAY_MS: i64 = 24 * 60 * 60 * 1_000;

/// In one commit, which other commits wait behind.
const RUNS_AT_ONCE: u32 = 50;
const CALLS_AT_ONCE: u32 = 1_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RetentionConfig {
    pub runs_days: NonZeroU32,
}

impl Default for RetentionConfig {
    fn default() -> Self {
        Self { runs_days: NonZeroU32::new(30).expect("it is not 0") }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pruned {
    pub runs: usize,
    /// Besides those that went with their run.
    pub calls: usize,
}

/// Prunes now, and then every hour.
pub(crate) async fn enforce(runtime: Weak<Runtime>) {
    while let Some(runtime) = runtime.upgrade() {
        if let Err(error) = prune_all(&runtime.store, runtime.config.retention.runs_days.get()).await {
            tracing::warn!("old runs could not be pruned: {error}");
        }
        drop(runtime);
        tokio::time::sleep(INTERVAL).await;
    }
}

/// A halted scope is left whole: it has been restored, or somebody is looking into it.
async fn prune_all(store: &Store, days: u32) -> Result<()> {
    for scope in store.scopes().await? {
        if store.halts(&scope).await?.iter().all(|halt| halt.name.is_some()) {
            prune(store, &scope, days).await?;
        }
    }
    Ok(())
}

pub(crate) async fn prune(store: &Store, scope: &Scope, days: u32) -> Result<Pruned> {
    let cutoff = Timestamp::from_millis((fresh::now().as_millis() - i64::from(days) * DAY_MS).max(0));
    let mut runs = 0;
    // A pass frees the runs that were called or retried by those that it removes.
    while let removed @ 1.. = remove_runs(store, scope, cutoff).await? {
        runs += removed;
    }
    let mut commit = Commit::default();
    commit.remove_call_minutes(scope, cutoff);
    store.commit(commit).await?;
    Ok(Pruned { runs, calls: remove_calls(store, scope, cutoff).await? })
}

async fn remove_runs(store: &Store, scope: &Scope, cutoff: Timestamp) -> Result<usize> {
    let (mut after, before, mut removed) = (String::from("RUN-"), fresh::id_prefix("RUN", cutoff), 0);
    loop {
        let expiry = Expiry { scope, cutoff, ids: (&after, &before), limit: RUNS_AT_ONCE };
        let (page, mut commit) = (store.expired_runs(&expiry, fresh::now()).await?, Commit::default());
        let Some(last) = page.last() else { return Ok(removed) };
        page.iter().for_each(|run| commit.remove_run(run));
        store.commit(commit).await?;
        (after, removed) = (last.to_string(), removed + page.len());
    }
}

async fn remove_calls(store: &Store, scope: &Scope, cutoff: Timestamp) -> Result<usize> {
    let (mut after, before, mut removed) = (String::from("CALL-"), fresh::id_prefix("CALL", cutoff), 0);
    loop {
        let expiry = Expiry { scope, cutoff, ids: (&after, &before), limit: CALLS_AT_ONCE };
        let (page, mut commit) = (store.expired_calls(&expiry).await?, Commit::default());
        let Some(last) = page.last() else { return Ok(removed) };
        page.iter().for_each(|call| commit.remove_call(call));
        store.commit(commit).await?;
        (after, removed) = (last.to_string(), removed + page.len());
    }
}
