//! Reads what a provider sends. A field that is absent, null or of another type counts as empty.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use std::borrow::Cow;

use serde_json::Value;
use toolwright_model::json;

use super::config::Provider;
use super::draft::{Draft, Stop};
use super::failure::Failure;

/// Reads the data of one server-sent event, or one line of Ollama's.
pub(super) fn read_frame(provider: Provider, frame: &str, draft: &mut Draft<'_>) -> Result<(), Failure> {
    if frame == "[DONE]" {
        // Not every server gives a reason for stopping.
        if draft.stop.is_none() && !draft.is_blank() {
            draft.stop = Some(Stop::Finished);
        }
        return Ok(());
    }
    match json::parse(frame.trim_start_matches('\u{feff}').as_bytes()) {
        Ok(message) => read_message(provider, &message, draft),
        Err(error) if error.is_eof() => Err(Failure::CutOff),
        Err(_) => Err(Failure::Malformed(frame.into())),
    }
}

/// Reads a piece of a streamed reply, or the whole of one that was not streamed.
pub(super) fn read_message(provider: Provider, message: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    if !message["error"].is_null() {
        return Err(Failure::Reported(message["error"].clone()));
    }
    match provider {
        Provider::OpenaiCompatible | Provider::Openai => openai::read(message, draft),
        Provider::Anthropic => anthropic::read(message, draft),
        Provider::Gemini => gemini::read(message, draft),
        Provider::Ollama => ollama::read(message, draft),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Arguments come as JSON text or as a value.
fn arguments(value: &Value) -> Cow<'_, str> {
    if value.is_null() { "".into() } else { json::to_text(value) }
}

/// Sets `count` to the sum of the named fields of `usage`, if it has any of them.
fn count_tokens(count: &mut u64, usage: &Value, fields: &[&str]) {
    *count = fields.iter().filter_map(|field| usage[field].as_u64()).reduce(u64::saturating_add).unwrap_or(*count);
}

/// Continues the text in `field` of an opaque block.
fn append(block: &mut Value, field: &str, more: &str) {
    if let Some(fields) = block.as_object_mut().filter(|_| !more.is_empty()) {
        match fields.entry(field).or_insert(Value::Null) {
            Value::String(text) => text.push_str(more),
            other => *other = more.into(),
        }
    }
}
