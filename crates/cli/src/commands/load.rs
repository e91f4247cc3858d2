//! `push`, and the loading that `run`, `serve` and `mcp` begin with.

use std::path::Path;

use serde_json::json;
use toolwright_model::{Diagnostic, Result};
use toolwright_runtime::operations::WorkspaceLoad;
use toolwright_runtime::{LoadMode, LoadOutcome, LoadedEntry};
use toolwright_server::{Connection, Gateway};

use crate::arguments::Global;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{self, BAD, CAUTION, GOOD, progress, reports};
use crate::workspace::{DiskEntry, Selection};

/// An entry on disk, and what came of loading it.
pub(super) struct Loaded<'a> {
    pub entry: &'a DiskEntry,
    pub outcome: LoadOutcome,
    pub diagnostics: Vec<Diagnostic>,
}

pub(super) async fn push(global: &Global, path: &Path, promote: bool, force: bool) -> Outcome {
    let (context, mut selection) = Context::with_files(global, path)?;
    selection.entries.truncate(selection.named().len());
    super::check::require_entries(&selection, path)?;
    let mode = match (promote, force) {
        (false, _) => LoadMode::Draft,
        (true, false) => LoadMode::Promote,
        (true, true) => LoadMode::Force,
    };
    let loaded = context.connected(async |connection| Ok(load(&context, connection, &selection, mode).await?)).await?;
    let entries = loaded.iter().map(|Loaded { entry, outcome, diagnostics }| {
        let mut described = json!({"id": entry.name, "kind": entry.kind, "diagnostics": diagnostics});
        json!(outcome).as_object().into_iter().flatten().for_each(|(key, value)| described[key] = value.clone());
        described
    });
    context.output.result(&json!({"entries": entries.collect::<Vec<_>>()}), String::new);
    Ok(loaded.iter().map(Loaded::exit).max().unwrap_or(Exit::Done))
}

/// Reports on each entry as progress, in the order that they were loaded.
pub(super) async fn load<'a>(
    context: &Context<'_>,
    connection: &Connection,
    selection: &'a Selection,
    mode: LoadMode,
) -> Result<Vec<Loaded<'a>>> {
    output::diagnostics(&selection.diagnostics);
    let results = connection.send(WorkspaceLoad { entries: selection.files(), mode }).await?.entries;
    let mut loaded: Vec<Loaded<'a>> = selection
        .pair(results)
        .map(|(entry, result)| match result {
            Ok(LoadedEntry { outcome, diagnostics, .. }) => {
                Loaded { entry, outcome, diagnostics: entry.relocate(diagnostics) }
            }
            Err(unreadable) => Loaded { entry, outcome: LoadOutcome::Invalid, diagnostics: vec![unreadable] },
        })
        .collect();
    loaded.sort_by_key(|loaded| loaded.entry.kind);
    loaded.iter().for_each(|loaded| loaded.report(context));
    Ok(loaded)
}

impl Loaded<'_> {
    pub(super) fn exit(&self) -> Exit {
        match &self.outcome {
            LoadOutcome::Invalid => Exit::Invalid,
            LoadOutcome::Failed { .. } => Exit::Failed,
            LoadOutcome::Promotion(promotion) => promotion.status.into(),
            LoadOutcome::Unchanged { .. } | LoadOutcome::Compiled { .. } => Exit::Done,
        }
    }

    fn report(&self, context: &Context<'_>) {
        let subject = format!("{} {}", self.entry.kind, self.entry.name);
        output::diagnostics(&self.diagnostics);
        match &self.outcome {
            LoadOutcome::Invalid => progress(BAD, "Invalid", subject),
            LoadOutcome::Failed { error } => progress(BAD, "Failed", format!("{subject}: {error}")),
            LoadOutcome::Compiled { revision } => progress(GOOD, "Compiled", format!("{subject}, revision {revision}")),
            LoadOutcome::Promotion(promotion) => reports::promotion(&subject, promotion, &context.invocation()),
            LoadOutcome::Unchanged { revision, live_revision: Some(live) } if live != revision => {
                let why =
                    format!("it was released after {} (revision {revision}) was loaded", self.entry.path.display());
                progress(CAUTION, "Keeping", format!("{subject} at revision {live}: {why}"));
            }
            LoadOutcome::Unchanged { .. } => {}
        }
    }
}
