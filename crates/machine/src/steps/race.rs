//! `race`: several workers on one input, of which the first to succeed wins and the rest are abandoned.

use toolwright_model::Result;
use toolwright_model::graph::Workers;
use toolwright_model::journal::Batch;

use super::{Progress, StepContext, step_failure};

pub(super) fn advance<'a>(workers: &'a Workers, context: &StepContext<'a>) -> Result<Progress> {
    match context.latest_sub_step() {
        None => {
            let sub_steps = context.plan_workers("race", workers)?;
            Ok(Progress::Run(Batch { concurrency: sub_steps.len() as u64, sub_steps, is_race: true }))
        }
        Some((name, winner)) if winner.error.is_none() => {
            Ok(Progress::annotated(context.adopt(winner), [("race.winner", &name)]))
        }
        Some(_) => {
            let (_, first) = context.gather("race", context.work.finished.len())?;
            Err(first.unwrap_or_else(|| step_failure("every worker failed")))
        }
    }
}
