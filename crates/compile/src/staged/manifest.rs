//! `package.json`, which a package need not have.

use serde_json::Value;
use toolwright_model::DiagnosticCode::{InvalidWorkflowPackage, UnsupportedWorkflowProtocol};
use toolwright_model::bundle::SourceFiles;

use super::names;
use crate::report::{Position, Report, quoted};
use crate::yaml::{self, Node};

const FILE: &str = "package.json";
const PROTOCOL: &str = "2026-10-08";

#[derive(Default)]
pub(super) struct Manifest {
    pub name: Option<String>,
    pub description: Option<String>,
}

pub(super) fn read(files: &SourceFiles, report: &mut Report) -> Manifest {
    files.get(FILE).and_then(|text| report.in_file(FILE, |report| read_text(text, report))).unwrap_or_default()
}

fn read_text(text: &str, report: &mut Report) -> Option<Manifest> {
    let json = serde_json::from_str::<Value>(text).map_err(|error| refuse_syntax(&error, text, report)).ok()?;
    // JSON is YAML too, and read as that it has positions.
    let tree = yaml::read(text, &mut Report::new(FILE, InvalidWorkflowPackage));
    let mut refuse = |code, path: &[&str], message: String, hint: &str| {
        report.error(code, tree.as_ref().map_or(Position::START, |tree| locate(tree, path)), message).hint(hint);
    };
    if !json.is_object() {
        refuse(InvalidWorkflowPackage, &[], format!("`{FILE}` must hold an object"), "mend it, or remove the file");
        return None;
    }
    for (key, example) in [("name", "review"), ("version", "1.0.0")] {
        let hint = format!("write, for example, `\"{key}\": \"{example}\"`");
        match json[key].as_str().map(names::flaw) {
            Some(None) => {}
            Some(Some((message, _))) => refuse(InvalidWorkflowPackage, &[key], message, &hint),
            None => refuse(InvalidWorkflowPackage, &[key], format!("`{FILE}` needs a `{key}` that is text"), &hint),
        }
    }
    if json["type"] != "module" {
        let message = "a package's `type` must be `module`".into();
        refuse(InvalidWorkflowPackage, &["type"], message, "write `\"type\": \"module\"`");
    }
    let (mark, hint) =
        (&json["intloom"], format!(r#"write `"intloom": {{"type": "workflow", "version": "{PROTOCOL}"}}`"#));
    let is_well_formed = mark["type"] == "workflow" && mark.as_object().is_some_and(|keys| keys.len() == 2);
    match mark["version"].as_str().filter(|version| is_well_formed && !version.is_empty()) {
        Some(PROTOCOL) => {}
        Some(other) => {
            let message = format!("the package is for protocol {}, and this version runs `{PROTOCOL}`", quoted(other));
            refuse(UnsupportedWorkflowProtocol, &["intloom", "version"], message, &hint);
        }
        None => {
            let message = "`intloom` must have the `type` `workflow`, a `version`, and nothing else".into();
            refuse(InvalidWorkflowPackage, &["intloom"], message, &hint);
        }
    }
    let text_of = |key| json.get(key).and_then(Value::as_str).map(String::from);
    Some(Manifest { name: text_of("name"), description: text_of("description") })
}

/// The value at `path`, or else the last one on the way to it.
fn locate(node: &Node, path: &[&str]) -> Position {
    let inner = path.split_first().and_then(|(key, rest)| Some(locate(&node.entry(key)?.value, rest)));
    inner.unwrap_or(node.position)
}

fn refuse_syntax(error: &serde_json::Error, text: &str, report: &mut Report) {
    // The parser's column counts bytes.
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let column = line.char_indices().take_while(|(offset, _)| *offset < error.column()).count();
    let narrow = |number: usize| u32::try_from(number.max(1)).unwrap_or(u32::MAX);
    let account = error.to_string();
    let message = format!("invalid JSON: {}", account.rsplit_once(" at line ").map_or(&*account, |(cause, _)| cause));
    report
        .error(InvalidWorkflowPackage, Position { line: narrow(error.line()), column: narrow(column) }, message)
        .hint("put keys and text in double quotes, with no comments and no comma after the last item");
}
