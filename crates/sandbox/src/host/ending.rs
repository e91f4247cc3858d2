//! Turns the end of a call, as its worker tells it, into what the caller gets.

use serde_json::Value;
use serde_json::value::RawValue;
use toolwright_model::bundle::Program;
use toolwright_model::error::StackFrame;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Location, Result, json};

use crate::program;
use crate::protocol::{Cause, Failure};

pub(super) fn read_output(output: &RawValue, limits: &Limits) -> Result<Value> {
    limits.check(Limit::ValueMb, output.get().len(), "the output")?;
    let output = serde_json::from_str(output.get()).ok().filter(|output| json::depth(output) <= json::DEEPEST_VALUE);
    output.ok_or_else(|| misbehaved("an output that is not JSON"))
}

pub(super) fn report(Failure { cause, stack }: Failure, limits: &Limits) -> Error {
    let mut error = match cause {
        Cause::InvalidInput(issues) => return Error::invalid_arguments(issues),
        Cause::Refused { code, message } => {
            let mut error = Error { retryable: false, ..Error::new(code.into(), message) };
            error.report.deliberate = true;
            error
        }
        Cause::Denied { message } => Error::new(ErrorCode::GrantDenied, message)
            .with_hint("scripts are pure: take what the tool needs as input, and return what it should do"),
        Cause::Failed { message, hint } => Error::new(ErrorCode::ToolExecutionFailed, message).with_suggestion(hint),
        Cause::Exceeded(limit) => exceeded(limit, limits),
    };
    error.report.stack = stack;
    error
}

pub(super) fn exceeded(limit: Limit, limits: &Limits) -> Error {
    limits.exceeded(limit, if limit == Limit::ValueMb { "the output" } else { "the call" })
}

pub(super) fn misbehaved(what: &str) -> Error {
    Error::new(ErrorCode::ToolExecutionFailed, format!("the script's worker sent {what}"))
}

/// Gives a failure of the script's that has no stack the nearest thing to one.
pub(super) fn point_at_definition(mut error: Error, program: &Program) -> Error {
    let is_the_scripts = error.report.deliberate
        || !matches!(error.code, ErrorCode::InvalidRequest | ErrorCode::Busy | ErrorCode::Unavailable);
    if is_the_scripts && error.report.stack.is_empty() {
        let Location { file, line, column } = program::definition(program);
        error.report.stack.push(StackFrame { file, line, column, function: None });
    }
    error
}
