//! A person's answers, as `answer_ask` takes them.

use serde_json::{Value, json};
use toolwright_model::{Error, Result, RunId};
use toolwright_runtime::operations::AnswerAsk;
use toolwright_runtime::{ActionRequest, PendingAction, Question};

use super::{HANDOVER_MS, keyboard};
use crate::output::{CAUTION, aside, waits};

/// Shows what is asked, and asks until it has an answer that is valid. None at the end of input.
pub(super) async fn ask(run_id: &RunId, action: &PendingAction) -> Result<Option<AnswerAsk>> {
    let answer = if let ActionRequest::UserAskQuestions(questions) = &action.request {
        aside(waits::heading(action).trim_end());
        let mut responses = Vec::new();
        for asked in questions {
            aside(waits::question(asked).trim_end());
            let Some(response) = ask_one(asked).await? else { return Ok(None) };
            responses.push(response);
        }
        Some(responses.into())
    } else {
        aside(waits::subject(action).trim_end());
        insist("Approve?", "y or n, then any feedback: ", false, parse_verdict).await?
    };
    Ok(answer.map(|answer| request(run_id, action, answer)))
}

pub(crate) fn request(run_id: &RunId, action: &PendingAction, answer: Value) -> AnswerAsk {
    AnswerAsk { run_id: run_id.clone(), action_id: action.id.clone(), answer, wait_ms: HANDOVER_MS }
}

pub(crate) fn verdict(is_confirmed: bool, feedback: Option<&str>, edit: Option<&str>) -> Value {
    let texts = [("feedback", feedback), ("editedContent", edit)];
    let given = texts.into_iter().filter_map(|(key, text)| Some((key, json!(text?))));
    [("isConfirmed", json!(is_confirmed))].into_iter().chain(given).collect()
}

pub(crate) fn is_secret(action: &PendingAction) -> bool {
    matches!(&action.request, ActionRequest::UserAskQuestions(asked) if asked.iter().any(|asked| asked.mask.is_some()))
}

async fn ask_one(asked: &Question) -> Result<Option<Value>> {
    if asked.mask.is_some() {
        return insist("Secret", "(not shown) > ", true, |line| Some(asked.respond(line))).await;
    }
    let advice = asked.advice().map_or("> ".into(), |advice| format!("({advice}) > "));
    let read = |line: &str| (asked.is_skippable || !Question::is_blank(line)).then(|| asked.respond(line));
    insist("Answer", &advice, false, read).await
}

/// Prompts until `read` makes something of a line.
async fn insist(
    label: &str,
    advice: &str,
    is_secret: bool,
    read: impl Fn(&str) -> Option<Value>,
) -> Result<Option<Value>> {
    let prompt = format!("{CAUTION}{label:>11}{CAUTION:#} {advice}");
    while let Some(line) = keyboard::read_line(&prompt, is_secret).await.map_err(Error::internal)? {
        if let Some(answer) = read(&line) {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

/// There is no default, so that a stray Enter decides nothing.
fn parse_verdict(line: &str) -> Option<Value> {
    let (word, feedback) = line.trim().split_once([' ', ',', ':']).unwrap_or((line.trim(), ""));
    let is_confirmed = match word.to_lowercase().as_str() {
        "y" | "yes" => true,
        "n" | "no" => false,
        _ => return None,
    };
    Some(verdict(is_confirmed, Some(feedback.trim()).filter(|text| !text.is_empty()), None))
}
