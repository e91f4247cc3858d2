//! A case: an input, what the world answers, and what must come of it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::behavior::BehaviorEvent;
use crate::call::{CallStart, Handler};
use crate::effect::EffectKind;
use crate::identity::AgentExecutor;
use crate::json::present;
use crate::{ContentHash, Error, ErrorCode, RunId, Text, Timestamp, ToolName};

/// Every expectation that is present must hold, and the compiler insists on at least one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    pub name: String,
    /// A workflow gets a string as it is, and anything else as compact JSON.
    pub input: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mocks: Vec<Mock>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub output: Option<Value>,
    /// A subset of the output, or a substring.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub contains: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorCode>,
    /// The ids of the steps that a workflow visits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Vec<String>>,
    /// What goes out, in order: each is a subset of a `{kind, request}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Value>>,
    /// Which of a behaviour's commands to call. It may be left out if there is only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<ToolName>,
    /// One of its signals or subscriptions, in place of a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handler: Option<Handler>,
    /// The events that its instance has already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<BehaviorEvent>,
    /// The events that the command adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<BehaviorEvent>>,
    /// What a workflow is told of the trigger that started it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Text>,
    /// Present if it was made from a recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setting: Option<Setting>,
}

/// What a recorded call or run saw besides its input, in place of a case's fixed seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Setting {
    Call(CallStart),
    Run {
        run_id: RunId,
        seed: ContentHash,
        variables: BTreeMap<String, Text>,
        has_project: bool,
        agent_executor: AgentExecutor,
    },
}

/// A stand-in for an effect. The first unused mock whose `request` is a subset of the real one answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mock {
    pub kind: EffectKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
    pub reply: Result<Value, Error>,
    /// It is never used up, as with the shorthand `tools: {name: result}`.
    #[serde(default)]
    pub repeats: bool,
    /// A part of `request`, such as its URL. It answers a request with this much in common, if no mock matches in full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Value>,
}

impl Mock {
    pub fn new(kind: EffectKind, request: Option<Value>, reply: Result<Value, Error>) -> Self {
        Self { kind, request, reply, repeats: false, target: None }
    }
}
