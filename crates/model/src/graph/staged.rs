//! What only a package has: State, Code, Agents and their Skills.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Action, Graph, ModelRole, OnError, Step, Target};
use crate::package::Export;
use crate::{Error, Result, Text, is_default};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateDefinition {
    pub schema: Export,
    pub initialize: Export,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// From its frontmatter.
    pub name: String,
    pub instructions: Text,
    /// The `[models.NAME]` table that plays it, if there is one by this name.
    pub llm: String,
    pub output_schema: Export,
    /// In the order declared.
    pub tools: Vec<AgentTool>,
    /// Indexes into the graph's `skills`, in the order declared.
    pub skills: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentTool {
    Package(Export),
    /// A live tool or an operation, by its name in lower case.
    Catalog(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub content: Text,
    /// Every file in its folder, `SKILL.md` included.
    pub assets: Vec<Asset>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    /// From the package's root: `skills/taxonomy/labels.csv`.
    pub name: String,
    /// The file's text or, if it is not UTF-8, its bytes in padded standard base64.
    pub content: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_base64: bool,
}

impl Agent {
    /// What picks its model and its catalog tools.
    pub fn role(&self) -> ModelRole {
        let tools = Some(self.catalog_tools().map(String::from).collect());
        ModelRole { provider: Some(self.llm.clone()), tools, ..ModelRole::plain(&self.llm) }
    }

    pub fn catalog_tools(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().filter_map(|tool| match tool {
            AgentTool::Catalog(name) => Some(name.as_str()),
            AgentTool::Package(_) => None,
        })
    }

    pub fn package_tools(&self) -> impl Iterator<Item = &Export> {
        self.tools.iter().filter_map(|tool| match tool {
            AgentTool::Package(export) => Some(export),
            AgentTool::Catalog(_) => None,
        })
    }
}

impl Asset {
    /// Fails if it is too large to hand to an Agent.
    pub fn read(&self) -> Result<Text> {
        const LARGEST: usize = 1 << 20;
        let size = if self.is_base64 { self.content.trim_end_matches('=').len() * 3 / 4 } else { self.content.len() };
        if size > LARGEST {
            return Err(Error::invalid_request(format!(
                "`{}` has {size} bytes, and an Agent reads at most 1 MiB",
                self.name
            )));
        }
        Ok(self.content.clone())
    }
}

impl Graph {
    /// Whether some way along the routes of its stages leads to the end, and through no step that is `avoided`.
    pub fn can_end_without(&self, avoided: impl Fn(&Step) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![(0, Target::Stage(0))], HashSet::new());
        while let Some((from, target)) = pending.pop() {
            let (stage, index) = match target {
                Target::End => return true,
                Target::Stage(stage) => (stage, 0),
                Target::Step(index) => (from, index),
            };
            let step = &self.stages[stage].steps[index];
            if seen.insert((stage, index)) && !avoided(step) {
                let on_error = if let OnError::Route(target) = &step.on_error { Some(target) } else { None };
                pending.extend(step.routes.branches.values().chain(on_error).map(|target| (stage, *target)));
            }
        }
        false
    }

    pub fn agents(&self) -> impl Iterator<Item = (&Agent, &Step)> {
        self.steps()
            .filter_map(|step| if let Action::Agent(agent) = &step.action { Some((&**agent, step)) } else { None })
    }

    pub fn skills_of(&self, agent: &Agent) -> impl Iterator<Item = &Skill> {
        agent.skills.iter().filter_map(|index| self.skills.get(*index))
    }
}
