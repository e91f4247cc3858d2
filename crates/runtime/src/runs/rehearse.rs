//! Runs a workflow to its end in memory, on a clock that stands still and jumps to each timer.

use std::time::Duration;

use toolwright_machine::{Input, RunState};
use toolwright_model::journal::{Event, Part};
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result};

use super::stepper::{Dispatched, Stepper};
use crate::effects::EffectPort;

/// Gives the final state, and every step visited.
pub(crate) async fn rehearse<P: EffectPort>(
    mut stepper: Stepper<'_, P>,
    limits: &Limits,
) -> Result<(RunState, Vec<String>)> {
    let mut path = Vec::new();
    // Somebody is waiting for the answer, so a rehearsal gets no longer than a call does.
    let allowed = Duration::from_millis(limits.call_timeout_ms.into());
    match tokio::time::timeout(allowed, run(&mut stepper, &mut path)).await {
        Ok(result) => result?,
        Err(_) => {
            let error = limits.exceeded(Limit::CallTimeoutMs, "the case or dry run");
            stepper.apply(Event::RunFailed { error }, stepper.state.updated_at);
        }
    }
    Ok((stepper.state, path))
}

async fn run<P: EffectPort>(stepper: &mut Stepper<'_, P>, path: &mut Vec<String>) -> Result<()> {
    let mut now = stepper.state.created_at;
    while stepper.state.ending.is_none() {
        if !stepper.feed(Input::Proceed, now) {
            // One at a time, so that sub-steps take their mocks in the same order on every run.
            let Dispatched { jobs, has_settled, .. } = stepper.dispatch(1, now).await?;
            stepper.launch(jobs);
            if stepper.in_flight().next().is_some() {
                match stepper.finished().await? {
                    // No `on_error` and no `catch` may pass over a missing mock.
                    Input::Settled(_, Err(error)) if error.code == ErrorCode::UnmockedEffect => {
                        stepper.apply(Event::RunFailed { error }, now);
                    }
                    input => _ = stepper.feed(input, now),
                }
            } else if !has_settled {
                now = stepper.state.next_timer().ok_or_else(|| Error::internal("a run waits for nothing"))?;
            }
        }
        path.extend(stepper.records.drain(..).filter_map(|record| match record.event {
            Event::StepStarted { step, .. } if step.part == Part::Main => Some(step.step_name),
            _ => None,
        }));
        tokio::task::coop::consume_budget().await;
    }
    Ok(())
}
