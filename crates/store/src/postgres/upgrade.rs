//! Brings a database up to this binary's version, or refuses one that is past it. Any number of nodes may try at once.

use tokio_postgres::Client;
use toolwright_model::{Error, Result};

use super::{BEGIN_WRITING, dialect, failure};
use crate::migrations;

/// For `idle_session_timeout`, and infinite numerics.
const OLDEST_SERVER: i32 = 14;

/// Gives the cluster's id. On an error the connection must be dropped.
pub(super) async fn run(client: &Client, migrations: &[&str]) -> Result<String> {
    let version = begin(client).await?;
    migrate(client, version, migrations).await?;
    let cluster_id = client.query_one("SELECT cluster_id FROM toolwright", &[]).await.map_err(failure)?.get(0);
    client.batch_execute("COMMIT").await.map(|()| cluster_id).map_err(failure)
}

/// Begins a transaction, and gives the store's version, unless the database has no store.
pub(super) async fn begin(client: &Client) -> Result<Option<usize>> {
    client.batch_execute(BEGIN_WRITING).await.map_err(failure)?;
    let facts = "SELECT current_setting('server_version_num')::integer / 10000, current_setting('server_encoding'),
        EXISTS (SELECT FROM pg_tables WHERE schemaname = ANY (current_schemas(false)) AND tablename = 'toolwright')";
    let facts = client.query_one(facts, &[]).await.map_err(failure)?;
    let (server, encoding, has_store): (i32, &str, bool) = (facts.get(0), facts.get(1), facts.get(2));
    if server < OLDEST_SERVER || encoding != "UTF8" {
        return Err(Error::invalid_request(format!(
            "it is {encoding} on PostgreSQL {server}, and must be UTF8 on {OLDEST_SERVER} or later"
        )));
    }
    if !has_store {
        return Ok(None);
    }
    let version: i64 = client.query_one("SELECT version FROM toolwright", &[]).await.map_err(failure)?.get(0);
    Ok(Some(version as usize))
}

pub(super) async fn migrate(client: &Client, version: Option<usize>, migrations: &[&str]) -> Result<()> {
    let setup = version.is_none().then(|| include_str!("setup.sql").to_owned());
    let pending = migrations::pending(migrations, version.unwrap_or(0))?.iter().map(|sql| dialect::migration(sql));
    let conclusion = format!("UPDATE toolwright SET version = {}", migrations.len());
    let script = Vec::from_iter(setup.into_iter().chain(pending).chain([conclusion])).join("\n");
    client.batch_execute(&script).await.map_err(failure)
}
