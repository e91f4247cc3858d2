//! An Agent step: its instructions, its model, its Tools and its Skills.

use std::collections::{HashMap, HashSet};

use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::graph::{Agent, AgentTool, Skill};
use toolwright_model::package::Expected;
use toolwright_model::{DiagnosticCode, Limit, Limits, ToolName};

use super::markdown::{self, Markdown};
use super::names;
use super::resources::{AGENTS, Resources};
use super::skills::Skills;
use crate::report::{Report, quoted};
use crate::yaml::{Fields, Written};

pub(super) const KEYS: &[&str] = &["type", "agent", "llm", "outputSchema", "tools", "skills", "on"];
const USUAL_MODELS: &[&str] = &["reasoning", "coding", "review"];

/// Each step is stored with its Agent's instructions. Together they may be this many times the limit on sources.
const MOST_REPETITION: usize = 8;

/// Reads each file once, however many steps refer to it.
#[derive(Default)]
pub(super) struct Agents<'f> {
    by_file: HashMap<&'f str, Option<Markdown>>,
    skills: Skills<'f>,
    /// The bytes of all steps' instructions so far.
    repeated: usize,
}

impl<'f> Agents<'f> {
    pub(super) fn read(
        &mut self,
        step: &Fields<'_>,
        resources: &mut Resources<'f>,
        limits: &Limits,
        report: &mut Report,
    ) -> Option<Agent> {
        let written = step.required(&["agent"], "agent: \"@agents/reviewer\"", report);
        let markdown = written.and_then(|written| self.read_file(written, resources, limits, report));
        let llm = names::required(step, "llm", "llm: reasoning", report).inspect(|llm| warn_of_near_miss(*llm, report));
        let output_schema = resources.required_export(step, "outputSchema", Expected::OutputSchema, report);
        let tools = read_tools(&items(step, "tools", report), resources, report);
        let skills = self.skills.read_list(&items(step, "skills", report), resources, report);
        let Markdown { name, body: instructions, .. } = markdown?;
        Some(Agent { name, instructions, llm: llm?.text.into(), output_schema: output_schema?, tools, skills })
    }

    pub(super) fn into_skills(self) -> Vec<Skill> {
        self.skills.into_list()
    }

    fn read_file(
        &mut self,
        written: Written<'_>,
        resources: &mut Resources<'f>,
        limits: &Limits,
        report: &mut Report,
    ) -> Option<Markdown> {
        let file = resources.file(written, &AGENTS, report)?;
        let markdown = self.by_file.entry(file.name).or_insert_with(|| markdown::read(file, report)).as_ref()?;
        let most = limits.get(Limit::SourceMb).saturating_mul(MOST_REPETITION);
        if self.repeated > most {
            return None;
        }
        self.repeated += markdown.name.len() + markdown.body.len();
        if self.repeated > most {
            let message = format!("the instructions of all Agent steps come to more than {} MiB", most >> 20);
            let hint = "move what they share into a Skill, which is kept once";
            report.error(DiagnosticCode::LimitExceeded, written.position, message).hint(hint);
        }
        Some(markdown.clone())
    }
}

fn items<'n>(step: &Fields<'n>, key: &str, report: &mut Report) -> Vec<Written<'n>> {
    let (subject, items) = (format!("an item of `{key}`"), step.list(key, report).unwrap_or_default());
    items.iter().filter_map(|item| item.expect_text(&subject, report)).collect()
}

fn warn_of_near_miss(llm: Written<'_>, report: &mut Report) {
    if let Some(hint) = did_you_mean(llm.text, USUAL_MODELS).filter(|_| !USUAL_MODELS.contains(&llm.text)) {
        let message = format!("unless a model is configured as {}, the default one plays this Agent", quoted(llm.text));
        report.ignored(llm.position, message).hint(hint);
    }
}

fn read_tools(items: &[Written<'_>], resources: &mut Resources<'_>, report: &mut Report) -> Vec<AgentTool> {
    let (mut tools, mut seen) = (Vec::new(), HashSet::new());
    for &item in items {
        let tool = match item.text.to_lowercase().parse::<ToolName>() {
            Ok(name) => Some((name.to_string(), AgentTool::Catalog(name.to_string()))),
            Err(_) if item.text.contains(['@', '/']) => resources
                .export(item, Expected::Tool, report)
                .map(|export| (export.to_string(), AgentTool::Package(export))),
            Err(error) => {
                let hint = "name a tool of the catalog, or one of the package as `\"@tools/<path>:<export>\"`";
                report.error(DiagnosticCode::InvalidReference, item.position, error.message).hint(hint);
                None
            }
        };
        let Some((key, tool)) = tool else { continue };
        if !seen.insert(key) {
            let message = format!("{} is already among this step's tools", quoted(item.text));
            report.invalid(item.position, message).hint("remove one of them");
        }
        tools.push(tool);
    }
    tools
}
