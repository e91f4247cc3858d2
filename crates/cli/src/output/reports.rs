//! Results that several commands show.

use std::fmt::Write;

use toolwright_runtime::{CaseResult, Halt, Promotion, PromotionStatus};

use super::waits::Invocation;
use super::{BAD, CAUTION, FAINT, GOOD, aside, count, explain, indent, plain, progress, style_of};

pub(crate) fn case(result: &CaseResult) -> String {
    let name = plain(&result.name);
    if result.ok {
        return format!("{GOOD}ok{GOOD:#}    {name}\n");
    }
    let mut details = plain(result.message.as_deref().unwrap_or_default()) + "\n";
    if let Some(error) = result.error.as_ref().filter(|error| !error.report.stack.is_empty() || error.hint.is_some()) {
        _ = writeln!(details, "{}", explain(error, None));
    }
    format!("{BAD}FAIL{BAD:#}  {name}\n{}", indent(&details, 6))
}

/// What came of a promotion, as progress. `subject` is such as "script discount".
pub(crate) fn promotion(subject: &str, promotion: &Promotion, invocation: &Invocation) {
    verdict(subject, promotion);
    if let Some(id) = &promotion.approval_id {
        aside(indent(&plain(invocation.ways_to_decide(id)), 12).trim_end());
    }
}

/// The same, without what to do next.
pub(crate) fn verdict(subject: &str, promotion: &Promotion) {
    let revision = format!("{subject}, revision {}", promotion.revision);
    let promoted = |place: String| progress(GOOD, "Promoted", format!("{revision}{place}{}", passed(promotion)));
    match promotion.status {
        PromotionStatus::Live => {
            promoted(promotion.tools.iter().map(|tool| format!(", as the tool {}", tool.name)).collect());
        }
        PromotionStatus::Shadow => promoted(", as a shadow".into()),
        PromotionStatus::Canary => promoted(format!(", as a canary at {}%", promotion.percent.unwrap_or_default())),
        PromotionStatus::PendingApproval => progress(CAUTION, "Pending", &revision),
        PromotionStatus::Refused => progress(BAD, "Refused", &revision),
    }
    reasons(promotion).lines().for_each(aside);
}

pub(crate) fn passed(Promotion { passed_cases, .. }: &Promotion) -> String {
    if *passed_cases == 0 { String::new() } else { format!(" ({} passed)", count(*passed_cases, "case")) }
}

/// With the cases that failed, in lines that go under a line of progress.
pub(crate) fn reasons(promotion: &Promotion) -> String {
    let reasons = promotion.reasons.iter().map(|reason| {
        let style = style_of(reason.severity);
        format!("{style}{}{style:#}{FAINT}:{FAINT:#} {}\n", reason.code, plain(&reason.message))
    });
    indent(&String::from_iter(reasons.chain(promotion.failed_cases.iter().map(case))), 12)
}

pub(crate) fn halt(Halt { name, reason, by, at }: &Halt) -> String {
    let what = name.as_ref().map_or("the whole scope".into(), ToString::to_string);
    let why = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("{BAD}Halted{BAD:#} {}\n", plain(format!("{what}, at {at} by {by}{why}")))
}
