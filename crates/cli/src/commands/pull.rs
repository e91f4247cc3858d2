//! `pull`: the live catalog, as a workspace.
//!
//! A file is replaced or removed only if nothing is lost by that: its entry's files are as they were last loaded or
//! pulled, or are those of a later revision that has been live.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use toolwright_model::bundle::EntryKind;
use toolwright_model::{ContentHash, EntryId, Error, ErrorCode, Limits, Result, Revision};
use toolwright_runtime::operations::{ExportedEntry, ExportedWorkspace, WorkspaceExport, WorkspaceLoad};
use toolwright_runtime::{EntryFiles, LoadMode};
use toolwright_server::Gateway;

use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{BAD, CAUTION, GOOD, progress};
use crate::workspace::{DiskEntry, Export, Located, tidy, write_file};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Pulled {
    id: EntryId,
    kind: EntryKind,
    revision: Option<Revision>,
    outcome: Change,
    /// Those that were written or removed.
    files: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Unchanged,
    Written,
    Removed,
    Refused,
}

struct Puller<'a> {
    root: &'a Path,
    limits: &'a Limits,
    loaded: HashMap<String, ContentHash>,
    force: bool,
}

pub(super) async fn pull(context: &Context<'_>, folder: Option<&Path>, force: bool) -> Outcome {
    let located = Located::workspace(folder.unwrap_or(&context.root));
    let pulled = context.connected(async |connection| {
        let ExportedWorkspace { entries: exported, loaded } = connection.send(WorkspaceExport {}).await?;
        let (puller, before) =
            (Puller { root: &located.root, limits: &context.config.limits, loaded, force }, context.read(&located));
        // Reversed, so that of two with one id it is the first that counts, as it is when loading.
        let local: HashMap<_, _> = before.entries.iter().rev().map(|entry| (entry.key(), entry)).collect();
        let pulled =
            Vec::from_iter(exported.iter().map(|entry| puller.pull(entry, local.get(&entry.id.key()).copied())));

        let written = pulled.iter().filter(|pulled| pulled.outcome == Change::Written);
        let written: BTreeSet<String> = written.map(|pulled| pulled.id.key()).collect();
        let entries: Vec<EntryFiles> =
            context.read(&located).files().into_iter().filter(|files| written.contains(&files.id.key())).collect();
        match connection.send(WorkspaceLoad { entries, mode: LoadMode::Pulled, prune: false }).await {
            // Only an operator ever loads files.
            Err(error) if error.code != ErrorCode::Forbidden => Err(error.into()),
            _ => Ok(pulled),
        }
    });
    let pulled = pulled.await?;
    pulled.iter().for_each(Pulled::report);
    let total = |change| pulled.iter().filter(|pulled| pulled.outcome == change).count();
    let [written, removed, refused, unchanged] =
        [Change::Written, Change::Removed, Change::Refused, Change::Unchanged].map(total);
    context.output.result(&json!({"entries": pulled}), || {
        format!("{written} written, {removed} removed, {refused} refused, {unchanged} unchanged")
    });
    Ok(Exit::done_if(refused == 0))
}

