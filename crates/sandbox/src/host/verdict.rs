//! What each kind of package function may end with. Codes steer a run, so the worker only suggests them.

use serde_json::Value;
use toolwright_model::function::{Function, Turn};
use toolwright_model::{Error, ErrorCode, Limit, Limits};

use super::driver::Halt;
use super::ending::{misbehaved, report};
use crate::protocol::{Cause, Failure};

/// A `LoomError` with one of these codes keeps it.
const RUN_CODES: [&str; 21] = [
    "RUN_INITIALIZATION_FAILED",
    "RUN_STOPPED",
    "RUN_INTERRUPTED",
    "RUN_CHECKPOINT_FAILED",
    "STEP_EXECUTION_FAILED",
    "STEP_RESULT_INVALID",
    "STEP_OUTCOME_NOT_HANDLED",
    "STEP_INTERACTION_INVALID",
    "EXECUTION_OWNERSHIP_LOST",
    "STAGE_STATE_INVALID",
    "STAGE_STATE_EXISTS",
    "STAGE_STATE_NOT_FOUND",
    "STAGE_STATE_INACTIVE",
    "TOOL_EXECUTION_FAILED",
    "AGENT_OUTPUT_INVALID",
    "LLM_REQUEST_FAILED",
    "LLM_RESPONSE_INVALID",
    "RUN_STATE_INVALID",
    "INVALID_CURSOR",
    "INVALID_TRANSITION",
    "RUNTIME_NOT_IMPLEMENTED",
];

/// These are kept only if a host call really was answered with them.
const HOST_CODES: [ErrorCode; 5] = [
    ErrorCode::EffectUnknown,
    ErrorCode::QuotaExceeded,
    ErrorCode::GrantDenied,
    ErrorCode::LimitExceeded,
    ErrorCode::UnmockedEffect,
];

/// How far down its chain of causes a Tool's failure is searched for a code.
const TOOL_CAUSE_LINKS: usize = 8;

pub(super) fn check_output(function: &Function, output: Value) -> Result<Value, Halt> {
    let fits = match function {
        Function::Initializer(_) | Function::Save { .. } => output.is_null(),
        Function::Code(_) | Function::Answer { .. } => output.as_str().is_some_and(|outcome| !outcome.is_empty()),
        Function::Write(_) => output.is_object(),
        Function::Tool { .. } => true,
    };
    if fits { Ok(output) } else { Err(misbehaved("the wrong kind of result").into()) }
}

pub(super) fn judge(function: &Function, mut failure: Failure, history: &[Turn], limits: &Limits) -> Error {
    let (usual_code, links) = match function {
        Function::Initializer(_) => (ErrorCode::RunInitializationFailed, 0),
        Function::Code(_) => (ErrorCode::StepExecutionFailed, 1),
        Function::Tool { .. } => (ErrorCode::ToolExecutionFailed, TOOL_CAUSE_LINKS),
        Function::Answer { .. } => (ErrorCode::AgentOutputInvalid, 1),
        Function::Save { .. } | Function::Write(_) => (ErrorCode::StageStateInvalid, 1),
    };
    if matches!(failure.cause, Cause::InvalidInput(_)) && !matches!(function, Function::Tool { .. }) {
        failure.cause = misbehaved("a refusal of an input that it was not given");
    }
    let is_thrown = |given: &&Error| failure.codes.iter().flatten().any(|code| given.code.to_string() == *code);
    let is_blameless = answered_errors(history).filter(is_thrown).any(Error::excuses_whoever_passes_it_on);
    let kept = failure.codes.drain(..).take(links).flatten().find(|code| may_keep(code, history));
    let is_plain = matches!(failure.cause, Cause::Failed { .. });
    let is_too_large = matches!(failure.cause, Cause::Exceeded(Limit::ValueMb));

    let mut error = report(failure, limits);
    error.report.blameless = is_blameless;
    if is_too_large {
        error.message = limits.exceeded(Limit::ValueMb, "the State, a request or the output").message;
    }
    if is_plain {
        error.code = kept.map_or(usual_code, ErrorCode::from);
        if let Some(rest) = error.message.strip_prefix(&format!("{}: ", error.code)) {
            error.message = rest.into();
        }
    } else if matches!(function, Function::Initializer(_)) {
        error.message = format!("{}: {}", error.code, error.message);
        error.code = usual_code;
    }
    error
}

fn may_keep(code: &str, history: &[Turn]) -> bool {
    let is_it = |given: &Error| HOST_CODES.contains(&given.code) && given.code.to_string() == code;
    RUN_CODES.contains(&code) || answered_errors(history).any(is_it)
}

fn answered_errors(history: &[Turn]) -> impl Iterator<Item = &Error> {
    history.iter().filter_map(|turn| turn.answer.result.as_ref().err())
}
