//! A position in a listing, as text that no other listing takes.

use serde_json::json;
use toolwright_model::{ContentHash, Timestamp};
use toolwright_store::storage::{Position, Selection};

use super::field::LONGEST_LABEL;

const CHECK_LENGTH: usize = 16;

/// A UTF-16 unit of an id is at most three bytes, and a byte is two hexadecimal digits.
pub(super) const LONGEST: usize = CHECK_LENGTH + 2 * (size_of::<i64>() + 3 * LONGEST_LABEL);

/// The cursors of one listing. Their check finds mistakes and guards no secret: any position is the caller's to read.
pub(super) struct Cursors {
    listing: String,
}

impl Cursors {
    pub(super) fn new(origin: &str, selection: &Selection) -> Self {
        Self { listing: json!([origin, selection]).to_string() }
    }

    pub(super) fn write(&self, (at, id): &Position) -> String {
        let position = hex::encode([&at.as_millis().to_be_bytes(), id.as_bytes()].concat());
        let check = ContentHash::of(format!("{}{position}", self.listing));
        format!("{}{position}", &check.as_str()[check.as_str().len() - CHECK_LENGTH..])
    }

    pub(super) fn read(&self, cursor: &str) -> Option<Position> {
        let bytes = hex::decode(cursor.get(CHECK_LENGTH..)?).ok()?;
        let (millis, id) = bytes.split_first_chunk()?;
        let position = (Timestamp::from_millis(i64::from_be_bytes(*millis)), str::from_utf8(id).ok()?.to_owned());
        (self.write(&position) == cursor).then_some(position)
    }
}
