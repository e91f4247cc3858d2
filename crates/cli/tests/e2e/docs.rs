//! Every example in the manual, and in what models are told, compiles cleanly and passes its cases.

use std::path::Path;

use serde_json::json;
use strum::IntoEnumIterator;
use toolwright_model::{DiagnosticCode, ErrorCode};
use toolwright_runtime::operations::TABLE;

use crate::harness::{REPOSITORY, Workspace};

#[test]
fn the_documented_examples_work() {
    let folders = ["docs", "crates/runtime/src/operations"].map(|folder| Path::new(REPOSITORY).join(folder));
    let files = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|file| file.unwrap().path());
    let mut examples = 0;
    for page in files.filter(|file| file.extension().is_some_and(|extension| extension == "md")) {
        let workspace = Workspace::shop();
        examples += extract(&std::fs::read_to_string(&page).unwrap(), &workspace);
        let ran = workspace.cli("test");
        assert_eq!(json!([ran.status, ran.stderr]), json!([0, ""]), "{}\n{}", page.display(), ran.stdout);
    }
    assert!(examples >= 5, "only {examples} examples were found");
}

#[test]
fn every_code_and_every_operation_is_documented() {
    let page = |name: &str| std::fs::read_to_string(Path::new(REPOSITORY).join("docs").join(name)).unwrap();
    let codes =
        ErrorCode::iter().map(|code| code.to_string()).chain(DiagnosticCode::iter().map(|code| code.to_string()));
    let names = codes.map(|code| ("errors.md", code)).chain(TABLE.iter().map(|row| ("api.md", row.name.to_owned())));
    let missing: Vec<_> =
        names.filter(|(file, name)| !name.is_empty() && !page(file).contains(&format!("`{name}`"))).collect();
    assert_eq!(missing, []);
}

/// Writes a page's examples into the workspace, and counts them.
fn extract(page: &str, workspace: &Workspace) -> usize {
    let (mut count, mut subject) = (0, None);
    for (language, code) in page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some((file, text)) = named_file(code) {
            workspace.write(file, text);
            continue;
        }
        let folder = match language {
            "ts" if code.contains("export default") => "scripts",
            "yaml" if code.starts_with("name:") => "workflows",
            "yaml" if code.starts_with("# cases.yaml") => {
                workspace.write(format!("{}.cases.yaml", subject.take().expect("cases follow their example")), code);
                continue;
            }
            _ => continue,
        };
        count += 1;
        let stem = subject.insert(format!("{folder}/example-{count}"));
        workspace.write(format!("{stem}.{language}"), code);
    }
    count
}

/// A file of a package, or of a script that has several, has its name in a comment on its first line.
fn named_file(code: &str) -> Option<(&str, &str)> {
    let (comment, text) = code.split_once('\n')?;
    let is_path = |word: &&str| word.starts_with("workflows/") || word.starts_with("scripts/");
    Some((comment.split(' ').nth(1).filter(is_path)?, text))
}
