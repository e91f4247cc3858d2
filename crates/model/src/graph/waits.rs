//! Steps that wait for a person or a signal.

use serde::{Deserialize, Serialize};

use crate::expression::Interpolation;
use crate::readers::Integer;

/// What the three steps that ask a person have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ask {
    pub prompt: Interpolation,
    pub delivery_target_id: Interpolation,
    /// Only a limit that the file gives is enforced.
    pub limit: Option<TimeLimit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeLimit {
    Seconds(Integer),
    Millis(Integer),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HumanInput {
    pub ask: Ask,
    pub variable: Interpolation,
    pub on_timeout: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HumanApproval {
    pub ask: Ask,
    pub on_reject: Interpolation,
    /// A list of token labels. If it is empty, any person may answer.
    pub approvers: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecureInput {
    pub ask: Ask,
    pub variable: Interpolation,
    pub on_timeout: Interpolation,
    pub allow_empty: Interpolation,
    pub mask: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitSignal {
    pub name: Interpolation,
    pub prompt: Interpolation,
    /// Zero means none, too.
    pub limit: Option<TimeLimit>,
}
