//! The short ways to write what an effect answers, turned into what it really answers.

use serde_json::{Value, json};
use toolwright_model::connector::ConnectorReply;
use toolwright_model::conversation::{ModelReply, ModelToolCall};
use toolwright_model::effect::EffectKind;
use toolwright_model::wait::Reply;
use toolwright_model::{Text, json};

use super::http;
use crate::report::Report;
use crate::yaml::{Content, Fields, Node, Scalar};

#[derive(Default)]
pub(super) struct Replies {
    /// Counted, so that each has an id of its own.
    tool_calls: usize,
}

impl Replies {
    pub(super) fn read(&mut self, kind: EffectKind, node: &Node, report: &mut Report) -> Option<Value> {
        Some(match kind {
            EffectKind::Ai => json!(self.read_turn(node, report)?),
            EffectKind::Connector => json!(ConnectorReply { output: read_text(node, report), ..Default::default() }),
            EffectKind::Workflow | EffectKind::Start => read_text(node, report).into(),
            EffectKind::Http => json!(http::read_result(node, report)?),
            EffectKind::Answer => json!(Reply { by: "a mock".into(), ..read_answer(node, report)? }),
            _ => node.to_json(report),
        })
    }

    /// What the model says, `{tool, arguments}` for a turn that calls a tool, or an Agent's `{outcome}`.
    fn read_turn(&mut self, node: &Node, report: &mut Report) -> Option<ModelReply> {
        if node.as_scalar().is_some() {
            return Some(ModelReply { text: read_text(node, report).into(), ..Default::default() });
        }
        if let Some(outcome) = node.entry("outcome").filter(|_| node.entry("tool").is_none()) {
            let mut answer = node.to_json(report);
            // An outcome is text, even `true` or `1`.
            answer["outcome"] = outcome.value.expect_text("`outcome`", report)?.text.into();
            return Some(ModelReply { text: answer.to_string().into(), ..Default::default() });
        }
        if node.entry("tool").is_none() {
            let hint = "put a reply that is JSON in quotes";
            report
                .invalid(node.position, "a model's turn is text, `{ tool, arguments }` or an Agent's `{ outcome }`")
                .hint(hint);
            return None;
        }
        let fields = Fields::read(node, "a model's turn", &["tool", "arguments"], report)?;
        let name = fields.required(&["tool"], "tool: calculate_discount", report)?.text.trim();
        self.tool_calls += 1;
        let call = ModelToolCall {
            id: format!("call_{}", self.tool_calls),
            name: name.into(),
            arguments: fields.get("arguments").map_or_else(|| json!({}), |arguments| arguments.to_json(report)),
            tool: Some(name.into()),
        };
        Some(ModelReply { tool_calls: vec![call], ..Default::default() })
    }
}

/// A scalar as it is spelt, and anything else as compact JSON.
pub(super) fn read_text(node: &Node, report: &mut Report) -> String {
    match node.as_scalar() {
        Some(_) => node.to_parameter_text().into(),
        None => json::to_text(&node.to_json(report)).into(),
    }
}

fn read_answer(node: &Node, report: &mut Report) -> Option<Reply> {
    match node.content() {
        // As text, `false` would approve.
        Content::Scalar(scalar @ Scalar { text, .. }) if matches!(scalar.to_json_constant(), Some(Value::Bool(_))) => {
            report
                .invalid(node.position, format!("`{text}` could be a confirmation or the text of an answer"))
                .hint(format_args!("write `{{ isConfirmed: {text} }}`, or put it in quotes"));
            None
        }
        Content::Scalar(_) => Some(Reply { approved: true, text: read_text(node, report).into(), ..Reply::default() }),
        Content::Map(_) => read_confirmation(node, report),
        Content::List(answers) if answers.is_empty() => {
            let hint = "write `[{ questionId: user_input, answer: blue }]`, or just the text";
            report.invalid(node.position, "this list has no answers").hint(hint);
            None
        }
        Content::List(answers) => {
            let replies: Vec<_> =
                answers.iter().map(|answer| read_answer_to_question(answer, answers.len() > 1, report)).collect();
            let mut replies: Vec<Reply> = replies.into_iter().collect::<Option<_>>()?;
            let answer = Some(replies.iter_mut().filter_map(|reply| reply.answer.take()).collect());
            // A flat step asks one question, and takes the first.
            Some(Reply { answer, ..replies.swap_remove(0) })
        }
    }
}

fn read_confirmation(node: &Node, report: &mut Report) -> Option<Reply> {
    let fields = Fields::read(node, "a confirmation", &["isConfirmed", "feedback", "editedContent"], report)?;
    fields.required(&["isConfirmed"], "isConfirmed: true", report)?;
    let approved = fields.boolean("isConfirmed", report)?;
    Some(Reply {
        approved,
        feedback: read_field(&fields, "feedback", report),
        edited_content: read_field(&fields, "editedContent", report),
        answer: Some(as_written(node, ("isConfirmed", approved), report)),
        ..Reply::default()
    })
}

fn read_answer_to_question(node: &Node, is_one_of_several: bool, report: &mut Report) -> Option<Reply> {
    let fields = Fields::read(node, "an answer", &["questionId", "isSkipped", "answer"], report)?;
    if is_one_of_several {
        fields.required(&["questionId"], "questionId: colour", report);
    }
    let is_skipped = fields.boolean("isSkipped", report) == Some(true);
    let answer = Some(as_written(node, ("isSkipped", is_skipped), report));
    if is_skipped {
        return Some(Reply { answer, ..Reply::default() });
    }
    if fields.entry("answer").is_none() {
        fields.report_missing(&["answer"], "answer: blue", report);
    }
    Some(Reply { approved: true, text: read_field(&fields, "answer", report), answer, ..Reply::default() })
}

/// As `answer_ask` would be given it: all of it is text, but for one flag.
fn as_written(node: &Node, (flag, is_set): (&str, bool), report: &mut Report) -> Value {
    let entries = node.expect_map("an answer", report).unwrap_or_default();
    let present = entries.iter().filter(|entry| !entry.value.is_null());
    let mut answer: Value = present.map(|entry| (&entry.key, read_text(&entry.value, report))).collect();
    answer[flag] = is_set.into();
    answer
}

fn read_field(fields: &Fields<'_>, key: &str, report: &mut Report) -> Text {
    fields.get(key).map(|value| read_text(value, report)).unwrap_or_default().into()
}
