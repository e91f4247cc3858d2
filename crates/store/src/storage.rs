//! Storage: the Artifacts and Records that staged workflows keep.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::{Result, Scope, Timestamp, json};

use crate::statement::{Statement, from_json, sql, to_json, unreadable};
use crate::{Commit, Store};

/// Of an item's id and names together, in a shared store. PostgreSQL indexes a row of up to 2,704 bytes, and the other
/// columns need the rest.
pub const MOST_INDEXED_BYTES: usize = 2_400;

/// Each has ids of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Artifact,
    Record,
}

/// An Artifact or a Record, as a workflow is given it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub id: String,
    #[serde(flatten)]
    pub location: Location,
    /// Absent if it was not read.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub data: Option<Value>,
    /// Only an Artifact has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
    pub created_at: Timestamp,
    /// Only an Artifact has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    pub flow_name: String,
    pub stage_name: String,
}

/// What items sort by: `createdAt`, then the id.
pub type Position = (Timestamp, String);

/// The items that meet every condition here.
#[derive(Clone, Debug, Serialize)]
pub struct Selection {
    pub category: Category,
    pub flow_name: Option<String>,
    pub stage_name: Option<String>,
    pub ids: Option<BTreeSet<String>>,
    /// Neither bound is included.
    pub after: Option<Position>,
    pub before: Option<Position>,
    pub is_oldest_first: bool,
}

#[derive(Deserialize)]
pub struct Marks {
    pub store_id: String,
    /// The highest that any Artifact has had.
    pub last_revision: u64,
}

pub enum Change {
    Add(Item),
    Replace { artifact: Item, old_revision: u64 },
    Remove { category: Category, id: String, revision: Option<u64> },
}

#[derive(Deserialize)]
struct Row {
    id: String,
    flow_name: String,
    stage_name: String,
    created_at: Timestamp,
    updated_at: Option<Timestamp>,
    revision: Option<u64>,
    data: Option<String>,
}

impl Item {
    pub fn category(&self) -> Category {
        if self.revision.is_some() { Category::Artifact } else { Category::Record }
    }

    pub fn position(&self) -> Position {
        (self.created_at, self.id.clone())
    }
}

impl Selection {
    /// Newest first.
    pub fn all(category: Category) -> Self {
        Self {
            category,
            flow_name: None,
            stage_name: None,
            ids: None,
            after: None,
            before: None,
            is_oldest_first: false,
        }
    }
}

impl Store {
    pub async fn storage_marks(&self) -> Result<Marks> {
        let marks = self.first(sql!("SELECT store_id, last_revision FROM storage_marks")).await?;
        marks.ok_or_else(|| unreadable("`storage_marks` is empty"))
    }

    /// The first `count` items. Once `data_bytes` of their data have been read, the rest come without theirs.
    pub async fn items(
        &self,
        scope: &Scope,
        selection: &Selection,
        count: usize,
        data_bytes: usize,
    ) -> Result<Vec<Item>> {
        self.read_items(select(scope, selection, count, data_bytes)).await
    }

    /// The items that have these ids, and the latest at each of these locations, as of one moment and without data.
    pub async fn item_heads(
        &self,
        scope: &Scope,
        ids: &[(Category, &str)],
        locations: &[(Category, &Location)],
    ) -> Result<Vec<Item>> {
        const FEW: usize = 4;
        self.read_items(Statement { is_brief: ids.len() <= FEW, ..select_heads(scope, ids, locations) }).await
    }

    async fn read_items(&self, query: Statement) -> Result<Vec<Item>> {
        let item = |Row { id, flow_name, stage_name, created_at, updated_at, revision, data }| {
            let data = data.as_deref().map(from_json).transpose()?;
            Ok(Item { id, location: Location { flow_name, stage_name }, data, revision, created_at, updated_at })
        };
        self.all(query).await?.into_iter().map(item).collect()
    }
}

impl Commit {
    /// The commit becomes conditional on the id and the location being free, or on the item being as it was read.
    pub fn change_storage(&mut self, scope: &Scope, change: &Change) {
        let (statement, category, id, new_revision) = match change {
            Change::Add(item) => {
                let data = to_json(&item.data);
                let statement = sql!(
                    "INSERT INTO storage
                     (scope, category, id, flow_name, stage_name, created_at, updated_at, revision, data_bytes, data)
                     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
                    scope,
                    item.category(),
                    item.id,
                    item.location.flow_name,
                    item.location.stage_name,
                    item.created_at,
                    item.updated_at,
                    item.revision,
                    data.len(),
                    data
                );
                (statement, item.category(), &item.id, item.revision)
            }
            Change::Replace { artifact, old_revision } => {
                let data = to_json(&artifact.data);
                let statement = sql!(
                    "UPDATE storage SET updated_at = $4, revision = $5, data_bytes = $6, data = $7
                     WHERE scope = $1 AND category = 'artifact' AND id = $2 AND revision = $3",
                    scope,
                    artifact.id,
                    old_revision,
                    artifact.updated_at,
                    artifact.revision,
                    data.len(),
                    data
                );
                (statement, Category::Artifact, &artifact.id, artifact.revision)
            }
            Change::Remove { category, id, revision } => {
                let statement = sql!(
                    "DELETE FROM storage
                     WHERE scope = $1 AND category = $2 AND id = $3 AND revision IS NOT DISTINCT FROM $4",
                    scope,
                    category,
                    id,
                    revision
                );
                (statement, *category, id, None)
            }
        };
        self.require(statement, format!("the {category} `{id}` was changed by another commit"));
        if let Some(revision) = new_revision {
            self.push(sql!("UPDATE storage_marks SET last_revision = $1 WHERE last_revision < $1", revision));
        }
    }
}

