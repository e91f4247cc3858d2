//! `guard` passes its input on if a check holds.

use toolwright_model::expression::Interpolation;
use toolwright_model::graph::Action;
use toolwright_model::graph::{Check, Guard, read_max_length};
use toolwright_model::pattern;

use super::{Kind, StepSource};

pub(super) const KIND: Kind = Kind {
    name: "guard",
    parameters: &["check", "pattern", "max", "keyword", "on_fail", "branch_target"],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let (check, chosen) = step.choice("check");
    let guard = Guard {
        check,
        pattern: step.optional("pattern").unwrap_or_default(),
        max: step.text(&["max"]),
        keyword: step.optional("keyword").unwrap_or_default(),
        on_fail: step.text(&["on_fail"]),
        branch_target: step.text(&["branch_target"]),
    };
    match chosen {
        Some(Check::Regex) => {
            require(step, "pattern", "'^[0-9]+$'", &guard.pattern, |text| pattern::compile(text, 0).err());
        }
        Some(Check::MaxLength) => require(step, "max", "280", &guard.max, |text| read_max_length(text).err()),
        Some(Check::Contains) => require(step, "keyword", "approved", &guard.keyword, |_| None),
        Some(Check::NotEmpty | Check::JsonValid) | None => {}
    }
    if let Some(target) =
        step.parameters.non_blank("branch_target").filter(|_| guard.branch_target.as_literal().is_some())
    {
        step.declarations.steps.resolve(target.expect_text("`branch_target`", step.report)?, step.report);
    }
    Some(Action::Guard(guard))
}

/// Reports a parameter that the check needs, if it is missing or is a literal with a `flaw`.
fn require(
    step: &mut StepSource<'_>,
    name: &str,
    example: &str,
    value: &Interpolation,
    flaw: fn(&str) -> Option<String>,
) {
    if value.as_literal() == Some("") {
        step.required(name, example);
    } else if let Some((message, written)) = value.as_literal().and_then(flaw).zip(step.parameters.get(name)) {
        step.report.invalid(written.position, message);
    }
}
