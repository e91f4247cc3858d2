//! A run's progress, as those who follow it see it. The journal's own events are free to differ from these.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::conversation::Usage;
use toolwright_model::{EntryId, Error, Revision, RunId, Text, Timestamp};

use super::{PendingAction, RunView};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunEvent {
    /// Where to resume from, once this event has been dealt with. Not every event has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<u64>,
    pub at: Timestamp,
    #[serde(flatten)]
    pub kind: RunEventKind,
}

/// `step` is a step's id, or a sub-step's made-up one. `id` ties together the events of one turn or one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum RunEventKind {
    RunStarted {
        run_id: RunId,
        flow_name: EntryId,
        revision: Revision,
    },
    /// The steps so far were a canary's, and came to nothing. The run starts over on this revision.
    FellBack {
        revision: Revision,
    },
    /// Once for each attempt.
    StepStarted {
        /// Only in a package.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stage: Option<String>,
        step: String,
        step_type: String,
        role: Option<String>,
        parent: Option<String>,
        attempt: u32,
        input: Text,
    },
    StepFinished {
        step: String,
        output: Text,
        error: Option<Error>,
        branch_key: Option<String>,
        next_step_id: Option<String>,
        assigned_variable: Option<String>,
        annotations: BTreeMap<String, String>,
    },
    ModelStarted {
        id: String,
        step: String,
        role: String,
    },
    /// A turn's pieces add up to its whole text, though they may come all at once.
    TextDelta {
        id: String,
        text: String,
    },
    /// Only while the model writes. It is not stored.
    ReasoningDelta {
        id: String,
        text: String,
    },
    ModelFinished {
        id: String,
        step: String,
        usage: Usage,
        error: Option<Error>,
    },
    ToolStarted {
        id: String,
        step: String,
        tool: String,
        input: Value,
    },
    ToolFinished {
        id: String,
        step: String,
        output: Option<Value>,
        error: Option<Error>,
    },
    Waiting {
        action: PendingAction,
    },
    Answered {
        step: String,
        by: String,
        approved: bool,
    },
    /// A signal came before its step was waiting.
    SignalHeld {
        step: String,
        signal_name: String,
        payload: Text,
    },
    /// The last event.
    RunEnded {
        run: Box<RunView>,
    },
}
