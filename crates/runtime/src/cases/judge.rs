//! Whether a rehearsal came out as its case says.

use serde_json::{Value, json};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::json;

use super::compare::{Extras, first_difference};
use super::{CaseResult, Observed};
use crate::calls::CallResult;

pub(super) fn judge(case: &Case, observed: Observed) -> CaseResult {
    let mismatch = check_result(case, &observed)
        .or_else(|| check_path(case, &observed))
        .or_else(|| check_effects(case, &observed))
        .or_else(|| compare("events", &json!(case.events.as_ref()?), &json!(observed.events), Extras::Refused));
    let (name, ok) = (case.name.clone(), mismatch.is_none());
    let (message, expected, actual) =
        mismatch.map_or((None, None, None), |found| (Some(found.message), found.expected, found.actual));
    CaseResult { name, ok, message, expected, actual, error: observed.result.err().filter(|_| !ok) }
}

pub(super) fn not_run(case: &Case) -> CaseResult {
    let message = Some("not run, since an earlier case failed and the cases were taking long".into());
    CaseResult { name: case.name.clone(), ok: false, message, expected: None, actual: None, error: None }
}

struct Mismatch {
    message: String,
    expected: Option<Value>,
    actual: Option<Value>,
}

fn check_result(case: &Case, observed: &Observed) -> Option<Mismatch> {
    let expected =
        || case.error.as_ref().map(|code| json!({"error": code})).or(case.output.clone()).or(case.contains.clone());
    let message = match (&case.error, &observed.result) {
        (None, Ok(CallResult { output, .. })) => {
            let equals = case
                .output
                .as_ref()
                .and_then(|wanted| compare("output", wanted, &read_like(wanted, output), Extras::Refused));
            return equals.or_else(|| check_contains(case.contains.as_ref()?, output));
        }
        (Some(code), Err(error)) if error.code == *code => return None,
        (Some(code), Err(error)) => format!("expected the error {code}, got {}: {error}", error.code),
        (Some(code), Ok(_)) => format!("expected the error {code}, but it succeeded"),
        (None, Err(error)) => format!("it failed with {}: {error}", error.code),
    };
    Some(Mismatch {
        message,
        expected: expected(),
        actual: observed.result.as_ref().ok().map(|result| result.output.clone()),
    })
}

fn check_contains(wanted: &Value, output: &Value) -> Option<Mismatch> {
    let Value::String(part) = wanted else {
        return compare("output", wanted, &read_like(wanted, output), Extras::Allowed);
    };
    (!json::to_text(output).contains(part)).then(|| Mismatch {
        message: format!("the output does not contain {:?}", excerpt(part)),
        expected: Some(wanted.clone()),
        actual: Some(output.clone()),
    })
}

fn check_path(case: &Case, observed: &Observed) -> Option<Mismatch> {
    compare("path", &json!(case.path.as_ref()?), &json!(observed.path), Extras::Refused)
}

/// Every effect must be accounted for, in order, though each may say more than the case does.
fn check_effects(case: &Case, observed: &Observed) -> Option<Mismatch> {
    let (wanted, made) = (case.effects.as_ref()?, &observed.effects);
    let mut pairs = wanted.iter().zip(made).enumerate();
    let message = pairs
        .find_map(|(index, (wanted, made))| {
            first_difference(&format!("effects.{index}"), wanted, made, Extras::Allowed)
        })
        .or_else(|| {
            (wanted.len() != made.len()).then(|| format!("effects: expected {}, got {}", wanted.len(), made.len()))
        })?;
    Some(Mismatch { message, expected: Some(json!(wanted)), actual: Some(json!(made)) })
}

fn compare(subject: &str, expected: &Value, actual: &Value, extras: Extras) -> Option<Mismatch> {
    let message = first_difference(subject, expected, actual, extras)?;
    Some(Mismatch { message, expected: Some(expected.clone()), actual: Some(actual.clone()) })
}

/// A text output is parsed when a mapping or a list is expected of it.
fn read_like(expected: &Value, output: &Value) -> Value {
    let text = output.as_str().filter(|_| expected.is_object() || expected.is_array());
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| output.clone())
}
