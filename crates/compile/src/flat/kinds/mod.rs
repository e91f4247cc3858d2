//! The types of step. To add one, write a file that defines its [`Kind`], and put that in its row of [`TYPES`].

mod assign;
mod cache;
mod checkpoint;
mod conditional;
mod connector_call;
mod delay;
mod dynamic_workflow;
mod emit;
mod evaluate;
mod foreach;
mod guard;
mod human_approval;
mod human_input;
mod llm_call;
mod map_reduce;
mod parallel;
mod race;
mod reading;
mod reflect;
mod retrieve_facts;
mod secure_connector_call;
mod secure_input;
mod sub_steps;
mod switch;
mod tool_call;
mod transform;
mod vote;
mod wait_signal;
mod while_loop;
mod workflow_call;
mod workflow_yaml_validate;

use toolwright_model::DiagnosticCode;
use toolwright_model::expression::Interpolation;
use toolwright_model::graph::Action;

pub(super) use self::sub_steps::DEEPEST_SUB_STEP;
use super::Declarations;
use super::parameters::Parameters;
use super::routing::Branches;
use super::variables::Variables;
use crate::expression;
use crate::report::{Position, Report, listed, quoted};
use crate::yaml::Node;

/// Every type of the dialect: its name and then its aliases, and how it compiles.
const TYPES: &[(&[&str], &Kind)] = &[
    (&["assign"], &assign::KIND),
    (&["cache"], &cache::KIND),
    (&["checkpoint"], &checkpoint::KIND),
    (&["conditional"], &conditional::KIND),
    (
        &["connector_call", "bridge_call", "cli_call", "mcp_call", "http_get", "http_post", "http_put", "http_delete"],
        &connector_call::KIND,
    ),
    (&["delay", "sleep"], &delay::KIND),
    (&["dynamic_workflow"], &dynamic_workflow::KIND),
    (&["emit", "publish"], &emit::KIND),
    (&["evaluate", "judge"], &evaluate::KIND),
    (&["foreach", "for_each", "foreach_llm"], &foreach::KIND),
    (&["guard", "assert"], &guard::KIND),
    (&["human_approval"], &human_approval::KIND),
    (&["human_input"], &human_input::KIND),
    (&["llm_call"], &llm_call::KIND),
    (&["map_reduce", "mapreduce", "map_reduce_llm"], &map_reduce::KIND),
    (&["parallel", "parallel_fanout", "fan_out"], &parallel::KIND),
    (&["race", "select"], &race::KIND),
    (&["reflect"], &reflect::KIND),
    (&["retrieve_facts"], &retrieve_facts::KIND),
    (&["secure_connector_call", "secure_connector"], &secure_connector_call::KIND),
    (&["secure_input", "secret_input"], &secure_input::KIND),
    (&["switch"], &switch::KIND),
    (&["tool_call"], &tool_call::KIND),
    (&["transform"], &transform::KIND),
    (&["vote", "vote_consensus"], &vote::KIND),
    (&["wait_signal", "wait"], &wait_signal::KIND),
    (&["while", "loop"], &while_loop::KIND),
    (&["workflow_call", "sub_workflow"], &workflow_call::KIND),
    (&["workflow_yaml_validate"], &workflow_yaml_validate::KIND),
];

pub(super) struct Kind {
    pub name: &'static str,
    /// The parameters that it reads. One that ends in `_` stands for all that start with it.
    pub parameters: &'static [&'static str],
    /// The keys that its `branches` must have. Absent if it never produces a branch key.
    pub required_branches: Option<&'static [&'static str]>,
    /// Returns nothing only after reporting an error.
    pub compile: fn(&mut StepSource<'_>) -> Option<Action>,
}

/// What a [`Kind`] compiles a step or a sub-step from.
pub(super) struct StepSource<'s> {
    pub parameters: &'s Parameters,
    pub branches: &'s Branches,
    /// The file's step ids and roles, and the bounds on integers.
    pub declarations: &'s Declarations<'s>,
    /// Whether it has a role, its own or that of the step that starts it.
    pub has_role: bool,
    /// The step's own `timeout_ms`.
    pub timeout_ms: Option<u64>,
    /// How many steps it is inside of.
    pub depth: usize,
    pub variables: &'s mut Variables,
    pub report: &'s mut Report,
}

/// The names of each, and its parameters.
pub(crate) fn step_types() -> impl Iterator<Item = (&'static [&'static str], &'static [&'static str])> {
    TYPES.iter().map(|(names, kind)| (*names, kind.parameters))
}

/// The kind that a step's `type` names. If there is none, that is reported.
pub(super) fn of_step(step: &Node, report: &mut Report) -> Option<&'static Kind> {
    match step.entry("type").map(|entry| &entry.value).filter(|name| !name.is_blank()) {
        Some(node) => named(node.expect_text("`type`", report)?.text, node.position, report),
        None => Some(&llm_call::KIND),
    }
}

/// Reports a name that is not a type of the dialect.
pub(super) fn named(name: &str, position: Position, report: &mut Report) -> Option<&'static Kind> {
    named_besides(&[], name, position, report)
}

/// As [`named`], where a step may have one of the `others` as its type too.
pub(super) fn named_besides(
    others: &[&str],
    name: &str,
    position: Position,
    report: &mut Report,
) -> Option<&'static Kind> {
    let found = TYPES.iter().find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name.trim())));
    if found.is_none() {
        let types = || others.iter().copied().chain(TYPES.iter().map(|(_, kind)| kind.name));
        report
            .error(DiagnosticCode::UnknownStepType, position, format!("there is no step type {}", quoted(name)))
            .hint(std::fmt::from_fn(|f| write!(f, "the types are {}", listed(types()))))
            .suggest(name.trim(), TYPES.iter().flat_map(|(names, _)| *names).chain(others));
    }
    found.map(|(_, kind)| *kind)
}

impl StepSource<'_> {
    fn interpolate(&mut self, value: &Node) -> Interpolation {
        expression::parse(value, &mut self.variables.mentions, self.report)
    }

    fn optional(&mut self, name: &str) -> Option<Interpolation> {
        self.parameters.get(name).map(|value| self.interpolate(value))
    }

    fn required(&mut self, name: &str, example: &str) -> Option<Interpolation> {
        self.required_first(&[name], example)
    }
}
