//! `check`: compiles and reports. It needs no data folder, and makes none.

use std::path::{Path, PathBuf};

use serde_json::json;
use toolwright_model::Diagnostic;
use toolwright_runtime::Builder;

use crate::arguments::Global;
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{self, Output, count};
use crate::workspace::Selection;

pub(super) async fn check(global: &Global, paths: &[PathBuf]) -> Outcome {
    let (mut diagnostics, mut checked) = (Vec::new(), 0);
    for path in paths {
        let (context, selection) = match Context::with_files(global, path) {
            Err(Failure::Usage(error)) if !error.details.diagnostics.is_empty() => {
                diagnostics.extend(error.details.diagnostics);
                continue;
            }
            found => found?,
        };
        require_entries(&selection, path)?;
        let results = Builder::new(context.config.limits)?.check(&selection.files()).await?;
        diagnostics.extend_from_slice(&selection.diagnostics);
        for (entry, result) in selection.pair_reported(results) {
            diagnostics.extend(result.map_or_else(|unreadable| vec![unreadable], |found| entry.relocate(found)));
            checked += 1;
        }
    }
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    Output { json: global.json }
        .result(&json!({"diagnostics": diagnostics}), || summarize(&diagnostics, checked, errors));
    Ok(if errors == 0 { Exit::Done } else { Exit::Invalid })
}

/// Finding nothing to do is far more often a wrong path than a success.
pub(super) fn require_entries(selection: &Selection, path: &Path) -> Outcome<()> {
    if selection.entries.is_empty() {
        output::diagnostics(&selection.diagnostics);
        let hint = "a workspace keeps them in `scripts/` and `workflows/`";
        return Err(Failure::usage(format!("{} has no scripts or workflows", path.display()), hint));
    }
    Ok(())
}

fn summarize(diagnostics: &[Diagnostic], checked: usize, errors: usize) -> String {
    output::diagnostics(diagnostics);
    let entries = if checked == 1 { "entry" } else { "entries" };
    format!("Checked {checked} {entries}: {}, {}", count(errors, "error"), count(diagnostics.len() - errors, "warning"))
}
