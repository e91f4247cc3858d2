//! Whether an answer fits what was asked.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::wait::{Question, Reply, Subject};
use toolwright_model::{Error, Result, Text};

const VERDICT: &str = r#"{"isConfirmed": true, "feedback": "optional"}"#;

/// Reads an answer in the shape that `answer_ask` takes.
pub(crate) fn parse_answer(answer: Value, subject: &Subject) -> Result<Reply> {
    // Clients send structured arguments as strings of JSON often enough that one is accepted.
    let answer = answer.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(answer);
    let approved = match subject {
        Subject::Questions { questions } => {
            check_responses(questions, &answer).map_err(|problem| invalid(&problem, &shape_of(questions)))?
        }
        Subject::Confirmation => check_verdict(&answer).map_err(|problem| invalid(&problem, VERDICT))?,
        _ => return for_flat_step(answer, subject),
    };
    Ok(Reply { approved, answer: Some(answer), ..Reply::default() })
}

/// Gives a reply to Code a valid `answer`, made from its other fields if it has none. Any other reply stays as it is.
pub(crate) fn complete(subject: &Subject, reply: Reply) -> Result<Reply> {
    let answer = match (subject, reply.answer) {
        (Subject::Questions { .. } | Subject::Confirmation, _) if !reply.edited_content.is_empty() => {
            return Err(
                Error::invalid_request("this step has no content to edit").with_hint("leave `editedContent` out")
            );
        }
        (Subject::Questions { questions }, Some(mut answer)) => {
            // A mock need not say which question it answers, if there is only one.
            if let ([only], Some(Value::Object(response))) = (questions.as_slice(), answer.get_mut(0)) {
                response.entry("questionId").or_insert_with(|| only.id.as_str().into());
            }
            answer
        }
        (Subject::Questions { questions }, None) => match questions.as_slice() {
            [only] => json!([only.respond(&reply.text)]),
            several => {
                return Err(Error::invalid_request(format!(
                    "the step asks {} questions, and this is one answer",
                    several.len()
                ))
                .with_hint(format!("give them all, as `answer_ask` takes them: {}", shape_of(several))));
            }
        },
        (Subject::Confirmation, Some(answer)) => answer,
        (Subject::Confirmation, None) => match [&reply.feedback, &reply.text].into_iter().find(|text| !text.is_empty())
        {
            Some(feedback) => json!({"isConfirmed": reply.approved, "feedback": feedback}),
            None => json!({"isConfirmed": reply.approved}),
        },
        (_, answer) => return Ok(Reply { answer, ..reply }),
    };
    Ok(Reply { by: reply.by, ..parse_answer(answer, subject)? })
}

/// Whether any question was answered, and not skipped.
fn check_responses(questions: &[Question], answer: &Value) -> Result<bool, String> {
    let responses = answer.as_array().ok_or("it must be an array, with an item for each question")?;
    let mut open: HashMap<&str, &Question> = questions.iter().map(|asked| (asked.id.as_str(), asked)).collect();
    for response in responses {
        let fields = fields_of(response, "an item", &["questionId", "isSkipped", "answer"])?;
        let id = response["questionId"].as_str().ok_or("each item needs a `questionId`")?;
        let problem = match (open.remove(id), response["isSkipped"].as_bool(), fields.get("answer")) {
            (None, ..) if questions.iter().any(|asked| asked.id == id) => "is answered twice",
            (None, ..) => "was not asked",
            (_, None, _) => "needs `isSkipped`, true or false",
            (Some(asked), Some(true), _) if !asked.is_skippable => "cannot be skipped",
            (_, Some(true), None) => continue,
            (_, Some(true), Some(_)) => "is skipped, so it takes no `answer`",
            (_, _, Some(Value::String(text))) if !Question::is_blank(text) => continue,
            _ => "needs an `answer` that is text, and not blank",
        };
        return Err(format!("the question `{}` {problem}", excerpt(id)));
    }
    match questions.iter().find(|asked| open.contains_key(asked.id.as_str())) {
        Some(missing) => Err(format!("the question `{}` is neither answered nor skipped", excerpt(&missing.id))),
        None => Ok(responses.iter().any(|response| response["isSkipped"] == false)),
    }
}

