//! Keeps the planner's idea of each table within a factor of two of the truth.
//!
//! On a small table any index looks as good as another, and a prepared statement keeps its plan until the table is
//! analysed again. Autovacuum may take a minute to do that, in which a lookup by key can come to read every row.

use std::time::Duration;

use deadpool_postgres::Pool;
use toolwright_model::Result;

use super::{failure, unreachable};

const INTERVAL: Duration = Duration::from_secs(1);

const OUTGROWN: &str = "SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'toolwright'::regclass) AND relkind = 'r'
    AND pg_has_role(relowner, 'USAGE')
    AND pg_relation_size(oid) / current_setting('block_size')::bigint > 2 * relpages::bigint + 2";

pub(super) async fn keep_current(pool: Pool) {
    loop {
        tokio::time::sleep(INTERVAL).await;
        // The session reports a store that cannot be reached.
        _ = analyse_outgrown(&pool).await;
    }
}

async fn analyse_outgrown(pool: &Pool) -> Result<()> {
    let client = pool.get().await.map_err(unreachable)?;
    let query = client.prepare_cached(OUTGROWN).await.map_err(failure)?;
    match client.query_one(&query, &[]).await.map_err(failure)?.get::<_, Option<&str>>(0) {
        Some(tables) => client.batch_execute(&format!("ANALYZE (SKIP_LOCKED) {tables}")).await.map_err(failure),
        None => Ok(()),
    }
}

#[cfg(all(test, feature = "testing"))]
mod tests {
    use toolwright_model::Scope;

    use super::super::dialect::Prepared;
    use super::*;
    use crate::storage::{Category, Location, select_heads};
    use crate::{Store, testing};

    #[tokio::test]
    async fn a_plan_for_an_empty_table_is_given_up_once_the_table_has_grown() {
        let folder = tempfile::tempdir().unwrap();
        let address = testing::database_for(&std::env::var("TOOLWRIGHT_TEST_POSTGRES").unwrap(), folder.path()).await;
        let address = address.unwrap();
        let _node = Store::connect(address.clone(), 1).await.unwrap();
        let client = address.pool(1).unwrap().get().await.unwrap();
        let location = Location { flow_name: "f".into(), stage_name: "s".into() };
        let query = select_heads(&Scope::default(), &[(Category::Record, "7")], &[(Category::Record, &location)]);
        let rows_read = async || {
            let count = "SELECT SUM(pg_stat_get_xact_tuples_returned(indexrelid))::bigint FROM pg_index
                WHERE indrelid = 'storage'::regclass";
            let so_far = async || client.query_one(count, &[]).await.unwrap().get::<_, i64>(0);
            client.batch_execute("BEGIN").await.unwrap();
            let before = so_far().await;
            Prepared::new(&client, &query).await.unwrap().rows(&client).await.unwrap();
            let read = so_far().await - before;
            client.batch_execute("COMMIT").await.map(|()| read).unwrap()
        };
        client.batch_execute("ALTER TABLE storage SET (autovacuum_enabled = false)").await.unwrap();
        for _ in 0..10 {
            assert_eq!(rows_read().await, 0);
        }
        let fill = "INSERT INTO storage SELECT 'default', 'record', n, 'f', 's', n, NULL, NULL, 4, 'null'
            FROM generate_series(1, 2000) n";
        client.batch_execute(fill).await.unwrap();
        let cured = async {
            while rows_read().await > 10 {
                tokio::time::sleep(INTERVAL / 10).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), cured).await.expect("it still reads the whole table");
    }
}
