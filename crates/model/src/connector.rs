//! A call of one of the connectors that an operator has set up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Text fields are empty where the step gives nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConnectorRequest {
    pub connector: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub operation: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub method: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub content_type: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tool: String,
    /// With nothing where a secret goes.
    pub payload: String,
    /// In the order of their offsets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<SecretSlot>,
    /// Absent means the connector's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Where one of the run's secrets is put into the payload, at the moment that it leaves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretSlot {
    /// In bytes.
    pub offset: usize,
    pub name: String,
    /// As the inside of a JSON string.
    pub escaped: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectorReply {
    pub output: String,
    /// `connector.type`, `connector.timeout_ms`, `connector.duration_ms`, and those of the connector's type.
    pub annotations: BTreeMap<String, String>,
}
