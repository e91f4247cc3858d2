//! Every example in the manual, and in what models are told, compiles cleanly and passes its cases.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::json;
use strum::IntoEnumIterator;
use toolwright_model::{DiagnosticCode, ErrorCode};
use toolwright_runtime::operations::TABLE;

use crate::harness::{REPOSITORY, Workspace};

#[test]
fn the_documented_examples_work() {
    let folders = ["docs", "crates/runtime/src/operations"].map(|folder| Path::new(REPOSITORY).join(folder));
    let files = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|file| file.unwrap().path());
    let (mut examples, mut topics) = (0, 0);
    for page in files.filter(|file| file.extension().is_some_and(|extension| extension == "md")) {
        let workspace = Workspace::shop();
        let guide = workspace.cli(&format!("guide {}", page.file_stem().unwrap().display()));
        let text = std::fs::read_to_string(&page).unwrap();
        let (count, fragments) = extract(&text, &workspace);
        examples += count;
        let ran = workspace.cli("test");
        assert_eq!(json!([ran.status, ran.stderr]), json!([0, ""]), "{}\n{}", page.display(), ran.stdout);
        assert_fits_the_schemas(&workspace);
        // A model copies what it is shown, so all of that must have been run.
        if guide.status == 0 {
            topics += 1;
            assert!(blocks(&guide.stdout).all(|block| blocks(&text).any(|own| own == block)));
            assert_eq!((fragments, ran.stdout.contains("no cases")), (0, false), "{}", page.display());
        }
    }
    assert!(examples >= 5 && topics >= 5, "only {examples} examples and {topics} topics were found");
}

#[test]
fn the_schemas_take_the_examples_and_refuse_a_slip() {
    ["changelog", "refunds"].map(Workspace::example).iter().for_each(assert_fits_the_schemas);
    for (schema, yaml) in [
        ("workflow", "name: w\nsteps: [{ id: a, type: asign }]"),
        ("workflow", "name: w\nsteps: [{ id: a }]\ntriggers: [{ webhook: a }]"),
        ("workflow", "workflow: { name: w, entry: a, stages: { a: { stage: a, on: {} } } }"),
        ("stage", "stage: { name: a }"),
        ("cases", "- { input: 1 }"),
    ] {
        assert!(!complaints(schema, yaml).is_empty(), "{yaml}");
    }
}

fn assert_fits_the_schemas(workspace: &Workspace) {
    for file in walkdir::WalkDir::new(workspace.path("")).into_iter().map(|found| found.unwrap().into_path()) {
        let schema = match file.to_str().unwrap() {
            name if !name.ends_with(".yaml") => continue,
            name if name.ends_with("cases.yaml") => "cases",
            name if name.contains("/stages/") => "stage",
            _ => "workflow",
        };
        let yaml = std::fs::read_to_string(&file).unwrap();
        assert_eq!(complaints(schema, &yaml), [""; 0], "{yaml}");
    }
}

fn complaints(schema: &str, yaml: &str) -> Vec<String> {
    static VALIDATORS: LazyLock<[(String, jsonschema::Validator); 3]> = LazyLock::new(|| {
        toolwright_compile::schemas().map(|(name, schema)| (name, jsonschema::validator_for(&schema).unwrap()))
    });
    let (_, validator) = VALIDATORS.iter().find(|(name, _)| name.starts_with(schema)).unwrap();
    validator.iter_errors(&toolwright_compile::read_json(yaml)).map(|error| error.to_string()).collect()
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

/// Each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Writes a page's examples into the workspace. Counts them, and the code that is only a part of one.
fn extract(page: &str, workspace: &Workspace) -> (usize, usize) {
    let (mut count, mut fragments, mut subject) = (0, 0, None);
    for (language, code) in blocks(page) {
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
            _ => {
                fragments += usize::from(matches!(language, "ts" | "yaml" | "md" | "proto"));
                continue;
            }
        };
        count += 1;
        let stem = subject.insert(format!("{folder}/example-{count}"));
        workspace.write(format!("{stem}.{language}"), code);
    }
    (count, fragments)
}

/// A file of a package, or of a script that has several, has its name in a comment on its first line.
fn named_file(code: &str) -> Option<(&str, &str)> {
    let (comment, text) = code.split_once('\n')?;
    let is_path = |word: &&str| word.starts_with("workflows/") || word.starts_with("scripts/");
    Some((comment.split(' ').nth(1).filter(is_path)?, text))
}
