//! `test`: runs the cases of files, storing nothing, or those of a revision in the catalog.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;
use toolwright_model::{Diagnostic, Error, ErrorCode};
use toolwright_runtime::TestReport;
use toolwright_runtime::operations::{TestedEntry, WorkspaceTest};
use toolwright_server::Gateway;

use super::lookup;
use crate::arguments::{Global, name_and_revision};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{self, FAINT, HEADING, Output, history, indent, plain, reports};

pub(super) async fn test(global: &Global, target: &Path, replay: Option<u32>) -> Outcome {
    let Some(name) = super::run::as_name(target) else {
        if replay.is_some() {
            return Err(Failure::usage(
                "`--replay` needs a revision in the catalog",
                "`toolwright push` the files, and give the entry's name",
            ));
        }
        return test_files(global, target).await;
    };
    let (context, (name, revision)) =
        (Context::leaving_no_trace(global)?, name_and_revision(name).map_err(Failure::Usage)?);
    let tested = context.connected(async |connection| {
        let entry = lookup::find(connection, &name).await?;
        Ok((format!("{} {}", entry.kind, entry.id), entry.test(revision, replay).await?))
    });
    let (subject, report) = tested.await?;
    let replayed = report.replay.as_ref().map(|replay| format!("\nReplayed calls: {}", history::replay(replay)));
    context.output.result(&report, || describe(&subject, &report) + &totals(&report) + &replayed.unwrap_or_default());
    Ok(Exit::done_if(report.failed == 0))
}

async fn test_files(global: &Global, path: &Path) -> Outcome {
    let (mut context, mut selection) = Context::with_files(global, path)?;
    context.add_fellow_scripts(&mut selection);
    context.leave_no_trace()?;
    super::check::require_entries(&selection, path)?;
    let only = selection.entries[0].name.parse().ok().filter(|_| selection.is_lone);
    let request = WorkspaceTest { entries: selection.files(), only };
    let results = context.connected(async |connection| Ok(connection.send(request).await?.entries)).await?;

    let (mut diagnostics, mut reports) = (selection.diagnostics.clone(), Vec::new());
    for (entry, result) in selection.pair_reported(results) {
        match result {
            Ok(TestedEntry { diagnostics: found, report, .. }) => {
                diagnostics.extend(entry.relocate(found));
                reports.extend(report.map(|report| (entry, report)));
            }
            Err(unreadable) => diagnostics.push(unreadable),
        }
    }
    if reports.is_empty() {
        let mut error = Error::new(ErrorCode::InvalidDefinition, "no case was run, since nothing compiled");
        error.details.diagnostics = diagnostics;
        return Err(Failure::Usage(error));
    }
    let named =
        reports.iter().map(|(entry, report)| (format!("{} {}", entry.kind, entry.name), entry.name.as_str(), report));
    Ok(conclude(context.output, &named.collect::<Vec<_>>(), &diagnostics))
}

/// Each report comes with its heading and its entry's id.
fn conclude(output: Output, reports: &[(String, &str, &TestReport)], diagnostics: &[Diagnostic]) -> Exit {
    output::diagnostics(diagnostics);
    let all: TestReport = reports.iter().flat_map(|(_, _, report)| report.cases.clone()).collect();
    let mut result = json!(all);
    let owners = reports.iter().flat_map(|(_, id, report)| std::iter::repeat_n(*id, report.cases.len()));
    owners.enumerate().for_each(|(index, id)| result["cases"][index]["entry"] = id.into());
    result["diagnostics"] = json!(diagnostics);
    output.result(&result, || {
        reports.iter().map(|(subject, _, report)| describe(subject, report)).collect::<String>() + &totals(&all)
    });
    if diagnostics.iter().any(Diagnostic::is_error) { Exit::Invalid } else { Exit::done_if(all.failed == 0) }
}

fn describe(subject: &str, report: &TestReport) -> String {
    let mut text = format!("{HEADING}{}{HEADING:#}\n", plain(subject));
    if report.cases.is_empty() {
        _ = writeln!(text, "  {FAINT}no cases{FAINT:#}");
    }
    report.cases.iter().fold(text, |text, case| text + &indent(&reports::case(case), 2))
}

fn totals(report: &TestReport) -> String {
    format!("\n{} passed, {} failed", report.passed, report.failed)
}
