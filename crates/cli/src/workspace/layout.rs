//! Where a workspace keeps what:
//!
//! ```text
//! scripts/<id>.ts            with <id>.cases.yaml beside it, or
//! scripts/<id>/index.ts      with other files and cases.yaml
//! workflows/<name>.yaml      with <name>.cases.yaml beside it, or
//! workflows/<name>/workflow.yaml  with cases.yaml and, if it is a package, its resources
//! ```

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use toolwright_model::bundle::EntryKind;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::{Diagnostic, DiagnosticCode};
use walkdir::WalkDir;

use super::{CONFIG_FILE, package, start_of, tidy};

pub(super) const YAML: [&str; 2] = ["yaml", "yml"];

/// An entry's file or folder.
#[derive(Clone)]
pub(super) struct Place {
    pub kind: EntryKind,
    pub path: PathBuf,
    /// The file's stem, the folder's name, or a package's `workflow.name`.
    pub name: String,
    pub is_package: bool,
}

/// The entry that a path on the command line stands for, if it stands for one.
pub(super) fn entry_at(path: &Path) -> Option<Place> {
    if let Some(package) = package_around(path) {
        return Some(package);
    }
    if path.is_dir() {
        return if is_workspace(path) || is_entries_folder(path) { None } else { folder_entry(path) };
    }
    let folder = parent(path);
    let in_folder = || folder_entry(&folder).filter(|_| !is_entries_folder(&folder));
    // A file inside an entry's folder stands for the whole entry, and so does the file of its cases.
    if is_entries_folder(&parent(&folder))
        || matches!(path.file_name()?.to_str()?, "index.ts" | "cases.yaml" | "cases.yml")
    {
        return in_folder().or_else(|| file_entry(path));
    }
    let Some(stem) = subject_of_cases(path) else {
        return file_entry(path);
    };
    let mut beside = ["ts", "yaml", "yml"].into_iter().map(|extension| folder.join(format!("{stem}.{extension}")));
    file_entry(&beside.find(|file| file.is_file())?)
}

/// A package is named by its folder, by a file that defines it, or by anything among its resources.
fn package_around(path: &Path) -> Option<Place> {
    // A folder with `workflows` in it is a workspace, but a package may well have `scripts` of its own.
    let package_at = |folder: &Path| {
        folder_entry(folder).filter(|place| place.is_package && !(folder == path && folder.join("workflows").is_dir()))
    };
    let depth = path.canonicalize().ok()?.components().count();
    let upwards = std::iter::successors(Some(path.to_owned()), |inner| Some(parent(inner))).take(depth);
    let mut parts = upwards.filter(|part| name_of(part).is_some_and(|name| package::is_landmark(&name)));
    package_at(path).or_else(|| parts.find_map(|part| package_at(&parent(&part))))
}

/// In the order of their names.
pub(super) fn entries_in(root: &Path, kind: EntryKind, diagnostics: &mut Vec<Diagnostic>) -> Vec<Place> {
    let folder = tidy(&root.join(format!("{kind}s")));
    let paths = visible_children(&folder).unwrap_or_else(|cause| {
        if cause.kind() != ErrorKind::NotFound || folder.is_symlink() {
            diagnostics.push(Diagnostic::error(
                DiagnosticCode::SourceReadFailed,
                start_of(&folder),
                format!("cannot read the folder: {cause}"),
            ));
        }
        Vec::new()
    });
    let entry = |path: &PathBuf| if path.is_dir() { folder_entry(path) } else { file_entry(path) };
    let (places, misplaced): (Vec<Place>, _) = paths.iter().filter_map(entry).partition(|place| place.kind == kind);
    for Place { kind, path, .. } in misplaced {
        let warning =
            Diagnostic::warning(DiagnosticCode::Ignored, start_of(&path), format!("a {kind} here is not loaded"));
        diagnostics.push(warning.with_hint(format!("{kind}s go in `{kind}s/`, and cases in `<name>.cases.yaml`")));
    }
    let has_yaml =
        |folder: &Path| visible_children(folder).is_ok_and(|files| files.iter().any(|file| has_extension(file, &YAML)));
    for folder in paths.iter().filter(|path| kind == EntryKind::Workflow && has_yaml(path)) {
        if folder_entry(folder).is_none() {
            let message = "this folder is not loaded, since it has no `workflow.yaml`";
            diagnostics.push(Diagnostic::warning(DiagnosticCode::Ignored, start_of(folder), message));
        }
    }
    let is_other_script = |path: &&PathBuf| has_extension(path, &["js", "mjs", "cjs", "mts", "cts", "tsx"]);
    for path in paths.iter().filter(|path| kind == EntryKind::Script && path.is_file()).filter(is_other_script) {
        let message = "this file is not loaded, since a script's name ends in `.ts`";
        diagnostics.push(Diagnostic::warning(DiagnosticCode::Ignored, start_of(path), message));
    }
    // Cases with a misspelt name would otherwise just never run.
    let files = || places.iter().filter(|place| place.path.is_file()).map(|place| &place.name);
    for (path, stem) in paths.iter().filter_map(|path| Some((path, subject_of_cases(path)?))) {
        if files().all(|name| name != stem) {
            let message = format!("these cases are not run, since no {kind} `{stem}` is beside them");
            diagnostics.push(
                Diagnostic::warning(DiagnosticCode::Ignored, start_of(path), message)
                    .with_suggestion(did_you_mean(stem, files())),
            );
        }
    }
    places
}

