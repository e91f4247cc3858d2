//! Loading files into the catalog, as `push`, `run`, `serve`, `mcp` and `build` do.

use toolwright_model::{Diagnostic, Result};
use toolwright_runtime::operations::WorkspaceLoad;
use toolwright_runtime::{LoadMode, LoadOutcome, LoadedEntry, RevisionDiff};
use toolwright_server::{Connection, Gateway};

use crate::context::Context;
use crate::exit::Exit;
use crate::output::{self, BAD, CAUTION, GOOD, progress, reports};
use crate::workspace::{DiskEntry, Selection};

/// An entry on disk, and what came of loading it.
pub(super) struct Loaded<'a> {
    pub entry: &'a DiskEntry,
    pub outcome: LoadOutcome,
    pub diagnostics: Vec<Diagnostic>,
    pub diff: Option<RevisionDiff>,
}

/// Reports on each entry as progress, in the order that they were loaded.
pub(super) async fn load<'a>(
    context: &Context<'_>,
    connection: &Connection,
    selection: &'a Selection,
    mode: LoadMode,
) -> Result<Vec<Loaded<'a>>> {
    output::diagnostics(&selection.diagnostics);
    let results = connection.send(WorkspaceLoad { entries: selection.files(), mode, prune: false }).await?.entries;
    let loaded = Loaded::all(selection, results);
    loaded.iter().for_each(|loaded| loaded.report(context));
    Ok(loaded)
}

impl<'a> Loaded<'a> {
    /// Scripts come first.
    pub(super) fn all(selection: &'a Selection, results: Vec<LoadedEntry>) -> Vec<Self> {
        let paired = selection.pair(results).map(|(entry, result)| match result {
            Ok(LoadedEntry { outcome, diagnostics, diff, .. }) => {
                Self { entry, outcome, diagnostics: entry.relocate(diagnostics), diff }
            }
            Err(unreadable) => Self { entry, outcome: LoadOutcome::Invalid, diagnostics: vec![unreadable], diff: None },
        });
        let mut loaded: Vec<Self> = paired.collect();
        loaded.sort_by_key(|loaded| loaded.entry.kind);
        loaded
    }

    pub(super) fn exit(&self) -> Exit {
        match &self.outcome {
            LoadOutcome::Invalid => Exit::Invalid,
            LoadOutcome::Failed { .. } => Exit::Failed,
            LoadOutcome::Promotion(promotion) => promotion.status.into(),
            LoadOutcome::Unchanged { .. } | LoadOutcome::Compiled { .. } => Exit::Done,
        }
    }

    pub(super) fn report(&self, context: &Context<'_>) {
        let subject = format!("{} {}", self.entry.kind, self.entry.name);
        output::diagnostics(&self.diagnostics);
        match &self.outcome {
            LoadOutcome::Invalid => progress(BAD, "Invalid", subject),
            LoadOutcome::Failed { error } => {
                let hint = error.hint.as_ref().map(|hint| format!("; {hint}"));
                progress(BAD, "Failed", format!("{subject}: {error}{}", hint.unwrap_or_default()));
            }
            LoadOutcome::Compiled { revision } => progress(GOOD, "Compiled", format!("{subject}, revision {revision}")),
            LoadOutcome::Promotion(promotion) => reports::promotion(&subject, promotion, &context.invocation()),
            LoadOutcome::Unchanged { revision, live_revision: Some(live) } if live != revision => {
                let why =
                    format!("it was released after {} (revision {revision}) was loaded", self.entry.path.display());
                progress(CAUTION, "Keeping", format!("{subject} at revision {live}: {why}"));
            }
            LoadOutcome::Unchanged { live_revision: None, .. } => {
                progress(CAUTION, "Keeping", format!("{subject} retired: `push --promote` brings it back"));
            }
            LoadOutcome::Unchanged { .. } => {}
        }
    }
}
