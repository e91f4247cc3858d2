//! Runs statements on a PostgreSQL database that other nodes share: a pool of readers, one writer, and a session for
//! news and locks.

mod address;
mod dialect;
mod import;
mod session;
mod statistics;
mod upgrade;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Object, Pool, PoolError};
use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_postgres::error::SqlState;
use toolwright_model::error::root_cause;
use toolwright_model::{Error, ErrorCode, Result};

pub use self::address::Address;
use self::dialect::Prepared;
pub use self::import::import_store;
use self::session::Session;
use self::writer::Writer;
use crate::peers::Peers;
use crate::statement::{Database, Statement};
use crate::{Store, migrations};

/// Every transaction that writes begins so. Commits then happen one at a time, as on SQLite, and a condition that
/// reads many rows holds just as one that reads one.
const BEGIN_WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(1953461100, 0);";

/// How long a commit or a lock waits for a lost connection. A run whose commit fails loses the results of its requests.
const RECONNECTION: Duration = Duration::from_secs(5);

struct Postgres {
    readers: Pool,
    writer: Writer,
    session: Session,
    silence: Arc<Notify>,
    _upkeep: JoinSet<()>,
}

impl Store {
    /// Sets the database up if need be, and brings it up to date. It takes two connections besides the `readers`.
    pub async fn connect(address: Address, readers: usize) -> Result<Self> {
        let (writing, readers) = (address.pool(1)?, address.pool(readers)?);
        let client = writing.get().await.map_err(unreachable).map_err(|error| address.named(error))?;
        let cluster_id = upgrade::run(&client, migrations::ALL).await.map_err(|error| address.named(error))?;
        let silence = Arc::<Notify>::default();
        let session = Session::open(address, cluster_id, Arc::clone(&silence)).await?;
        let mut upkeep = JoinSet::new();
        upkeep.spawn(statistics::keep_current(readers.clone()));
        let writer = Writer::start(writing, Arc::clone(&silence));
        Ok(Self::on(Postgres { readers, writer, session, silence, _upkeep: upkeep }))
    }
}

impl Database for Postgres {
    fn read(&self, query: Statement) -> BoxFuture<'_, Result<Vec<Value>>> {
        Box::pin(async move {
            let client = self.readers.get().await.map_err(unreachable)?;
            let read = async { Prepared::new(&client, &query).await?.rows(&client).await.map_err(failure) };
            let rows = unless_silent(&self.silence, read).await;
            rows.unwrap_or_else(|| abandon(client))
        })
    }

    fn write(&self, statements: Vec<Statement>) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.writer.write(statements))
    }

    fn peers(&self) -> Option<&dyn Peers> {
        Some(&self.session)
    }
}

/// Nothing, if the session finds meanwhile that the server does not answer.
async fn unless_silent<T>(silence: &Notify, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = silence.notified() => None,
    }
}

/// Closes a connection that still owes a reply.
fn abandon<T>(client: Object) -> Result<T> {
    drop(Object::take(client));
    Err(lost())
}

fn lost() -> Error {
    Error::new(ErrorCode::StorageError, "the store failed: PostgreSQL does not answer")
}

/// The server's detail is left out, since it may quote a row.
fn failure(cause: tokio_postgres::Error) -> Error {
    let why = cause.as_db_error().map_or_else(|| root_cause(&cause), |cause| cause.message().into());
    let retryable = cause.code() != Some(&SqlState::PROGRAM_LIMIT_EXCEEDED);
    Error { retryable, ..Error::new(ErrorCode::StorageError, format!("the store failed: {why}")) }
}

fn unreachable(cause: PoolError) -> Error {
    match cause {
        PoolError::Backend(cause) => failure(cause),
        PoolError::Timeout(_) => lost(),
        other => Error::new(ErrorCode::StorageError, format!("the store failed: {other}")),
    }
}
