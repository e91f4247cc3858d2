//! An Agent step as the task of an MCP client, which claims it, calls its Tools and completes it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{RunId, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenTask {
    /// New for each visit of the step.
    pub id: String,
    pub agent_id: String,
    pub phase: TaskPhase,
    pub created_at: Timestamp,
    /// The run whose step it is, which may be one that the run being shown has called.
    pub run_id: RunId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskPhase {
    Available,
    Claimed,
}

/// Something that a client does. Each is journaled, so the claim and the receipts are read off the step's effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    /// Of the client that made it.
    pub claim_id: String,
    #[serde(flatten)]
    pub kind: MoveKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "move", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum MoveKind {
    Claim,
    CallTool { tool_call_id: String, tool_id: String, input: Value },
    Complete { result: Value },
    Fail { message: String },
}

impl MoveKind {
    pub fn ends_the_task(&self) -> bool {
        matches!(self, Self::Complete { .. } | Self::Fail { .. })
    }
}
