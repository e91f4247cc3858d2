//! Runs statements on an embedded SQLite database: one writer, and a few readers beside it.

mod copy;
#[cfg(test)]
mod costs;
#[cfg(feature = "testing")]
pub mod simulated;
mod upgrade;
mod writer;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{Null, ValueRef};
use rusqlite::{CachedStatement, Connection, OpenFlags};
use serde_json::Value;
use tokio::sync::Semaphore;
use toolwright_model::{Error, ErrorCode, Result};

pub use self::copy::copy_store;
use self::writer::Writer;
use crate::statement::{Database, Statement};

const READERS: usize = 4;

pub(crate) struct Sqlite {
    // Declared before the writer, so that it closes last and can fold the write-ahead log into the database.
    readers: Arc<Readers>,
    writer: Writer,
}

struct Readers {
    path: PathBuf,
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<Connection>>,
}

impl Sqlite {
    pub(crate) fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let named = |error: Error| Error { message: format!("{}: {error}", path.display()), ..error };
        let mut connection = connect(path, OpenFlags::default()).map_err(failure).map_err(named)?;
        upgrade::run(&mut connection, path, migrations).map_err(named)?;
        let readers = Readers { path: path.into(), turns: Arc::new(Semaphore::new(READERS)), idle: Mutex::default() };
        Ok(Self { readers: Arc::new(readers), writer: Writer::start(connection)? })
    }
}

impl Database for Sqlite {
    fn read(&self, query: Statement) -> BoxFuture<'_, Result<Vec<Value>>> {
        Box::pin(Arc::clone(&self.readers).read(query))
    }

    fn write(&self, statements: Vec<Statement>) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.writer.write(statements))
    }
}

impl Readers {
    async fn read(self: Arc<Self>, query: Statement) -> Result<Vec<Value>> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.map_err(Error::internal)?;
        let is_brief = query.is_brief;
        let read = move || {
            let idle = self.idle.lock().pop();
            let connection = idle.map_or_else(|| connect(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY), Ok)?;
            let rows = rows(&connection, &query);
            self.idle.lock().push(connection);
            drop(turn);
            rows
        };
        if is_brief { read() } else { tokio::task::spawn_blocking(read).await.map_err(Error::internal)? }
            .map_err(failure)
    }
}

pub(crate) fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, flags - OpenFlags::SQLITE_OPEN_URI)?;
    connection.set_prepared_statement_cache_capacity(128);
    // Otherwise a statement whose plan could depend on a parameter, such as a `LIMIT`, is prepared anew for each use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // `fullfsync` matters on macOS only, where a plain fsync stops at the drive's cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;")?;
    Ok(connection)
}

fn rows(connection: &Connection, query: &Statement) -> rusqlite::Result<Vec<Value>> {
    let mut prepared = prepare(connection, query)?;
    let names: Vec<String> = prepared.column_names().map(String::from).collect();
    let object = |row: &rusqlite::Row<'_>| {
        names.iter().enumerate().map(|(index, name)| Ok((name.clone(), cell(row, index)?))).collect()
    };
    prepared.raw_query().mapped(object).collect()
}

pub(crate) fn cell(row: &rusqlite::Row<'_>, index: usize) -> rusqlite::Result<Value> {
    match row.get_ref(index)? {
        ValueRef::Null => Ok(Value::Null),
        ValueRef::Integer(number) => Ok(number.into()),
        _ => row.get(index).map(Value::String),
    }
}

fn prepare<'c>(connection: &'c Connection, statement: &Statement) -> rusqlite::Result<CachedStatement<'c>> {
    thread_local!(static TRANSLATED: RefCell<HashMap<*const str, String>> = RefCell::default());
    // SQLite reads `$2` as a name, numbered by where it first appears. Its spelling of a position is `?2`.
    let translate = || statement.sql.replace('$', "?").replace("--sqlite", "");
    let mut prepared = TRANSLATED
        .with_borrow_mut(|known| connection.prepare_cached(known.entry(statement.sql).or_insert_with(translate)))?;
    for (parameter, position) in statement.parameters.iter().zip(1_usize..) {
        match (parameter, parameter.as_i64()) {
            (_, Some(number)) => prepared.raw_bind_parameter(position, number),
            (Value::String(text), _) => prepared.raw_bind_parameter(position, text),
            (Value::Null, _) => prepared.raw_bind_parameter(position, Null),
            _ => Err(rusqlite::Error::ToSqlConversionFailure(format!("{parameter} fits no column").into())),
        }?;
    }
    Ok(prepared)
}

pub(crate) fn failure(cause: rusqlite::Error) -> Error {
    Error::new(ErrorCode::StorageError, format!("the store failed: {cause}"))
}
