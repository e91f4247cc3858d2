//! What a workflow compiles to. Defaults, aliases and file order are all resolved: the machine only follows it.

mod action;
mod composites;
mod connector_call;
mod data_steps;
mod model_steps;
mod staged;
mod waits;

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::action::*;
pub use self::composites::*;
pub use self::connector_call::*;
pub use self::data_steps::*;
pub use self::model_steps::*;
pub use self::staged::*;
pub use self::waits::*;
use crate::bundle::Callees;
use crate::call::CallStart;
use crate::contract::Listing;
use crate::grants::Grants;
use crate::names::key_of;
use crate::package::Package;
use crate::trigger::Trigger;
use crate::{Location, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Graph {
    /// As written in the file, which may differ from the entry's id.
    pub name: String,
    pub description: String,
    /// The `name` in its `package.json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package_name: Option<String>,
    pub roles: Vec<ModelRole>,
    /// The workflow promises to call no tool, model or person.
    pub closed_world: bool,
    /// Present if the workflow is a tool as well.
    pub tool: Option<WorkflowTool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<Trigger>,
    /// A run starts in the first. A flat file is one stage.
    pub stages: Vec<Stage>,
    /// Its runs do not overlap with any other run in their scope.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclusive: bool,
    /// What it declares that its JavaScript needs. What its steps and roles need follows from them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: Grants,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<Skill>,
    /// Present once a graph that refers to JavaScript has been linked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<Arc<Package>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowTool {
    pub listing: Listing,
    /// JSON Schema, with `"type": "object"` at its root.
    pub input_schema: serde_json::Value,
    /// Of the schema.
    pub location: Location,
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
    /// Catalog tools, operations, and an MCP connector's tools as `<connector>.<tool>` or `<connector>.*`.
    /// `*` is every live tool, and so is an absent list.
    pub tools: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    /// With one, each of its steps gets the State as its input, and not the output of the step before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<StateDefinition>,
    /// The stage starts with the first.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub id: String,
    pub location: Location,
    pub action: Action,
    /// The id of one of the graph's roles.
    pub role: Option<String>,
    pub routes: Routes,
    pub retry: Option<Retry>,
    pub on_error: OnError,
    /// The deadline of each attempt.
    pub timeout_ms: Option<u64>,
    /// The field of the State that takes its output, once it has succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub save: Option<String>,
}

/// The branch key that answers for every key without a branch of its own.
pub const DEFAULT_BRANCH: &str = "_default";

/// The outcome of a step that has no branch key, where it needs one.
pub const SUCCESS: &str = "success";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routes {
    /// By branch key, which is what a stage calls an outcome.
    pub branches: IndexMap<String, Target>,
    /// Where the run goes when no branch applies, not even [`DEFAULT_BRANCH`]. Without it no key is special, and each
    /// outcome needs a branch of its own.
    pub next: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// By its index in the same stage.
    Step(usize),
    /// Enters a stage afresh, by its index.
    Stage(usize),
    /// Of the run.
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
    Skip {
        default_output: Option<String>,
    },
    Fallback {
        step: usize,
    },
    /// The route of the outcome `error`.
    Route(Target),
}

impl Graph {
    /// What a run that is a call goes by.
    pub fn of_call(call: &CallStart) -> Self {
        let step = Step {
            id: "call".into(),
            location: Location::start_of(""),
            action: Action::Call,
            role: None,
            routes: Routes { branches: IndexMap::new(), next: Some(Target::End) },
            retry: call.sender.as_ref().map(|_| Retry { max_attempts: 5, delay_ms: 250, exponential: true }),
            on_error: OnError::Fail,
            timeout_ms: None,
            save: None,
        };
        Self { stages: vec![Stage { name: "main".into(), state: None, steps: vec![step] }], ..Self::default() }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(|stage| &stage.steps)
    }

    /// What every step and sub-step does, each with its step.
    pub fn actions(&self) -> impl Iterator<Item = (&Action, &Step)> {
        self.steps().flat_map(|step| {
            let mut pending = vec![&step.action];
            std::iter::from_fn(move || {
                let action = pending.pop()?;
                pending.extend(action.sub_actions());
                Some((action, step))
            })
        })
    }

    /// The tools that steps name outright, each with the place of its step.
    pub fn named_tools(&self) -> impl Iterator<Item = (&str, &Location)> {
        self.actions().flat_map(|(action, step)| {
            let names: Vec<&str> = match action {
                Action::ToolCall(call) => call.tool.as_literal().map(str::trim).into_iter().collect(),
                Action::Agent(agent) => agent.catalog_tools().collect(),
                _ => Vec::new(),
            };
            names.into_iter().map(|name| (name, &step.location))
        })
    }

    /// What its steps and roles name outright. A name that is interpolated says nothing.
    pub fn callees(&self) -> Callees {
        let workflows = self.actions().filter_map(|(action, _)| match action {
            Action::WorkflowCall(call) => call.workflow.as_literal().map(|name| key_of(name.trim())),
            _ => None,
        });
        let offered = self.roles.iter().filter_map(|role| role.tools.as_ref()).flatten().map(String::as_str);
        let tools = self.named_tools().map(|(name, _)| name).chain(offered).map(str::to_lowercase);
        Callees { tools: tools.collect(), workflows: workflows.collect() }
    }
}

impl ModelRole {
    /// A role with nothing set but its id.
    pub fn plain(id: &str) -> Self {
        Self {
            id: id.into(),
            name: id.into(),
            system_prompt: String::new(),
            provider: None,
            model: None,
            temperature: None,
            max_tokens: None,
            max_tool_rounds: 40,
            max_history_messages: 100,
            connectors: Vec::new(),
            tools: None,
        }
    }
}
