//! Files on disk: which workspace a path belongs to, and which entries it selects.

mod entry;
mod export;
mod layout;
mod package;
mod withheld;

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use toolwright_model::bundle::EntryKind;
use toolwright_model::{Diagnostic, DiagnosticCode, Limits, Location};
use toolwright_runtime::{EntryFiles, callees_first};

pub(crate) use self::entry::{DiskEntry, read_settings};
pub(crate) use self::export::Export;
use self::layout::Place;
pub(crate) use self::layout::{holds_entries, is_hidden};
use crate::exit::{Failure, Outcome};

pub(crate) const CONFIG_FILE: &str = "toolwright.toml";
pub(crate) const CONNECTORS_FILE: &str = "connectors.json";
pub(crate) const DATA_FOLDER: &str = ".toolwright";

pub(crate) struct Located {
    pub root: PathBuf,
    /// The one entry that the path names, if it is not the workspace itself.
    lone: Option<Place>,
}

pub(crate) struct Selection {
    pub entries: Vec<DiskEntry>,
    /// About files that are no entry's.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the path named one entry. That is then the first, and the rest are only there for it to call.
    pub is_lone: bool,
}

pub(crate) fn locate(path: &Path) -> Outcome<Located> {
    let hint = "name a workspace folder, a package, a script (.ts) or a workflow (.yaml)";
    let metadata =
        path.metadata().map_err(|cause| Failure::usage(format!("cannot read {}: {cause}", path.display()), hint))?;
    if let Some(place) = layout::entry_at(path) {
        return Ok(Located { root: root_above(&place), lone: Some(place) });
    }
    if !metadata.is_dir() {
        return Err(Failure::usage(format!("{} is neither a script nor a workflow", path.display()), hint));
    }
    if layout::is_entries_folder(path) {
        let message = format!("{} is a part of a workspace", path.display());
        return Err(Failure::usage(message, "name the folder above it, or one file in it"));
    }
    Ok(Located::workspace(path))
}

/// The nearest folder, from `folder` up, that is marked as a workspace; or else `folder` itself.
pub(crate) fn root_around(folder: &Path) -> PathBuf {
    let is_marked = |folder: &&Path| folder.join(CONFIG_FILE).is_file() || folder.join(DATA_FOLDER).is_dir();
    let absolute = folder.canonicalize().unwrap_or_else(|_| folder.into());
    absolute.ancestors().find(is_marked).filter(|found| *found != absolute).unwrap_or(folder).into()
}

/// A package that is in no workspace is its own.
fn root_above(entry: &Place) -> PathBuf {
    let folder = layout::parent(&entry.path);
    if layout::is_entries_folder(&folder) {
        return layout::parent(&folder);
    }
    root_around(if entry.is_package { &entry.path } else { &folder })
}

impl Located {
    pub(crate) fn workspace(root: &Path) -> Self {
        Self { root: root.into(), lone: None }
    }

    /// The folders in which a change may be one to what [`Self::read`] gives.
    pub(crate) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let own = self.lone.as_ref().map(|lone| lone.path.clone());
        let above = own.iter().map(|path| layout::parent(path)).chain([self.root.clone()]).collect::<Vec<_>>();
        let trees = [self.root.join("scripts"), self.root.join("workflows")].into_iter().chain(own);
        above.into_iter().chain(trees.flat_map(|tree| layout::folders_under(&tree)))
    }

    pub(crate) fn read(&self, limits: &Limits, data: &Path) -> Selection {
        let mut diagnostics = Vec::new();
        let places = match &self.lone {
            None => [EntryKind::Script, EntryKind::Workflow]
                .map(|kind| layout::entries_in(&self.root, kind, &mut diagnostics))
                .concat(),
            Some(script) if script.kind == EntryKind::Script => vec![script.clone()],
            // Its `scripts` are then more likely npm's than ours.
            Some(package) if package.path == self.root && !self.root.join(CONFIG_FILE).exists() => {
                vec![package.clone()]
            }
            Some(workflow) => {
                [vec![workflow.clone()], layout::entries_in(&self.root, EntryKind::Script, &mut Vec::new())].concat()
            }
        };
        let mut entries: Vec<DiskEntry> = places.iter().map(|place| DiskEntry::read(place, limits, data)).collect();
        if let Some(workflow) = self.lone.as_ref().filter(|lone| lone.kind == EntryKind::Workflow) {
            let beside = layout::workflows_beside(workflow).map(|place| DiskEntry::read(&place, limits, data));
            entries.extend(called_by(&entries[0], beside, limits));
        }
        refuse_duplicates(&mut entries);
        Selection { entries, diagnostics, is_lone: self.lone.is_some() }
    }
}

