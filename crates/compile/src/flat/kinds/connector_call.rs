//! `connector_call` sends a payload to one of the connectors that an operator has set up.

use toolwright_model::expression::{Expression, Interpolation};
use toolwright_model::graph::{Action, ConnectorCall, Payload, PayloadPart};
use toolwright_model::readers::Bound;

use super::{Kind, StepSource};
use crate::report::{listed, quoted};

pub(super) const KIND: Kind = Kind {
    name: "connector_call",
    parameters: &[
        "connector",
        "connector_name",
        "operation",
        "action",
        "method",
        "path",
        "content_type",
        "tool",
        "timeout_ms",
        "retry",
        "optional",
        "on_missing",
        "on_error",
        "assert_response_path",
        "pass_through_input",
        "stdin_mode",
        "stdin",
        "stdin_template",
        "payload_template",
        "stdin_value",
        "stdin_secret_variable",
        "secret_variable",
        "secure_variable",
        "variable",
    ],
    required_branches: None,
    compile,
};

const MODES: &[&str] = &["input", "none", "template", "secure_variable"];
const TEMPLATE_NAMES: &[&str] = &["stdin_template", "payload_template", "stdin_value"];
const SECRET_NAMES: &[&str] = &["stdin_secret_variable", "secret_variable", "secure_variable", "variable"];

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    compile_with_default_mode("input", step)
}

pub(super) fn compile_with_default_mode(mode: &str, step: &mut StepSource<'_>) -> Option<Action> {
    let connector = step.required_first(&["connector", "connector_name"], "crm");
    Some(Action::ConnectorCall(Box::new(ConnectorCall {
        operation: step.text(&["operation", "action"]),
        method: step.text(&["method"]),
        path: step.text(&["path"]),
        content_type: step.text(&["content_type"]),
        tool: step.text(&["tool"]),
        timeout_ms: step.timeout(&["timeout_ms"], Bound::ConnectorTimeoutMs, 30_000),
        retry: step.integer(&["retry"], Bound::ConnectorRetries, 0),
        optional: step.text(&["optional"]),
        on_missing: step.text(&["on_missing"]),
        on_error: step.text(&["on_error"]),
        assert_response_path: step.text(&["assert_response_path"]),
        pass_through_input: step.text(&["pass_through_input"]),
        payload: read_payload(mode, step)?,
        connector: connector?,
    })))
}

fn read_payload(default_mode: &str, step: &mut StepSource<'_>) -> Option<Payload> {
    let written = step.parameters.first(&["stdin_mode", "stdin"]).map(|entry| &entry.value);
    let mode = written.map_or(default_mode.into(), |mode| mode.to_parameter_text().trim().to_lowercase());
    let payload = match mode.as_str() {
        "template" | "secure_template" => return Some(read_template(step).map_or(Payload::Input, Payload::Parts)),
        "input" | "inherit" => Payload::Input,
        "none" => Payload::Parts(Vec::new()),
        "secure_variable" | "secure_input" | "secret_input" => {
            let name = step.required_first(SECRET_NAMES, "api_key")?;
            Payload::Parts(vec![PayloadPart::Secret { name, escaped: false }])
        }
        _ => {
            step.report
                .invalid(written?.position, format!("there is no `stdin_mode` {}", quoted(&mode)))
                .hint(format_args!("it is never interpolated: write one of {}", listed(MODES)))
                .suggest(&mode, MODES);
            return None;
        }
    };
    if let Some(unused) = step.parameters.first(TEMPLATE_NAMES) {
        let message = format!("`{}` is not sent when `stdin_mode` is `{mode}`", unused.key);
        step.report.ignored(unused.position, message).hint("write `stdin_mode: template`");
    }
    Some(payload)
}

fn read_template(step: &mut StepSource<'_>) -> Option<Vec<PayloadPart>> {
    let written = &step.parameters.first(TEMPLATE_NAMES)?.value;
    let mut parts = Vec::new();
    for expression in step.interpolate(written).0 {
        let Expression::Text(text) = expression else {
            append(&mut parts, expression);
            continue;
        };
        let mut copied = 0;
        for (start, opening) in text.match_indices("[[secure") {
            let Some((secret, rest)) = split_placeholder(&text[start + opening.len()..]) else {
                let hint = "write `[[secure:NAME]]` or `[[secure_json:NAME]]`, with no `${...}` in it";
                step.report
                    .ignored(written.position, "a `[[secure` here names no secret, so it stays as text")
                    .hint(hint);
                continue;
            };
            append(&mut parts, Expression::Text(text[copied..start].into()));
            parts.push(secret);
            copied = text.len() - rest.len();
        }
        append(&mut parts, Expression::Text(text[copied..].into()));
    }
    Some(parts)
}

/// Splits what follows `[[secure` into the secret that it names and the text after the `]]`.
fn split_placeholder(text: &str) -> Option<(PayloadPart, &str)> {
    let escaped = text.starts_with("_json");
    let text = text.strip_prefix(if escaped { "_json:" } else { ":" })?;
    let (name, rest) = text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && !"_.:-".contains(letter))?);
    let rest = rest.strip_prefix("]]").filter(|_| !name.is_empty())?;
    Some((PayloadPart::Secret { name: Interpolation::literal(name), escaped }, rest))
}

fn append(parts: &mut Vec<PayloadPart>, expression: Expression) {
    match (parts.last_mut(), expression) {
        (_, Expression::Text(text)) if text.is_empty() => {}
        (Some(PayloadPart::Text(Interpolation(earlier))), expression) => earlier.push(expression),
        (_, expression) => parts.push(PayloadPart::Text(Interpolation(vec![expression]))),
    }
}
