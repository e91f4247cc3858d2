//! The types of step. To add one, write a file that defines its [`Kind`], and put that in its row of [`TYPES`].

mod assign;
mod checkpoint;
mod conditional;
mod switch;
mod tool_call;

use toolwright_model::DiagnosticCode;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::expression::Interpolation;
use toolwright_model::graph::Action;

use super::parameters::Parameters;
use super::routing::Branches;
use super::variables::Variables;
use crate::expression;
use crate::report::{Position, Report, listed, quoted};
use crate::yaml::Node;

/// Every type of the dialect: its name and then its aliases, and how it compiles if this version runs it.
const TYPES: &[(&[&str], Option<&Kind>)] = &[
    (&["assign"], Some(&assign::KIND)),
    (&["cache"], None),
    (&["checkpoint"], Some(&checkpoint::KIND)),
    (&["conditional"], Some(&conditional::KIND)),
    (
        &["connector_call", "bridge_call", "cli_call", "mcp_call", "http_get", "http_post", "http_put", "http_delete"],
        None,
    ),
    (&["delay", "sleep"], None),
    (&["dynamic_workflow"], None),
    (&["emit", "publish"], None),
    (&["evaluate", "judge"], None),
    (&["foreach", "for_each", "foreach_llm"], None),
    (&["guard", "assert"], None),
    (&["human_approval"], None),
    (&["human_input"], None),
    (&["llm_call"], None),
    (&["map_reduce", "mapreduce", "map_reduce_llm"], None),
    (&["parallel", "parallel_fanout", "fan_out"], None),
    (&["race", "select"], None),
    (&["reflect"], None),
    (&["retrieve_facts"], None),
    (&["secure_connector_call", "secure_connector"], None),
    (&["secure_input", "secret_input"], None),
    (&["switch"], Some(&switch::KIND)),
    (&["tool_call"], Some(&tool_call::KIND)),
    (&["transform"], None),
    (&["vote", "vote_consensus"], None),
    (&["wait_signal", "wait"], None),
    (&["while", "loop"], None),
    (&["workflow_call", "sub_workflow"], None),
    (&["workflow_yaml_validate"], None),
];

const DEFAULT_TYPE: &str = "llm_call";

pub(super) struct Kind {
    pub name: &'static str,
    /// The parameters that it reads.
    pub parameters: &'static [&'static str],
    /// The keys that its `branches` must have. Absent if it never produces a branch key.
    pub required_branches: Option<&'static [&'static str]>,
    /// It calls a model, a tool or a connector, waits for someone, or emits: `closed_world_mode` forbids it.
    pub reaches_outside: bool,
    /// Returns nothing only after reporting an error.
    pub compile: fn(&mut StepSource<'_>) -> Option<Action>,
}

/// What a [`Kind`] compiles a step from.
pub(super) struct StepSource<'s> {
    pub parameters: &'s Parameters<'s>,
    pub branches: &'s Branches,
    pub variables: &'s mut Variables,
    pub report: &'s mut Report,
}

/// The kind that a step's `type` names. If there is none, that is reported.
pub(super) fn of_step(step: &Node, report: &mut Report) -> Option<&'static Kind> {
    let (name, position, subject) = match step.entry("type").map(|entry| &entry.value).filter(|name| !name.is_blank()) {
        Some(node) => {
            let name = node.expect_text("`type`", report)?.text;
            (name, node.position, format!("{} steps", quoted(name)))
        }
        None => (DEFAULT_TYPE, step.position, format!("`{DEFAULT_TYPE}`, the default for a step with no `type`")),
    };
    check_known(name, position, report);
    let (_, kind) = find(name)?;
    if kind.is_none() {
        report
            .error(DiagnosticCode::Unsupported, position, format!("this version does not run {subject}"))
            .hint(std::fmt::from_fn(|f| write!(f, "it runs {}", supported())));
    }
    *kind
}

/// Reports a name that is not a type of the dialect.
pub(super) fn check_known(name: &str, position: Position, report: &mut Report) {
    if find(name).is_none() {
        report
            .error(DiagnosticCode::UnknownStepType, position, format!("there is no step type {}", quoted(name)))
            .hint(std::fmt::from_fn(|f| write!(f, "this version runs {}", supported())))
            .suggest(name.trim(), TYPES.iter().flat_map(|(names, _)| *names));
    }
}

/// The types that this version runs, for a message.
pub(super) fn supported() -> String {
    listed(TYPES.iter().filter_map(|(_, kind)| Some((*kind)?.name)))
}

fn find(name: &str) -> Option<&'static (&'static [&'static str], Option<&'static Kind>)> {
    TYPES.iter().find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name.trim())))
}

impl StepSource<'_> {
    fn interpolate(&mut self, value: &Node) -> Interpolation {
        expression::parse(value, &mut self.variables.mentions, self.report)
    }

    fn optional(&mut self, name: &str) -> Option<Interpolation> {
        self.parameters.get(name).map(|value| self.interpolate(value))
    }

    fn required(&mut self, name: &str, example: &str) -> Option<Interpolation> {
        let value = self.parameters.non_blank(name);
        if value.is_none() && !self.parameters.incomplete {
            let misspelt = self.parameters.iter().find(|entry| did_you_mean(&entry.key, [name]).is_some());
            let position = misspelt.map_or(self.parameters.position, |entry| entry.position);
            self.report
                .invalid(position, format!("this step needs the parameter `{name}`"))
                .hint(format_args!("write, for example, `parameters: {{ {name}: {example} }}`"));
        }
        value.map(|value| self.interpolate(value))
    }
}