impl Selection {
    /// Those that the path named.
    pub(crate) fn named(&self) -> &[DiskEntry] {
        if self.is_lone { &self.entries[..1] } else { &self.entries }
    }

    /// A lone script is loaded alone, but its cases may call the others in its workspace.
    pub(crate) fn add_fellow_scripts(&mut self, root: &Path, limits: &Limits, data: &Path) {
        let [DiskEntry { kind: EntryKind::Script, name, .. }] = self.entries.as_slice() else { return };
        let mut fellows = layout::entries_in(root, EntryKind::Script, &mut Vec::new());
        fellows.retain(|place| place.name != *name);
        self.entries.extend(fellows.iter().map(|place| DiskEntry::read(place, limits, data)));
    }

    /// Whether there is nothing that could not be read.
    pub(crate) fn is_whole(&self) -> bool {
        self.entries.iter().all(|entry| entry.files.is_ok())
            && self.diagnostics.iter().all(|diagnostic| diagnostic.code != DiagnosticCode::SourceReadFailed)
    }

    /// The files of the entries that could be read.
    pub(crate) fn files(&self) -> Vec<EntryFiles> {
        self.entries.iter().filter_map(|entry| entry.files.as_ref().ok().cloned()).collect()
    }

    /// Pairs each entry with its one of `results`, which are in the order of [`Self::files`].
    pub(crate) fn pair<T>(&self, results: Vec<T>) -> impl Iterator<Item = (&DiskEntry, Result<T, Diagnostic>)> {
        let mut results = results.into_iter();
        self.entries.iter().filter_map(move |entry| match &entry.files {
            Ok(_) => Some((entry, Ok(results.next()?))),
            Err(diagnostic) => Some((entry, Err((**diagnostic).clone()))),
        })
    }

    /// As [`Self::pair`], for the entries whose faults the path asks about: those it names, and the workflows they call.
    pub(crate) fn pair_reported<T>(
        &self,
        results: Vec<T>,
    ) -> impl Iterator<Item = (&DiskEntry, Result<T, Diagnostic>)> {
        let is_reported = |(position, (entry, _)): &(usize, (&DiskEntry, _))| {
            *position < self.named().len() || entry.kind == EntryKind::Workflow
        };
        self.pair(results).enumerate().filter(is_reported).map(|(_, pair)| pair)
    }
}

/// Those of `candidates` that `caller` calls, itself or through others.
fn called_by(caller: &DiskEntry, candidates: impl Iterator<Item = DiskEntry>, limits: &Limits) -> Vec<DiskEntry> {
    let Ok(caller) = &caller.files else { return Vec::new() };
    let (candidates, files): (Vec<DiskEntry>, Vec<EntryFiles>) =
        candidates.filter_map(|entry| entry.files.clone().ok().map(|files| (entry, files))).unzip();
    let files: Vec<EntryFiles> = [caller.clone()].into_iter().chain(files).collect();
    let reached: HashSet<usize> = callees_first(&files, [0], limits).into_iter().collect();
    candidates.into_iter().zip(1..).filter(|(_, position)| reached.contains(position)).map(|(entry, _)| entry).collect()
}

fn refuse_duplicates(entries: &mut [DiskEntry]) {
    let mut seen = HashMap::new();
    for entry in entries {
        let first = seen.entry(entry.key()).or_insert_with(|| entry.path.clone());
        if *first != entry.path {
            let message = format!("the id `{}` is already that of {}", entry.name, first.display());
            let (code, remedy) = if entry.is_package {
                (DiagnosticCode::WorkflowConflict, "change this `workflow.name`")
            } else {
                (DiagnosticCode::InvalidSourceFiles, "rename one of them")
            };
            let diagnostic = Diagnostic::error(code, start_of(&entry.path), message);
            entry.files = Err(diagnostic.with_hint(format!("ids are unique ignoring case, so {remedy}")).into());
        }
    }
}

/// A path as a person would write it, without a leading `./`.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let tidied: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if tidied.as_os_str().is_empty() { ".".into() } else { tidied }
}

pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
    std::fs::write(path, bytes)
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn start_of(path: &Path) -> Location {
    Location::start_of(tidy(path).display().to_string())
}
