//! What a case says of the world, and what has been asked of it so far.

use serde_json::{Value, json};
use toolwright_model::behavior::Outgoing;
use toolwright_model::case::Mock;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::{EffectKind, EffectRequest};
use toolwright_model::wait::Subject;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result, json};

use crate::cases::compare::is_subset;

pub(crate) struct Mocks {
    unused: Vec<Mock>,
    /// Each request so far, as `{kind, request}`.
    pub requests: Vec<Value>,
    request_bytes: usize,
    limits: Limits,
}

impl Mocks {
    pub(crate) fn new(unused: Vec<Mock>, limits: Limits) -> Self {
        Self { unused, requests: Vec::new(), request_bytes: 0, limits }
    }

    /// Notes the request, and gives its reply if it has a mock.
    pub(super) fn intercept(&mut self, request: &EffectRequest) -> Option<Result<Value>> {
        self.note(describe(request)).err().map(Err).or_else(|| self.reply_to(request))
    }

    pub(super) fn note(&mut self, described: Value) -> Result<()> {
        self.request_bytes += json::encoded_length(&described);
        self.limits.check(Limit::VariablesMb, self.request_bytes, "the list of effects")?;
        self.requests.push(described);
        Ok(())
    }

    /// That of the first unused mock that matches.
    pub(super) fn reply_to(&mut self, request: &EffectRequest) -> Option<Result<Value>> {
        let (kind, described) = (EffectKind::from(request), describe(request));
        let fits = |part: &Value| is_subset(part, &described["request"]);
        let matches = |mock: &Mock| mock.kind == kind && mock.request.as_ref().map_or(!is_clients_move(request), fits);
        let is_close = |mock: &Mock| mock.kind == kind && mock.target.iter().any(fits);
        let found = self.unused.iter().position(matches).or_else(|| self.unused.iter().position(is_close))?;
        Some(if self.unused[found].repeats {
            self.unused[found].reply.clone()
        } else {
            self.unused.remove(found).reply
        })
    }
}

/// As the list of effects has it.
pub(crate) fn describe(request: &EffectRequest) -> Value {
    let mut described = json!(request);
    match request {
        EffectRequest::Connector(request) => {
            described["request"]["connector"] = request.connector.to_lowercase().into();
        }
        EffectRequest::Http(request) => described["request"] = request.described(),
        _ if is_clients_move(request) => described["request"] = json!({"for": "agent_task"}),
        _ => {}
    }
    described
}

/// Only a recording has these. They are told apart by their order alone, and a mock for a person's answer is not one.
fn is_clients_move(request: &EffectRequest) -> bool {
    matches!(request, EffectRequest::Answer(wait) if matches!(wait.subject, Subject::AgentTask(_)))
}

pub(crate) fn describe_outgoing(outgoing: &Outgoing) -> Value {
    match outgoing.clone() {
        Outgoing::Send { name, input } => json!(EffectRequest::Tool { name, input }),
        Outgoing::Publish(event) => json!(EffectRequest::Publish(event)),
        Outgoing::Schedule { name, delay_ms, payload } => {
            json!({"kind": "timer", "request": {"name": name, "delayMs": delay_ms, "payload": payload}})
        }
        Outgoing::Cancel { name } => json!({"kind": "timer", "request": {"name": name, "isCancelled": true}}),
    }
}

pub(super) fn unfit(error: Error) -> Error {
    Error::new(ErrorCode::UnmockedEffect, format!("the next mock in `answers` does not fit what was asked: {error}"))
        .with_suggestion(error.hint)
}

pub(super) fn unmocked(request: &EffectRequest) -> Error {
    let (what, mock) = match request {
        EffectRequest::Ai { role, .. } => {
            (format!("a turn of the model in the role `{role}`"), r#"ai: ["its reply"]"#.into())
        }
        EffectRequest::Connector(call) => (
            format!("a call of the connector `{}`", call.connector),
            format!(r#"connectors: {{ {}: "its reply" }}"#, json!(call.connector)),
        ),
        _ if is_clients_move(request) => {
            return Error::new(ErrorCode::UnmockedEffect, "the MCP client that played the Agent made no more moves")
                .with_hint("a recorded run covers only the Agent steps that it went through");
        }
        EffectRequest::Answer(wait) => {
            let (prompt, answer) = match &wait.subject {
                Subject::Approval { .. } | Subject::Confirmation => (&wait.prompt, "{ isConfirmed: true }".into()),
                Subject::Questions { questions } => {
                    let answers = questions.iter().map(|asked| json!({"questionId": asked.id, "answer": "the answer"}));
                    (
                        questions.first().map_or(&wait.prompt, |first| &first.question),
                        Value::from_iter(answers).to_string(),
                    )
                }
                _ => (&wait.prompt, r#""the answer""#.into()),
            };
            (format!("the wait {:?}", excerpt(prompt)), format!("answers: [{answer}]"))
        }
        EffectRequest::Tool { name, .. } => {
            (format!("a call of `{name}`"), format!("tools: {{ {}: its result }}", json!(name)))
        }
        EffectRequest::Http(request) => {
            let url = &request.described()["url"];
            let what = format!("{} {}", request.method, excerpt(&json::to_text(url)));
            (what, format!("http: [{{ method: {}, url: {url}, json: {{}} }}]", request.method))
        }
        EffectRequest::Project(request) => {
            let (operation, result) = (
                json::to_text(&request["operation"]),
                match request["operation"].as_str() {
                    Some("snapshot") => "{}",
                    Some("read") => "its text",
                    Some("run") => r#"{ exitCode: 0, stdout: "", stderr: "", timedOut: false, truncated: false }"#,
                    _ => "null",
                },
            );
            let mock =
                format!("effects: [{{ kind: project, request: {{ operation: {operation} }}, result: {result} }}]");
            (format!("`project.{operation}`"), mock)
        }
        _ => {
            return Error::internal("that needs no mock");
        }
    };
    Error::new(ErrorCode::UnmockedEffect, format!("no mock is left for {what}"))
        .with_hint(format!("add `mocks: {{ {mock} }}`"))
}
