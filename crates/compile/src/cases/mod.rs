//! `cases.yaml`: inputs, and what must come of them.

mod behavior;
mod http;
mod mocks;
mod replies;

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use toolwright_model::bundle::{CASES_FILE, EntryKind};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{Diagnostic, DiagnosticCode, Text, trigger};

pub(crate) use self::mocks::effect_kinds;
pub use self::mocks::{mocks, mocks_file};
use crate::files::{self, File};
use crate::report::{Report, quoted};
use crate::yaml::{self, Content, Fields, Node};

const KEYS: &[&str] = &["name", "input", "now", "mocks", "output", "contains", "error", "path", "effects"];
const EXPECTATIONS: &[&str] = &["output", "contains", "error", "path", "effects"];

/// An entry without a cases file, or with an empty one, has no cases.
pub(crate) fn compile<'f>(files: impl Iterator<Item = File<'f>>, kind: EntryKind) -> Diagnosed<Vec<Case>> {
    match find(files) {
        Ok(Some(file)) => {
            let mut report = Report::new(file.name, DiagnosticCode::InvalidCase);
            let cases = yaml::read(file.text, &mut report).and_then(|list| read_cases(&list, kind, &mut report));
            Diagnosed::new(cases, report.finish())
        }
        Ok(None) => Diagnosed::new(Some(Vec::new()), Vec::new()),
        Err(ambiguity) => Diagnosed::failed(ambiguity),
    }
}

/// Whether a file's name says that it holds cases: `cases.yaml`, or `<anything>.cases.yaml`, in either case.
pub(crate) fn is_cases_file(name: &str) -> bool {
    let name = name.to_lowercase();
    let stem = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")).unwrap_or_default();
    stem.rsplit(['.', '/']).next() == Some("cases")
}

/// A second such file is an error, since cases that never run would let a broken revision go live.
fn find<'f>(files: impl Iterator<Item = File<'f>>) -> Result<Option<File<'f>>, Diagnostic> {
    match files.filter(|file| is_cases_file(file.name)).collect::<Vec<_>>().as_slice() {
        [first, second, ..] => {
            let message = format!("there is both a `{}` and a `{}`", first.name, second.name);
            Err(files::invalid(second.name, message).with_hint(format!("put all the cases in one `{CASES_FILE}`")))
        }
        one_or_none => Ok(one_or_none.first().copied()),
    }
}

fn read_cases(list: &Node, kind: EntryKind, report: &mut Report) -> Option<Vec<Case>> {
    let nodes = if list.is_null() { &[] } else { list.expect_list("a file of cases", report)? };
    let mut cases = Vec::new();
    let mut lines_by_name = HashMap::new();
    for (node, number) in nodes.iter().zip(1..) {
        let Some(case) = read_case(node, number, kind, report) else { continue };
        let position = node.entry("name").map_or(node.position, |name| name.value.position);
        if let Some(line) = lines_by_name.insert(case.name.clone(), position.line) {
            let message = format!("the case on line {line} is already named {}", quoted(&case.name));
            report.invalid(position, message).hint("give each case a `name` of its own");
        }
        cases.push(case);
    }
    Some(cases)
}

