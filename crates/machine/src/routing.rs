//! Where a run goes after an attempt of a step.

use toolwright_model::diagnostic::excerpt;
use toolwright_model::graph::{DEFAULT_BRANCH, OnError, Retry, Routes, SUCCESS, Step, Target};
use toolwright_model::journal::{Outcome, Part};
use toolwright_model::{Error, ErrorCode, Result, Text};

use crate::state::{RunState, Visit};
use crate::steps::step_failure;
use crate::text::is_blank;

const LONGEST_RETRY_DELAY_MS: u64 = 60_000;

pub(crate) enum Route {
    /// Without an `input`, the step's output is passed on.
    Go {
        target: Target,
        input: Option<Text>,
    },
    /// Of the same step.
    Part(Part),
    Retry {
        after_ms: u64,
    },
    Fail(Error),
}

pub(crate) fn route(steps: &[Step], state: &RunState, visit: &Visit, outcome: &Outcome) -> Route {
    let step = &steps[visit.step.index];
    match (visit.step.part, &outcome.error) {
        (Part::Initialize, None) => Route::Part(Part::Main),
        (Part::Initialize, Some(error)) => Route::Fail(error.clone()),
        (Part::Main, None) if step.save.is_some() => Route::Part(Part::Save),
        (Part::Main, None) => after_success(steps, step, outcome),
        (Part::Save, None) => {
            after_success(steps, step, state.variables.result(&step.id).map_or(outcome, |main| main.outcome))
        }
        // With an unknown effect, trying again might double something that has already happened.
        (Part::Main, Some(error))
            if let Some(retry) = step.retry
                && visit.attempt < retry.max_attempts
                && may_repeat(error)
                && !state.has_unknown_effect =>
        {
            Route::Retry { after_ms: delay_after(visit.attempt, retry) }
        }
        (Part::Main | Part::Save, Some(error)) => after_failure(step, outcome, error),
    }
}

/// For a step whose every outcome needs a route of its own.
pub(crate) fn route_of(step: &Step, outcome: &str) -> Result<Target> {
    step.routes.branches.get(outcome).copied().ok_or_else(|| {
        let known: Vec<&str> = step.routes.branches.keys().map(String::as_str).collect();
        let message =
            format!("step `{}` gave the outcome {:?}, which its `on` does not have", step.id, excerpt(outcome));
        Error::new(ErrorCode::StepOutcomeNotHandled, message)
            .with_hint(format!("its outcomes are {}", known.join(", ")))
    })
}

fn after_failure(step: &Step, outcome: &Outcome, error: &Error) -> Route {
    match &step.on_error {
        OnError::Route(target) => Route::Go { target: *target, input: None },
        _ if is_timeout(error) => Route::Fail(error.clone()),
        OnError::Fail => Route::Fail(error.clone()),
        OnError::Skip { default_output } => Route::Go {
            target: step.routes.next.unwrap_or(Target::End),
            input: default_output.as_deref().map(Text::from),
        },
        OnError::Fallback { step } => {
            let has_no_output = outcome.output.as_deref().is_some_and(is_blank);
            Route::Go { target: Target::Step(*step), input: has_no_output.then(|| error.message.as_str().into()) }
        }
    }
}

fn after_success(steps: &[Step], step: &Step, outcome: &Outcome) -> Route {
    if let Some(id) = &outcome.next_step_id {
        return match steps.iter().position(|step| step.id == *id) {
            Some(index) => Route::Go { target: Target::Step(index), input: None },
            None => {
                Route::Fail(step_failure(format!("step `{}` jumps to `{}`, which is no step", step.id, excerpt(id))))
            }
        };
    }
    let Routes { branches, next: Some(next) } = &step.routes else {
        let target = route_of(step, outcome.branch_key.as_deref().unwrap_or(SUCCESS));
        return target.map_or_else(Route::Fail, |target| Route::Go { target, input: None });
    };
    let branch = outcome.branch_key.as_ref().and_then(|key| branches.get(key).or(branches.get(DEFAULT_BRANCH)));
    Route::Go { target: *branch.unwrap_or(next), input: None }
}

/// Trying again must not pester a person, or argue with a refusal.
fn may_repeat(error: &Error) -> bool {
    !error.report.deliberate && error.code != ErrorCode::ApprovalDenied && !is_timeout(error)
}

fn is_timeout(error: &Error) -> bool {
    error.code == ErrorCode::StepTimedOut && !error.report.deliberate
}

fn delay_after(attempt: u32, retry: Retry) -> u64 {
    let factor = if retry.exponential { 2_u64.saturating_pow(attempt - 1) } else { 1 };
    retry.delay_ms.saturating_mul(factor).min(LONGEST_RETRY_DELAY_MS)
}
