//! The step that calls a connector.

use serde::{Deserialize, Serialize};

use crate::expression::Interpolation;
use crate::readers::Integer;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConnectorCall {
    pub connector: Interpolation,
    pub operation: Interpolation,
    pub method: Interpolation,
    pub path: Interpolation,
    pub content_type: Interpolation,
    pub tool: Interpolation,
    /// Absent means the connector's own.
    pub timeout_ms: Option<Integer>,
    pub retry: Integer,
    pub optional: Interpolation,
    pub on_missing: Interpolation,
    pub on_error: Interpolation,
    pub assert_response_path: Interpolation,
    pub pass_through_input: Interpolation,
    pub payload: Payload,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    Input,
    /// Empty for `stdin_mode: none`.
    Parts(Vec<PayloadPart>),
}

/// Secrets are found when the file is compiled, so that no interpolated value can ask for one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PayloadPart {
    Text(Interpolation),
    Secret { name: Interpolation, escaped: bool },
}
