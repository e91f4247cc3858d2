//! One entry's files, read from disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toolwright_compile::assets;
use toolwright_model::bundle::{EntryKind, WORKFLOW_FILE};
use toolwright_model::names::key_of;
use toolwright_model::{Diagnostic, DiagnosticCode, EntryId, Limit, Limits, Location};
use toolwright_runtime::EntryFiles;
use walkdir::WalkDir;

use super::layout::{self, Place};
use super::withheld::Withheld;
use super::{package, start_of, tidy};

pub(super) type Read<T> = Result<T, Box<Diagnostic>>;
pub(crate) type Paths = BTreeMap<String, PathBuf>;

pub(crate) struct DiskEntry {
    pub kind: EntryKind,
    pub name: String,
    pub path: PathBuf,
    pub is_package: bool,
    pub files: Read<EntryFiles>,
    /// Where each file is, by the name that it has inside the entry.
    pub paths: Paths,
    withheld: Withheld,
}

impl DiskEntry {
    /// Its place is recorded relative to the folder that `data` is in, if it is inside that.
    pub(super) fn read(place: &Place, limits: &Limits, data: &Path) -> Self {
        let mut withheld = Withheld::default();
        let paths = list_files(place, limits, data, &mut withheld);
        let files = paths.as_ref().map_err(Clone::clone).and_then(|paths| {
            // A workspace that is moved together with its data folder is still the same place.
            let home = layout::parent(data).canonicalize().unwrap_or_default();
            let absolute = place.path.canonicalize().unwrap_or_else(|_| place.path.clone());
            Ok(EntryFiles {
                kind: place.kind,
                id: id_of(place)?,
                place: tidy(absolute.strip_prefix(home).unwrap_or(&absolute)).display().to_string(),
                source_files: paths.iter().map(|(name, path)| read_source(place, name, path)).collect::<Read<_>>()?,
            })
        });
        if let Ok(files) = &files {
            withheld.find_references(&files.source_files, limits);
        }
        Self {
            kind: place.kind,
            name: place.name.clone(),
            path: place.path.clone(),
            is_package: place.is_package,
            files,
            paths: paths.unwrap_or_default(),
            withheld,
        }
    }

    pub(crate) fn key(&self) -> String {
        key_of(&self.name)
    }

    pub(crate) fn is_workflow(&self, id: &EntryId) -> bool {
        self.kind == EntryKind::Workflow && self.key() == id.key()
    }

    /// Points diagnostics at the files on disk, and says why a file that seems to be missing was not sent.
    pub(crate) fn relocate(&self, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut diagnostics: Vec<_> = diagnostics.into_iter().flat_map(|found| self.withheld.explain(found)).collect();
        for Diagnostic { code, location, hint, .. } in &mut diagnostics {
            if *code == DiagnosticCode::UnresolvedImport && self.path.is_file() {
                let folder = self.path.with_extension("");
                *hint = Some(format!(
                    "a script with several files is a folder: move this one to `{}`, and put what it imports beside it",
                    folder.join("index.ts").display()
                ));
            }
            location.file = self.paths.get(&location.file).unwrap_or(&self.path).display().to_string();
        }
        diagnostics
    }
}

fn read_source(place: &Place, name: &str, path: &Path) -> Read<(String, String)> {
    if place.is_package && package::may_be_binary(name) {
        return Ok(assets::to_source(name, read_bytes(path)?));
    }
    Ok((name.into(), read_text(path)?))
}

/// A settings file, such as `toolwright.toml`.
pub(crate) fn read_settings(path: &Path) -> Read<String> {
    const LARGEST: u64 = 1 << 20;
    if path.metadata().is_ok_and(|metadata| metadata.len() > LARGEST) {
        let message = format!("the file passed the limit of {} MiB", LARGEST >> 20);
        return Err(Diagnostic::error(DiagnosticCode::LimitExceeded, start_of(path), message).into());
    }
    read_text(path)
}

/// A pipe or a device has no size to hold against a limit, and may never end.
fn read_bytes(path: &Path) -> Read<Vec<u8>> {
    let read = |metadata: std::fs::Metadata| match metadata.is_file() {
        true => std::fs::read(path),
        false => Err(std::io::Error::other("it is not a regular file")),
    };
    path.metadata().and_then(read).map_err(|cause| unreadable(path, &cause))
}

fn read_text(path: &Path) -> Read<String> {
    let bytes = read_bytes(path)?;
    String::from_utf8(bytes).map_err(|cause| {
        let valid = String::from_utf8_lossy(&cause.as_bytes()[..cause.utf8_error().valid_up_to()]);
        let location = Location::of_offset(start_of(path).file, &valid, valid.len());
        let diagnostic = Diagnostic::error(DiagnosticCode::SourceReadFailed, location, "the file is not UTF-8 text");
        diagnostic.with_hint("save it with the encoding UTF-8").into()
    })
}

fn id_of(place: &Place) -> Read<EntryId> {
    let id = place.name.parse::<EntryId>();
    let checked =
        id.and_then(|id| if place.kind == EntryKind::Script { id.check_for_script().map(|()| id) } else { Ok(id) });
    checked.map_err(|error| {
        let message = format!("{error}, and an entry's id is the name of its file or folder");
        Diagnostic::error(DiagnosticCode::InvalidSourceFiles, start_of(&place.path), message)
            .with_suggestion(error.hint)
            .into()
    })
}

/// Refuses an entry that is past a limit before reading any of it.
fn list_files(place: &Place, limits: &Limits, data: &Path, withheld: &mut Withheld) -> Read<Paths> {
    let one_too_many = limits.get(Limit::SourceFiles) + 1;
    let paths: Paths = if place.is_package {
        package::list(&place.path, data, one_too_many, withheld)?
    } else if place.path.is_dir() {
        walk(place).take(one_too_many).collect::<Read<_>>()?
    } else {
        let name = if place.kind == EntryKind::Script { format!("{}.ts", place.name) } else { WORKFLOW_FILE.into() };
        layout::cases_beside(place).chain([(name, place.path.clone())]).collect()
    };
    let bytes: u64 = paths.values().filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum();
    // Twice the limit, which counts a line ending as one byte. The compiler has the exact word.
    for (limit, amount) in [(Limit::SourceFiles, paths.len() as u64), (Limit::SourceMb, bytes / 2)] {
        if amount > limits.get(limit) as u64 {
            return Err(limits.exceeded_at(limit, &format!("the {}", place.kind), start_of(&place.path)).into());
        }
    }
    Ok(paths)
}

fn walk(place: &Place) -> impl Iterator<Item = Read<(String, PathBuf)>> {
    let walker = WalkDir::new(&place.path).follow_links(true).min_depth(1).into_iter();
    walker.filter_entry(|found| !layout::is_hidden(found.file_name())).filter_map(|found| match found {
        Ok(found) if found.file_type().is_file() && layout::is_source(place.kind, found.path()) => {
            let name = found.path().strip_prefix(&place.path).ok()?.to_string_lossy().into_owned();
            Some(Ok((name, tidy(found.path()))))
        }
        Ok(_) => None,
        // A broken link comes as an error, and an editor's lock is one.
        Err(cause) if cause.path().and_then(Path::file_name).is_some_and(layout::is_hidden) => None,
        Err(cause) => Some(Err(unreadable(cause.path().unwrap_or(&place.path), &cause))),
    })
}

pub(super) fn unreadable(path: &Path, cause: &dyn std::error::Error) -> Box<Diagnostic> {
    Diagnostic::error(DiagnosticCode::SourceReadFailed, start_of(path), format!("cannot read the file: {cause}")).into()
}
