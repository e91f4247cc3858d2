//! A person's answers, as `answer_ask` takes them.

use serde_json::{Value, json};
use toolwright_model::{Error, Result, RunId};
use toolwright_runtime::operations::AnswerAsk;
use toolwright_runtime::{ActionRequest, PendingAction, Question};

use super::{HANDOVER_MS, keyboard};
use crate::output::CAUTION;

/// Asks until it has an answer that is valid. None at the end of input.
pub(super) async fn ask(run_id: &RunId, action: &PendingAction) -> Result<Option<AnswerAsk>> {
    let (label, advice) = match &action.request {
        ActionRequest::UserAskConfirmation(_) => ("Approve?", "y or n, then any feedback: "),
        _ if is_secret(action) => ("Secret", "(not shown) > "),
        _ => ("Answer", "> "),
    };
    let prompt = format!("{CAUTION}{label:>11}{CAUTION:#} {advice}");
    while let Some(line) = keyboard::read_line(&prompt, is_secret(action)).await.map_err(Error::internal)? {
        let answer = match &action.request {
            ActionRequest::UserAskQuestions(questions) => {
                (is_secret(action) || !line.trim().is_empty()).then(|| text(questions, &line))
            }
            _ => parse_verdict(&line).map(|(is_confirmed, feedback)| verdict(is_confirmed, Some(feedback), None)),
        };
        if let Some(answer) = answer {
            return Ok(Some(request(run_id, action, answer)));
        }
    }
    Ok(None)
}

pub(crate) fn request(run_id: &RunId, action: &PendingAction, answer: Value) -> AnswerAsk {
    AnswerAsk { run_id: run_id.clone(), action_id: action.id.clone(), answer, wait_ms: HANDOVER_MS }
}

pub(crate) fn text(questions: &[Question], answer: &str) -> Value {
    questions
        .iter()
        .take(1)
        .map(|asked| json!({"questionId": asked.id, "isSkipped": false, "answer": answer}))
        .collect()
}

pub(crate) fn verdict(is_confirmed: bool, feedback: Option<&str>, edit: Option<&str>) -> Value {
    json!({"isConfirmed": is_confirmed, "feedback": feedback, "editedContent": edit})
}

pub(crate) fn is_secret(action: &PendingAction) -> bool {
    matches!(&action.request, ActionRequest::UserAskQuestions(asked) if asked.iter().any(|asked| asked.mask.is_some()))
}

/// There is no default, so that a stray Enter decides nothing.
fn parse_verdict(line: &str) -> Option<(bool, &str)> {
    let (word, feedback) = line.trim().split_once([' ', ',', ':']).unwrap_or((line.trim(), ""));
    match word.to_lowercase().as_str() {
        "y" | "yes" => Some((true, feedback.trim())),
        "n" | "no" => Some((false, feedback.trim())),
        _ => None,
    }
}
