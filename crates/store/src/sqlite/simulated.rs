//! A store with no threads of its own, so that a test decides when each statement runs and whether it does.

use std::path::Path;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;
use toolwright_model::{Error, Result};

use super::{connect, failure, rows, writer};
use crate::Store;
use crate::statement::{Database, Statement};

/// It outlives the stores that are opened on it, as a disk outlives a process.
#[derive(Clone)]
pub struct Disk(Arc<Mutex<Connection>>);

pub trait Controller: Send + Sync + 'static {
    /// Awaited before a read, and again after it.
    fn delay(&self) -> impl Future<Output = ()> + Send;

    /// Nothing is written unless this calls `commit`.
    fn write(&self, commit: impl FnOnce() -> Result<()> + Send) -> impl Future<Output = Result<()>> + Send;
}

struct Controlled<C>(Disk, Arc<C>);

impl Disk {
    /// The file must be a store that is up to date.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = connect(path, OpenFlags::default()).map_err(failure)?;
        connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF").map_err(failure)?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    pub fn store(&self, controller: Arc<impl Controller>) -> Store {
        Store::on(Controlled(self.clone(), controller))
    }

    /// What is stored at this very moment.
    pub fn query(&self, sql: &'static str, parameters: Vec<Value>) -> Result<Vec<Value>> {
        rows(&self.0.lock(), &Statement { sql, parameters, refusal: None, is_brief: false }).map_err(failure)
    }

    fn commit(&self, statements: &[Statement]) -> Result<()> {
        writer::flush(&mut self.0.lock(), [statements].into_iter()).map_err(failure)?.remove(0)
    }
}

impl<C: Controller> Database for Controlled<C> {
    fn read(&self, query: Statement) -> BoxFuture<'_, Result<Vec<Value>>> {
        Box::pin(async move {
            self.1.delay().await;
            let rows = self.0.query(query.sql, query.parameters);
            self.1.delay().await;
            rows
        })
    }

    fn write(&self, statements: Vec<Statement>) -> BoxFuture<'_, Result<()>> {
        let (disk, controller) = (self.0.clone(), Arc::clone(&self.1));
        let written = tokio::spawn(async move { controller.write(|| disk.commit(&statements)).await });
        Box::pin(async { written.await.map_err(Error::internal)? })
    }
}
