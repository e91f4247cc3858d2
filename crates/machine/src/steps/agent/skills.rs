//! A model meets an Agent's Skills by name and description, and loads their text and their assets through two tools.
//!
//! A run keeps its revision, so these are answered from the graph, and the journal never holds a Skill.

use serde_json::{Value, json};
use toolwright_model::conversation::{ModelToolCall, ToolOffer};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::graph::{Agent, Asset, Graph, Skill};
use toolwright_model::{Error, Result, Text};

use super::package_tools;

pub(super) struct Skills<'a> {
    skills: Vec<&'a Skill>,
    load_tool: String,
    read_tool: String,
}

impl<'a> Skills<'a> {
    pub(super) fn of(agent: &'a Agent, graph: &'a Graph) -> Self {
        let is_taken = |name: &str| {
            package_tools(agent, graph)
                .map(|(_, tool)| tool.id.as_str())
                .chain(agent.catalog_tools())
                .any(|id| id == name)
        };
        let [load_tool, read_tool] = ["load_skill", "read_skill_asset"].map(String::from).map(|mut name| {
            while is_taken(&name) {
                name.push('_');
            }
            name
        });
        Self { skills: graph.skills_of(agent).collect(), load_tool, read_tool }
    }

    /// For the system prompt.
    pub(super) fn introduction(&self) -> String {
        if self.skills.is_empty() {
            return String::new();
        }
        let listed: String =
            self.skills.iter().map(|skill| format!("\n- {}: {}", skill.name, skill.description)).collect();
        format!("\n\n# Skills\n\nBefore work that one of these covers, load it with `{}`.{listed}", self.load_tool)
    }

    pub(super) fn tools(&self) -> impl Iterator<Item = ToolOffer> {
        let offer = |name: &str, description: &str, schema: Value| ToolOffer {
            name: name.into(),
            description: description.into(),
            input_schema: json!({"type": "object", "properties": {"name": schema}, "required": ["name"]}),
        };
        let names: Vec<&str> = self.skills.iter().map(|skill| skill.name.as_str()).collect();
        let load = "Load a Skill: its instructions, and the names of the files that come with it.";
        let read = "Read one of a Skill's files, by the name that loading the Skill gave.";
        let tools = [
            offer(&self.load_tool, load, json!({"type": "string", "enum": names})),
            offer(&self.read_tool, read, json!({"type": "string"})),
        ];
        tools.into_iter().filter(|_| !self.skills.is_empty())
    }

    /// None if the call is to neither tool.
    pub(super) fn serve(&self, call: &ModelToolCall) -> Option<Result<Text>> {
        let name = call.arguments["name"].as_str().unwrap_or_default();
        match call.tool.as_ref()? {
            tool if *tool == self.load_tool => Some(self.load(name)),
            tool if *tool == self.read_tool => Some(self.read(name)),
            _ => None,
        }
    }

    fn load(&self, name: &str) -> Result<Text> {
        let skill = self.skills.iter().find(|skill| skill.name == name);
        let skill = skill.ok_or_else(|| missing("Skill", name, self.skills.iter().map(|skill| skill.name.as_str())))?;
        let others = skill.assets.iter().filter(|asset| !asset.name.ends_with("/SKILL.md"));
        let listed: String = others.map(|asset| format!("\n- {}", asset.name)).collect();
        Ok(if listed.is_empty() {
            skill.content.clone()
        } else {
            format!("{}\n\nIts files, which `{}` reads:{listed}", skill.content, self.read_tool).into()
        })
    }

    /// A Skill's own text names its files from its folder, so the end of a name will do if only one has it.
    fn read(&self, name: &str) -> Result<Text> {
        let (assets, ending) =
            (self.skills.iter().flat_map(|skill| &skill.assets), format!("/{}", name.trim_start_matches("./")));
        let matching: Vec<&Asset> = assets.clone().filter(|asset| asset.name.ends_with(&ending)).collect();
        let asset = assets
            .clone()
            .find(|asset| asset.name == name)
            .or(matching.first().copied().filter(|_| matching.len() == 1));
        let asset = asset.ok_or_else(|| missing("file", name, assets.map(|asset| asset.name.as_str())))?;
        let content = asset.read()?;
        Ok(if asset.is_base64 { json!({"encoding": "base64", "content": content}).to_string().into() } else { content })
    }
}

fn missing<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::not_found(format!("there is no {what} `{}`", excerpt(name)))
        .with_hint(format!("give one of these as `name`: {}", known.collect::<Vec<_>>().join(", ")))
}
