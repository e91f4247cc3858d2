//! A script with state: what it declares, and what its handlers ask of their instance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::ToolContract;
use crate::grants::Grants;
use crate::json::present;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BehaviorContract {
    /// Each has a listing. Their own `grants` are empty.
    pub commands: Vec<ToolContract>,
    pub grants: Grants,
    pub read_model: Option<ReadModelContract>,
    /// The types of its own events.
    pub events: Vec<String>,
    pub signals: Vec<String>,
    /// The types of the published events that it handles.
    pub subscriptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReadModelContract {
    pub id: String,
    pub description: String,
    /// JSON Schema.
    pub schema: Value,
    /// What releases are compared by, where `schema` leaves something out.
    #[serde(default, rename = "exactSchema", skip_serializing_if = "Option::is_none")]
    pub exact_schema: Option<Value>,
}

/// As its handler returned it. It is parsed each time that it is applied, so no transform is ever run on its own output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BehaviorEvent {
    #[serde(rename = "type")]
    pub kind: String,
    pub data: Value,
}

/// A handler opens one instance, and then commits to it once. It holds the key from the one to the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "operation", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum InstanceRequest {
    /// The result is an [`Opened`].
    Open { key: String },
    /// The result is the instance's count of events. The state and the read model are those after `events`.
    Commit { events: Vec<BehaviorEvent>, state: Value, read_model: Value, outgoing: Vec<Outgoing> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Opened {
    Held {
        /// Absent for an instance that has no events, whose state is the initial one.
        #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
        state: Option<Value>,
        version: u64,
    },
    /// The signal's timer has been cancelled or replaced, so there is nothing to do.
    Cancelled,
    /// Another revision has gone live since the call picked its own. The call starts over, and is never told this.
    Superseded,
}

/// What takes effect only if, and when, a handler's events are committed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Outgoing {
    Send { name: String, input: Value },
    Publish(Publication),
    Schedule { name: String, delay_ms: u64, payload: Value },
    Cancel { name: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Publication {
    #[serde(rename = "type")]
    pub kind: String,
    pub payload: Value,
}

/// One instance's part in a refold: some of its events, and the state that those before them led to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Folding {
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub state: Option<Value>,
    pub events: Vec<BehaviorEvent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Folded {
    pub state: Value,
    pub read_model: Value,
}
