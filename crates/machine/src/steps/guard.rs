//! `guard`: passes its input on if a check holds, and otherwise fails, notes it or jumps.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::expression::Interpolation;
use toolwright_model::graph::{Check, Guard, read_choice, read_max_length};
use toolwright_model::journal::Outcome;
use toolwright_model::{Error, ErrorCode, Result, pattern};

use super::{Progress, StepContext, step_failure};
use crate::text::{fold_case, is_blank, length};

pub(super) fn advance<'a>(step: &'a Guard, context: &StepContext<'a>) -> Result<Progress> {
    let evaluator = &context.evaluator;
    let check = read_choice("check", &evaluator.interpolate(&step.check)?).map_err(step_failure)?;
    let mut outcome = Outcome::default();
    let Some(reason) = objection(check, step, context)? else {
        return Ok(Progress::Done(outcome));
    };
    match evaluator.interpolate(&step.on_fail)?.trim().to_ascii_lowercase().as_str() {
        "skip" => _ = outcome.annotations.insert("guard.skipped".into(), "true".into()),
        "branch"
            if let target = evaluator.interpolate(&step.branch_target)?
                && !is_blank(&target) =>
        {
            outcome.next_step_id = Some(target.trim().into());
        }
        _ => {
            let failure = step_failure(format!("the check `{check}` does not hold: {reason}"));
            return Err(context.refusing(context.input, failure));
        }
    }
    outcome.annotations.insert("guard.reason".into(), reason);
    Ok(Progress::Done(outcome))
}

/// Why the check does not hold, if it does not. A check that cannot be made is an error, whatever `on_fail` says.
fn objection<'a>(check: Check, step: &'a Guard, context: &StepContext<'a>) -> Result<Option<String>> {
    let input = context.input;
    let required = |name: &str, value: &'a Interpolation| -> Result<Cow<'a, str>> {
        let text = Some(context.evaluator.interpolate(value)?).filter(|text| !text.is_empty());
        text.ok_or_else(|| step_failure(format!("the check `{check}` needs the parameter `{name}`, which is empty")))
    };
    Ok(match check {
        Check::NotEmpty => is_blank(input).then(|| "the input is blank".into()),
        Check::JsonValid => {
            serde_json::from_str::<IgnoredAny>(input).err().map(|cause| format!("the input is not JSON ({cause})"))
        }
        Check::Regex => {
            let pattern = required("pattern", &step.pattern)?;
            (!is_match(&pattern, input)?).then(|| format!("the input does not match `{}`", excerpt(&pattern)))
        }
        Check::MaxLength => {
            let (length, max) = (length(input), read_max_length(&required("max", &step.max)?).map_err(step_failure)?);
            (length > max).then(|| format!("the input's length is {length}, more than {max}"))
        }
        Check::Contains => {
            let keyword = required("keyword", &step.keyword)?;
            let is_found = fold_case(input).contains(&fold_case(&keyword));
            (!is_found).then(|| format!("the input does not contain {:?}", excerpt(&keyword)))
        }
    })
}

fn is_match(pattern: &str, input: &str) -> Result<bool> {
    pattern::compile(pattern, input.len()).map_err(step_failure)?.is_match(input).map_err(|_| {
        Error::new(ErrorCode::LimitExceeded, "`pattern` passed the limit on backtracking for this input")
            .with_hint("write it without look-around and back-references, or start it with `^`")
    })
}
