//! What a provider must be sent back with a reply of its own. It is stored in journals, so this is a file format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::conversation::ModelReply;
use toolwright_model::is_default;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Opaque {
    pub origin: String,
    /// The `reasoning_content` of DeepSeek and its kind.
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning_content: String,
    /// Anthropic's thinking blocks, or OpenRouter's `reasoning_details`.
    #[serde(skip_serializing_if = "is_default")]
    pub blocks: Vec<Value>,
    /// Gemini's thought signature for the text.
    #[serde(skip_serializing_if = "is_default")]
    pub text_signature: Option<String>,
    /// Gemini's thought signatures, by call id.
    #[serde(skip_serializing_if = "is_default")]
    pub call_signatures: BTreeMap<String, String>,
}

impl Opaque {
    /// Empty unless `reply` came from `origin`.
    pub(super) fn of(reply: &ModelReply, origin: &str) -> Self {
        let stored = reply.opaque.as_ref().and_then(|value| Self::deserialize(value).ok());
        stored.filter(|opaque| opaque.origin == origin).unwrap_or_default()
    }

    pub(super) fn into_value(self, origin: String) -> Option<Value> {
        if is_default(&self) { None } else { serde_json::to_value(Self { origin, ..self }).ok() }
    }
}
