//! Where a revision's files go in a workspace.
//!
//! An agent chose their names, and the workspace is somebody's checkout. So a layout is first tried in an empty folder,
//! and only what loading reads back from there is written. That leaves out such names as `.git/config`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use toolwright_compile::assets;
use toolwright_model::bundle::{EntryKind, WORKFLOW_FILE};
use toolwright_model::{Error, Limits, Result};
use toolwright_runtime::operations::ExportedEntry;

use super::{Located, tidy, write_file};

#[derive(Default)]
pub(crate) struct Export {
    /// By their paths from the workspace's root.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The names of the sources that loading would not read.
    pub left_out: Vec<String>,
}

impl Export {
    /// It stays in the file or folder named `current`, if it fits there.
    pub(crate) fn of(entry: &ExportedEntry, current: Option<&str>, limits: &Limits) -> Result<Self> {
        let extension = if entry.kind == EntryKind::Script { "ts" } else { "yaml" };
        let usual = [format!("{}.{extension}", entry.id), entry.id.to_string()];
        let names = current.into_iter().chain(usual.iter().map(String::as_str));
        let mut tried = Vec::new();
        for name in names.filter(|name| !name.contains('/') && is_plain(name)) {
            match try_at(entry, name, limits).map_err(Error::internal)? {
                Some(export) if export.left_out.is_empty() => return Ok(export),
                export => tried.extend(export),
            }
        }
        tried.into_iter().min_by_key(|export| export.left_out.len()).ok_or_else(|| {
            Error::invalid_request("no file or folder would load under this id")
                .with_hint("an id must do as a file's name, and a package's must be its `workflow.name`")
        })
    }
}

/// Nothing, unless it loads from there as the same entry.
fn try_at(entry: &ExportedEntry, name: &str, limits: &Limits) -> io::Result<Option<Export>> {
    let (scratch, place) = (tempfile::tempdir()?, Path::new(&format!("{}s", entry.kind)).join(name));
    let is_file = [".ts", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending)) && name != entry.id.as_str();
    let mut written = BTreeMap::new();
    for (source, text) in &entry.source_files {
        let (file, bytes) = assets::from_source(source, text);
        let path = match file {
            _ if !is_file => Some(place.join(file)).filter(|_| is_plain(file)),
            "cases.yaml" | "cases.yml" => Some(place.with_file_name(format!("{}.{file}", entry.id))),
            _ => Some(place.clone()).filter(|_| file == WORKFLOW_FILE || file == name),
        };
        // A name that the file system refuses is one more that is left out.
        let path = path.filter(|path| write_file(&scratch.path().join(path), &bytes).is_ok());
        written.extend(path.map(|path| (path, (source, bytes))));
    }
    let read = Located::workspace(scratch.path()).read(limits, scratch.path()).entries.pop();
    let Some(read) = read.filter(|read| read.files.as_ref().is_ok_and(|files| files.id.key() == entry.id.key())) else {
        return Ok(None);
    };
    let (mut export, mut missing) = (Export::default(), entry.source_files.clone());
    for path in read.paths.values().filter_map(|path| path.strip_prefix(tidy(scratch.path())).ok()) {
        if let Some((path, (source, bytes))) = written.remove_entry(path) {
            missing.remove(source);
            export.files.insert(path, bytes);
        }
    }
    Ok(Some(Export { left_out: missing.into_keys().collect(), ..export }))
}

fn is_plain(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
