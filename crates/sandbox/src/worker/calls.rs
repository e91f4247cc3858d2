//! Runs one slice of a call, in whichever context suits it.

use std::rc::Rc;

use toolwright_model::function::Answer;

use super::Fallible;
use super::engine::Context;
use super::shelf::Shelf;
use crate::protocol::{AttemptId, Outcome, Reply, Start};

pub(super) fn start(shelf: &mut Shelf, mut start: Start) -> Fallible<Reply> {
    let sent = start.program.take().map(|program| Rc::new(program.into_owned()));
    let Some(program) = shelf.program(&start.hash).or(sent) else { return Ok(Reply::ProgramNeeded) };

    let task = &start.task;
    let warm = if task.isolated { None } else { shelf.take_warm(&start.hash) };
    let mut context = warm.map_or_else(|| shelf.take_fresh(), Ok)?;
    if task.isolated {
        context.use_only_once();
    }
    context.begin(task.now_ms, &task.seed);
    let outcome = context.load(program).map_or_else(Outcome::Failed, |()| context.call(task));
    Ok(conclude(shelf, start.attempt, context, outcome))
}

pub(super) fn resume(shelf: &mut Shelf, attempt: AttemptId, answer: &Answer) -> Reply {
    let Some(mut context) = shelf.take_blocked(attempt) else { return Reply::Evicted };
    let outcome = context.resume(answer);
    conclude(shelf, attempt, context, outcome)
}

fn conclude(shelf: &mut Shelf, attempt: AttemptId, context: Context, outcome: Outcome) -> Reply {
    let (state, cpu) = (context.take_state_write(), context.take_unreported_cpu());
    match outcome {
        Outcome::Blocked(_) => shelf.put_blocked(attempt, context),
        Outcome::Returned(_) | Outcome::Failed(_) => shelf.put_finished(context),
    }
    Reply::Ran { outcome, state, cpu }
}