fn check_verdict(answer: &Value) -> Result<bool, String> {
    let fields = fields_of(answer, "a confirmation", &["isConfirmed", "feedback"])?;
    if fields.get("feedback").is_some_and(|feedback| !feedback.is_string()) {
        return Err("`feedback` must be text, or be left out".into());
    }
    answer["isConfirmed"].as_bool().ok_or_else(|| "`isConfirmed` must be true or false".into())
}

/// Code gets an answer as it is given, so there is no taking `null` for absent, or an array for an object, as Serde would.
fn fields_of<'a>(value: &'a Value, what: &str, known: &[&str]) -> Result<&'a Map<String, Value>, String> {
    let fields = value.as_object().ok_or_else(|| format!("{what} must be an object"))?;
    match fields.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!("{what} for this step takes no `{}`", excerpt(key))),
        None => Ok(fields),
    }
}

fn shape_of(questions: &[Question]) -> String {
    let item = |asked: &Question| json!({"questionId": asked.id, "isSkipped": false, "answer": "the text"});
    let skip =
        questions.iter().find(|asked| asked.is_skippable).map(|asked| format!("; a skip is {}", asked.respond("")));
    format!("{}{}", questions.iter().map(item).collect::<Value>(), skip.unwrap_or_default())
}

fn for_flat_step(answer: Value, subject: &Subject) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Verdict {
        is_confirmed: bool,
        feedback: Option<Text>,
        edited_content: Option<Text>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Response {
        question_id: String,
        #[serde(default)]
        is_skipped: bool,
        answer: Option<Text>,
    }

    let (Subject::Input { variable, .. } | Subject::Secret { variable, .. }) = subject else {
        let Verdict { is_confirmed, feedback, edited_content } = read(answer, VERDICT)?;
        let (feedback, edited_content) = (feedback.unwrap_or_default(), edited_content.unwrap_or_default());
        return Ok(Reply { approved: is_confirmed, feedback, edited_content, ..Reply::default() });
    };
    let shape = json!([{"questionId": variable, "isSkipped": false, "answer": "the text"}]).to_string();
    let is_secret = matches!(subject, Subject::Secret { .. });
    // What is wrong with a secret is not quoted back.
    let responses: Vec<Response> = read(answer, &shape)
        .map_err(|error| if is_secret { invalid("it has the wrong shape", &shape) } else { error })?;
    match responses.as_slice() {
        [Response { question_id, .. }] if question_id != variable => {
            Err(invalid(&format!("the question's id is `{variable}`"), &shape))
        }
        [Response { is_skipped: true, .. }] => Err(invalid("the question cannot be skipped", &shape)),
        [Response { answer: Some(text), .. }] if is_secret || !text.trim().is_empty() => {
            Ok(Reply { approved: true, text: text.clone(), ..Reply::default() })
        }
        [_] => Err(invalid("it must not be blank", &shape)),
        _ => Err(invalid("there is one question, and it takes one answer", &shape)),
    }
}

fn read<T: DeserializeOwned>(answer: Value, shape: &str) -> Result<T> {
    serde_json::from_value(answer).map_err(|cause| invalid(&excerpt(&cause.to_string()), shape))
}