/// The other workflows in the folder that this one is in.
pub(super) fn workflows_beside(place: &Place) -> impl Iterator<Item = Place> {
    let paths = visible_children(&parent(&place.path)).unwrap_or_default().into_iter();
    let entries = paths.filter_map(|path| if path.is_file() { file_entry(&path) } else { folder_entry(&path) });
    entries.filter(|other| other.kind == EntryKind::Workflow && other.name != place.name)
}

/// `tree` and the folders in it, with those that its links to files lead into.
pub(super) fn folders_under(tree: &Path) -> Vec<PathBuf> {
    let walker = WalkDir::new(tree).follow_links(true).into_iter();
    let found = walker.filter_entry(|found| found.depth() == 0 || !is_hidden(found.file_name())).flatten();
    let folder = |found: walkdir::DirEntry| match found.file_type().is_dir() {
        true => Some(found.into_path()),
        false => found.path_is_symlink().then(|| Some(parent(&found.path().canonicalize().ok()?)))?,
    };
    found.filter_map(folder).collect()
}

/// The files that may hold the cases of a single-file entry, by the name that they take in it.
pub(super) fn cases_beside(place: &Place) -> impl Iterator<Item = (String, PathBuf)> {
    let spellings = YAML.into_iter().flat_map(|yaml| [(yaml, yaml.to_uppercase()), (yaml, yaml.into())]);
    let candidate =
        |(yaml, spelt)| (format!("cases.{yaml}"), place.path.with_file_name(format!("{}.cases.{spelt}", place.name)));
    // A broken link counts, so that it is reported.
    spellings.map(candidate).filter(|(_, path)| path.symlink_metadata().is_ok())
}

/// Whether a file inside an entry's folder is a part of it.
pub(super) fn is_source(kind: EntryKind, path: &Path) -> bool {
    match kind {
        EntryKind::Script => is_importable(path) || has_extension(path, &YAML),
        EntryKind::Workflow => has_extension(path, &YAML),
    }
}

pub(super) fn is_importable(path: &Path) -> bool {
    is_module(path) || has_extension(path, &["js", "mjs", "json", "proto"])
}

/// Editors and file managers leave files with such names behind.
pub(crate) fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name == "node_modules" || name.as_encoded_bytes().starts_with(b".")
}

pub(super) fn is_entries_folder(folder: &Path) -> bool {
    matches!(name_of(folder).as_deref(), Some("scripts" | "workflows")) && !is_workspace(folder)
}

fn is_workspace(folder: &Path) -> bool {
    [CONFIG_FILE, "scripts", "workflows"].iter().any(|mark| folder.join(mark).exists())
}

/// Whether it is an entry, a workspace, or a part of either.
pub(crate) fn holds_entries(path: &Path) -> bool {
    path.exists() && (is_workspace(path) || is_entries_folder(path) || entry_at(path).is_some())
}

pub(super) fn parent(path: &Path) -> PathBuf {
    match path.parent() {
        Some(parent) if path.file_name().is_some() => tidy(parent),
        _ => tidy(&path.join("..")),
    }
}

fn file_entry(path: &Path) -> Option<Place> {
    let is_workflow = has_extension(path, &YAML) && subject_of_cases(path).is_none();
    let kind = if is_module(path) { EntryKind::Script } else { is_workflow.then_some(EntryKind::Workflow)? };
    Some(Place { kind, path: tidy(path), name: path.file_stem()?.to_string_lossy().into(), is_package: false })
}

fn folder_entry(path: &Path) -> Option<Place> {
    let definition = YAML.iter().map(|yaml| path.join(format!("workflow.{yaml}"))).find(|file| file.is_file());
    let kind = if definition.is_some() {
        EntryKind::Workflow
    } else {
        let is_among_scripts = name_of(&parent(path)).is_some_and(|name| name == "scripts");
        let has_module = || visible_children(path).is_ok_and(|files| files.iter().any(|file| is_module(file)));
        (path.join("index.ts").is_file() || is_among_scripts && has_module()).then_some(EntryKind::Script)?
    };
    let declared = definition.and_then(|file| package::declared_name(&file));
    let is_package = declared.is_some();
    let name = declared.flatten().map(|name| name.to_string()).or_else(|| name_of(path))?;
    Some(Place { kind, path: tidy(path), name, is_package })
}

fn name_of(folder: &Path) -> Option<String> {
    let name = folder
        .file_name()
        .map(ToOwned::to_owned)
        .or_else(|| folder.canonicalize().ok()?.file_name().map(ToOwned::to_owned));
    Some(name?.to_string_lossy().into())
}

fn visible_children(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let children = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    let mut paths: Vec<PathBuf> =
        children.iter().filter(|child| !is_hidden(&child.file_name())).map(|child| child.path()).collect();
    paths.sort();
    Ok(paths)
}

/// Declarations and the tests of other tools are not.
fn is_module(path: &Path) -> bool {
    has_extension(path, &["ts"]) && !has_extension(&path.with_extension(""), &["d", "test", "spec", "intg"])
}

/// `discount`, for `discount.cases.yaml`.
pub(super) fn subject_of_cases(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_suffix(".cases").filter(|_| has_extension(path, &YAML))
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}
