//! `map_reduce`: one sub-step for each item, and then one over all of their results.

use toolwright_model::Result;
use toolwright_model::graph::MapReduce;
use toolwright_model::journal::{Outcome, SubStepInput, SubStepPlan};

use super::{Progress, StepContext};
use crate::text::with_prefix;

pub(super) fn advance<'a>(step: &'a MapReduce, context: &StepContext<'a>) -> Result<Progress> {
    let reduce = context.plan("reduce");
    match context.latest_sub_step() {
        None => {
            let items = context.plan_items("map", &step.source, &step.map)?;
            let concurrency = context.evaluator.integer(&step.concurrency)?;
            Ok(if items.is_empty() { Progress::Done(context.output("")) } else { Progress::run(items, concurrency) })
        }
        Some((name, reduced)) if name == reduce.name => Ok(Progress::Done(context.adopt(reduced))),
        Some(_) => {
            let (joined, error) = context.gather("map", context.work.finished.len())?;
            let Some(sub_step) = step.reduce.as_ref().filter(|_| error.is_none()) else {
                return Ok(Progress::Done(Outcome { error, ..context.output(&joined) }));
            };
            let input = SubStepInput::Text(with_prefix(&context.text(&step.reduce_prompt_prefix)?, &joined).into());
            Ok(Progress::run_one(SubStepPlan { slot: 1, input, role: context.role_for(sub_step)?, ..reduce }))
        }
    }
}
