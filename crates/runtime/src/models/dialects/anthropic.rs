//! Anthropic's Messages API.

use serde_json::Value;
use toolwright_model::json;

use super::{append, arguments, count_tokens, items, text};
use crate::models::calls::Fragment;
use crate::models::draft::{Draft, Stop};
use crate::models::failure::Failure;

pub(super) fn read(event: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let index = event["index"].as_u64();
    match text(&event["type"]) {
        "message_start" => read_totals(&event["message"]["usage"], &Value::Null, draft),
        "content_block_start" => start_block(&event["content_block"], index, draft)?,
        "content_block_delta" => continue_block(&event["delta"], index, draft)?,
        "message_delta" => read_totals(&event["usage"], &event["delta"]["stop_reason"], draft),
        "message_stop" if draft.stop.is_none() => draft.stop = Some(Stop::Finished),
        "message" => {
            items(&event["content"]).iter().try_for_each(|block| start_block(block, None, draft))?;
            read_totals(&event["usage"], &event["stop_reason"], draft);
        }
        _ => {}
    }
    Ok(())
}

fn start_block(block: &Value, index: Option<u64>, draft: &mut Draft<'_>) -> Result<(), Failure> {
    match text(&block["type"]) {
        "text" => draft.add_text(text(&block["text"])),
        "thinking" | "redacted_thinking" => {
            draft.grow(json::encoded_length(block))?;
            draft.opaque.blocks.push(block.clone());
            draft.add_reasoning(text(&block["thinking"]))
        }
        "tool_use" => {
            // A streamed call starts with an empty `input`, which the deltas replace.
            let input = Some(arguments(&block["input"])).filter(|input| input != "{}");
            draft.add_call(&Fragment {
                id: text(&block["id"]),
                index,
                name: text(&block["name"]),
                arguments: input.unwrap_or_default(),
                is_start: true,
                ..Fragment::default()
            })
        }
        _ => Ok(()),
    }
}

fn continue_block(delta: &Value, index: Option<u64>, draft: &mut Draft<'_>) -> Result<(), Failure> {
    if let Some(block) = draft.opaque.blocks.last_mut() {
        append(block, "thinking", text(&delta["thinking"]));
        append(block, "signature", text(&delta["signature"]));
    }
    match text(&delta["type"]) {
        "text_delta" => draft.add_text(text(&delta["text"])),
        "thinking_delta" => draft.add_reasoning(text(&delta["thinking"])),
        "input_json_delta" => {
            draft.add_call(&Fragment { index, arguments: text(&delta["partial_json"]).into(), ..Fragment::default() })
        }
        _ => draft.grow(json::encoded_length(delta)),
    }
}

fn read_totals(usage: &Value, stop_reason: &Value, draft: &mut Draft<'_>) {
    let mut input_tokens = 0;
    count_tokens(&mut input_tokens, usage, &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]);
    // The closing event may repeat only some of the three.
    draft.usage.input_tokens = draft.usage.input_tokens.max(input_tokens);
    count_tokens(&mut draft.usage.output_tokens, usage, &["output_tokens"]);
    draft.stop = Some(match text(stop_reason) {
        "" => return,
        "max_tokens" | "model_context_window_exceeded" => Stop::OutOfTokens,
        reason @ "refusal" => Stop::Withheld(reason.into()),
        _ => Stop::Finished,
    });
}
