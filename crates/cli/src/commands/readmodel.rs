//! `readmodel list` and `readmodel query`.

use toolwright_runtime::operations::{ListedReadModel, ListedReadModels, OrderBy, ReadmodelList, ReadmodelQuery, Rows};
use toolwright_server::Gateway;

use crate::arguments::Readmodel;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::table;

pub(super) async fn readmodel(context: &Context<'_>, command: Readmodel) -> Outcome {
    match command {
        Readmodel::List => {
            let listed = context.connected(async |connection| Ok(connection.send(ReadmodelList {}).await?)).await?;
            context.output.result(&listed, || list(&listed));
        }
        Readmodel::Query { id, key, conditions, order_by, limit, cursor } => {
            // Each goes as text, which the query parses where the field's schema allows none.
            let conditions = Some(conditions.into_iter().map(|(field, value)| (field, value.into())).collect());
            let query = ReadmodelQuery { id, key, conditions, order_by: order_by.map(OrderBy::Text), limit, cursor };
            let found = context.connected(async |connection| Ok(connection.send(query).await?)).await?;
            context.output.result(&found, || page(&found));
        }
    }
    Ok(Exit::Done)
}

fn list(listed: &ListedReadModels) -> String {
    if listed.read_models.is_empty() {
        return "No read models. One appears once its behaviour is promoted.".into();
    }
    let row = |ListedReadModel { contract, script_id }: &ListedReadModel| {
        [contract.id.clone(), script_id.to_string(), contract.description.clone()]
    };
    table(["READ MODEL", "FROM", "DESCRIPTION"], listed.read_models.iter().map(row))
}

fn page(found: &Rows) -> String {
    if found.rows.is_empty() {
        return "No rows.".into();
    }
    let rows = found.rows.iter().map(|row| [row.key.clone(), row.state_version.to_string(), row.data.to_string()]);
    let more = found.next_cursor.iter().map(|cursor| format!("\nMore rows: add `--cursor {cursor}`"));
    table(["KEY", "VERSION", "DATA"], rows) + &more.collect::<String>()
}
