//! A stage's file: its State and its steps.

use toolwright_model::graph::{Action, OnError, Routes, Stage, StateDefinition, Step, Target};
use toolwright_model::package::Expected;

use super::routes::{EXAMPLE_ROUTES, Level};
use super::{Package, agent};
use crate::flat::{Branches, FlatSteps, Roles};
use crate::report::{Report, quoted};
use crate::yaml::{Entry, Fields, Node, Written};

const EXAMPLE_STATE: &str = "state: { schema: \"@schemas/state\", initialize: \"@initializers/state\" }";
const EXAMPLE_STEPS: &str = "steps: { save: { type: code, code: \"@codes/save\", on: { done: { end: true } } } }";

/// `name` and `exits` are the stage's key and its `on` in `workflow.yaml`.
pub(super) fn compile(
    document: &Node,
    name: &str,
    exits: &Branches,
    roles: &Roles,
    package: &mut Package<'_>,
    report: &mut Report,
) -> Option<Stage> {
    let top = Fields::read(document, "a stage's file", &["stage"], report)?;
    let node = top.required_node("stage", "stage: { name, state, entry, steps }", report)?;
    let fields = Fields::read(node, "`stage`", &["name", "state", "entry", "steps"], report)?;
    let written = fields.required(&["name"], &format!("name: {name}"), report);
    if let Some(other) = written.filter(|written| written.text != name) {
        let message = format!("this stage is named {}, but the workflow calls it {}", quoted(other.text), quoted(name));
        report.invalid(other.position, message).hint("make its `name` and its key under `stages` the same");
    }
    let state = fields.required_node("state", EXAMPLE_STATE, report).and_then(|node| read_state(node, package, report));

    let level = Level::read(&fields, "step", EXAMPLE_STEPS, report);
    let flat = FlatSteps::new(&level.members, roles, package.limits);
    let mut reader = StepReader { level: &level, exits, flat };
    let steps: Vec<_> = level.members.iter().map(|entry| reader.read(entry, package, report)).collect();
    reader.flat.warn_of_unset_variables(report);
    Some(Stage { name: name.into(), state: Some(state?), steps: steps.into_iter().collect::<Option<_>>()? })
}

fn read_state(node: &Node, package: &mut Package<'_>, report: &mut Report) -> Option<StateDefinition> {
    let fields = Fields::read(node, "`state`", &["schema", "initialize"], report)?;
    let schema = package.resources.required_export(&fields, "schema", Expected::StateSchema, report);
    let initialize = package.resources.required_export(&fields, "initialize", Expected::Initializer, report);
    Some(StateDefinition { schema: schema?, initialize: initialize? })
}

struct StepReader<'n> {
    level: &'n Level<'n>,
    exits: &'n Branches,
    flat: FlatSteps<'n>,
}

impl StepReader<'_> {
    fn read(&mut self, entry: &Entry, package: &mut Package<'_>, report: &mut Report) -> Option<Step> {
        let Self { level, exits, .. } = *self;
        let read_routes = |step: &Fields<'_>, report: &mut Report| {
            level.read_routes(step, Target::Step, |outcome, report| leave(outcome, exits, report), report)
        };
        let kind = read_type(entry, report)?;
        let (fields, action) = match kind.text {
            "code" => {
                let fields = Fields::read(&entry.value, "a Code step", &["type", "code", "on"], report)?;
                let code = package.resources.required_export(&fields, "code", Expected::Code, report);
                (fields, code.map(Action::Code))
            }
            "agent" => {
                let fields = Fields::read(&entry.value, "an Agent step", agent::KEYS, report)?;
                let agent = package.agents.read(&fields, &mut package.resources, package.limits, report);
                (fields, agent.map(|agent| Action::Agent(agent.into())))
            }
            _ => return self.flat.compile(entry, kind, read_routes, report),
        };
        let routes = read_routes(&fields, report);
        if routes.targets.is_empty() && !routes.incomplete {
            let hint = format_args!("give each outcome a route, as in `{EXAMPLE_ROUTES}`");
            report.invalid(routes.position, "this step has no routes").hint(hint);
        }
        Some(Step {
            id: entry.key.clone(),
            location: report.locate(entry.position),
            action: action?,
            role: None,
            routes: Routes { branches: routes.into_targets()?, next: None },
            retry: None,
            on_error: OnError::Fail,
            timeout_ms: None,
            save: None,
        })
    }
}

fn read_type<'n>(step: &'n Entry, report: &mut Report) -> Option<Written<'n>> {
    step.value.expect_map("a step", report)?;
    let Some(written) = step.value.entry("type").filter(|written| !written.value.is_blank()) else {
        report
            .invalid(step.position, format!("the step {} needs `type`", quoted(&step.key)))
            .hint("write `type: code`, `type: agent`, or a flat type such as `tool_call`");
        return None;
    };
    written.value.expect_text("`type`", report)
}

/// An outcome that ends a stage is looked up again in the stage's own routes.
fn leave(outcome: Written<'_>, exits: &Branches, report: &mut Report) -> Option<Target> {
    let exit = exits.targets.get(outcome.text);
    if exit.is_none() && !exits.incomplete {
        let name = quoted(outcome.text);
        report
            .invalid(outcome.position, format!("{name} ends the stage, and the workflow has no route for it"))
            .hint(format_args!("add {name} to the stage's `on`, on line {} of the workflow", exits.position.line))
            .suggest(outcome.text, exits.targets.keys());
    }
    *exit?
}
