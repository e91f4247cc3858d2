//! What all steps have, whatever their type.

use toolwright_model::graph::{OnError, Routes, Step, Target};

use super::kinds::{self, Kind, StepSource};
use super::parameters::{HOISTED, Parameters};
use super::routing::{self, Branches};
use super::variables::Variables;
use super::{Declarations, failure};
use crate::report::Report;
use crate::yaml::{Fields, Node};

pub(super) const KEYS: &[&str] =
    &["id", "type", "role", "parameters", "next", "branches", "retry", "on_error", "timeout_ms"];

/// Aevatar's files have these, and new files have no use for them.
const COMPATIBILITY_KEYS: &[&str] = &["target_role", "children", "capability"];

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
    let fields = Fields::read_tolerating(node, "a step", KEYS, &[COMPATIBILITY_KEYS, HOISTED, misplaced], report)?;
    let id = fields.required(&["id"], "id: price", report);
    let parameters = Parameters::read(&fields, kind, report);
    let branches = Branches::read(&fields, &declarations.steps, report);
    let next = routing::read_next(&fields, following, &declarations.steps, report);
    let retry = fields.get("retry").and_then(|retry| failure::read_retry(retry, report));
    let on_error =
        fields.get("on_error").and_then(|policy| failure::read_on_error(policy, &declarations.steps, report));
    let timeout_ms = fields.positive_integer("timeout_ms", 100..=600_000, report);

    // A step with an `agent_type` speaks to a .NET class, and its role is only a label.
    if let Some(role) = fields.non_blank(&["target_role", "role"], report)
        && parameters.get("agent_type").is_none()
    {
        declarations.roles.check_declared(role, report);
    }
    check_children(&fields, declarations, report);

    let Some(kind) = kind else {
        variables.allow_any();
        return None;
    };
    check_against_kind(kind, &fields, &branches, declarations, report);
    let action = (kind.compile)(&mut StepSource { parameters: &parameters, branches: &branches, variables, report });
    Some(Step {
        id: id?.text.into(),
        location: report.locate(id?.position),
        action: action?,
        routes: Routes { branches: branches.into_targets()?, next: next? },
        retry,
        on_error: on_error.unwrap_or(OnError::Fail),
        timeout_ms: timeout_ms.map(u64::from),
    })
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

fn check_against_kind(
    kind: &Kind,
    step: &Fields<'_>,
    branches: &Branches,
    declarations: &Declarations<'_>,
    report: &mut Report,
) {
    let name = kind.name;
    if declarations.closed_world && kind.reaches_outside {
        let position = step.get("type").map_or(step.position, |written| written.position);
        report
            .invalid(position, format!("`closed_world_mode` forbids `{name}` steps"))
            .hint("remove the step, or turn `configuration.closed_world_mode` off");
    }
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
