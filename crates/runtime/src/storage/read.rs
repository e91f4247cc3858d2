//! Reads. Each is a selection of items, answered as the first of them or as a page.

use serde_json::{Value, json};
use toolwright_model::{Error, Limit, Limits, Result, json};
use toolwright_store::storage::{Category, Item, Selection};

use super::cursor::{self, Cursors};
use super::field::Field;

const DEFAULT_LIMIT: u64 = 50;
const HIGHEST_LIMIT: u64 = 200;

/// The most that a page adds to its items.
const PAGE_ENVELOPE: usize = r#"{"data":[],"nextCursor":""}"#.len() + cursor::LONGEST;

pub(crate) struct Read {
    selection: Selection,
    paging: Option<Paging>,
    has_data: bool,
}

struct Paging {
    limit: usize,
    cursor: Option<String>,
    cursor_path: String,
}

/// What to fetch for a read.
pub(super) struct Plan {
    pub selection: Selection,
    pub count: usize,
    /// Data past this many bytes will not be in the answer, and need not be fetched.
    pub data_bytes: usize,
    page: Option<Page>,
}

struct Page {
    limit: usize,
    room: usize,
    cursors: Cursors,
}

impl Read {
    pub(crate) fn by_id(category: Category, id: &Field<'_>) -> Result<Self> {
        let selection = Selection { ids: Some([id.label()?].into()), ..Selection::all(category) };
        Ok(Self { selection, paging: None, has_data: true })
    }

    pub(crate) fn latest(category: Category, location: &Field<'_>) -> Result<Self> {
        let selection = Selection {
            flow_name: Some(location.get("flowName").label()?),
            stage_name: Some(location.get("stageName").label()?),
            ..Selection::all(category)
        };
        Ok(Self { selection, paging: None, has_data: true })
    }

    pub(crate) fn page(category: Category, query: &Field<'_>) -> Result<Self> {
        query.only(&["flowName", "stageName", "ids", "createdAfter", "createdBefore", "order", "limit", "cursor"])?;
        let after = query.get("createdAfter").optional(Field::timestamp)?;
        let before = query.get("createdBefore").optional(Field::timestamp)?;
        if after.zip(before).is_some_and(|(after, before)| after >= before) {
            return Err(query.get("createdAfter").invalid("must be earlier than `createdBefore`"));
        }
        let order =
            query.get("order").optional(|order| order.choice(&[("created_desc", false), ("created_asc", true)]));
        let selection = Selection {
            category,
            flow_name: query.get("flowName").optional(Field::label)?,
            stage_name: query.get("stageName").optional(Field::label)?,
            ids: query.get("ids").optional(|ids| ids.items()?.map(|id| id.label()).collect())?,
            // No id is empty, so such a position is just before all that were created in its millisecond.
            after: after.map(|time| (time.plus_millis(1), String::new())),
            before: before.map(|time| (time, String::new())),
            is_oldest_first: order?.unwrap_or(false),
        };
        let limit = query.get("limit").optional(|limit| limit.positive_integer(HIGHEST_LIMIT))?;
        let cursor = query.get("cursor");
        let paging = Paging {
            limit: limit.unwrap_or(DEFAULT_LIMIT) as usize,
            cursor: cursor.optional(Field::text)?.map(String::from),
            cursor_path: cursor.path().into(),
        };
        Ok(Self { selection, paging: Some(paging), has_data: true })
    }

    pub(crate) fn without_data(self) -> Self {
        Self { has_data: false, ..self }
    }

    /// `origin` names whose items these are. A cursor is good only where it came from.
    pub(super) fn plan(self, origin: &str, limits: &Limits) -> Result<Plan> {
        let Self { mut selection, paging, has_data } = self;
        let room = limits.get(Limit::ValueMb).saturating_sub(PAGE_ENVELOPE);
        let data_bytes = if has_data { room + 1 } else { 0 };
        let Some(Paging { limit, cursor, cursor_path }) = paging else {
            return Ok(Plan { selection, count: 1, data_bytes, page: None });
        };
        let cursors = Cursors::new(origin, &selection);
        if let Some(cursor) = cursor {
            let position = cursors.read(&cursor).ok_or_else(|| {
                Error::invalid_argument(
                    &cursor_path,
                    "must be the `nextCursor` of a listing with the same filters and order",
                )
            })?;
            *(if selection.is_oldest_first { &mut selection.after } else { &mut selection.before }) = Some(position);
        }
        // The one item more says whether there is a next page.
        Ok(Plan { selection, count: limit + 1, data_bytes, page: Some(Page { limit, room, cursors }) })
    }
}

impl Plan {
    pub(super) fn answer(self, items: Vec<Item>) -> Value {
        let Some(Page { limit, room, cursors }) = self.page else {
            return json!(items.first());
        };
        let totals = items.iter().take(limit).scan(0, |total, item| {
            *total += json::encoded_length(item) + ",".len();
            Some(*total)
        });
        let length = totals.take_while(|total| *total <= room).count().max(1);
        if length >= items.len() {
            return json!({"data": items});
        }
        json!({"data": items[..length], "nextCursor": cursors.write(&items[length - 1].position())})
    }
}
