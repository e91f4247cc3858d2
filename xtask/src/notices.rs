//! The licences of the crates that the binary links, and of the C libraries inside them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Result, cargo};

const NOTICE_FILES: [&str; 6] = ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"];

/// An index of the crates, and then each distinct text once, under the crates that carry it.
pub(crate) fn of_crates(metadata: &Value) -> Result<String> {
    let tree = cargo("tree --package toolwright --edges normal,no-proc-macro --prefix none --format {p}")?;
    let linked: BTreeSet<&str> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();

    let mut notices = String::from("Toolwright links these Rust crates. Their licence texts follow the list.\n\n");
    let mut texts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(title.as_str()) {
            continue;
        }
        writeln!(notices, "{title}: {} {}", field("license"), field("repository"))?;
        let folder = Path::new(field("manifest_path")).with_file_name("");
        for file in notice_files(&folder)? {
            let text = String::from_utf8_lossy(&fs::read(&file)?).trim().to_owned();
            texts.entry(text).or_default().push(format!("{title} ({})", file.strip_prefix(&folder)?.display()));
        }
    }
    for (text, holders) in texts {
        writeln!(notices, "\n{:=<80}\n{}\n\n{text}", "", holders.join("\n"))?;
    }
    Ok(notices)
}

fn notice_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    for child in fs::read_dir(folder)? {
        let child = child?;
        let name = child.file_name().to_string_lossy().to_uppercase();
        if child.file_type()?.is_dir() {
            found.extend(notice_files(&child.path())?);
        } else if NOTICE_FILES.iter().any(|start| name.starts_with(start)) && !name.ends_with(".RS") {
            found.insert(child.path());
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crates_notices_are_found_at_any_depth() {
        let folder = tempfile::tempdir().unwrap();
        let path = |file: &str| folder.path().join(file);
        fs::create_dir(path("quickjs")).unwrap();
        for file in ["LICENSE-MIT", "quickjs/License.txt", "license.rs", "README.md"] {
            fs::write(path(file), "").unwrap();
        }
        assert_eq!(notice_files(folder.path()).unwrap(), ["LICENSE-MIT", "quickjs/License.txt"].map(path).into());
    }
}
