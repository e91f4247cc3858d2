//! What all steps have, whatever their type.

use toolwright_model::graph::{Action, OnError, Routes, Step, Target};

use super::kinds::{self, Kind, StepSource};
use super::parameters::{HOISTED, Parameters};
use super::routing::{self, Branches};
use super::variables::Variables;
use super::{Declarations, Roles, failure};
use crate::report::Report;
use crate::yaml::{Fields, Node, Written};

pub(super) const KEYS: &[&str] =
    &["id", "type", "role", "parameters", "next", "branches", "retry", "on_error", "timeout_ms"];

/// Aevatar's files have these, and new files have no use for them.
pub(crate) const OLD_STEP_KEYS: &[&str] = &["target_role", "children", "capability"];

/// `following` is where the run goes by file order alone.
pub(super) fn compile(
    node: &Node,
    following: Target,
    declarations: &Declarations<'_>,
    variables: &mut Variables,
    report: &mut Report,
) -> Option<Step> {
    node.expect_map("a step", report)?;
    let kind = kinds::of_step(node, report);
    let misplaced = kind.map_or(&[][..], |kind| kind.parameters);
    let fields = Fields::read_tolerating(node, "a step", KEYS, &[OLD_STEP_KEYS, HOISTED, misplaced], report)?;
    let id = fields.required(&["id"], "id: price", report);
    let parameters = Parameters::read(&fields, KEYS, kind, report);
    let branches = Branches::read(&fields, &declarations.steps, report);
    let next = routing::read_next(&fields, following, &declarations.steps, report);
    let retry = fields.get("retry").and_then(|retry| failure::read_retry(retry, &declarations.bounds, report));
    let on_error =
        fields.get("on_error").and_then(|policy| failure::read_on_error(policy, &declarations.steps, report));
    let timeout_ms = failure::read_timeout(&fields, &declarations.bounds, report);

    let role = read_role(&fields, &parameters, declarations.roles, report);
    check_children(&fields, declarations, report);

    let Some(kind) = kind else {
        variables.allow_any();
        return None;
    };
    check_branches(kind, &branches, report);
    let action = (kind.compile)(&mut StepSource {
        parameters: &parameters,
        branches: &branches,
        declarations,
        has_role: role.is_some(),
        timeout_ms,
        depth: 0,
        variables,
        report,
    })?;
    if declarations.closed_world {
        check_closed_world(&action, &fields, report);
    }
    variables.start_sub_steps(id?.text, &action);
    Some(Step {
        id: id?.text.into(),
        location: report.locate(id?.position),
        action,
        role: role.map(|role| role.text.into()),
        routes: Routes { branches: branches.into_targets()?, next: Some(next?) },
        retry,
        on_error: on_error.unwrap_or(OnError::Fail),
        timeout_ms,
        save: None,
    })
}

pub(super) fn read_role<'n>(
    step: &Fields<'n>,
    parameters: &Parameters,
    roles: &Roles,
    report: &mut Report,
) -> Option<Written<'n>> {
    // A step with an `agent_type` speaks to a .NET class, and its role is only a label.
    step.non_blank(&["target_role", "role"], report)
        .filter(|role| parameters.get("agent_type").is_none() || roles.is_declared(role.text))
        .inspect(|role| roles.check_declared(*role, report))
}

fn check_children(step: &Fields<'_>, declarations: &Declarations<'_>, report: &mut Report) {
    let children = step.list("children", report).unwrap_or_default();
    if let Some(entry) = step.entry("children").filter(|_| !children.is_empty()) {
        report.ignored(entry.position, "`children` are checked, but never run").hint("move them into `steps`");
    }
    for child in children {
        compile(child, Target::End, declarations, &mut Variables::default(), report);
    }
}

fn check_closed_world(action: &Action, step: &Fields<'_>, report: &mut Report) {
    if action.reaches_outside() {
        let position = step.get("type").map_or(step.position, |written| written.position);
        report
            .invalid(position, format!("`closed_world_mode` forbids `{}` steps and sub-steps", action.kind()))
            .hint("remove the step, or turn `configuration.closed_world_mode` off");
    }
    action.sub_actions().into_iter().for_each(|inner| check_closed_world(inner, step, report));
}

fn check_branches(kind: &Kind, branches: &Branches, report: &mut Report) {
    let name = kind.name;
    match kind.required_branches {
        Some(keys) => branches.require(name, keys, report),
        None if branches.keys().next().is_some() => {
            report
                .ignored(branches.position, format!("`{name}` steps never take a branch"))
                .hint("use `next`, or follow the step with a `conditional` or a `switch`");
        }
        None => {}
    }
}
