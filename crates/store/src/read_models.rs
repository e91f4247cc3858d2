//! Reading what the live revision of a behaviour has projected.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::{EntryId, Result, Scope};

use crate::instances::{Page, PageSize};
use crate::statement::{Statement, from_json, sql, to_json};
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadModelRow {
    pub key: String,
    /// How many of the instance's events it reflects.
    pub state_version: u64,
    pub data: Value,
}

/// The names that lead to a field, outermost first.
pub type FieldPath = Vec<String>;

/// The rows that meet every condition here.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RowSelection {
    pub key: Option<String>,
    /// Each value is a scalar. Null matches an absent field too.
    pub equal: Vec<(FieldPath, Value)>,
    /// Rows sort by this and then by key. Null and absent come first, then numbers and booleans, then text.
    pub order: Option<SortField>,
    pub is_descending: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct SortField {
    pub path: FieldPath,
    /// It holds integers as text, as ProtoJSON does those of 64 bits.
    pub is_decimal_text: bool,
}

/// What rows sort by: the value of the sort field, then the key.
pub type RowPosition = (Value, String);

impl Store {
    pub async fn read_model_rows(
        &self,
        scope: &Scope,
        entry: &EntryId,
        selection: &RowSelection,
        after: Option<&RowPosition>,
        size: PageSize,
    ) -> Result<Page<ReadModelRow>> {
        #[derive(Deserialize)]
        struct Row {
            key: String,
            version: u64,
            data: Option<String>,
        }
        size.page(self.all(select(scope, entry, selection, after, size)).await?, |Row { key, version, data }| {
            data.map(|data| Ok(ReadModelRow { key, state_version: version, data: from_json(&data)? })).transpose()
        })
    }
}

impl Commit {
    /// Call it after [`Self::release`]. The id is held beside the entry's tool names, and is given up with them.
    pub fn claim_read_model(&mut self, scope: &Scope, entry: &EntryId, id: &str) {
        self.require(
            sql!(
                "INSERT INTO tool_names (scope, name, entry) VALUES ($1, 'read model ' || $2, $3) ON CONFLICT DO NOTHING",
                scope,
                id,
                entry.key()
            ),
            format!("another entry took the read model `{id}` while this release was being checked"),
        );
    }
}

// The databases name a field of JSON alike, but differ in how they compare one and sort by one.

fn json_path(path: &FieldPath) -> String {
    path.iter().fold("$".into(), |outer, name| format!("{outer}.{}", to_json(name)))
}

macro_rules! meets_conditions {
    () => {
        "NOT EXISTS (SELECT 1 FROM
         --sqlite json_each($3) wanted WHERE COALESCE(s.read_model -> (wanted.value ->> 0), 'null')
         --postgres jsonb_array_elements(as_json($3)) wanted WHERE json_field(s.read_model, wanted.value ->> 0)
         <> wanted.value -> 1)"
    };
}

macro_rules! sort_value {
    ($json:literal, $path:literal) => {
        sort_value!($json, $path, $path)
    };
    ($json:literal, $path:literal, $postgres_path:literal) => {
        concat!(
            "\n--sqlite COALESCE(CASE WHEN $5 = 1 THEN CAST(",
            $json,
            " ->> ",
            $path,
            " AS NUMERIC) ELSE ",
            $json,
            " ->> ",
            $path,
            " END, -9e999)",
            "\n--postgres sort_key_of(json_field(",
            $json,
            ", ",
            $postgres_path,
            "), $5 = 1)\n"
        )
    };
}

/// It finds the live revision itself, so that a page is never read from rows that a release has just replaced.
pub(crate) fn select(
    scope: &Scope,
    entry: &EntryId,
    selection: &RowSelection,
    after: Option<&RowPosition>,
    size: PageSize,
) -> Statement {
    macro_rules! page {
        ($sort:expr, $condition:expr, $order:literal) => {
            concat!(
                "SELECT key, version, CASE WHEN SUM(bytes) OVER (ORDER BY ", $order, ") - bytes < $9 THEN
                     (SELECT read_model FROM instance_states
                      WHERE scope = $1 AND entry = $2 AND revision = page.revision AND key = page.key) END AS data
                 FROM (SELECT revision, s.key, version, octet_length(read_model) AS bytes, ", $sort, " AS sort
                     FROM instance_states s WHERE scope = $1 AND entry = $2
                     AND revision = (SELECT live_revision FROM entries WHERE scope = $1 AND key = $2)
                     AND ", $condition, " AND ", meets_conditions!(), "
                     ORDER BY ", $order, " LIMIT $8 + 1) page
                 ORDER BY ", $order
            )
        };
    }
    macro_rules! by_field {
        ($beyond:literal, $order:literal) => {
            page!(
                sort_value!("s.read_model", "$4"),
                concat!(
                    "(CAST($7 AS TEXT) IS NULL OR (",
                    sort_value!("s.read_model", "$4"),
                    ", s.key) ",
                    $beyond,
                    " (",
                    sort_value!("$6", "0", "'$[0]'"),
                    ", $7))"
                ),
                $order
            )
        };
    }
    let sql = match (&selection.key, &selection.order, selection.is_descending, after) {
        (Some(_), ..) => page!("0", "s.key = $7", "key"),
        (None, None, false, None) => page!("0", "TRUE", "key"),
        (None, None, false, Some(_)) => page!("0", "s.key > $7", "key"),
        (None, None, true, None) => page!("0", "TRUE", "key DESC"),
        (None, None, true, Some(_)) => page!("0", "s.key < $7", "key DESC"),
        (None, Some(_), false, _) => by_field!(">", "sort, key"),
        (None, Some(_), true, _) => by_field!("<", "sort DESC, key DESC"),
    };
    let equal: Vec<_> = selection.equal.iter().map(|(path, value)| (json_path(path), value)).collect();
    let parameters = sql!(
        "",
        scope,
        entry.key(),
        to_json(&equal),
        selection.order.as_ref().map(|field| json_path(&field.path)),
        u8::from(selection.order.as_ref().is_some_and(|field| field.is_decimal_text)),
        after.map(|(value, _)| to_json(&[value])),
        selection.key.as_ref().or(after.map(|(_, key)| key)),
        size.rows,
        size.bytes
    );
    Statement { sql, ..parameters }
}
