//! What a workflow compiles to. Defaults, aliases and file order are all resolved: the machine only follows it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Location;
use crate::expression::Interpolation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Graph {
    /// As written in the file, which may differ from the entry's id.
    pub name: String,
    pub description: String,
    pub roles: Vec<ModelRole>,
    /// The workflow promises to call no tool, model or person.
    pub closed_world: bool,
    /// A run starts in the first. A flat file is one stage.
    pub stages: Vec<Stage>,
}

/// One conversation with a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelRole {
    pub id: String,
    pub name: String,
    pub system_prompt: String,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub max_tool_rounds: u32,
    pub max_history_messages: u32,
    /// Empty means no restriction.
    pub connectors: Vec<String>,
    /// Absent means every live tool.
    pub tools: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    /// The stage starts with the first.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub id: String,
    pub location: Location,
    pub action: Action,
    pub routes: Routes,
    pub retry: Option<Retry>,
    pub on_error: OnError,
    /// The deadline of each attempt.
    pub timeout_ms: Option<u64>,
}

/// What a step does, with its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Assign(Assign),
    Checkpoint,
    Conditional(Conditional),
    Switch(Switch),
    ToolCall(ToolCall),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assign {
    /// Nothing is stored if it comes out blank.
    pub target: Interpolation,
    /// Absent means the step's input.
    pub value: Option<Interpolation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditional {
    pub condition: Interpolation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    /// The step's input is used if it comes out blank.
    pub on: Interpolation,
    /// The candidate branch keys, in the order that they are tried.
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: Interpolation,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arguments {
    /// The step's input, as JSON.
    Input,
    /// Text that is JSON once it is interpolated.
    Text(Interpolation),
    /// A mapping, interpolated leaf by leaf, so that a quote in a value stays text.
    Tree(ArgumentTree),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArgumentTree {
    /// A value with nothing to interpolate.
    Constant(Value),
    Text(Interpolation),
    List(Vec<ArgumentTree>),
    Map(IndexMap<String, ArgumentTree>),
}

/// The branch key that answers for every key without a branch of its own.
pub const DEFAULT_BRANCH: &str = "_default";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routes {
    /// By branch key, [`DEFAULT_BRANCH`] included.
    pub branches: IndexMap<String, Target>,
    /// Where the run goes when no branch applies.
    pub next: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// By its index in the same stage.
    Step(usize),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Retry {
    /// The first try counts.
    pub max_attempts: u32,
    pub delay_ms: u64,
    pub exponential: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum OnError {
    Fail,
    Skip { default_output: Option<String> },
    Fallback { step: usize },
}

impl Graph {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(|stage| &stage.steps)
    }

    /// The tools that steps name outright, each with the place of its step.
    pub fn named_tools(&self) -> impl Iterator<Item = (&str, &Location)> {
        self.steps().filter_map(|step| match &step.action {
            Action::ToolCall(call) => Some((call.tool.as_literal()?.trim(), &step.location)),
            _ => None,
        })
    }
}
