//! What a step does when it fails: `retry`, `on_error` and `timeout_ms`.

use toolwright_model::graph::{OnError, Retry};
use toolwright_model::readers::{Bound, StepBounds};

use super::routing::StepIds;
use crate::report::{Report, quoted};
use crate::yaml::{Fields, Node};

const FALLBACK_KEYS: &[&str] = &["fallback_step", "fallback"];
const STRATEGIES: &[&str] = &["fail", "skip", "fallback"];

pub(super) fn read_retry(node: &Node, bounds: &StepBounds, report: &mut Report) -> Option<Retry> {
    let fields = Fields::read(node, "`retry`", &["max_attempts", "backoff", "delay_ms"], report)?;
    let attempts = read_bounded(&fields, "max_attempts", Bound::MaxAttempts, bounds, report);
    Some(Retry {
        max_attempts: attempts.and_then(|attempts| attempts.try_into().ok()).unwrap_or(bounds.max_attempts.clamp(1, 3)),
        delay_ms: fields.integer("delay_ms", 0..=u32::MAX, report).unwrap_or(1000).into(),
        exponential: is_exponential(&fields, report),
    })
}

pub(super) fn read_timeout(step: &Fields<'_>, bounds: &StepBounds, report: &mut Report) -> Option<u64> {
    if step.is_zero_or_less("timeout_ms") {
        return None;
    }
    read_bounded(step, "timeout_ms", Bound::TimeoutMs, bounds, report)
}

pub(super) fn read_on_error(node: &Node, ids: &StepIds<'_>, report: &mut Report) -> Option<OnError> {
    let keys = ["strategy", "fallback_step", "default_output"];
    let fields = Fields::read_tolerating(node, "`on_error`", &keys, &[FALLBACK_KEYS], report)?;
    let written = fields.non_blank(&["strategy"], report);
    let strategy = written.map_or("fail".into(), |strategy| strategy.text.trim().to_lowercase());
    let on_error = match strategy.as_str() {
        "fail" => OnError::Fail,
        "skip" => {
            OnError::Skip { default_output: fields.text("default_output", report).map(|output| output.text.into()) }
        }
        "fallback" => {
            let id = fields.required(FALLBACK_KEYS, "fallback_step: apologise", report)?;
            OnError::Fallback { step: ids.resolve(id, report)? }
        }
        _ => {
            report
                .invalid(written?.position, format!("there is no strategy {}", quoted(&strategy)))
                .hint("write `fail`, `skip` or `fallback`")
                .suggest(&strategy, STRATEGIES);
            return None;
        }
    };
    for (key, needed) in [("fallback_step", "fallback"), ("fallback", "fallback"), ("default_output", "skip")] {
        if let Some(entry) = fields.entry(key).filter(|entry| strategy != needed && !entry.value.is_blank()) {
            let message = format!("`{key}` has no effect when the strategy is `{strategy}`");
            report.ignored(entry.position, message).hint(format_args!("write `strategy: {needed}`, or remove it"));
        }
    }
    Some(on_error)
}

fn read_bounded(fields: &Fields<'_>, key: &str, bound: Bound, bounds: &StepBounds, report: &mut Report) -> Option<u64> {
    let written = fields.non_blank(&[key], report)?;
    bounds.read(key, written.text, bound).map_err(|message| written.refuse(message, report)).ok()
}

fn is_exponential(retry: &Fields<'_>, report: &mut Report) -> bool {
    let Some(written) = retry.non_blank(&["backoff"], report) else { return false };
    let backoff = written.text.trim().to_lowercase();
    if !matches!(backoff.as_str(), "fixed" | "exponential") {
        report
            .ignored(written.position, format!("there is no backoff {}, so the delay is fixed", quoted(written.text)))
            .hint("write `fixed` or `exponential`")
            .suggest(&backoff, ["fixed", "exponential"]);
    }
    backoff == "exponential"
}
