//! What is said between a run and a model, in no provider's terms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Text, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum ChatMessage {
    User(Text),
    Assistant(ModelReply),
    /// Each call in a reply is followed by exactly one of these, whatever came of it.
    ToolResult {
        call_id: String,
        name: String,
        content: Text,
    },
}

/// One turn of a model's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelReply {
    pub text: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ModelToolCall>,
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Usage,
    /// What the provider must be sent back unchanged with this reply, such as the signatures of its reasoning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelToolCall {
    /// Never empty, and unique within the conversation.
    pub id: String,
    /// As the model wrote it.
    pub name: String,
    /// A string, if what the model wrote is not JSON.
    pub arguments: Value,
    /// The tool that `name` stands for. Absent if the model was offered none by that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// A tool as it is put before a model.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolOffer {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

/// A piece of a reply that is still being written. It is never stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Delta {
    Text(String),
    Reasoning(String),
}
