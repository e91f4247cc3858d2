//! A call of a script that is a part of a run, since it reaches outside, keeps state or waits for a person.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::Pin;
use crate::error::LogLine;
use crate::grants::Grants;
use crate::{ContentHash, EntryId, Revision, Timestamp, ToolName, is_default};

/// Which of a script's functions is called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handler {
    /// A tool or a command. A hidden script has no name.
    Tool(Option<ToolName>),
    /// A timer that an instance has set for itself. `token` tells it from a later one of the same name.
    Signal { key: String, name: String, token: String },
    /// A subscription, by the type of its event.
    Event(String),
}

/// Makes a run one call of its entry, and not a run of a workflow. Its input and output are the call's, as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallStart {
    pub handler: Handler,
    /// Present for a message. Nobody waits for that, so it is tried again if it fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<EntryId>,
    /// The tool's schema allows an output that is not an object.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output_varies: bool,
    /// Present in a rehearsal of a recorded call, which is to see what that one saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub determinants: Option<Determinants>,
}

/// All that a script can observe besides its input and its effects. The same determinants give the same result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Determinants {
    pub now: Timestamp,
    pub seed: ContentHash,
    pub idempotency_key: ContentHash,
}

impl CallStart {
    pub fn of(handler: Handler) -> Self {
        Self { handler, sender: None, output_varies: false, determinants: None }
    }
}

/// What is known of a call that has succeeded, besides its output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallReport {
    pub revision: Revision,
    /// For a command: how many events its instance has.
    pub state_version: Option<u64>,
    pub logs: Vec<LogLine>,
}

/// The script that serves an effect, and the terms that it runs on. They hold across a wait or a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Callee {
    #[serde(flatten)]
    pub pin: Pin,
    pub handler: Handler,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: Grants,
    /// Whether the revision was live or a canary when it was picked. A draft of a behaviour works on a copy.
    pub is_released: bool,
    /// If it fails before it has acted, the live revision answers instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_canary: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_behavior: bool,
    /// An Agent step has called it, so it has the stage's State.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_state: bool,
    /// It says that any request of its may be sent twice.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_idempotent: bool,
    /// Why a person must approve the call first, if one must.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approval_reasons: Vec<String>,
}

impl Callee {
    /// Whether all that it does is compute, so that the journal needs nothing of it but its result.
    pub fn is_pure(&self) -> bool {
        self.grants.is_pure() && !self.is_behavior && !self.has_state && self.approval_reasons.is_empty()
    }
}

/// A call as its approver sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallApproval {
    pub entry: EntryId,
    pub revision: Revision,
    pub tool: Option<ToolName>,
    /// Exactly what the tool's parser was given.
    pub input: Value,
    pub reasons: Vec<String>,
}

impl CallApproval {
    /// What its approver is asked, beside the arguments.
    pub fn question(&self) -> String {
        let tool = self.tool.as_ref().map(|tool| format!("`{tool}`, from ")).unwrap_or_default();
        let (entry, revision, reasons) = (&self.entry, self.revision, self.reasons.join("; "));
        format!("Call {tool}revision {revision} of `{entry}`, with these arguments? You are asked because: {reasons}")
    }
}
