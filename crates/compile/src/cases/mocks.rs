//! `mocks`: what the world answers, in a case or in a dry run.

use serde_json::{Value, json};
use strum::IntoEnumIterator;
use toolwright_model::case::Mock;
use toolwright_model::effect::EffectKind;
use toolwright_model::{DiagnosticCode, Error, Result};

use crate::report::{Report, listed, quoted};
use crate::yaml::{Entry, Fields, Node, Written};

const UNSUPPORTED_SHORTHANDS: &[&str] = &["http", "ai", "connectors", "answers"];

/// Reads the `mocks` of a request, which have the same shape as those of a case. Null is no mocks.
pub fn mocks(value: &Value) -> Result<Vec<Mock>> {
    let mut report = Report::new("mocks", DiagnosticCode::InvalidCase);
    let mocks = read(&Node::from_json(value), &mut report);
    let mistakes = report.finish();
    let Some(first) = mistakes.first() else { return Ok(mocks) };
    let messages: Vec<_> = mistakes.iter().map(|mistake| mistake.message.as_str()).collect();
    Err(Error::invalid_request(format!("invalid mocks: {}", messages.join("; "))).with_suggestion(first.hint.clone()))
}

/// The long form comes first, since a shorthand is never used up and would hide whatever followed it.
pub(super) fn read(node: &Node, report: &mut Report) -> Vec<Mock> {
    if node.is_null() {
        return Vec::new();
    }
    let Some(fields) =
        Fields::read_tolerating(node, "`mocks`", &["tools", "effects"], &[UNSUPPORTED_SHORTHANDS], report)
    else {
        return Vec::new();
    };
    for entry in UNSUPPORTED_SHORTHANDS.iter().filter_map(|key| fields.entry(key)) {
        let message = format!("this version has no `{}` effects to mock", entry.key);
        report.error(DiagnosticCode::Unsupported, entry.position, message).hint("it mocks `tools`, and `effects`");
    }
    let effects = fields.list("effects", report).unwrap_or_default();
    let mut mocks: Vec<_> = effects.iter().filter_map(|effect| read_long_form(effect, report)).collect();
    mocks.extend(fields.map("tools", report).unwrap_or_default().iter().map(|tool| read_tool(tool, report)));
    mocks
}

pub(super) fn read_kind(Written { text, position }: Written<'_>, report: &mut Report) -> Option<EffectKind> {
    let kind = EffectKind::iter().find(|kind| kind.to_string() == text);
    if kind.is_none() {
        let kinds = || EffectKind::iter().map(|kind| kind.to_string());
        report
            .error(
                DiagnosticCode::Unsupported,
                position,
                format!("this version has no effects of kind {}", quoted(text)),
            )
            .hint(format_args!("the kinds are {}", listed(kinds())))
            .suggest(text, kinds());
    }
    kind
}

fn read_tool(Entry { key, value, .. }: &Entry, report: &mut Report) -> Mock {
    Mock {
        kind: EffectKind::Tool,
        request: Some(json!({ "name": key })),
        reply: Ok(value.to_json(report)),
        repeats: true,
    }
}

fn read_long_form(node: &Node, report: &mut Report) -> Option<Mock> {
    let fields = Fields::read(node, "a mock", &["kind", "request", "result", "error"], report)?;
    let kind = fields.required(&["kind"], "kind: tool", report).and_then(|kind| read_kind(kind, report));
    let request = fields.get("request").filter(|request| request.expect_map("`request`", report).is_some());
    let request = request.map(|request| request.to_json(report));
    let reply = match (fields.entry("result"), fields.get("error")) {
        (Some(result), None) => Ok(result.value.to_json(report)),
        (None, Some(error)) => Err(read_error(error, report)?),
        (Some(result), Some(_)) => {
            report.invalid(result.position, "a mock cannot have both `result` and `error`").hint("remove one of them");
            return None;
        }
        (None, None) => {
            fields.report_missing(&["result", "error"], "result: { discount: 30 }", report);
            return None;
        }
    };
    Some(Mock { kind: kind?, request, reply, repeats: false })
}

/// A code, or `{code, message}`.
fn read_error(node: &Node, report: &mut Report) -> Option<Error> {
    let (code, message) = match node.as_scalar().filter(|_| !node.is_blank()) {
        Some(code) => (code.text.trim(), None),
        None => {
            let fields = Fields::read(node, "the `error` of a mock", &["code", "message"], report)?;
            (fields.required(&["code"], "code: UNAVAILABLE", report)?.text.trim(), fields.text("message", report))
        }
    };
    let message = message.map_or_else(|| format!("a mock failed with {code}"), |message| message.text.into());
    Some(Error::new(code.to_owned().into(), message))
}
