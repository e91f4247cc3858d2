//! `parallel`: several workers on one input, with the results joined in order and perhaps put to a vote.

use toolwright_model::Result;
use toolwright_model::graph::Parallel;
use toolwright_model::journal::{Outcome, SubStepInput, SubStepPlan};

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a Parallel, context: &StepContext<'a>) -> Result<Progress> {
    let Some((name, latest)) = context.latest_sub_step() else {
        return Ok(Progress::run(
            context.plan_workers("sub", &step.workers)?,
            context.evaluator.integer(&step.concurrency)?,
        ));
    };
    let vote = context.plan("vote");
    let has_voted = name == vote.name;
    let (joined, error) = context.gather("sub", context.work.finished.len() - usize::from(has_voted))?;
    if step.vote.is_some() && !has_voted {
        return Ok(Progress::run_one(SubStepPlan { slot: 1, input: SubStepInput::Text(joined.into()), ..vote }));
    }
    let outcome = if has_voted { context.adopt(latest) } else { context.output(&joined) };
    Ok(Progress::annotated(Outcome { error: error.or(outcome.error), ..outcome }, [("parallel.used_vote", &has_voted)]))
}
