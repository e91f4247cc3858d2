//! Finds the variables that are read and that nothing can set. They are empty at run time, so they are only warnings.

use std::collections::{HashMap, HashSet};

use toolwright_model::DiagnosticCode::{InvalidExpression, UnsetVariable};
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::expression::{Interpolation, parse_number};
use toolwright_model::graph::Action;
use toolwright_model::names::step_references;
use toolwright_model::trigger;

use super::kinds::DEEPEST_SUB_STEP;
use super::routing::StepIds;
use crate::expression::Mention;
use crate::report::{Report, listed, quoted};

const BUILT_IN: &[&str] = &["input", "run.id", "run.input", "run.json"];
const BUILT_IN_PREFIXES: &[&str] = &["run.json.", "vars.", "workflow_call."];

/// What may follow `steps.<id>.`: one of the fields, or one of the prefixes and anything.
const STEP_FIELDS: &[&str] =
    &["output", "success", "error", "branch_key", "next_step_id", "assigned_variable", "assigned_value", "json"];
const STEP_PREFIXES: &[&str] = &["json.", "annotations."];

#[derive(Default)]
pub(super) struct Variables {
    pub mentions: Vec<Mention>,
    assigned: HashSet<String>,
    /// By the id of a step, the words that the ids of its sub-steps add to it.
    sub_step_words: HashMap<String, &'static [&'static str]>,
    any_may_be_set: bool,
    has_state: bool,
}

impl Variables {
    /// Of a stage, where `state` and `state.<path>` are set.
    pub(super) fn with_state() -> Self {
        Self { has_state: true, ..Self::default() }
    }

    /// Notes that a step stores something under this name.
    pub(super) fn assign(&mut self, name: &Interpolation) {
        match name.as_literal() {
            Some(name) => self.assigned.extend([name.to_owned()]),
            None => self.allow_any(),
        }
    }

    /// Notes a step that could set any variable.
    pub(super) fn allow_any(&mut self) {
        self.any_may_be_set = true;
    }

    /// Notes the sub-steps of a step, each of which sets variables under an id of its own.
    pub(super) fn start_sub_steps(&mut self, id: &str, action: &Action) {
        let words: &[&str] = match action {
            Action::Cache(_) => &["cached"],
            Action::Foreach(_) => &["item"],
            Action::MapReduce(_) => &["map", "reduce"],
            Action::Parallel(_) => &["sub", "vote"],
            Action::Race(_) => &["race"],
            Action::While(_) => &["iter"],
            _ => return,
        };
        self.sub_step_words.insert(id.into(), words);
    }

    pub(super) fn warn_of_unset(&self, steps: &StepIds<'_>, report: &mut Report) {
        for mention @ Mention { name, position } in &self.mentions {
            if is_constant(name) || self.is_declared(name, steps) {
                continue;
            }
            if let Some(hint) = advice_on_foreign_syntax(name) {
                let message = format!("{} is read as the name of one variable", quoted(name));
                report.warning(InvalidExpression, *position, message).hint(hint);
            } else if !self.any_may_be_set && !self.is_provided(name, steps) {
                self.warn(mention, steps, report);
            }
        }
    }

    fn is_declared(&self, name: &str, steps: &StepIds<'_>) -> bool {
        self.is_step(name, steps) || self.assigned.contains(name)
    }

    /// Whether the run sets it without being asked.
    fn is_provided(&self, name: &str, steps: &StepIds<'_>) -> bool {
        let is_of_step =
            |rest| step_references(rest).any(|(id, field)| is_step_field(field) && self.is_step(id, steps));
        BUILT_IN.contains(&name)
            || extends(name, BUILT_IN_PREFIXES)
            || name.strip_prefix("trigger.").is_some_and(|fact| trigger::FACTS.contains(&fact))
            || self.has_state && (name == "state" || extends(name, &["state."]))
            || name.strip_prefix("steps.").is_some_and(is_of_step)
    }

