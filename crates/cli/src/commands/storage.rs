//! `storage`: looking at Artifacts and Records.

use serde::Serialize;
use toolwright_model::Error;
use toolwright_runtime::StorageItem;
use toolwright_runtime::operations::{GetArtifact, GetRecord, ListArtifacts, ListRecords, StoragePage, StorageQuery};
use toolwright_server::Gateway;

use super::status::or_dash;
use crate::arguments::{Storage, StorageListing};
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{Output, fields, plain, pretty, table};

pub(super) async fn storage(context: &Context<'_>, command: Storage) -> Outcome {
    let output = context.output;
    let shown = context.connected(async |connection| match command {
        Storage::Artifacts(listing) => {
            let listed = connection.send(ListArtifacts(listing.into())).await?;
            output.result(&listed, || list("Artifacts", &listed.artifacts, artifacts));
            Ok(Exit::Done)
        }
        Storage::Records(listing) => {
            let listed = connection.send(ListRecords(listing.into())).await?;
            output.result(&listed, || list("Records", &listed.records, records));
            Ok(Exit::Done)
        }
        Storage::Artifact { id, workflow, stage } => {
            let wanted = match &id {
                Some(id) => format!("Artifact `{id}`"),
                None => format!("Artifact at stage `{}` of `{}`", or_dash(stage.as_ref()), or_dash(workflow.as_ref())),
            };
            let found =
                connection.send(GetArtifact { artifact_id: id, flow_name: workflow, stage_name: stage }).await?;
            show(output, &found, found.artifact.as_ref(), &wanted)
        }
        Storage::Record { id } => {
            let found = connection.send(GetRecord { record_id: id.clone() }).await?;
            show(output, &found, found.record.as_ref(), &format!("Record `{id}`"))
        }
    });
    shown.await
}

impl From<StorageListing> for StorageQuery {
    fn from(StorageListing { workflow, stage, limit, cursor }: StorageListing) -> Self {
        Self { flow_name: workflow, stage_name: stage, limit, cursor }
    }
}

fn list(plural: &str, page: &StoragePage, tabulate: fn(&[StorageItem]) -> String) -> String {
    if page.data.is_empty() {
        return format!("No {plural}.");
    }
    let more = page.next_cursor.iter().map(|cursor| format!("\nOlder {plural}: add `--cursor {cursor}`"));
    tabulate(&page.data) + &more.collect::<String>()
}

fn artifacts(items: &[StorageItem]) -> String {
    let rows = items.iter().cloned().map(|item| {
        [item.id, item.location.flow_name, item.location.stage_name, or_dash(item.revision), or_dash(item.updated_at)]
    });
    table(["ID", "WORKFLOW", "STAGE", "REVISION", "UPDATED"], rows)
}

fn records(items: &[StorageItem]) -> String {
    let row =
        |item: StorageItem| [item.id, item.location.flow_name, item.location.stage_name, item.created_at.to_string()];
    table(["ID", "WORKFLOW", "STAGE", "CREATED"], items.iter().cloned().map(row))
}

fn show(output: Output, result: &impl Serialize, item: Option<&StorageItem>, wanted: &str) -> Outcome {
    let item = item.ok_or_else(|| Error::not_found(format!("there is no {wanted}")))?;
    let known = [
        ("Id", Some(item.id.clone())),
        ("Workflow", Some(item.location.flow_name.clone())),
        ("Stage", Some(item.location.stage_name.clone())),
        ("Revision", item.revision.map(|revision| revision.to_string())),
        ("Created", Some(item.created_at.to_string())),
        ("Updated", item.updated_at.map(String::from)),
    ];
    let known = known.into_iter().filter_map(|(label, value)| Some((label, value?)));
    output.result(result, || format!("{}\n{}", fields(known), plain(pretty(&item.data))));
    Ok(Exit::Done)
}
