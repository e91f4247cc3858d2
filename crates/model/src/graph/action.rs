//! What a step does. A parameter that is left out has its default here, or is empty if it has none.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Agent, Cache, ConnectorCall, DynamicWorkflow, Evaluate, Foreach, Guard, HumanApproval, HumanInput, LlmCall,
    MapReduce, Parallel, Reflect, RetrieveFacts, SecureInput, Transform, WaitSignal, While, Workers, WorkflowCall,
};
use crate::expression::Interpolation;
use crate::package::Export;
use crate::readers::Integer;

/// What a step does, with its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Agent(Box<Agent>),
    Assign(Assign),
    Cache(Cache),
    /// The one step of a run that is a call. No file can have it.
    Call,
    Checkpoint,
    Code(Export),
    Conditional(Conditional),
    ConnectorCall(Box<ConnectorCall>),
    Delay(Delay),
    DynamicWorkflow(DynamicWorkflow),
    Emit(Emit),
    Evaluate(Evaluate),
    Foreach(Foreach),
    Guard(Guard),
    HumanApproval(HumanApproval),
    HumanInput(HumanInput),
    LlmCall(LlmCall),
    MapReduce(MapReduce),
    Parallel(Parallel),
    Race(Workers),
    Reflect(Reflect),
    RetrieveFacts(RetrieveFacts),
    SecureInput(SecureInput),
    Switch(Switch),
    ToolCall(ToolCall),
    Transform(Box<Transform>),
    /// Loads, so that the rest of its file can run, but fails with this message if it is reached.
    Unrunnable(String),
    Vote,
    WaitSignal(WaitSignal),
    While(While),
    WorkflowCall(WorkflowCall),
    WorkflowYamlValidate,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delay {
    pub duration_ms: Integer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Emit {
    pub event_type: Interpolation,
    /// Absent means the step's input.
    pub payload: Option<Interpolation>,
}

impl Action {
    /// The step's type, as a file writes it.
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    /// What it starts sub-steps of. A sub-step's `slot` is an index into this.
    pub fn sub_actions(&self) -> Vec<&Self> {
        match self {
            Self::Cache(step) => vec![&step.child.action],
            Self::Foreach(step) => vec![&step.each.action],
            Self::MapReduce(step) => [&step.map].into_iter().chain(&step.reduce).map(|sub| &*sub.action).collect(),
            Self::Parallel(step) => [&step.workers.action].into_iter().chain(&step.vote).map(Box::as_ref).collect(),
            Self::Race(workers) => vec![&workers.action],
            Self::While(step) => vec![&step.action],
            _ => Vec::new(),
        }
    }

    /// Whether it calls a model, a tool or a connector, waits for someone, emits, or runs code or what it is sent.
    pub fn reaches_outside(&self) -> bool {
        matches!(
            self,
            Self::Agent(_)
                | Self::Code(_)
                | Self::ConnectorCall(_)
                | Self::DynamicWorkflow(_)
                | Self::Emit(_)
                | Self::Evaluate(_)
                | Self::HumanApproval(_)
                | Self::HumanInput(_)
                | Self::LlmCall(_)
                | Self::Reflect(_)
                | Self::SecureInput(_)
                | Self::ToolCall(_)
                | Self::WaitSignal(_)
        )
    }
}
