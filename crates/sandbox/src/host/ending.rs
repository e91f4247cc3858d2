//! Turns the end of a call, as its worker tells it, into what the caller gets.

use serde_json::Value;
use toolwright_model::error::StackFrame;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Location, json};

use crate::protocol::{Cause, Failure};

/// Whatever a worker sends as JSON is held to the limits of a value. `what` names it: "an output".
pub(super) fn read_value(text: &str, what: &str, limits: &Limits) -> Result<Value, Cause> {
    if text.len() > limits.get(Limit::ValueMb) {
        return Err(Cause::Exceeded(Limit::ValueMb));
    }
    let value = serde_json::from_str(text).ok().filter(|value| json::depth(value) <= json::DEEPEST_VALUE);
    value.ok_or_else(|| misbehaved(&format!("{what} that is not JSON")))
}

pub(super) fn report(Failure { cause, stack, .. }: Failure, limits: &Limits) -> Error {
    let mut error = match cause {
        Cause::InvalidInput(issues) => return Error::invalid_arguments(issues),
        Cause::Refused { code, message } => {
            let mut error = Error { retryable: false, ..Error::new(code.into(), message) };
            error.report.deliberate = true;
            error
        }
        Cause::Denied { message } => Error::new(ErrorCode::GrantDenied, message)
            .with_hint("add it to `grants`; one that reaches outside is held once a person has approved it"),
        Cause::Unapproved => return Error::new(ErrorCode::ApprovalDenied, "the call has not been approved"),
        Cause::Missing { message } => return Error::not_found(message),
        Cause::Failed { message, hint } => Error::new(ErrorCode::ToolExecutionFailed, message).with_suggestion(hint),
        Cause::Exceeded(limit) => exceeded(limit, limits),
    };
    error.report.stack = stack;
    error
}

pub(super) fn exceeded(limit: Limit, limits: &Limits) -> Error {
    limits.exceeded(limit, if limit == Limit::ValueMb { "the output" } else { "the call" })
}

pub(super) fn misbehaved(what: &str) -> Cause {
    Cause::Failed { message: format!("the script's worker sent {what}"), hint: None }
}

/// Gives a failure of the script's that has no stack the nearest thing to one.
pub(super) fn point_at(mut error: Error, definition: impl FnOnce() -> Location) -> Error {
    use ErrorCode::{ApprovalDenied, Busy, InvalidRequest, NotFound, Unavailable};
    let is_the_scripts = match error.code {
        _ if error.report.deliberate => true,
        InvalidRequest => error.details.issues.is_empty(),
        Busy | Unavailable | ApprovalDenied | NotFound => false,
        _ => true,
    };
    if is_the_scripts && error.report.stack.is_empty() {
        let Location { file, line, column } = definition();
        error.report.stack.push(StackFrame { file, line, column, function: None });
    }
    error
}
