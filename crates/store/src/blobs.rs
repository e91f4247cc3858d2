//! Moves the large values out of an event or a snapshot, so that one which a run repeats is stored once.
//!
//! Such a value is replaced by the string `blob:<hash>`. A user's own string that starts that way is moved out too,
//! however short, so that no text can pose as a reference.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::{ContentHash, Result, RunId, json};

use crate::Store;
use crate::statement::{from_json, sql, unreadable};

const PREFIX: &str = "blob:";

/// In bytes. Below this a reference and its row would save little.
const SMALLEST: usize = 1024;

/// JSON text by its hash.
pub(crate) type Blobs = HashMap<ContentHash, String>;

/// Whether [`extract`] could find anything in this JSON.
pub(crate) fn may_be_in(text: &str) -> bool {
    text.len() >= SMALLEST || text.contains(PREFIX)
}

/// Large strings are moved at any depth. Large arrays and objects are moved whole from `envelope` levels down.
pub(crate) fn extract(value: &mut Value, envelope: usize, blobs: &mut Blobs) {
    let moves = match &*value {
        Value::String(text) => text.len() >= SMALLEST || text.starts_with(PREFIX),
        other => envelope == 0 && json::encoded_length(other) >= SMALLEST,
    };
    if moves {
        let body = value.to_string();
        let hash = ContentHash::of(&body);
        *value = format!("{PREFIX}{}", hash.as_str()).into();
        blobs.entry(hash).or_insert(body);
    } else {
        // What is inside a small value is small too, so it need not be measured again.
        let envelope = envelope.checked_sub(1).unwrap_or(usize::MAX);
        children(value).for_each(|child| extract(child, envelope, blobs));
    }
}

impl Store {
    /// Undoes [`extract`] on each of `values`.
    pub(crate) async fn restore_blobs(&self, run: &RunId, values: impl Iterator<Item = &mut Value>) -> Result<()> {
        #[derive(Deserialize)]
        struct Row {
            body: String,
        }
        let mut references = HashMap::new();
        values.for_each(|value| find_references(value, &mut references));
        for (hash, places) in references {
            let row: Option<Row> =
                self.first(sql!("SELECT body FROM blobs WHERE run = $1 AND hash = $2", run, hash)).await?;
            let blob: Value = from_json(&row.ok_or_else(|| unreadable(format!("{run} lacks the value {hash}")))?.body)?;
            places.into_iter().for_each(|place| *place = blob.clone());
        }
        Ok(())
    }
}

fn find_references<'a>(value: &'a mut Value, found: &mut HashMap<String, Vec<&'a mut Value>>) {
    match value.as_str().and_then(|text| text.strip_prefix(PREFIX)) {
        Some(hash) => found.entry(hash.to_owned()).or_default().push(value),
        None => children(value).for_each(|child| find_references(child, found)),
    }
}

fn children(value: &mut Value) -> impl Iterator<Item = &mut Value> {
    let (items, fields) = match value {
        Value::Array(items) => (Some(items.iter_mut()), None),
        Value::Object(fields) => (None, Some(fields.values_mut())),
        _ => (None, None),
    };
    items.into_iter().flatten().chain(fields.into_iter().flatten())
}
