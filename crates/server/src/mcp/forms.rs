//! A run's questions as forms, and what a person filled in as answers.

use rmcp::model::{ElicitRequest, ElicitResult, ElicitationAction};
use serde::Serialize;
use serde_json::{Map, Value, json};
use toolwright_model::{Error, Result};
use toolwright_runtime::{ActionRequest, Confirmation, PendingAction};

/// What came of putting an action to the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Interaction {
    Answered,
    Declined,
    /// Closed with no choice made, or with an answer that was not valid.
    Dismissed,
    /// Somebody else answered first, or the time ran out.
    Superseded,
    /// The client has no forms, or this action may not go through one.
    Unavailable,
}

pub(super) fn form(action: &PendingAction) -> Result<ElicitRequest> {
    let (paragraphs, properties, required): (Vec<&str>, Map<String, Value>, Vec<&str>) = match &action.request {
        ActionRequest::UserAskQuestions(questions) => (
            questions
                .iter()
                .flat_map(|asked| [&*asked.question, asked.description.as_deref().unwrap_or_default()])
                .collect(),
            questions
                .iter()
                .map(|asked| (asked.id.clone(), json!({"type": "string", "title": asked.question, "minLength": 1})))
                .collect(),
            questions.iter().map(|asked| &*asked.id).collect(),
        ),
        ActionRequest::UserAskConfirmation(Confirmation { context, content, .. }) => (
            vec![context, content],
            Map::from_iter([
                ("isConfirmed".into(), json!({"type": "boolean", "title": "Approve"})),
                ("feedback".into(), json!({"type": "string", "title": "Feedback"})),
            ]),
            vec!["isConfirmed"],
        ),
        ActionRequest::Signal(_) => return Err(Error::internal("a signal has no form")),
    };
    let text = paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n");
    let parameters = json!({
        "mode": "form",
        "message": format!("The workflow {} asks: {text}", action.flow_name),
        "requestedSchema": {"type": "object", "properties": properties, "required": required},
    });
    serde_json::from_value(parameters).map(ElicitRequest::new).map_err(Error::internal)
}

/// In the shape that `answer_ask` takes, which is what checks it.
pub(super) fn answer(action: &PendingAction, response: Option<ElicitResult>) -> Result<Value, Interaction> {
    let fields = match response.map(|response| (response.action, response.content)) {
        Some((ElicitationAction::Accept, Some(fields))) => fields,
        Some((ElicitationAction::Decline, _)) => return Err(Interaction::Declined),
        _ => return Err(Interaction::Dismissed),
    };
    Ok(match &action.request {
        ActionRequest::UserAskQuestions(questions) => {
            questions.iter().map(|asked| json!({"questionId": asked.id, "answer": fields[&asked.id]})).collect()
        }
        _ => json!({"isConfirmed": fields["isConfirmed"], "feedback": fields["feedback"]}),
    })
}
