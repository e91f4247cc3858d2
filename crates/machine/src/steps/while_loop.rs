//! `while`: runs a sub-step on its own output, at least once, for as long as a condition holds.

use toolwright_model::Result;
use toolwright_model::graph::While;
use toolwright_model::journal::{SubStepInput, SubStepPlan};

use super::{Progress, StepContext};
use crate::expression::is_truthy;
use crate::state::Locals;

pub(super) fn advance<'a>(step: &'a While, context: &StepContext<'a>) -> Result<Progress> {
    let passes = context.work.finished.len() as u64;
    let locals = Locals::from([
        ("iteration".into(), passes.to_string()),
        ("max_iterations".into(), step.max_iterations.to_string()),
    ]);
    let mut input = SubStepInput::Same;
    if let Some((_, pass)) = context.latest_sub_step() {
        if pass.error.is_some() {
            return Ok(Progress::Done(context.adopt(pass)));
        }
        let visible = context.visit.locals.clone().into_iter().chain(locals.clone()).collect();
        let holds = is_truthy(&context.evaluator.within(pass.output, &visible).interpolate(&step.condition)?);
        if !holds || passes >= step.max_iterations {
            return Ok(Progress::annotated(
                context.adopt(pass),
                [
                    ("while.iterations", &passes),
                    ("while.max_iterations", &step.max_iterations),
                    ("while.condition", &step.written_condition.as_deref().unwrap_or("true")),
                ],
            ));
        }
        input = SubStepInput::Previous;
    }
    Ok(Progress::run_one(SubStepPlan { input, locals, ..context.plan(format_args!("iter_{passes}")) }))
}
