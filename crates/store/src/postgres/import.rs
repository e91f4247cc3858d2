//! Copies an embedded store into an empty database, whole or not at all.

use std::path::Path;
use std::pin::pin;

use rusqlite::OpenFlags;
use serde_json::Value;
use tokio_postgres::Client;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use toolwright_model::{Error, Result};

use super::dialect::Parameter;
use super::{Address, failure, upgrade};
use crate::{migrations, sqlite};

/// `store` must be up to date.
pub async fn import_store(store: &Path, address: &Address) -> Result<()> {
    let source = sqlite::connect(store, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(sqlite::failure)?;
    let import = async {
        let (client, connection) = address.connect().await?;
        tokio::spawn(connection);
        if upgrade::begin(&client).await?.is_some() {
            return Err(
                Error::conflict("it has a store").with_hint("restore into a new database, before any node starts")
            );
        }
        upgrade::migrate(&client, None, migrations::ALL).await?;
        client.batch_execute("DELETE FROM storage_marks").await.map_err(failure)?;
        for table in tables() {
            let named = |error: Error| Error { message: format!("in `{table}`, {}", error.message), ..error };
            copy(&source, &client, table).await.map_err(named)?;
        }
        client.batch_execute("COMMIT; ANALYZE").await.map_err(failure)
    };
    import.await.map_err(|error| address.named(error))
}

/// In the order that they were made, so each comes after those that it refers to.
fn tables() -> impl Iterator<Item = &'static str> {
    let lines = migrations::ALL.iter().flat_map(|migration| migration.lines());
    lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next())
}

async fn copy(source: &rusqlite::Connection, client: &Client, table: &str) -> Result<()> {
    let shape = client.prepare(&format!("SELECT * FROM {table}")).await.map_err(failure)?;
    let (names, types): (Vec<_>, Vec<_>) =
        shape.columns().iter().map(|column| (column.name(), column.type_().clone())).unzip();
    let mut query = source.prepare(&format!("SELECT {} FROM {table}", names.join(", "))).map_err(sqlite::failure)?;
    let sink = client.copy_in(&format!("COPY {table} FROM STDIN BINARY")).await.map_err(failure)?;
    let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
    let cells = |row: &rusqlite::Row<'_>| (0..names.len()).map(|index| sqlite::cell(row, index)).collect();
    for row in query.raw_query().mapped(cells) {
        let row: Vec<Value> = row.map_err(sqlite::failure)?;
        writer.as_mut().write_raw(row.iter().map(Parameter)).await.map_err(failure)?;
    }
    writer.finish().await.map(drop).map_err(failure)
}
