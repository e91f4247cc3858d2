//! What a catalog script is told, and what its failure comes to.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use toolwright_model::call::Handler;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::Turn;
use toolwright_model::grants::Grants;
use toolwright_model::{Error, ErrorCode, Limit, Limits, is_default};

use super::ending::{read_value, report};
use crate::protocol::{CapabilityError, Cause, Circumstances, Failure, HostCallId};

/// The codes with which the prelude fails a capability by itself.
const PRELUDE_CODES: [ErrorCode; 4] =
    [ErrorCode::InvalidRequest, ErrorCode::LlmResponseInvalid, ErrorCode::StageStateInvalid, ErrorCode::Unavailable];

/// Mirrors `Assignment` in `js/src/prelude/script.ts`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Assignment<'a> {
    pub handler: &'a Handler,
    pub input: &'a Value,
    #[serde(skip_serializing_if = "is_default")]
    pub needs_approval: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub has_stage: bool,
    #[serde(flatten)]
    pub terms: Terms<'a>,
}

/// Mirrors `Terms` in the prelude. A package's function has them too.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Terms<'a> {
    #[serde(skip_serializing_if = "is_default::<Grants>")]
    pub grants: &'a Grants,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub has_project: bool,
}

/// A capability's error that nothing caught keeps its code. If it was the host's, it is taken from the history.
pub(super) fn judge(mut failure: Failure, history: &[Turn], limits: &Limits) -> Error {
    let Circumstances { capability, state, read_model } = std::mem::take(&mut *failure.circumstances);
    let is_too_large = matches!(failure.cause, Cause::Exceeded(Limit::ValueMb));
    let capability = capability.filter(|_| matches!(failure.cause, Cause::Failed { .. }));
    let mut error = report(failure, limits);
    match capability {
        Some(CapabilityError::Answered(call)) => {
            if let Some(mut passed_on) = passed_on(call, history) {
                passed_on.report.stack = error.report.stack;
                error = passed_on;
            }
        }
        Some(CapabilityError::Refused(code)) if PRELUDE_CODES.contains(&code.clone().into()) => {
            error.message = error.message.trim_start_matches(&format!("{code}: ")).into();
            error.code = code.into();
            error.retryable = error.code == ErrorCode::LlmResponseInvalid;
        }
        _ if is_too_large && !history.is_empty() => {
            error.message = limits.exceeded(Limit::ValueMb, "a request, the state or the output").message;
        }
        _ => {}
    }
    let read = |json: Option<String>| read_value(&json?, "a state", limits).ok();
    (error.report.state, error.report.read_model) = (read(state), read(read_model));
    error
}

/// The error that a host call was answered with, less all that describes another call than the script's own.
fn passed_on(call: HostCallId, history: &[Turn]) -> Option<Error> {
    let source = history.iter().find(|turn| turn.answer.call == call)?.answer.result.as_ref().err()?;
    let request = &history.iter().flat_map(|turn| &turn.asked.calls).nth(call as usize)?.request;
    let message = match request {
        EffectRequest::Tool { name, .. } if !source.report.deliberate => format!("`{name}` failed: {source}"),
        _ => source.message.clone(),
    };
    let mut error = Error::new(source.code.clone(), message).with_suggestion(source.hint.clone());
    (error.retryable, error.report.deliberate) = (source.retryable, source.report.deliberate);
    (error.details.retry_after_ms, error.report.blameless) = (source.details.retry_after_ms, source.report.blameless);
    error.details.diagnostics.clone_from(&source.details.diagnostics);
    Some(error)
}
