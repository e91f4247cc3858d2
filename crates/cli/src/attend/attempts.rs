//! What a model that authors has tried, read off the results of its calls.

use anstyle::Style;
use serde::Deserialize;
use serde_json::Value;
use toolwright_model::EntryId;
use toolwright_model::bundle::EntryKind;
use toolwright_runtime::operations::CompileResult;
use toolwright_runtime::{Promotion, TestReport};

use crate::output::{BAD, GOOD, aside, brief, count, indent, plain, progress, reports};

const MOST_DIAGNOSTICS: usize = 5;

/// A call of `script_compile`, `workflow_test` or the like.
pub(crate) struct Attempt {
    pub kind: EntryKind,
    pub id: EntryId,
    verb: String,
}

pub(crate) enum Finding {
    Compiled(CompileResult),
    Tested(TestReport),
    Promoted(Promotion),
}

impl Attempt {
    pub(crate) fn of(tool: &str, input: &Value) -> Option<Self> {
        let (kind, key, verb) = match tool.split_once('_')? {
            ("script", verb) => (EntryKind::Script, "scriptId", verb),
            ("workflow", verb) => (EntryKind::Workflow, "flowName", verb),
            _ => return None,
        };
        let id = input[key].as_str()?.parse().ok()?;
        matches!(verb, "compile" | "test" | "promote").then(|| Self { kind, id, verb: verb.into() })
    }

    pub(crate) fn finding(&self, output: &Value) -> Option<Finding> {
        match self.verb.as_str() {
            "compile" => CompileResult::deserialize(output).ok().map(Finding::Compiled),
            "test" => TestReport::deserialize(output).ok().map(Finding::Tested),
            _ => Promotion::deserialize(output).ok().map(Finding::Promoted),
        }
    }

    pub(super) fn show(&self, finding: &Finding) {
        let subject = format!("{} {}", self.kind, self.id);
        let report = |style: Style, verb, rest: String, details: String| {
            progress(style, verb, format!("{subject}{rest}"));
            indent(&details, 12).lines().for_each(aside);
        };
        match finding {
            Finding::Compiled(CompileResult { revision, diagnostics, .. }) => {
                let shown = diagnostics.iter().take(MOST_DIAGNOSTICS);
                let details =
                    shown.map(|found| plain(format!("{}: {}\n", found.location, brief(&found.message)))).collect();
                match revision {
                    Some(revision) => report(GOOD, "Compiled", format!(", revision {revision}"), details),
                    None => report(BAD, "Invalid", format!(": {}", count(diagnostics.len(), "diagnostic")), details),
                }
            }
            Finding::Tested(TestReport { passed, failed, cases, .. }) => {
                let details = cases.iter().filter(|case| !case.ok).map(reports::case).collect();
                report(
                    if *failed == 0 { GOOD } else { BAD },
                    "Tested",
                    format!(": {passed} passed, {failed} failed"),
                    details,
                );
            }
            Finding::Promoted(promotion) => reports::verdict(&subject, promotion),
        }
    }
}
