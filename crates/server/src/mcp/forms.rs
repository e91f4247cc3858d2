//! Questions and approvals as forms, and what a person filled in as answers.

use rmcp::model::{ElicitRequest, ElicitResult, ElicitationAction};
use serde::Serialize;
use serde_json::{Map, Value, json};
use toolwright_model::{Error, Result};
use toolwright_runtime::operations::ApprovalDecide;
use toolwright_runtime::{ActionRequest, Confirmation, PendingAction, ProposedPromotion, Question};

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
    let asks = |paragraphs: Vec<String>| {
        let text = paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n");
        format!("The workflow {} asks: {text}", action.flow_name)
    };
    match &action.request {
        ActionRequest::UserAskQuestions(questions) => request(
            &asks(questions.iter().flat_map(paragraphs_of).collect()),
            &questions.iter().map(|asked| (asked.id.clone(), field_for(asked))).collect(),
            &questions.iter().filter(|asked| !asked.is_skippable).map(|asked| &*asked.id).collect::<Vec<_>>(),
        ),
        ActionRequest::UserAskConfirmation(Confirmation { context, content, .. }) => {
            verdict_form(&asks(vec![context.clone(), content.to_string()]))
        }
        ActionRequest::Approval(call) => verdict_form(&format!("{}\n\n{:#}", call.question(), call.input)),
        ActionRequest::Signal(_) => Err(Error::internal("a signal has no form")),
    }
}

/// The agent's own note is left out, so that all of it is in Toolwright's words.
pub(super) fn promotion_form(id: &str, proposed: &ProposedPromotion) -> Result<ElicitRequest> {
    let ProposedPromotion { entry, revision, live_revision, reasons, passed_cases, .. } = proposed;
    let replacing = live_revision.map(|live| format!(" in place of revision {live}")).unwrap_or_default();
    let reasons: String = reasons.iter().map(|reason| format!("{}: {}\n", reason.code, reason.message)).collect();
    verdict_form(&format!(
        "Make revision {revision} of `{entry}` live{replacing}?\n\n{reasons}\nCases passed: {passed_cases}. \
         `toolwright approvals show {id}` prints its source."
    ))
}

pub(super) fn decision(id: &str, response: Option<ElicitResult>) -> Result<ApprovalDecide, Interaction> {
    let fields = accepted(response)?;
    let approved = fields["isConfirmed"].as_bool().ok_or(Interaction::Dismissed)?;
    Ok(ApprovalDecide { id: id.into(), approved, reason: fields["feedback"].as_str().map(String::from), wait_ms: None })
}

/// In the shape that `answer_ask` takes, which is what checks it.
pub(super) fn answer(action: &PendingAction, response: Option<ElicitResult>) -> Result<Value, Interaction> {
    let fields = accepted(response)?;
    let text = |name: &str| match &fields[name] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.as_str())),
        _ => Err(Interaction::Dismissed),
    };
    if let ActionRequest::UserAskQuestions(questions) = &action.request {
        return questions.iter().map(|asked| Ok(asked.respond(text(&asked.id)?.unwrap_or_default()))).collect();
    }
    let mut verdict = json!({"isConfirmed": fields["isConfirmed"]});
    if let Some(feedback) = text("feedback")? {
        verdict["feedback"] = feedback.into();
    }
    Ok(verdict)
}

fn accepted(response: Option<ElicitResult>) -> Result<Value, Interaction> {
    match response.map(|response| (response.action, response.content)) {
        // A form with nothing filled in may come back with no content.
        Some((ElicitationAction::Accept, fields)) => Ok(fields.unwrap_or_default()),
        Some((ElicitationAction::Decline, _)) => Err(Interaction::Declined),
        _ => Err(Interaction::Dismissed),
    }
}

fn verdict_form(message: &str) -> Result<ElicitRequest> {
    let properties = Map::from_iter([
        ("isConfirmed".into(), json!({"type": "boolean", "title": "Approve"})),
        ("feedback".into(), json!({"type": "string", "title": "Feedback"})),
    ]);
    request(message, &properties, &["isConfirmed"])
}

fn request(message: &str, properties: &Map<String, Value>, required: &[&str]) -> Result<ElicitRequest> {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    let parameters = json!({"mode": "form", "message": message, "requestedSchema": schema});
    serde_json::from_value(parameters).map(ElicitRequest::new).map_err(Error::internal)
}

fn paragraphs_of(asked: &Question) -> [String; 3] {
    [asked.question.clone(), asked.description.as_deref().unwrap_or_default().into(), asked.option_lines().join("\n")]
}

/// Always text: a field with an `enum` would leave no room for the person's own words.
fn field_for(asked: &Question) -> Value {
    // A client may show one field at a time, with the message out of sight.
    let advice = asked.advice().map(|advice| format!("({advice})"));
    let description: Vec<String> = asked.option_lines().into_iter().chain(advice).collect();
    json!({
        "type": "string",
        "title": asked.question,
        "description": (!description.is_empty()).then(|| description.join("\n")),
        "minLength": (!asked.is_skippable).then_some(1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn action(kind: &str, request: Value) -> PendingAction {
        let action = json!({
            "id": "ASK-1", "runId": "RUN-1", "flowName": "w", "cursor": {"stageName": "s", "stepName": "ask"},
            "kind": kind, "request": request, "createdAt": "2026-01-31T09:00:00.000Z",
        });
        serde_json::from_value(action).unwrap()
    }

    fn accepting(action: &PendingAction, content: Value) -> Result<Value, Interaction> {
        answer(action, Some(serde_json::from_value(json!({"action": "accept", "content": content})).unwrap()))
    }

    #[test]
    fn questions_share_a_form_in_which_a_number_picks_and_a_blank_skips() {
        let options = json!([{"id": "s", "label": "Small"}, {"id": "l", "label": "Large", "description": "For two"}]);
        let asking = action(
            "user_ask_questions",
            json!([
                {"id": "size", "question": "Size?", "isSkippable": false, "options": options},
                {"id": "note", "question": "A note?", "isSkippable": true},
            ]),
        );
        let shown = json!(form(&asking).unwrap())["params"].take();
        assert_eq!(shown["message"], "The workflow w asks: Size?\n\n1. Small\n2. Large: For two\n\nA note?");
        let schema = &shown["requestedSchema"];
        assert_eq!(schema["required"], json!(["size"]));
        assert_eq!(schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), ["size", "note"]);
        assert_eq!(
            schema["properties"]["note"],
            json!({"type": "string", "title": "A note?", "description": "(leave it empty to skip)"})
        );

        let expected = json!([{"questionId": "size", "isSkipped": false, "answer": "Large"}, {"questionId": "note", "isSkipped": true}]);
        assert_eq!(accepting(&asking, json!({"size": "2"})), Ok(expected));
        assert_eq!(accepting(&asking, json!({"size": "2", "note": 7})), Err(Interaction::Dismissed));
    }

    #[test]
    fn a_verdict_has_feedback_only_if_the_form_had() {
        let confirming = action("user_ask_confirmation", json!({"context": "Ship it?"}));
        for verdict in [json!({"isConfirmed": true}), json!({"isConfirmed": false, "feedback": ""})] {
            assert_eq!(accepting(&confirming, verdict.clone()), Ok(verdict));
        }
    }
}
