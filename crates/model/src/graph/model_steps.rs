//! Steps that ask a model, in the step's role or else in [`DEFAULT_ROLE`].

use serde::{Deserialize, Serialize};

use crate::expression::Interpolation;
use crate::readers::Integer;

/// Matched ignoring case. It need not be declared.
pub const DEFAULT_ROLE: &str = "assistant";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LlmCall {
    pub prompt_prefix: Interpolation,
    pub timeout_ms: Integer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate {
    pub criteria: Interpolation,
    pub scale: Interpolation,
    pub threshold: Interpolation,
    /// A branch key.
    pub on_below: Interpolation,
    pub timeout_ms: Integer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reflect {
    pub criteria: Interpolation,
    pub max_rounds: Integer,
    pub timeout_ms: Integer,
}
