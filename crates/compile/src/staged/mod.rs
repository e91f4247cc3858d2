//! The staged dialect: a package whose `workflow.yaml` joins stages, each of which joins steps around one State.

mod agent;
pub mod assets;
mod manifest;
mod markdown;
mod names;
mod resources;
mod routes;
mod skills;
mod stage;

use std::collections::HashMap;

use toolwright_model::bundle::SourceFiles;
use toolwright_model::grants::{Grants, Slot};
use toolwright_model::graph::{Graph, Stage, Target};
use toolwright_model::{Diagnostic, DiagnosticCode, EntryId, Limits};

use self::agent::Agents;
pub(crate) use self::names::check_name;
pub use self::resources::Resource;
use self::resources::{Resources, STAGES};
use self::routes::Level;
use crate::UnlinkedWorkflow;
use crate::files::{self, File};
use crate::flat::{self, Roles};
use crate::report::{Report, quoted};
use crate::triggers;
use crate::yaml::{self, Entry, Fields, Node};

const KEYS: &[&str] = &["name", "description", "exclusive", "entry", "stages", "tool", "triggers", "roles", "grants"];
const EXAMPLE_STAGES: &str = "stages: { draft: { stage: \"@stages/draft\", on: { done: { end: true } } } }";

/// What the stages of a package share.
struct Package<'f> {
    resources: Resources<'f>,
    agents: Agents<'f>,
    /// By its file, the stage that each was read as.
    stage_files: HashMap<&'f str, String>,
    limits: &'f Limits,
}

/// Nothing, if this text of a `workflow.yaml` is not a package's. Otherwise its `workflow.name`, if that is valid.
pub fn package_name(yaml: &str) -> Option<Option<EntryId>> {
    let text = files::normalize_text(yaml);
    let document = yaml::read(&text, &mut Report::new("", DiagnosticCode::InvalidWorkflow));
    let name = || document.as_ref()?.entry("workflow")?.value.entry("name")?.value.to_parameter_text().parse().ok();
    is_package(&text, document.as_ref()).then(name)
}

/// A file with a syntax error has no `document`, and is judged by its lines.
pub(crate) fn is_package(text: &str, document: Option<&Node>) -> bool {
    match document {
        Some(document) => document.entry("workflow").is_some(),
        None => text.lines().any(|line| line.starts_with("workflow:")),
    }
}

/// Whether a file is a stage's or a Skill's, whatever else its name may suggest.
pub(crate) fn is_resource(name: &str) -> bool {
    name.starts_with("stages/") || name.starts_with("skills/")
}

/// All but the cases. The graph means nothing if there is an error.
pub(crate) fn compile(definition: File<'_>, files: &SourceFiles, limits: &Limits) -> UnlinkedWorkflow {
    let mut report = Report::new(definition.name, DiagnosticCode::InvalidWorkflow);
    let mut package =
        Package { resources: Resources::new(files), agents: Agents::default(), stage_files: HashMap::new(), limits };
    let manifest = manifest::read(files, &mut report);
    let document = yaml::read_strictly(definition.text, &mut report);
    let graph = document.and_then(|document| package.read_workflow(&document, manifest, &mut report));
    UnlinkedWorkflow {
        graph: graph.map(|graph| Graph { skills: package.agents.into_skills(), ..graph }),
        cases: Vec::new(),
        references: package.resources.references,
        resources: package.resources.mentioned,
        diagnostics: report.finish().into_iter().map(with_code_of_protocol).collect(),
    }
}

/// The protocol has one code for every fault of shape or topology.
fn with_code_of_protocol(diagnostic: Diagnostic) -> Diagnostic {
    use DiagnosticCode::{InvalidWorkflow, UnknownKey, UnknownStep, UnknownStepType};
    match diagnostic.code {
        UnknownKey | UnknownStep | UnknownStepType => Diagnostic { code: InvalidWorkflow, ..diagnostic },
        _ => diagnostic,
    }
}