    /// Sub-steps count. Below the first level, their ids are taken on trust.
    fn is_step(&self, id: &str, steps: &StepIds<'_>) -> bool {
        let mut parents =
            std::iter::successors(split_sub_step(id), |(parent, _)| split_sub_step(parent)).take(DEEPEST_SUB_STEP);
        steps.is_runnable(id)
            || parents.any(|(parent, word)| self.sub_step_words.get(parent).is_some_and(|words| words.contains(&word)))
    }

    fn warn(&self, Mention { name, position }: &Mention, steps: &StepIds<'_>, report: &mut Report) {
        let reported =
            report.warning(UnsetVariable, *position, format!("nothing sets {}, so it is empty", quoted(name)));
        match name.split_once('.') {
            Some(("steps", rest)) => match rest.split_once('.').unwrap_or((rest, "")) {
                (id, field) if self.is_step(id, steps) => reported
                    .hint(format_args!("a step has `json.<path>`, `annotations.<key>`, {}", listed(STEP_FIELDS)))
                    .suggest(field, STEP_FIELDS),
                (id, _) => reported.hint(format_args!("there is no step {}", quoted(id))).suggest(id, steps.runnable()),
            },
            Some((root, path)) if self.has_state && (root == "input" || did_you_mean(root, ["state"]).is_some()) => {
                reported.hint(format_args!("a field of the State is {}", quoted(&format!("state.{path}"))));
            }
            Some(("trigger", fact)) => reported
                .hint(format_args!("a trigger has {}; what it sent is `run.input`", listed(trigger::FACTS)))
                .suggest(fact, trigger::FACTS),
            Some(("input", path)) => {
                reported.hint(format_args!("a field of the run's input is {}", quoted(&format!("run.json.{path}"))));
            }
            Some((id, path)) if self.is_step(id, steps) => {
                let variable = match path {
                    _ if is_step_field(path) => format!("steps.{name}"),
                    _ => format!("steps.{id}.json.{path}"),
                };
                reported.hint(format_args!("did you mean {}?", quoted(&variable)));
            }
            _ => {
                let assigned = self.assigned.iter().map(String::as_str);
                reported
                    .hint("set it with an `assign` step, or put it in quotes if it is meant as text")
                    .suggest(name, BUILT_IN.iter().copied().chain(assigned).chain(steps.runnable()));
            }
        }
    }
}

fn is_constant(atom: &str) -> bool {
    parse_number(atom).is_some() || atom.eq_ignore_ascii_case("true") || atom.eq_ignore_ascii_case("false")
}

/// Splits `fan_item_3` into `fan` and `item`, and `fan_vote` into `fan` and `vote`.
fn split_sub_step(id: &str) -> Option<(&str, &str)> {
    match id.rsplit_once('_')? {
        only @ (_, "vote" | "reduce") => Some(only),
        (numbered, number) => numbered.rsplit_once('_').filter(|_| number.parse::<u64>().is_ok()),
    }
}

fn is_step_field(field: &str) -> bool {
    STEP_FIELDS.contains(&field) || extends(field, STEP_PREFIXES)
}

fn extends(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(|rest| !rest.is_empty()))
}

/// What to write instead, if the atom looks like an expression of some other language.
fn advice_on_foreign_syntax(atom: &str) -> Option<&'static str> {
    if atom.contains('{') {
        Some("an expression ends at the first `}`: inside one, write `name` for `${name}`")
    } else if atom.contains(['+', '*', '/', '%', '<', '>', '=', '!', '&', '|', '?']) || atom.contains(" - ") {
        Some("there are no operators: call a function, such as `add(a, b)`, `gt(a, b)`, `eq(a, b)` or `if(c, a, b)`")
    } else if atom.contains('[') {
        Some("an index follows a dot, as in `run.json.items.0`")
    } else if atom.contains(['(', ')', '\'', '"']) {
        Some("a call is `function(a, b)`, with at least one argument, and every parenthesis and quote closed")
    } else {
        None
    }
}
