//! What the nodes that share a store tell each other through it, and how they take turns.
//!
//! Nothing here keeps data right. The conditions of commits do that, so news may be lost and a lock may lapse.

use std::collections::HashSet;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::broadcast;
use toolwright_model::{EntryId, Result, RunId, Scope};

use crate::statement::{Statement, json_column, sql, to_json};
use crate::{Commit, Store};

/// Of something that nodes keep a copy of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    /// A new revision, or another live one, or its trials.
    Entry(Scope, EntryId),
    Halts(Scope),
    Tokens,
}

#[derive(Deserialize)]
pub struct NumberedChange {
    pub number: u64,
    #[serde(deserialize_with = "json_column")]
    pub subject: Change,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum News {
    /// [`Store::changes`] has it too.
    Changed(Change),
    Appended(Scope, RunId),
    Posted(RunId),
    /// From [`Store::tell`].
    Remark(Value),
    /// The connection was lost for a while, and any news with it.
    Missed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Shared,
    Exclusive,
}

/// Keeps out other nodes, but not the other tasks of its own. It lapses if its node falls silent.
#[derive(Default)]
pub struct Lock {
    pub(crate) _held: Option<Box<dyn Send + Sync>>,
}

pub(crate) trait Peers: Send + Sync {
    fn cluster_id(&self) -> &str;

    /// The others hear of it when the statement's transaction commits.
    fn telling(&self, news: &News) -> Statement;

    fn listen(&self) -> broadcast::Receiver<News>;

    /// From now on its session goes by [`node_name`].
    fn announce(&self);

    fn lock(&self, name: String, access: Access) -> BoxFuture<'_, Result<Lock>>;
}

impl Store {
    /// The same for all nodes, and absent if this process is the store's only writer.
    pub fn cluster_id(&self) -> Option<&str> {
        self.database.peers().map(Peers::cluster_id)
    }

    pub fn is_shared(&self) -> bool {
        self.database.peers().is_some()
    }

    /// The news of other nodes, from now on. With none, it ends at once.
    pub fn listen(&self) -> broadcast::Receiver<News> {
        self.database.peers().map_or_else(|| broadcast::channel(1).1, Peers::listen)
    }

    /// It is not stored, and must be under 7 KiB as JSON.
    pub async fn tell(&self, remark: Value) -> Result<()> {
        let Some(peers) = self.database.peers() else { return Ok(()) };
        self.database.read(peers.telling(&News::Remark(remark))).await.map(drop)
    }

    /// Waits for as long as another node has it.
    pub async fn lock(&self, name: &[&str], access: Access) -> Result<Lock> {
        let Some(peers) = self.database.peers() else { return Ok(Lock::default()) };
        peers.lock(to_json(&name), access).await
    }

    /// From now on, and for as long as it is in touch, this process is among those that [`Self::has_nodes`] looks for.
    pub fn announce_node(&self) {
        self.database.peers().into_iter().for_each(Peers::announce);
    }

    pub async fn has_nodes(&self) -> Result<bool> {
        let Some(cluster_id) = self.cluster_id() else { return Ok(false) };
        Ok(!self.database.read(select_nodes(cluster_id)).await?.is_empty())
    }

    /// The first that was ever proposed. Only a shared store has one.
    pub async fn agree_on_key_check(&self, proposed: &str) -> Result<String> {
        let stored = async || {
            self.values::<String>(sql!("SELECT key_check AS value FROM toolwright WHERE key_check IS NOT NULL")).await
        };
        if let Some(check) = stored().await?.pop() {
            return Ok(check);
        }
        self.database
            .write(vec![sql!("UPDATE toolwright SET key_check = $1 WHERE key_check IS NULL", proposed)])
            .await?;
        Ok(stored().await?.pop().unwrap_or_default())
    }

    /// The latest of each subject, oldest first.
    pub async fn changes(&self, after: u64) -> Result<Vec<NumberedChange>> {
        self.all(sql!("SELECT * FROM changes WHERE number > $1 ORDER BY number", after)).await
    }
}

impl Commit {
    pub fn note_change(&mut self, change: Change) {
        self.news.push(News::Changed(change));
    }

    pub(crate) fn spread_news(&mut self, peers: &dyn Peers) {
        for news in HashSet::<News>::from_iter(std::mem::take(&mut self.news)) {
            if let News::Changed(subject) = &news {
                self.push(sql!(
                    "INSERT INTO changes (subject, number) VALUES ($1, (SELECT COALESCE(MAX(number), 0) + 1 FROM changes))
                     ON CONFLICT (subject) DO UPDATE SET number = excluded.number",
                    to_json(subject)
                ));
            }
            self.push(peers.telling(&news));
        }
    }
}

/// The `application_name` of one session of each process that takes a share of the cluster's work.
pub(crate) fn node_name(cluster_id: &str) -> String {
    format!("toolwright node {:.36}", cluster_id.replace(|char: char| !char.is_ascii_alphanumeric(), "-"))
}

pub(crate) fn select_nodes(cluster_id: &str) -> Statement {
    sql!(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1",
        node_name(cluster_id)
    )
}