fn read_case(node: &Node, number: usize, kind: EntryKind, report: &mut Report) -> Option<Case> {
    let own_keys = if kind == EntryKind::Script { behavior::KEYS } else { &["trigger"] };
    let fields = Fields::read(node, "a case", &[KEYS, own_keys].concat(), report)?;
    check_expectations(&fields, kind, report);
    let mut value = |key| fields.entry(key).map(|entry| read_value(&entry.value, kind, report));
    let (input, output, contains) = (value("input"), value("output"), value("contains"));
    if let Some(entry) = fields.entry("contains").filter(|_| contains.as_ref().is_some_and(is_in_everything)) {
        report.invalid(entry.position, "an empty `contains` asserts nothing").hint("give a part of the output");
    }
    let a_time = "a time with an offset, such as 2026-01-31T09:00:00Z";
    Some(Case {
        name: fields.non_blank(&["name"], report).map_or_else(|| format!("case {number}"), |name| name.text.into()),
        input: input.unwrap_or_else(|| match kind {
            EntryKind::Script => serde_json::json!({}),
            EntryKind::Workflow => "".into(),
        }),
        now: fields.parsed("now", a_time, |text| text.parse().ok(), report),
        mocks: fields.get("mocks").map(|node| mocks::read(node, report)).unwrap_or_default(),
        output,
        contains,
        error: fields.non_blank(&["error"], report).map(|code| code.text.trim().to_owned().into()),
        path: fields.texts("path", report),
        command: fields.parsed("command", "the `id` of a command", |text| text.parse().ok(), report),
        variables: fields.get("trigger").and_then(|node| read_trigger(node, report)).unwrap_or_default(),
        setting: None,
        handler: behavior::read_handler(&fields, report),
        given: behavior::read_events(&fields, "given", report).unwrap_or_default(),
        events: behavior::read_events(&fields, "events", report),
        effects: fields
            .list("effects", report)
            .map(|items| items.iter().map(|item| read_effect(item, report)).collect()),
    })
}

fn read_trigger(node: &Node, report: &mut Report) -> Option<BTreeMap<String, Text>> {
    let fields = Fields::read(node, "`trigger`", &trigger::FACTS, report)?;
    Some(trigger::variables(
        trigger::FACTS.into_iter().filter_map(|fact| Some((fact, fields.text(fact, report)?.text))),
    ))
}

fn is_in_everything(part: &Value) -> bool {
    part == "" || part.as_object().is_some_and(serde_json::Map::is_empty) || part.as_array().is_some_and(Vec::is_empty)
}

/// What goes into and comes out of a workflow is text, so there `1.50` must not become `1.5`.
fn read_value(node: &Node, kind: EntryKind, report: &mut Report) -> Value {
    match (kind, node.as_scalar()) {
        (EntryKind::Workflow, Some(scalar)) => scalar.text.as_str().into(),
        _ => node.to_json(report),
    }
}

fn read_effect(node: &Node, report: &mut Report) -> Value {
    let fields = Fields::read(node, "an expected effect", &["kind", "request"], report);
    let kind = fields.and_then(|fields| mocks::read_kind(fields.text("kind", report)?, report));
    let mut effect = node.to_json(report);
    mocks::normalize(kind, effect.get_mut("request"));
    effect
}

fn check_expectations(case: &Fields<'_>, kind: EntryKind, report: &mut Report) {
    // Null is an output like any other, but it is no code and no list.
    let output = case.entry("output").or(case.entry("contains"));
    let expects = |key| case.get(key).is_some_and(|value| !value.is_blank());
    if output.is_none() && !["error", "path", "effects", "events"].into_iter().any(expects) {
        case.report_missing(EXPECTATIONS, "output: { discount: 30 }", report);
    }
    if let Some(output) = output.filter(|_| expects("error")) {
        let message = format!("a case cannot expect both `error` and `{}`", output.key);
        report.invalid(output.position, message).hint("a call that fails has no output: remove one of them");
    }
    let new_events = case.entry("events").filter(|events| !is_empty_list(&events.value));
    if let Some(events) = new_events.filter(|_| expects("error") && expects("events")) {
        let hint = "a command that fails commits nothing: remove one of them";
        report.invalid(events.position, "a case cannot expect both `error` and `events`").hint(hint);
    }
    if let Some(path) = case.entry("path").filter(|_| kind == EntryKind::Script) {
        let hint = "expect an `output`, or use `effects` for the calls that it makes";
        report.invalid(path.position, "`path` lists the steps of a workflow, and a script has none").hint(hint);
    }
}

fn is_empty_list(node: &Node) -> bool {
    matches!(node.content(), Content::List(items) if items.is_empty())
}