fn invalid(message: &str, shape: &str) -> Error {
    Error::invalid_argument("answer", message).with_hint(format!("send {shape}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A question may be skipped if its id ends with `?`.
    fn asking(ids: &[&str]) -> Subject {
        let question =
            |id: &&str| Question { id: id.to_string(), is_skippable: id.ends_with('?'), ..Question::default() };
        Subject::Questions { questions: ids.iter().map(question).collect() }
    }

    fn said(id: &str, answer: impl Into<Value>) -> Value {
        json!({"questionId": id, "isSkipped": false, "answer": answer.into()})
    }

    fn skipped(id: &str) -> Value {
        json!({"questionId": id, "isSkipped": true})
    }

    #[test]
    fn code_gets_a_valid_answer_as_it_was_given() {
        for (subject, answer, approved) in [
            (asking(&["a", "b?"]), json!([skipped("b?"), said("a", " x\n")]), true),
            (asking(&["b?"]), json!([skipped("b?")]), false),
            (Subject::Confirmation, json!({"isConfirmed": true}), true),
            (Subject::Confirmation, json!({"isConfirmed": false, "feedback": ""}), false),
        ] {
            let reply = complete(&subject, parse_answer(answer.clone(), &subject).unwrap()).unwrap();
            assert_eq!(reply, Reply { approved, answer: Some(answer), ..Reply::default() });
        }
    }

    #[test]
    fn anything_else_is_refused_by_name() {
        let (questions, confirmation, a) = (&asking(&["a", "b?"]), &Subject::Confirmation, said("a", "x"));
        for (subject, answer, problem) in [
            (questions, a.clone(), "must be an array"),
            (questions, json!([a]), "`b?` is neither answered nor skipped"),
            (questions, json!([a, a]), "`a` is answered twice"),
            (questions, json!([a, skipped("c")]), "`c` was not asked"),
            (questions, json!([skipped("a"), skipped("b?")]), "`a` cannot be skipped"),
            (questions, json!([a, said("b?", " \u{feff}")]), "not blank"),
            (questions, json!([a, said("b?", 1)]), "that is text"),
            (questions, json!([a, {"questionId": "b?", "answer": "x"}]), "needs `isSkipped`"),
            (questions, json!([a, {"questionId": "b?", "isSkipped": true, "answer": null}]), "takes no `answer`"),
            (questions, json!([a, {"questionId": "b?", "isSkipped": true, "why": ""}]), "takes no `why`"),
            (questions, json!([a, ["b?", true]]), "must be an object"),
            (confirmation, json!({"isConfirmed": "true"}), "true or false"),
            (confirmation, json!({"isConfirmed": true, "feedback": null}), "must be text"),
            (confirmation, json!({"isConfirmed": true, "editedContent": ""}), "takes no `editedContent`"),
        ] {
            let error = parse_answer(answer, subject).unwrap_err();
            assert!(error.message.contains(problem), "{error}");
        }
    }

    #[test]
    fn a_plain_reply_serves_for_a_confirmation_or_one_question() {
        let answer = |subject: Subject, reply: Value| {
            let reply = complete(&subject, Reply::deserialize(reply).unwrap());
            reply.map_or_else(|error| error.message.into(), |reply| json!(reply.answer))
        };
        assert_eq!(answer(Subject::Confirmation, json!({"approved": true})), json!({"isConfirmed": true}));
        assert_eq!(
            answer(Subject::Confirmation, json!({"text": "no"})),
            json!({"isConfirmed": false, "feedback": "no"})
        );
        assert_eq!(answer(Subject::Confirmation, json!({"editedContent": "x"})), "this step has no content to edit");
        assert_eq!(answer(asking(&["a"]), json!({"text": "x"})), json!([said("a", "x")]));
        assert_eq!(
            answer(asking(&["a"]), json!({"answer": [{"isSkipped": false, "answer": "x"}]})),
            json!([said("a", "x")])
        );
        assert_eq!(answer(asking(&["a?"]), json!({})), json!([skipped("a?")]));
        assert!(answer(asking(&["a"]), json!({})).to_string().contains("not blank"));
        assert_eq!(
            answer(asking(&["a", "b"]), json!({"text": "x"})),
            "the step asks 2 questions, and this is one answer"
        );
        assert_eq!(answer(Subject::signal("paid"), json!({"text": "x"})), Value::Null);
    }
}
