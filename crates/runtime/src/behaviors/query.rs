//! What a query of a read model means. It does no I/O, so the store and a case's scratch copy share it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolwright_model::behavior::ReadModelContract;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{ContentHash, EntryId, Error, Result};
use toolwright_store::instances::{Page, PageSize};
use toolwright_store::read_models::{FieldPath, ReadModelRow, RowPosition, RowSelection, SortField};

use super::fields::{self, value_at};
use crate::calls::repair;
use crate::catalog::LiveIndex;

const DEFAULT_ROWS: u32 = 50;
const MOST_ROWS: u32 = 1_000;
const PAGE_BYTES: usize = 1 << 20;
const MOST_CONDITIONS: usize = 32;

/// Of a cursor's check, which finds mistakes and guards no secret.
const CHECK_LENGTH: usize = 16;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Query {
    #[serde(skip)]
    pub id: String,
    pub key: Option<String>,
    #[serde(rename = "where")]
    pub conditions: Option<Map<String, Value>>,
    pub order_by: Option<OrderBy>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "must be \"field\", \"-field\", \"field desc\" or {field, direction}"
)]
pub enum OrderBy {
    Text(String),
    Parts { field: String, direction: Option<String> },
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rows {
    pub rows: Vec<ReadModelRow>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Makes what a script gets of the rows.
type ResultOfRows = fn(Rows) -> Value;

pub(super) struct Plan {
    pub entry: EntryId,
    pub selection: RowSelection,
    pub after: Option<RowPosition>,
    pub size: PageSize,
}

/// Those of the live behaviours.
pub(crate) fn read_models(live: &LiveIndex) -> Vec<(EntryId, ReadModelContract)> {
    live.behaviors().into_iter().filter_map(|(pin, behavior)| Some((pin.entry, behavior.read_model.clone()?))).collect()
}

impl Query {
    pub(super) fn from_script(request: &Value) -> Result<(Self, ResultOfRows)> {
        let id = request["id"]
            .as_str()
            .ok_or_else(|| Error::invalid_argument("id", "must be a read model's id, as text"))?
            .to_owned();
        if let Some(key) = request.get("key") {
            let key = key.as_str().ok_or_else(|| Error::invalid_argument("key", "must be text"))?.to_owned();
            let data = |mut found: Rows| found.rows.pop().map_or(Value::Null, |row| row.data);
            return Ok((Self { id, key: Some(key), ..Self::default() }, data));
        }
        let query: Option<Self> = serde_path_to_error::deserialize(&request["query"])
            .map_err(|error| Error::invalid_argument(&error.path().to_string(), error.inner().to_string()))?;
        Ok((Self { id, ..query.unwrap_or_default() }, |rows| json!(rows)))
    }

    pub(super) fn plan(self, read_models: &[(EntryId, ReadModelContract)]) -> Result<Plan> {
        let (entry, read_model) = read_models.iter().find(|(_, model)| model.id == self.id).ok_or_else(|| {
            Error::not_found(format!("there is no read model `{}`", excerpt(&self.id)))
                .with_hint("`readmodel_list` lists them; one appears once its behaviour is promoted")
                .with_suggestion(did_you_mean(&self.id, read_models.iter().map(|(_, model)| &model.id)))
        })?;
        let (schema, conditions) = (&read_model.schema, self.conditions.unwrap_or_default());
        let rows = self.limit.unwrap_or(DEFAULT_ROWS);
        if !(1..=MOST_ROWS).contains(&rows) {
            return Err(Error::invalid_argument(
                "limit",
                format!("must be from 1 to {MOST_ROWS}; `cursor` reaches the rest"),
            ));
        }
        if conditions.len() > MOST_CONDITIONS {
            return Err(Error::invalid_argument("where", format!("must have at most {MOST_CONDITIONS} fields")));
        }
        let mut equal =
            conditions.into_iter().map(|(name, value)| condition(schema, &name, value)).collect::<Result<Vec<_>>>()?;
        equal.sort_by(|one, other| one.0.cmp(&other.0));
        let (order, is_descending) = self.order_by.map_or(Ok((None, false)), |order| order.resolve(schema))?;
        let mut plan = Plan {
            entry: entry.clone(),
            selection: RowSelection { key: self.key, equal, order, is_descending },
            after: None,
            size: PageSize { rows: rows as usize, bytes: PAGE_BYTES },
        };
        plan.after = self.cursor.map(|cursor| plan.read_cursor(&cursor)).transpose()?;
        Ok(plan)
    }
}

impl OrderBy {
    /// The field, which is absent for the key, and whether the order is descending.
    fn resolve(&self, schema: &Value) -> Result<(Option<SortField>, bool)> {
        let (name, direction) = match self {
            Self::Parts { field, direction } => (field.as_str(), direction.as_deref().unwrap_or("asc")),
            Self::Text(text) if schema["properties"].get(text).is_some() => (text.as_str(), "asc"),
            Self::Text(text) => match text.strip_prefix('-') {
                Some(name) => (name, "desc"),
                None => text.trim().rsplit_once([' ', ':']).unwrap_or((text.trim(), "asc")),
            },
        };
        let is_descending = match direction.to_lowercase().as_str() {
            "asc" | "ascending" => false,
            "desc" | "descending" => true,
            _ => {
                return Err(Error::invalid_argument(
                    "orderBy",
                    format!("the direction is `asc` or `desc`, not `{}`", excerpt(direction)),
                ));
            }
        };
        if name == "key" && schema["properties"].get(name).is_none() {
            return Ok((None, is_descending));
        }
        let field = fields::find(schema, name).map_err(|why| Error::invalid_argument("orderBy", why))?;
        Ok((Some(SortField { is_decimal_text: field.is_decimal_text(), path: field.path }), is_descending))
    }
}

impl Plan {
    pub(super) fn answer(&self, Page { rows, has_more }: Page<ReadModelRow>) -> Rows {
        let next_cursor = rows.last().filter(|_| has_more).map(|last| self.write_cursor(&self.position(last)));
        Rows { rows, next_cursor }
    }

    pub(super) fn position(&self, row: &ReadModelRow) -> RowPosition {
        let value = self.selection.order.as_ref().map(|field| value_at(&row.data, &field.path).clone());
        (value.unwrap_or_default(), row.key.clone())
    }

    fn write_cursor(&self, position: &RowPosition) -> String {
        let check = ContentHash::of(json!([self.entry, self.selection, position]).to_string());
        let check = &check.as_str()[check.as_str().len() - CHECK_LENGTH..];
        format!("{check}{}", hex::encode(json!(position).to_string()))
    }

    fn read_cursor(&self, cursor: &str) -> Result<RowPosition> {
        let read = || serde_json::from_slice(&hex::decode(cursor.get(CHECK_LENGTH..)?).ok()?).ok();
        read().filter(|position| self.write_cursor(position) == cursor).ok_or_else(|| {
            Error::invalid_argument(
                "cursor",
                "must be the `nextCursor` of a query with the same `id`, `where` and `orderBy`",
            )
        })
    }
}

fn condition(schema: &Value, name: &str, mut value: Value) -> Result<(FieldPath, Value)> {
    let place = format!("where.{}", excerpt(name));
    let field = fields::find(schema, name).map_err(|why| Error::invalid_argument(&place, why))?;
    if let (Value::String(_), Some(shape)) = (&value, field.shapes.first()) {
        repair::arguments(&mut value, shape);
    }
    // Values are compared as they are written, and a script writes no whole number with a fraction.
    let whole = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 9e18);
    value = whole.map_or(value, |number| (number as i64).into());
    match value {
        Value::Array(_) | Value::Object(_) => Err(Error::invalid_argument(
            &place,
            "must be a string, a number, a boolean or null; `where` only tests equality, and `a.b` names a nested field",
        )),
        Value::Number(number) if field.is_decimal_text() => Ok((field.path, number.to_string().into())),
        value => Ok((field.path, value)),
    }
}
