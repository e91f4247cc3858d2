//! `mocks`: what the world answers, in a case or in a dry run.

use serde_json::{Value, json};
use strum::IntoEnumIterator;
use toolwright_model::case::Mock;
use toolwright_model::effect::EffectKind;
use toolwright_model::{DiagnosticCode, Error, ErrorCode, Result};

use super::http;
use super::replies::Replies;
use crate::report::{Report, listed, quoted};
use crate::yaml::{self, Fields, Node, Written};

const KEYS: &[&str] = &["tools", "http", "ai", "connectors", "answers", "effects"];

/// The effects that call something by a name in which case does not matter: the shorthand, and the request's field.
const NAMED_KINDS: &[(EffectKind, &str, &str)] =
    &[(EffectKind::Tool, "tools", "name"), (EffectKind::Connector, "connectors", "connector")];

/// Reads the `mocks` of a request, which have the same shape as those of a case. Null is no mocks.
pub fn mocks(value: &Value) -> Result<Vec<Mock>> {
    let mut report = Report::new("mocks", DiagnosticCode::InvalidCase);
    let mocks = read(&Node::from_json(value), &mut report);
    let mistakes = report.finish();
    let Some(first) = mistakes.first() else { return Ok(mocks) };
    let messages: Vec<_> = mistakes.iter().map(|mistake| mistake.message.as_str()).collect();
    Err(Error::invalid_request(format!("invalid mocks: {}", messages.join("; "))).with_suggestion(first.hint.clone()))
}

/// A file of mocks in YAML or JSON, as [`mocks`] takes them.
pub fn mocks_file(name: &str, text: &str) -> Result<Value> {
    let mut report = Report::new(name, DiagnosticCode::InvalidCase);
    let value = yaml::read(text, &mut report).map(|node| {
        read(&node, &mut report);
        node.to_json(&mut report)
    });
    let mistakes = report.finish();
    let Some(first) = mistakes.first() else { return Ok(value.unwrap_or_default()) };
    Err(Error::invalid_request(format!("{}: {}", first.location, first.message)).with_suggestion(first.hint.clone()))
}

/// The long form comes first, since a shorthand matches more, and may never be used up.
pub(super) fn read(node: &Node, report: &mut Report) -> Vec<Mock> {
    if node.is_null() {
        return Vec::new();
    }
    let Some(fields) = Fields::read(node, "`mocks`", KEYS, report) else {
        return Vec::new();
    };
    let mut replies = Replies::default();
    let effects = fields.list("effects", report).unwrap_or_default();
    let mut mocks: Vec<_> = effects.iter().filter_map(|effect| read_long_form(effect, &mut replies, report)).collect();
    for &(kind, key, field) in NAMED_KINDS {
        for entry in fields.map(key, report).unwrap_or_default() {
            let request = Some(json!({ field: entry.key.to_lowercase() }));
            let reply = replies.read(kind, &entry.value, report);
            mocks.extend(reply.map(|reply| Mock { repeats: true, ..Mock::new(kind, request, Ok(reply)) }));
        }
    }
    mocks.extend(
        fields.list("http", report).unwrap_or_default().iter().filter_map(|mock| http::read_mock(mock, report)),
    );
    for (kind, key) in [(EffectKind::Ai, "ai"), (EffectKind::Answer, "answers")] {
        for item in fields.list(key, report).unwrap_or_default() {
            let reply = replies.read(kind, item, report);
            mocks.extend(reply.map(|reply| Mock::new(kind, None, Ok(reply))));
        }
    }
    mocks
}

/// A case runs its own code, so that can be neither mocked nor expected. Of timers it sees only a behaviour's own.
pub(crate) fn effect_kinds() -> impl Iterator<Item = EffectKind> {
    EffectKind::iter().filter(|kind| !matches!(kind, EffectKind::Function | EffectKind::Call | EffectKind::Instance))
}

pub(super) fn read_kind(Written { text, position }: Written<'_>, report: &mut Report) -> Option<EffectKind> {
    let kind = effect_kinds().find(|kind| kind.to_string() == text);
    if kind.is_none() {
        let names = || effect_kinds().map(|kind| kind.to_string());
        report
            .error(DiagnosticCode::Unsupported, position, format!("a case has no effects of kind {}", quoted(text)))
            .hint(format_args!("the kinds are {}", listed(names())))
            .suggest(text, names());
    }
    kind
}

/// Spells a request as a run would: a tool or a connector is asked for in lower case, however its step names it.
pub(super) fn normalize(kind: Option<EffectKind>, request: Option<&mut Value>) {
    if kind == Some(EffectKind::Http) {
        request.into_iter().for_each(http::normalize);
    } else if let Some((_, _, field)) = NAMED_KINDS.iter().find(|(named, ..)| Some(*named) == kind)
        && let Some(Value::String(name)) = request.and_then(|request| request.get_mut(field))
    {
        *name = name.to_lowercase();
    }
}

fn read_mocked_kind(written: Written<'_>, report: &mut Report) -> Option<EffectKind> {
    let kind = read_kind(written, report)?;
    let message = match kind {
        EffectKind::Storage => "Storage cannot be mocked: a case has one of its own",
        EffectKind::Publish => "`publish` cannot be mocked: it answers nothing",
        EffectKind::Timer => "a timer cannot be mocked: a case skips it",
        _ => return Some(kind),
    };
    report
        .error(DiagnosticCode::Unsupported, written.position, message)
        .hint(format_args!("remove this mock; the case's own `effects` may expect `{kind}`"));
    None
}

fn read_long_form(node: &Node, replies: &mut Replies, report: &mut Report) -> Option<Mock> {
    let fields = Fields::read(node, "a mock", &["kind", "request", "result", "error"], report)?;
    let kind = fields.required(&["kind"], "kind: tool", report).and_then(|kind| read_mocked_kind(kind, report));
    let request = fields.get("request").filter(|request| request.expect_map("`request`", report).is_some());
    let mut request = request.map(|request| request.to_json(report));
    normalize(kind, request.as_mut());
    let reply = match (fields.entry("result"), fields.get("error")) {
        (Some(result), None) => Ok(replies.read(kind?, &result.value, report)?),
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
    Some(Mock::new(kind?, request, reply))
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
    let mut error = Error::new(code.to_owned().into(), message);
    // Only a `ToolError` has a code of its own.
    error.report.deliberate = matches!(error.code, ErrorCode::Custom(_));
    Some(error)
}
