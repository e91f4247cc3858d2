//! Mocks of `fetch`.

use serde_json::{Value, json};
use toolwright_model::case::Mock;
use toolwright_model::effect::EffectKind;
use toolwright_model::http::{HttpResponse, normalize_url};

use super::replies::read_text;
use crate::report::Report;
use crate::yaml::{Fields, Node};

const KEYS: &[&str] = &["url", "method", "status", "json", "body", "headers"];
const RESPONSE_KEYS: &[&str] = KEYS.split_at(2).1;

/// An item of `mocks.http`. With no `method` it answers any.
pub(super) fn read_mock(node: &Node, report: &mut Report) -> Option<Mock> {
    let fields = Fields::read(node, "an `http` mock", KEYS, report)?;
    fields.required(&["url"], "url: https://api.example.com/rates", report);
    let url = fields.parsed("url", "a whole URL, such as https://api.example.com/rates", normalize_url, report);
    let method = fields.non_blank(&["method"], report);
    let response = read_response(&fields, report);
    let mut request = json!({ "url": url? });
    if let Some(method) = method {
        request["method"] = method.text.trim().to_uppercase().into();
    }
    Some(Mock::new(EffectKind::Http, Some(request), Ok(json!(response))))
}

/// The `result` of the long form.
pub(super) fn read_result(node: &Node, report: &mut Report) -> Option<HttpResponse> {
    Some(read_response(&Fields::read(node, "an HTTP response", RESPONSE_KEYS, report)?, report))
}

/// Spells what a case says of a request as `fetch` would.
pub(super) fn normalize(request: &mut Value) {
    for (key, value) in request.as_object_mut().into_iter().flatten() {
        match (key.as_str(), value) {
            ("url", Value::String(url)) => *url = normalize_url(url).unwrap_or_else(|| url.clone()),
            ("method", Value::String(method)) => *method = method.to_uppercase(),
            ("headers", Value::Object(headers)) => {
                let as_text = |value| toolwright_model::json::to_text(value).into();
                *headers = headers.iter().map(|(name, value)| (name.to_lowercase(), as_text(value))).collect();
            }
            _ => {}
        }
    }
}

fn read_response(fields: &Fields<'_>, report: &mut Report) -> HttpResponse {
    let status = fields.integer("status", 200..=599, report).map_or(200, |status| status as u16);
    let headers = fields.map("headers", report).unwrap_or_default().iter();
    let mut headers: Vec<_> =
        headers.map(|entry| (entry.key.to_lowercase(), read_text(&entry.value, report))).collect();
    let body = match (fields.entry("json"), fields.get("body")) {
        (Some(json), body) => {
            if body.is_some() {
                report
                    .invalid(json.position, "a response cannot have both `json` and `body`")
                    .hint("remove one of them");
            }
            if headers.iter().all(|(name, _)| name != "content-type") {
                headers.push(("content-type".into(), "application/json".into()));
            }
            json.value.to_json(report).to_string()
        }
        (None, body) => body.map(|body| read_text(body, report)).unwrap_or_default(),
    };
    HttpResponse { status, headers, body, ..HttpResponse::default() }
}
