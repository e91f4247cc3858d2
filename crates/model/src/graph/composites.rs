//! Steps that run other steps or other workflows.

use serde::{Deserialize, Serialize};

use super::Action;
use crate::expression::Interpolation;
use crate::readers::Integer;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SubStep {
    /// Its parameters are interpolated when it starts, so `${input}` is its own input.
    pub action: Box<Action>,
    /// Blank means the role of the step that starts it.
    pub role: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Workers {
    /// A list of roles. If it is empty there are `count` workers, in the step's own role.
    pub roles: Interpolation,
    pub count: Integer,
    /// It can read `index`.
    pub action: Box<Action>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Parallel {
    pub workers: Workers,
    pub concurrency: Integer,
    pub vote: Option<Box<Action>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemSource {
    pub delimiter: Interpolation,
    /// A list, used if the step's input has no items.
    pub items: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Foreach {
    pub source: ItemSource,
    pub concurrency: Integer,
    pub each: SubStep,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MapReduce {
    pub source: ItemSource,
    pub concurrency: Integer,
    pub map: SubStep,
    pub reduce: Option<SubStep>,
    pub reduce_prompt_prefix: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct While {
    /// It and `condition` can read `input`, `output`, `iteration` and `max_iterations`.
    pub action: Box<Action>,
    pub condition: Interpolation,
    /// Only reported.
    pub written_condition: Option<String>,
    pub max_iterations: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cache {
    /// The step's input is used if it comes out blank.
    pub key: Interpolation,
    pub ttl_seconds: Integer,
    pub child: SubStep,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowCall {
    pub workflow: Interpolation,
    /// Only reported.
    pub lifecycle: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DynamicWorkflow {
    pub original_input: Interpolation,
}
