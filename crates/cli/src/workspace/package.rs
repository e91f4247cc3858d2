//! Which files in a package's folder are its sources. A real one is an npm project, with much else in it.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use toolwright_compile::assets::{self, SKILL_FILE};
use toolwright_model::EntryId;
use walkdir::WalkDir;

use super::entry::{Paths, Read, unreadable};
use super::layout::{self, YAML};
use super::withheld::{Cause, Withheld};
use super::{CONFIG_FILE, CONNECTORS_FILE, start_of, tidy};

const OWN_FILES: &[&str] = &["workflow.yaml", "workflow.yml", "package.json", "cases.yaml", "cases.yml"];
const RESOURCE_FOLDERS: &[&str] = &["agents", "codes", "initializers", "schemas", "skills", "stages", "tools"];

/// At the root, what builds and tests the package.
const TOOLING: &[&str] = &["build.ts", "coverage", "dist", "e2e", "test", "tests"];
const LOCK_FILES: &[&str] = &["package-lock.json", "npm-shrinkwrap.json"];

/// See [`toolwright_compile::package_name`].
pub(super) fn declared_name(definition: &Path) -> Option<Option<EntryId>> {
    // The limits are not known yet, and a file far past them is still refused quickly.
    const MOST_BYTES: u64 = 16 << 20;
    let mut bytes = Vec::new();
    std::fs::File::open(definition).ok()?.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    toolwright_compile::package_name(&String::from_utf8_lossy(&bytes))
}

/// Whether a file or folder with this name belongs at the root of a package.
pub(super) fn is_landmark(name: &str) -> bool {
    OWN_FILES.contains(&name) || RESOURCE_FOLDERS.contains(&name)
}

pub(super) fn may_be_binary(name: &str) -> bool {
    name.starts_with("skills/") && name.rsplit('/').next() != Some(SKILL_FILE)
}

/// Stops at `most` files. It opens none of them.
pub(super) fn list(root: &Path, data: &Path, most: usize, withheld: &mut Withheld) -> Read<Paths> {
    let real_root = root.canonicalize().map_err(|cause| unreadable(root, &cause))?;
    let bounds = Bounds { root: real_root, data: data.canonicalize().ok() };
    let mut paths = Paths::new();
    let mut walker = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
    while let Some(found) = walker.next().filter(|_| paths.len() < most) {
        // A link that is broken or goes in a circle comes as an error.
        let path = found.as_ref().map_or_else(|cause| cause.path().unwrap_or(root), walkdir::DirEntry::path);
        let name = path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
        let is_folder = found.as_ref().is_ok_and(|found| found.file_type().is_dir());
        if is_left_out(&name) || is_folder && bounds.is_data(path) || !(is_folder || found.is_err() || is_source(&name))
        {
            // Nothing refers to it, so nothing will miss it.
        } else if let Some(cause) = bounds.objection(&name, path, found.is_ok()) {
            if is_own_file(&name) {
                return Err(cause.refusal(&name, start_of(root)).into());
            }
            withheld.add(name, cause);
        } else {
            if found.as_ref().map_err(|cause| unreadable(path, cause))?.file_type().is_file() {
                paths.insert(name, tidy(path));
            }
            continue;
        }
        if is_folder {
            walker.skip_current_dir();
        }
    }
    paths.retain(|name, _| !withheld.spoils(name));
    Ok(paths)
}

/// Real paths.
struct Bounds {
    root: PathBuf,
    data: Option<PathBuf>,
}

impl Bounds {
    fn is_data(&self, folder: &Path) -> bool {
        folder.canonicalize().is_ok_and(|real| self.data == Some(real))
    }

    fn objection(&self, name: &str, path: &Path, can_be_followed: bool) -> Option<Cause> {
        match name.split('/').collect::<Vec<_>>().as_slice() {
            ["skills", .., last] if assets::is_private(last) => Some(Cause::Private),
            _ if !path.is_symlink() => None,
            ["skills", _, _, ..] => Some(Cause::LinkInSkill),
            _ => (!(can_be_followed && self.holds(path))).then_some(Cause::LinkOut),
        }
    }

    /// Whether a link leads to something in the package that is neither hidden nor one of our own files.
    fn holds(&self, link: &Path) -> bool {
        let real =
            link.canonicalize().ok().filter(|real| self.data.as_ref().is_none_or(|data| !real.starts_with(data)));
        let inside = real.as_ref().and_then(|real| real.strip_prefix(&self.root).ok());
        inside.is_some_and(|inside| !inside.iter().any(layout::is_hidden) && !inside.to_str().is_some_and(is_settings))
    }
}

/// Its parents are known not to be.
fn is_left_out(name: &str) -> bool {
    let last = name.rsplit('/').next().unwrap_or(name);
    if name.starts_with("skills/") {
        return assets::is_skipped(last);
    }
    let is_tsconfig = last.starts_with("tsconfig") && last.ends_with(".json");
    layout::is_hidden(last.as_ref())
        || TOOLING.contains(&name)
        || is_settings(name)
        || is_tsconfig
        || LOCK_FILES.contains(&last)
}

fn is_source(name: &str) -> bool {
    let path = Path::new(name);
    match name.split_once('/') {
        Some(("skills", _)) => true,
        _ if layout::is_importable(path) => true,
        Some(("stages", _)) => layout::has_extension(path, &YAML),
        Some(("agents", _)) => layout::has_extension(path, &["md"]) && !name.ends_with("/README.md"),
        _ => is_own_file(name),
    }
}

/// These are found by their names alone, so leaving one out would pass unnoticed.
fn is_own_file(name: &str) -> bool {
    OWN_FILES.iter().any(|own| own.eq_ignore_ascii_case(name))
        || !name.contains('/') && layout::subject_of_cases(name.as_ref()).is_some()
}

/// A package may be its own workspace.
fn is_settings(name: &str) -> bool {
    [CONFIG_FILE, CONNECTORS_FILE].contains(&name)
}