impl Puller<'_> {
    fn pull(&self, entry: &ExportedEntry, local: Option<&DiskEntry>) -> Pulled {
        let (id, kind, revision) = (entry.id.clone(), entry.kind, entry.revision);
        let (outcome, (files, left_out), error) = match self.update(entry, local) {
            Ok(changes) if changes.0.is_empty() => (Change::Unchanged, changes, None),
            Ok(changes) => (if revision.is_some() { Change::Written } else { Change::Removed }, changes, None),
            Err(error) => (Change::Refused, Default::default(), Some(error)),
        };
        Pulled { id, kind, revision, outcome, files, left_out, error }
    }

    /// Gives the paths that changed, and the sources that were left out.
    fn update(&self, entry: &ExportedEntry, local: Option<&DiskEntry>) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let on_disk = local.and_then(|local| local.files.as_ref().ok());
        let is_untouched = on_disk.is_some_and(|files| self.is_untouched(files, &entry.released));
        let export = match entry.revision {
            Some(_) => Export::of(entry, local.and_then(|local| local.path.file_name()?.to_str()), self.limits)?,
            None if is_untouched => Export::default(),
            None => return Ok(Default::default()),
        };
        let own: BTreeSet<&PathBuf> = local.iter().flat_map(|local| local.paths.values()).collect();
        let wanted: HashMap<PathBuf, &Vec<u8>> =
            export.files.iter().map(|(path, bytes)| (tidy(&self.root.join(path)), bytes)).collect();
        let stale = own.iter().copied().filter(|path| !wanted.contains_key(*path));
        let differing = wanted.iter().filter(|(path, bytes)| !holds(path, bytes)).map(|(path, _)| path);
        let changed: BTreeSet<&PathBuf> = stale.chain(differing).collect();

        // A file that has been deleted is a change too.
        let is_at_risk = |path: &&&PathBuf| {
            if own.contains(*path) || !path.exists() { local.is_some() && !is_untouched } else { true }
        };
        if let Some(path) = changed.iter().find(is_at_risk).filter(|_| !self.force) {
            return Err(Error::conflict(format!("{} has changes that are not live", path.display()))
                .with_hint("push them, or replace them with `pull --force`"));
        }
        for path in &changed {
            let done = match wanted.get(*path) {
                Some(bytes) => write_file(path, bytes),
                None => std::fs::remove_file(path).map(|()| self.remove_empty_folders(path)),
            };
            done.map_err(|cause| {
                Error::new(ErrorCode::StorageError, format!("cannot change {}: {cause}", path.display()))
            })?;
        }
        Ok((changed.into_iter().cloned().collect(), export.left_out))
    }

    /// Going back to an earlier revision's files is an edit like any other.
    fn is_untouched(&self, files: &EntryFiles, released: &[ContentHash]) -> bool {
        let (hashes, loaded) = (files.hashes(), self.loaded.get(&files.place));
        let age = released.iter().rposition(|hash| hashes.contains(hash));
        loaded.is_some_and(|loaded| hashes.contains(loaded))
            || age.is_some() && age >= released.iter().position(|hash| Some(hash) == loaded)
    }

    fn remove_empty_folders(&self, removed: &Path) {
        let depth = removed.strip_prefix(tidy(self.root)).unwrap_or(removed).components().count();
        _ = removed.ancestors().take(depth.saturating_sub(1)).skip(1).try_for_each(std::fs::remove_dir);
    }
}

/// A byte-order mark or CRLF makes no difference, as it makes none to a revision.
fn holds(path: &Path, bytes: &[u8]) -> bool {
    let text = |bytes: &[u8]| str::from_utf8(bytes).ok().map(toolwright_compile::normalize_text);
    std::fs::read(path)
        .is_ok_and(|found| found == bytes || text(&found).is_some_and(|found| Some(found) == text(bytes)))
}

impl Pulled {
    fn report(&self) {
        let Self { id, kind, revision, outcome, files, left_out, error } = self;
        let files = Vec::from_iter(files.iter().map(|path| path.display().to_string())).join(", ");
        match (outcome, revision, error) {
            (_, _, Some(error)) => progress(BAD, "Refused", format!("{kind} {id}: {error}")),
            (Change::Written, Some(live), _) => {
                progress(GOOD, "Pulled", format!("{kind} {id}, revision {live}: {files}"));
            }
            (Change::Removed, ..) => progress(CAUTION, "Removed", format!("{kind} {id}, which is retired: {files}")),
            _ => {}
        }
        if !left_out.is_empty() {
            progress(
                CAUTION,
                "Left out",
                format!("{} of {kind} {id}: a workspace has no such files", left_out.join(", ")),
            );
        }
    }
}
