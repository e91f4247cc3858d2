//! The flat dialect: one list of steps, each of which hands its output to the next.

mod failure;
mod in_stage;
mod kinds;
mod parameters;
mod roles;
mod routing;
mod step;
pub(crate) mod tool;
mod variables;

use toolwright_model::graph::{Graph, Stage, Target};
use toolwright_model::readers::StepBounds;
use toolwright_model::{DiagnosticCode, Limits};

pub(crate) use self::in_stage::FlatSteps;
pub(crate) use self::kinds::step_types;
pub(crate) use self::parameters::HOISTED;
pub(crate) use self::roles::{OLD_ROLE_KEYS, Roles};
use self::routing::StepIds;
pub(crate) use self::routing::{Branches, check_id_length};
pub(crate) use self::step::OLD_STEP_KEYS;
use self::variables::Variables;
use crate::report::Report;
use crate::triggers;
use crate::yaml::{Fields, Node};

const KEYS: &[&str] = &["name", "description", "roles", "steps", "configuration", "tool", "triggers"];
const EXAMPLE_STEPS: &str = "steps: [{ id: greet, type: assign, parameters: { value: hello } }]";
const STAGE_NAME: &str = "main";

/// What each step is checked against.
struct Declarations<'n> {
    steps: StepIds<'n>,
    roles: &'n Roles,
    closed_world: bool,
    bounds: StepBounds,
}

/// The graph means nothing if an error was reported.
pub(crate) fn compile(document: &Node, limits: &Limits, report: &mut Report) -> Option<Graph> {
    let fields = read_document(document, report)?;
    let name = fields.required(&["name"], "name: checkout", report);
    let description = fields.text("description", report);
    let tool = fields.get("tool").and_then(|node| tool::read(node, report));
    let triggers = triggers::read(&fields, report);
    let nodes = read_steps(&fields, report);
    let roles = Roles::read(fields.list("roles", report).unwrap_or_default(), report);
    let declarations = Declarations {
        steps: StepIds::collect(nodes, report),
        roles: &roles,
        closed_world: read_closed_world(&fields, report).unwrap_or(false),
        bounds: limits.steps,
    };

    let mut variables = Variables::default();
    let steps: Vec<_> = nodes
        .iter()
        .zip((1..nodes.len()).map(Target::Step).chain([Target::End]))
        .map(|(node, following)| step::compile(node, following, &declarations, &mut variables, report))
        .collect();
    variables.warn_of_unset(&declarations.steps, report);

    Some(Graph {
        name: name?.text.trim().into(),
        description: description.map_or("", |description| description.text).into(),
        closed_world: declarations.closed_world,
        roles: roles.into_list(),
        tool,
        triggers,
        stages: vec![Stage { name: STAGE_NAME.into(), state: None, steps: steps.into_iter().collect::<Option<_>>()? }],
        ..Graph::default()
    })
}

fn read_document<'n>(document: &'n Node, report: &mut Report) -> Option<Fields<'n>> {
    if document.is_null() {
        let hint = format!("a workflow has a `name` and steps, such as `{EXAMPLE_STEPS}`");
        report.invalid(document.position, "the file is empty").hint(hint);
        return None;
    }
    if let Some(staged) = document.entry("workflow") {
        let message = "a top-level `workflow` starts a staged package, whose other files cannot come with this text";
        let hint = "write a flat workflow, with a `name` and `steps`, or give all the files to `workflow_compile`";
        report.error(DiagnosticCode::Unsupported, staged.position, message).hint(hint);
        return None;
    }
    Fields::read(document, "a workflow", KEYS, report)
}

fn read_steps<'n>(fields: &Fields<'n>, report: &mut Report) -> &'n [Node] {
    let steps = fields.list("steps", report);
    if fields.get("steps").is_none() || steps.is_some_and(<[Node]>::is_empty) {
        fields.report_missing(&["steps"], EXAMPLE_STEPS, report);
    }
    steps.unwrap_or_default()
}

fn read_closed_world(fields: &Fields<'_>, report: &mut Report) -> Option<bool> {
    let configuration = Fields::read(fields.get("configuration")?, "`configuration`", &["closed_world_mode"], report)?;
    configuration.boolean("closed_world_mode", report)
}
