//! `foreach`: one sub-step for each item, with the results joined in order.

use toolwright_model::Result;
use toolwright_model::graph::Foreach;
use toolwright_model::journal::Outcome;

use super::{Progress, StepContext};

pub(super) fn advance<'a>(step: &'a Foreach, context: &StepContext<'a>) -> Result<Progress> {
    let finished = context.work.finished.len();
    if finished == 0 {
        let items = context.plan_items("item", &step.source, &step.each)?;
        if !items.is_empty() {
            return Ok(Progress::run(items, context.evaluator.integer(&step.concurrency)?));
        }
    }
    let (joined, error) = context.gather("item", finished)?;
    Ok(Progress::Done(Outcome { error, ..context.output(&joined) }))
}