/// Each set of filters has a statement of its own, since one with optional conditions could use no index. Each names
/// its index, since SQLite takes every range for a short one, and would scan the index with the fewest columns.
pub(crate) fn select(scope: &Scope, selection: &Selection, count: usize, data_bytes: usize) -> Statement {
    macro_rules! page {
        ($source:literal) => {
            if selection.is_oldest_first { page!($source, "ASC") } else { page!($source, "DESC") }
        };
        ($source:literal, $direction:literal) => {
            concat!(
                "SELECT id, flow_name, stage_name, created_at, updated_at, revision,
                     CASE WHEN SUM(data_bytes) OVER (ORDER BY created_at ", $direction, ", id ", $direction, ") - data_bytes < $11
                     THEN (SELECT data FROM storage WHERE scope = $1 AND category = $2 AND id = page.id) END AS data
                 FROM (SELECT s.id, flow_name, stage_name, created_at, updated_at, revision, data_bytes
                     FROM ", $source, " scope = $1 AND category = $2
                     AND (created_at, s.id) > ($6, $7) AND (created_at, s.id) < ($8, $9)
                     ORDER BY created_at ", $direction, ", s.id ", $direction, " LIMIT $10) page
                 ORDER BY created_at ", $direction, ", id ", $direction
            )
        };
    }
    let sql = match (&selection.ids, &selection.flow_name, &selection.stage_name) {
        (None, None, None) => page!("storage s --sqlite INDEXED BY storage_by_time\n WHERE"),
        (None, Some(_), None) => page!("storage s --sqlite INDEXED BY storage_by_flow\n WHERE flow_name = $3 AND"),
        (None, None, Some(_)) => page!("storage s --sqlite INDEXED BY storage_by_stage\n WHERE stage_name = $4 AND"),
        (None, Some(_), Some(_)) => {
            page!("storage s --sqlite INDEXED BY storage_by_location\n WHERE flow_name = $3 AND stage_name = $4 AND")
        }
        (Some(_), ..) => page!(
            "json_each($5) wanted CROSS JOIN storage s WHERE s.id = wanted.value ->> 0
             AND flow_name = COALESCE($3, flow_name) AND stage_name = COALESCE($4, stage_name) AND"
        ),
    };
    // Every time sorts between these two texts.
    let bound = |position: &Option<Position>, open: &str| {
        position.as_ref().map_or((open.to_owned(), String::new()), |(at, id)| (at.to_string(), id.clone()))
    };
    let (after, before) = (bound(&selection.after, ""), bound(&selection.before, "Z"));
    let parameters = sql!(
        "",
        scope,
        selection.category,
        selection.flow_name,
        selection.stage_name,
        as_table(selection.ids.iter().flatten().map(|id| [id])),
        after.0,
        after.1,
        before.0,
        before.1,
        count,
        data_bytes
    );
    Statement { sql, ..parameters }
}

pub(crate) fn select_heads(scope: &Scope, ids: &[(Category, &str)], locations: &[(Category, &Location)]) -> Statement {
    sql!(
        "SELECT s.id, flow_name, stage_name, created_at, updated_at, revision
         FROM json_each($2) wanted CROSS JOIN storage s
         WHERE scope = $1 AND category = wanted.value ->> 0 AND s.id = wanted.value ->> 1
         UNION ALL
         SELECT s.id, flow_name, stage_name, created_at, updated_at, revision
         FROM json_each($3) wanted CROSS JOIN storage s
         WHERE scope = $1 AND category = wanted.value ->> 0 AND s.id = (
             SELECT id FROM storage --sqlite INDEXED BY storage_by_location
             WHERE scope = $1 AND category = wanted.value ->> 0
             AND flow_name = wanted.value ->> 1 AND stage_name = wanted.value ->> 2
             ORDER BY created_at DESC, id DESC LIMIT 1)",
        scope,
        as_table(ids),
        as_table(locations.iter().map(|(category, at)| (category, &at.flow_name, &at.stage_name)))
    )
}

/// Any number of rows as one parameter, for `json_each`. It is an object, since PostgreSQL's takes no array.
fn as_table(rows: impl IntoIterator<Item: Serialize>) -> String {
    to_json(&rows.into_iter().enumerate().collect::<BTreeMap<_, _>>())
}
