//! The schema, its migrations and its queries.
//!
//! There is one way to write: build a [`Commit`] and hand it to [`Store::commit`]. A commit is atomic and
//! conditional, and is on disk when the call returns. Each module here adds the reads and writes of a few tables.
//! Their SQL keeps to what SQLite and PostgreSQL share, and only `sqlite` and `postgres` know which one it runs on.

mod audit;
mod blobs;
mod call_minutes;
mod calls;
mod catalog;
mod census;
mod halts;
pub mod idempotency;
mod inbox;
pub mod instances;
mod journal;
mod migrations;
pub mod outbox;
pub mod peers;
mod pinned_cases;
#[cfg(feature = "postgres")]
pub mod postgres;
mod proposals;
pub mod rates;
pub mod read_models;
mod retention;
mod runs;
mod secrets;
mod sqlite;
mod statement;
pub mod storage;
#[cfg(feature = "testing")]
mod testing;
mod tokens;
mod trials;
mod usage;
mod waits;

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use toolwright_model::{Error, Result, Scope};

pub use crate::audit::{AuditAction, AuditEntry, AuditRow};
pub use crate::call_minutes::CallBucket;
pub use crate::calls::{CallFilter, CallRecord, Circumstances, Counts, Verdict};
pub use crate::catalog::{EntryRow, LiveRow, NewRevision, Release, RevisionRow, RevisionState, Withdrawal};
pub use crate::census::Census;
pub use crate::halts::Halt;
pub use crate::inbox::{Due, Letter};
pub use crate::journal::{JournalWriter, StoredJournal};
use crate::outbox::Lane;
use crate::peers::News;
pub use crate::proposals::{ProposalRow, ProposalState};
pub use crate::retention::Expiry;
pub use crate::runs::{RunFilter, RunStatus};
pub use crate::secrets::{SecretBinding, SecretRow};
use crate::sqlite::Sqlite;
pub use crate::sqlite::copy_store;
#[cfg(feature = "testing")]
pub use crate::sqlite::simulated;
use crate::statement::{Database, Statement};
pub use crate::tokens::TokenRow;
pub use crate::trials::{Trial, TrialKind};
pub use crate::usage::Spending;
pub use crate::waits::WaitRow;

pub struct Store {
    database: Box<dyn Database>,
    doorbell: OnceLock<Box<dyn Fn(Lane) + Send + Sync>>,
}

/// Writes that happen together or not at all.
#[derive(Default)]
pub struct Commit {
    statements: Vec<Statement>,
    /// Those that it sends something to.
    lanes: HashSet<Lane>,
    /// What it has to tell other nodes, if there are any.
    news: Vec<News>,
    /// To be logged once it has gone through.
    audited: Vec<(Scope, AuditRow)>,
}

impl Store {
    /// Creates the database if need be and brings it up to date. The caller must be its only writer.
    pub fn open(path: &Path) -> Result<Self> {
        Sqlite::open(path, migrations::ALL).map(Self::on)
    }

    fn on(database: impl Database + 'static) -> Self {
        Self { database: Box::new(database), doorbell: OnceLock::new() }
    }

    /// Fails with `CONFLICT`, and writes nothing, if something that the commit was built on has since changed.
    pub async fn commit(&self, mut commit: Commit) -> Result<()> {
        self.database.peers().into_iter().for_each(|peers| commit.spread_news(peers));
        if !commit.statements.is_empty() {
            self.database.write(commit.statements).await?;
        }
        commit.audited.iter().for_each(|(scope, row)| row.log(scope));
        if let Some(ring) = self.doorbell.get() {
            commit.lanes.into_iter().for_each(ring);
        }
        Ok(())
    }

    async fn all<T: DeserializeOwned>(&self, query: Statement) -> Result<Vec<T>> {
        self.database.read(query).await?.into_iter().map(statement::decode).collect()
    }

    /// The column `body` of each row, which holds JSON.
    async fn bodies<T: DeserializeOwned>(&self, query: Statement) -> Result<Vec<T>> {
        let rows = self.database.read(query).await?;
        rows.iter().map(|row| statement::from_json(row["body"].as_str().unwrap_or_default())).collect()
    }

    /// The column `value` of each row.
    async fn values<T: DeserializeOwned>(&self, query: Statement) -> Result<Vec<T>> {
        self.database.read(query).await?.into_iter().map(|mut row| statement::decode(row["value"].take())).collect()
    }

    async fn first<T: DeserializeOwned>(&self, query: Statement) -> Result<Option<T>> {
        Ok(self.all(query).await?.into_iter().next())
    }
}

impl Commit {
    /// Adds the writes and the conditions of another.
    pub fn extend(&mut self, other: Self) {
        self.statements.extend(other.statements);
        self.lanes.extend(other.lanes);
        self.news.extend(other.news);
        self.audited.extend(other.audited);
    }

    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    /// Of the text that it writes.
    pub fn bytes(&self) -> usize {
        self.statements
            .iter()
            .flat_map(|statement| &statement.parameters)
            .filter_map(|value| value.as_str())
            .map(str::len)
            .sum()
    }

    fn push(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// The commit goes through only if this statement changes a row. `conflict` says what it means if it does not.
    fn require(&mut self, statement: Statement, conflict: String) {
        self.push(Statement { refusal: Some(Error::conflict(conflict)), ..statement });
    }
}
