//! What a script promises its callers, as declared in `defineTool`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::grants::Grants;
use crate::{EntryId, ToolName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolContract {
    /// Absent for a hidden script, which only `script_execute` reaches.
    pub listing: Option<Listing>,
    /// JSON Schema. A listed tool's has `"type": "object"` at its root.
    pub input_schema: Value,
    /// JSON Schema. Absent if any JSON may come back.
    pub output_schema: Option<Value>,
    /// What releases are compared by, where the schema that clients can take leaves something out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact_input_schema: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact_output_schema: Option<Value>,
    pub examples: Vec<Example>,
    pub approval: Approval,
    pub destructive: bool,
    pub idempotent: bool,
    /// If present, the tool is unlisted and only the released revisions of these entries may call it.
    pub callers: Option<Vec<EntryId>>,
    #[serde(default, skip_serializing_if = "Grants::is_pure")]
    pub grants: Grants,
}

/// How a model sees a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub name: ToolName,
    pub description: String,
    pub when_to_use: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Example {
    pub input: Value,
    /// With an output, which may be `null`, the example is also a case.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "crate::json::present")]
    pub output: Option<Value>,
}

/// When a person must approve a call: `sandbox` governs a revision that is not live, and `live` every other call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Approval {
    pub sandbox: ApprovalMode,
    pub live: ApprovalMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ApprovalMode {
    Never,
    /// If the tool is destructive.
    #[default]
    Auto,
    Always,
}

impl ToolContract {
    pub fn name(&self) -> Option<&ToolName> {
        self.listing.as_ref().map(|listing| &listing.name)
    }

    pub fn needs_approval(&self, mode: ApprovalMode) -> bool {
        match mode {
            ApprovalMode::Never => false,
            ApprovalMode::Auto => self.destructive,
            ApprovalMode::Always => true,
        }
    }
}
