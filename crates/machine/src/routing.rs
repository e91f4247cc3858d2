//! Where a run goes after an attempt of a step.

use toolwright_model::diagnostic::excerpt;
use toolwright_model::graph::{DEFAULT_BRANCH, OnError, Retry, Step, Target};
use toolwright_model::journal::Outcome;
use toolwright_model::{Error, ErrorCode, Text};

use crate::steps::step_failure;
use crate::text::is_blank;

const LONGEST_RETRY_DELAY_MS: u64 = 60_000;

pub(crate) enum Route {
    /// Without an `input`, the step's output is passed on.
    Go {
        target: Target,
        input: Option<Text>,
    },
    Retry {
        after_ms: u64,
    },
    Fail(Error),
}

/// `has_unknown_effect` says that trying again might double something that has already happened.
pub(crate) fn route(steps: &[Step], step: &Step, attempt: u32, outcome: &Outcome, has_unknown_effect: bool) -> Route {
    let Some(error) = &outcome.error else {
        return after_success(steps, step, outcome);
    };
    if error.code == ErrorCode::StepTimedOut && !error.report.deliberate {
        return Route::Fail(error.clone());
    }
    if let Some(retry) =
        step.retry.filter(|retry| attempt < retry.max_attempts && may_repeat(error) && !has_unknown_effect)
    {
        return Route::Retry { after_ms: delay_after(attempt, retry) };
    }
    match &step.on_error {
        OnError::Fail => Route::Fail(error.clone()),
        OnError::Skip { default_output } => Route::Go {
            target: step.routes.next.unwrap_or(Target::End),
            input: default_output.as_deref().map(Text::from),
        },
        OnError::Route(target) => Route::Go { target: *target, input: None },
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
    let branches = &step.routes.branches;
    let branch = outcome.branch_key.as_ref().and_then(|key| branches.get(key).or(branches.get(DEFAULT_BRANCH)));
    Route::Go { target: branch.copied().or(step.routes.next).unwrap_or(Target::End), input: None }
}

/// Trying again must not pester a person, or argue with a refusal.
fn may_repeat(error: &Error) -> bool {
    !error.report.deliberate && error.code != ErrorCode::ApprovalDenied
}

fn delay_after(attempt: u32, retry: Retry) -> u64 {
    let factor = if retry.exponential { 2_u64.saturating_pow(attempt - 1) } else { 1 };
    retry.delay_ms.saturating_mul(factor).min(LONGEST_RETRY_DELAY_MS)
}
