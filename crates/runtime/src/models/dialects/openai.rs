//! Chat Completions, as OpenAI and the servers that imitate it speak it.

use serde_json::Value;
use toolwright_model::json;

use super::{append, arguments, count_tokens, items, text};
use crate::models::calls::Fragment;
use crate::models::draft::{Draft, Stop};
use crate::models::failure::Failure;

pub(super) fn read(message: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let choice = &message["choices"][0];
    let is_whole = choice["delta"].is_null() && choice["message"].is_object();
    let delta = &choice[if is_whole { "message" } else { "delta" }];

    // Only `reasoning_content` is ever wanted back, and a server that writes `reasoning` may refuse it.
    let reasoning_content = text(&delta["reasoning_content"]);
    draft.add_reasoning(if reasoning_content.is_empty() { text(&delta["reasoning"]) } else { reasoning_content })?;
    draft.opaque.reasoning_content.push_str(reasoning_content);
    items(&delta["reasoning_details"]).iter().try_for_each(|detail| keep_detail(detail, draft))?;

    draft.add_text(text(&delta["content"]))?;
    draft.add_text(text(&delta["refusal"]))?;
    // Mistral's reasoning models write a list of parts.
    for part in items(&delta["content"]) {
        items(&part["thinking"]).iter().try_for_each(|thought| draft.add_reasoning(text(&thought["text"])))?;
        draft.add_text(text(&part["text"]))?;
    }

    let calls = items(&delta["tool_calls"]);
    let is_nameless = |call: &Value| text(&call["function"]["name"]).is_empty();
    let mut followers = calls.iter().filter(|call| is_nameless(call)).count();
    for (position, call) in calls.iter().enumerate() {
        let is_unlabelled = text(&call["id"]).is_empty() && call["index"].is_null();
        followers -= usize::from(is_nameless(call));
        draft.add_call(&Fragment {
            id: text(&call["id"]),
            index: call["index"].as_u64(),
            followers,
            name: text(&call["function"]["name"]),
            arguments: arguments(&call["function"]["arguments"]),
            is_start: is_whole || (position > 0 && is_unlabelled && !is_nameless(call)),
            ..Fragment::default()
        })?;
    }

    count_tokens(&mut draft.usage.input_tokens, &message["usage"], &["prompt_tokens"]);
    count_tokens(&mut draft.usage.output_tokens, &message["usage"], &["completion_tokens"]);
    draft.stop = Some(match text(&choice["finish_reason"]) {
        "" if !is_whole => return Ok(()),
        "length" | "model_length" => Stop::OutOfTokens,
        reason @ ("content_filter" | "error" | "insufficient_system_resource") => Stop::Withheld(reason.into()),
        _ => Stop::Finished,
    });
    Ok(())
}

/// OpenRouter streams a block of reasoning in pieces, and wants it back in one.
fn keep_detail(detail: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let continues = |last: &&mut Value| {
        detail["type"] != "reasoning.encrypted" && last["type"] == detail["type"] && last["index"] == detail["index"]
    };
    let Some(last) = draft.opaque.blocks.last_mut().filter(continues) else {
        draft.opaque.blocks.push(detail.clone());
        return draft.grow(json::encoded_length(detail));
    };
    let fields = ["text", "summary", "signature"];
    fields.iter().for_each(|field| append(last, field, text(&detail[field])));
    draft.grow(fields.iter().map(|field| text(&detail[field]).len()).sum())
}
