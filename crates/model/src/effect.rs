//! Everything that a run asks of the world is one of these values.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::journal::VisitId;
use crate::{EntryId, Revision};

/// Names an effect within its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EffectId {
    pub visit: VisitId,
    pub attempt: u32,
    /// Counts the effects of that attempt, from 0.
    pub sequence: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::EnumDiscriminants)]
#[serde(tag = "kind", content = "request", rename_all = "snake_case")]
#[strum_discriminants(name(EffectKind), derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumIter))]
#[strum_discriminants(serde(rename_all = "snake_case"), strum(serialize_all = "snake_case"))]
pub enum EffectRequest {
    /// Calls a catalog tool. The result is its output.
    Tool { name: String, input: Value },
}

impl EffectRequest {
    /// Whether the world could tell that this was done twice. If so, the request must be on disk before it is made.
    pub fn leaves_the_process(&self) -> bool {
        match self {
            // A script only computes.
            Self::Tool { .. } => false,
        }
    }
}

/// The revision that a request resolved to. An effect keeps it across a wait or a crash.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pin {
    pub entry: EntryId,
    pub revision: Revision,
}
