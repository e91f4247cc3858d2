//! Where a run goes after an attempt of a step.

use toolwright_model::graph::{DEFAULT_BRANCH, OnError, Retry, Step, Target};
use toolwright_model::journal::Outcome;
use toolwright_model::{Error, ErrorCode, Text};

use crate::text::is_blank;

const LONGEST_RETRY_DELAY_MS: u64 = 60_000;

pub(crate) enum Route<'a> {
    /// Without an `input`, the step's output is passed on.
    Go {
        target: Target,
        input: Option<Text>,
    },
    Retry {
        after_ms: u64,
    },
    Fail(&'a Error),
}

pub(crate) fn route<'a>(step: &Step, attempt: u32, outcome: &'a Outcome) -> Route<'a> {
    let Some(error) = &outcome.error else {
        let branches = &step.routes.branches;
        let branch = outcome.branch_key.as_ref().and_then(|key| branches.get(key).or(branches.get(DEFAULT_BRANCH)));
        return Route::Go { target: branch.copied().unwrap_or(step.routes.next), input: None };
    };
    if error.code == ErrorCode::StepTimedOut && !error.report.deliberate {
        return Route::Fail(error);
    }
    if let Some(retry) = step.retry.filter(|retry| attempt < retry.max_attempts && may_repeat(error)) {
        return Route::Retry { after_ms: delay_after(attempt, retry) };
    }
    match &step.on_error {
        OnError::Fail => Route::Fail(error),
        OnError::Skip { default_output } => {
            Route::Go { target: step.routes.next, input: default_output.as_deref().map(Text::from) }
        }
        OnError::Fallback { step } => {
            let has_no_output = outcome.output.as_deref().is_some_and(is_blank);
            Route::Go { target: Target::Step(*step), input: has_no_output.then(|| error.message.as_str().into()) }
        }
    }
}

/// Trying again must not double an effect that may have happened, pester a person, or argue with a refusal.
fn may_repeat(error: &Error) -> bool {
    !error.report.deliberate && !matches!(error.code, ErrorCode::EffectUnknown | ErrorCode::ApprovalDenied)
}

fn delay_after(attempt: u32, retry: Retry) -> u64 {
    let factor = if retry.exponential { 2_u64.saturating_pow(attempt - 1) } else { 1 };
    retry.delay_ms.saturating_mul(factor).min(LONGEST_RETRY_DELAY_MS)
}