impl Package<'_> {
    fn read_workflow(&mut self, document: &Node, manifest: manifest::Manifest, report: &mut Report) -> Option<Graph> {
        let top = Fields::read(document, "the file", &["workflow", "tool", "triggers"], report)?;
        let node = &top.entry("workflow")?.value;
        let fields = Fields::read(node, "`workflow`", KEYS, report)?;
        let name = names::required(&fields, "name", "name: review", report);
        if let Some((name, error)) = name.and_then(|name| Some((name, name.text.parse::<EntryId>().err()?))) {
            report.invalid(name.position, error.message).hint("a package's name is its id in the catalog");
        }
        let description = fields.text("description", report).map(|description| description.text.to_owned());
        let exclusive = fields.boolean("exclusive", report).unwrap_or(false);
        let grants = fields.get("grants").and_then(|node| read_grants(node, report)).unwrap_or_default();
        let tool = holder_of("tool", &top, &fields, report).get("tool").and_then(|node| flat::tool::read(node, report));
        let triggers = triggers::read(holder_of("triggers", &top, &fields, report), report);
        let roles = Roles::read(fields.list("roles", report).unwrap_or_default(), report);

        let level = Level::read(&fields, "stage", EXAMPLE_STAGES, report);
        let stages: Vec<_> = level.members.iter().map(|entry| self.read_stage(entry, &level, &roles, report)).collect();
        Some(Graph {
            name: name?.text.into(),
            description: description.or(manifest.description).unwrap_or_default(),
            package_name: manifest.name,
            roles: roles.into_list(),
            tool,
            triggers,
            stages: stages.into_iter().collect::<Option<_>>()?,
            exclusive,
            grants,
            ..Graph::default()
        })
    }

    fn read_stage(&mut self, entry: &Entry, stages: &Level<'_>, roles: &Roles, report: &mut Report) -> Option<Stage> {
        let fields = Fields::read(&entry.value, "a stage", &["stage", "on"], report)?;
        let exits = stages.read_routes(&fields, Target::Stage, |_, _| Some(Target::End), report);
        let written = fields.required(&["stage"], "stage: \"@stages/draft\"", report)?;
        let file = self.resources.file(written, &STAGES, report)?;
        if let Some(other) = self.stage_files.insert(file.name, entry.key.clone()) {
            let message = format!("{} is already the file of the stage {}", quoted(file.name), quoted(&other));
            report.invalid(written.position, message).hint("give each stage a file of its own, with its `name`");
            return None;
        }
        report.in_file(file.name, |report| {
            stage::compile(&yaml::read_strictly(file.text, report)?, &entry.key, &exits, roles, self, report)
        })
    }
}

/// For a key that may be under `workflow` or beside it.
fn holder_of<'f, 'n>(key: &str, top: &'f Fields<'n>, workflow: &'f Fields<'n>, report: &mut Report) -> &'f Fields<'n> {
    if let Some((_, beside)) = workflow.entry(key).zip(top.entry(key)) {
        report.invalid(beside.position, format!("there is a `{key}` under `workflow` too")).hint("remove one of them");
    }
    if workflow.get(key).is_some() { workflow } else { top }
}

fn read_grants(node: &Node, report: &mut Report) -> Option<Grants> {
    let fields = Fields::read(node, "`grants`", &Grants::KEYS, report)?;
    let mut grants = Grants::default();
    for key in Grants::KEYS {
        match grants.slot(key)? {
            Slot::Flag(flag) => *flag = fields.boolean(key, report).unwrap_or(false),
            Slot::List(list, check) => {
                for item in fields.list(key, report).unwrap_or_default() {
                    let Some(written) = item.expect_text(&format!("an item of `{key}`"), report) else { continue };
                    if let Err(error) = check(written.text) {
                        report.invalid(written.position, error.message);
                    }
                    list.insert(written.text.into());
                }
            }
        }
    }
    Some(grants)
}
