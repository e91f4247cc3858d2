//! `init`: a workspace to start from. It may be run again, and in a folder that has a project in it already.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};
use toolwright_model::{Error, ErrorCode, Limits, Result};
use toolwright_runtime::{PACKAGE_TYPE_DECLARATIONS, TYPE_DECLARATIONS, ZOD_VERSION};

use crate::arguments::Global;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{CAUTION, GOOD, Output, pretty, progress, quoted};
use crate::workspace::{DATA_FOLDER, Located, read_settings, tidy, without_bom, write_file};

const MCP_FILE: &str = ".mcp.json";

macro_rules! starter {
    ($name:literal) => {
        ($name, include_str!(concat!("../../starter/", $name)))
    };
}

/// Only for a workspace that has no entries yet.
const EXAMPLE: [(&str, &str); 4] = [
    starter!("scripts/reading_time.ts"),
    starter!("scripts/reading_time.cases.yaml"),
    starter!("workflows/publish_post.yaml"),
    starter!("workflows/publish_post.cases.yaml"),
];

/// These are the user's from the moment that they exist. A `tsconfig.json` at the top would claim a whole project.
const SETTINGS: [(&str, &str); 4] = [
    starter!("toolwright.toml"),
    ("scripts/tsconfig.json", include_str!("../../starter/folder.tsconfig.json")),
    ("workflows/tsconfig.json", include_str!("../../starter/folder.tsconfig.json")),
    (".vscode/settings.json", include_str!("../../starter/vscode.json")),
];

const TYPES: [(&str, &str); 3] = [
    ("types/toolwright.d.ts", TYPE_DECLARATIONS),
    ("types/intloom.d.ts", PACKAGE_TYPE_DECLARATIONS),
    starter!("types/tsconfig.base.json"),
];

#[derive(Default, Serialize)]
struct Report {
    written: Vec<PathBuf>,
    /// Those that differ from what would have been written.
    kept: Vec<PathBuf>,
}

pub(super) fn init(global: &Global, root: &Path, force: bool) -> Outcome {
    // First, so that nothing is written if it cannot be merged.
    let (servers, had_other_entry) = with_our_server(&root.join(MCP_FILE)).map_err(Failure::Usage)?;
    let is_new = Located::workspace(root).read(&Limits::default(), &root.join(DATA_FOLDER)).entries.is_empty();
    let manifest = pretty(&json!({"private": true, "type": "module", "devDependencies": {"zod": ZOD_VERSION}})) + "\n";
    let schemas = toolwright_compile::schemas().map(|(name, schema)| (format!("types/{name}"), pretty(&schema) + "\n"));

    let mut report = Report::default();
    let users =
        SETTINGS.into_iter().chain([("package.json", manifest.as_str())]).chain(EXAMPLE.into_iter().filter(|_| is_new));
    for (name, text) in users {
        report.put(&root.join(name), text, false)?;
    }
    for (name, text) in TYPES.into_iter().chain(schemas.iter().map(|(name, text)| (name.as_str(), text.as_str()))) {
        report.put(&root.join(name), text, force)?;
    }
    servers.iter().try_for_each(|text| report.put(&root.join(MCP_FILE), text, force || !had_other_entry))?;

    report.written.iter().for_each(|path| progress(GOOD, "Wrote", path.display()));
    report.kept.iter().for_each(|path| progress(CAUTION, "Kept", format!("your {}", path.display())));
    Output { json: global.json }.result(&report, || next_steps(root));
    Ok(Exit::Done)
}

impl Report {
    fn put(&mut self, path: &Path, text: &str, replaces: bool) -> Result<()> {
        let path = tidy(path);
        if std::fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            return Ok(());
        }
        if path.symlink_metadata().is_ok() && !replaces {
            self.kept.push(path);
            return Ok(());
        }
        write_file(&path, text.as_bytes()).map_err(|cause| {
            Error::new(ErrorCode::StorageError, format!("cannot write {}: {cause}", path.display()))
        })?;
        self.written.push(path);
        Ok(())
    }
}

/// The file's new text, unless it has our entry as it is, and whether that replaces another of the same name.
fn with_our_server(file: &Path) -> Result<(Option<String>, bool)> {
    let unusable = |why: &dyn std::fmt::Display| {
        Error::invalid_request(format!("cannot add to {}: {why}", tidy(file).display()))
            .with_hint("mend it or move it away; nothing was written")
    };
    let mut document: Map<String, Value> = match file.exists().then(|| read_settings(file)).transpose() {
        Ok(Some(text)) if !without_bom(&text).trim().is_empty() => {
            serde_json::from_str(without_bom(&text)).map_err(|cause| unusable(&cause))?
        }
        Ok(_) => Map::new(),
        Err(unreadable) => return Err(unusable(&unreadable.message)),
    };
    let servers = document.entry("mcpServers").or_insert_with(|| json!({})).as_object_mut();
    let ours = json!({"command": "toolwright", "args": ["mcp", "."]});
    let before =
        servers.ok_or_else(|| unusable(&"`mcpServers` is not an object"))?.insert("toolwright".into(), ours.clone());
    Ok(((before.as_ref() != Some(&ours)).then(|| pretty(&document) + "\n"), before.is_some()))
}

fn next_steps(root: &Path) -> String {
    let move_there =
        if root == "." { String::new() } else { format!("  cd {}\n", quoted(&root.display().to_string())) };
    format!(
        "\nNext:\n{move_there}  toolwright test             # runs the cases\n  \
         toolwright push --promote   # makes the example live\n  \
         npm install                 # only for your editor, which needs the types of Zod\n\n\
         Then open your coding agent here and ask it for a tool, or set a model in toolwright.toml and run:\n  \
         toolwright build \"a tool that splits a bill between friends\""
    )
}
