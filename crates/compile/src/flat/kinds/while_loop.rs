//! `while` runs a sub-step on its own output for as long as a condition holds.

use toolwright_model::expression::Interpolation;
use toolwright_model::graph::{Action, While};
use toolwright_model::readers::Bound;

use super::sub_steps::Slot;
use super::{Kind, StepSource, llm_call};
use crate::expression;
use crate::flat::parameters::SUB_PREFIX;

pub(super) const KIND: Kind = Kind {
    name: "while",
    parameters: &["step", "condition", "max_iterations", SUB_PREFIX],
    required_branches: None,
    compile,
};

const PASS: Slot = Slot { type_names: &["step"], default: &llm_call::KIND, prefix: Some(SUB_PREFIX) };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    // Aevatar makes these checks of a step, and runs a sub-step with the defaults.
    if step.depth == 0 {
        check_is_spelt_out(step);
    }
    let max_iterations = match step.parameters.non_blank("max_iterations") {
        Some(most) => step.bounded("max_iterations", &most.to_parameter_text(), Bound::MaxIterations, most.position),
        None => Some(step.at_most(Bound::MaxIterations, 10)),
    };
    step.with_locals(&["output", "iteration", "max_iterations"], |step| {
        let condition = match step.parameters.non_blank("condition") {
            Some(condition) => expression::parse_condition(condition, &mut step.variables.mentions, step.report),
            None => Interpolation::literal("true"),
        };
        let written_condition =
            step.parameters.non_blank("condition").map(|condition| condition.to_parameter_text().into());
        let action = step.sub_action(PASS, false)?;
        Some(Action::While(While { action, condition, written_condition, max_iterations: max_iterations? }))
    })
}

fn check_is_spelt_out(step: &mut StepSource<'_>) {
    if step.parameters.first(&["condition", "max_iterations"]).is_none() && !step.parameters.incomplete {
        step.report
            .invalid(step.parameters.position, "a `while` step needs a `condition` or `max_iterations`")
            .hint("write, for example, `parameters: { max_iterations: 3 }`");
    }
    if let Some(blank) = step.parameters.get("step").filter(|name| name.is_blank()) {
        step.report.invalid(blank.position, "`step` is blank").hint("name a step type, or leave it out for `llm_call`");
    }
}
