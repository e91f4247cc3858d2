//! Copies an embedded store into a database that has not been used, whole or not at all.

use std::path::Path;
use std::pin::pin;

use deadpool_postgres::ClientWrapper;
use rusqlite::OpenFlags;
use serde_json::Value;
use tokio_postgres::Client;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, Result};

use super::dialect::{Parameter, Prepared};
use super::{Address, failure, unreachable, upgrade};
use crate::peers::select_nodes;
use crate::storage::MOST_INDEXED_BYTES;
use crate::{migrations, sqlite};

/// `store` must be up to date.
pub async fn import_store(store: &Path, address: &Address) -> Result<()> {
    let source = sqlite::connect(store, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(sqlite::failure)?;
    let import = async {
        let client = address.pool(1)?.get().await.map_err(unreachable)?;
        let version = upgrade::begin(&client).await?;
        upgrade::migrate(&client, version, migrations::ALL).await?;
        if is_in_use(&client).await? {
            return Err(
                Error::conflict("it has a store").with_hint("restore into a new database, before any node starts")
            );
        }
        client
            .batch_execute("DELETE FROM storage_marks; UPDATE toolwright SET key_check = NULL")
            .await
            .map_err(failure)?;
        for table in tables() {
            let named = |error: Error| Error { message: format!("in `{table}`, {}", error.message), ..error };
            let explained = |error: Error| {
                unindexable(&source).filter(|_| table == "storage" && !error.retryable).unwrap_or_else(|| named(error))
            };
            copy(&source, &client, table).await.map_err(explained)?;
        }
        client.batch_execute("COMMIT; ANALYZE").await.map_err(failure)
    };
    import.await.map_err(|error| address.named(error))
}

/// A command that only looked, such as `status`, leaves a store that is as good as none.
async fn is_in_use(client: &ClientWrapper) -> Result<bool> {
    let filled =
        tables().filter(|table| *table != "storage_marks").map(|table| format!("EXISTS (SELECT FROM {table})"));
    let facts = format!("SELECT cluster_id, {} FROM toolwright", Vec::from_iter(filled).join(" OR "));
    let facts = client.query_one(&facts, &[]).await.map_err(failure)?;
    let nodes = select_nodes(facts.get(0));
    Ok(facts.get(1) || !Prepared::new(client, &nodes).await?.rows(client).await.map_err(failure)?.is_empty())
}

fn unindexable(source: &rusqlite::Connection) -> Option<Error> {
    let longest = "SELECT category, id, scope, length(CAST(id || flow_name || stage_name AS BLOB)) AS bytes
        FROM storage WHERE bytes > ?1 ORDER BY bytes DESC";
    let describe = |row: &rusqlite::Row<'_>| {
        let (category, id, scope): (String, String, String) = (row.get(0)?, row.get(1)?, row.get(2)?);
        Ok(format!(
            "the {category} `{}` in the scope `{scope}` has over {MOST_INDEXED_BYTES} bytes in its id and names",
            excerpt(&id)
        ))
    };
    let message = source.query_row(longest, [MOST_INDEXED_BYTES as i64], describe).ok()?;
    Some(Error::invalid_request(message).with_hint("have a workflow remove it, and then back the store up again"))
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
