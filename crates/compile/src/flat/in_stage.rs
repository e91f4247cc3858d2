//! Steps of the flat types inside a stage, which route by `on` and may `save` to the State.

use toolwright_model::Limits;
use toolwright_model::graph::{Action, OnError, Routes, SUCCESS, Step};

use super::kinds::{self, Kind, StepSource};
use super::parameters::{HOISTED, Parameters};
use super::routing::{Branches, StepIds};
use super::variables::Variables;
use super::{Declarations, Roles, failure, step};
use crate::report::{Report, listed, quoted};
use crate::staged::check_name;
use crate::yaml::{Entry, Fields, Written};

const KEYS: &[&str] = &["type", "parameters", "role", "retry", "timeout_ms", "save", "on"];

/// The outcome of a step that has failed.
const ERROR: &str = "error";

/// Compiles those of one stage.
pub(crate) struct FlatSteps<'n> {
    declarations: Declarations<'n>,
    variables: Variables,
}

impl<'n> FlatSteps<'n> {
    /// `steps` are all of the stage's, in the order of the graph.
    pub(crate) fn new(steps: &[&'n Entry], roles: &'n Roles, limits: &Limits) -> Self {
        let steps = StepIds::of_stage(steps);
        Self {
            declarations: Declarations { steps, roles, closed_world: false, bounds: limits.steps },
            variables: Variables::with_state(),
        }
    }

    /// `read_routes` reads the step's `on`.
    pub(crate) fn compile(
        &mut self,
        entry: &Entry,
        kind: Written<'_>,
        read_routes: impl FnOnce(&Fields<'_>, &mut Report) -> Branches,
        report: &mut Report,
    ) -> Option<Step> {
        let Self { declarations, variables } = self;
        let Some(kind) = kinds::named_besides(&["code", "agent"], kind.text, kind.position, report) else {
            variables.allow_any();
            return None;
        };
        let fields = Fields::read_tolerating(&entry.value, "a step", KEYS, &[HOISTED, kind.parameters], report)?;
        let parameters = Parameters::read(&fields, KEYS, Some(kind), report);
        let mut branches = read_routes(&fields, report);
        let on_error = branches.targets.shift_remove(ERROR);
        let retry = fields.get("retry").and_then(|retry| failure::read_retry(retry, &declarations.bounds, report));
        let timeout_ms = failure::read_timeout(&fields, &declarations.bounds, report);
        let role = step::read_role(&fields, &parameters, declarations.roles, report);
        let save = fields.text("save", report).filter(|field| check_name(*field, report));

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
        check_outcomes(kind, &action, &branches, &fields, report);
        variables.start_sub_steps(&entry.key, &action);
        Some(Step {
            id: entry.key.clone(),
            location: report.locate(entry.position),
            action,
            role: role.map(|role| role.text.into()),
            routes: Routes { branches: branches.into_targets()?, next: None },
            retry,
            on_error: on_error.map_or(Some(OnError::Fail), |target| target.map(OnError::Route))?,
            timeout_ms,
            save: save.map(|field| field.text.into()),
        })
    }

    pub(crate) fn warn_of_unset_variables(&self, report: &mut Report) {
        self.variables.warn_of_unset(&self.declarations.steps, report);
    }
}

/// It is an error if the step can go nowhere once it has succeeded. Otherwise a route that is never taken is a warning.
fn check_outcomes(kind: &Kind, action: &Action, branches: &Branches, step: &Fields<'_>, report: &mut Report) {
    let required = kind.required_branches.unwrap_or_default();
    branches.require(kind.name, required, report);
    let Some(outcomes) = outcomes_of_success(action).filter(|_| !branches.incomplete) else { return };
    let hint = || match action {
        Action::HumanApproval(_) if outcomes.len() == 1 => {
            "its outcomes are `true` and `error`; `on_reject: continue` makes a rejection `false`".to_owned()
        }
        _ => format!("its outcomes are {} and `{ERROR}`", listed(&outcomes)),
    };
    if required.is_empty() && !outcomes.iter().any(|outcome| branches.targets.contains_key(*outcome)) {
        let message = format!("this `{}` step has no route for when it succeeds", kind.name);
        report.invalid(branches.position, message).hint(hint());
        return;
    }
    let routes = step.map("on", report).unwrap_or_default();
    for route in routes.iter().filter(|route| route.key != ERROR && !outcomes.contains(&route.key.as_str())) {
        let message = format!("this `{}` step never has the outcome {}", kind.name, quoted(&route.key));
        report.ignored(route.position, message).hint(hint()).suggest(&route.key, outcomes.iter().chain([&ERROR]));
    }
}

/// Nothing if it could be any.
fn outcomes_of_success(action: &Action) -> Option<Vec<&str>> {
    Some(match action {
        Action::Switch(_) | Action::Unrunnable(_) => return None,
        Action::HumanApproval(approval)
            if approval.on_reject.as_literal().is_some_and(|policy| policy.trim().eq_ignore_ascii_case("fail")) =>
        {
            vec!["true"]
        }
        Action::Conditional(_) | Action::HumanApproval(_) => vec!["true", "false"],
        Action::Evaluate(evaluate) => {
            [SUCCESS, evaluate.on_below.as_literal()?.trim()].into_iter().filter(|key| !key.is_empty()).collect()
        }
        _ => vec![SUCCESS],
    })
}
