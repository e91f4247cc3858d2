//! Ollama's `/api/chat`: one JSON object a line.

use serde_json::Value;

use super::{arguments, count_tokens, items, text};
use crate::models::calls::Fragment;
use crate::models::draft::{Draft, Stop};
use crate::models::failure::Failure;

pub(super) fn read(line: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let message = &line["message"];
    draft.add_reasoning(text(&message["thinking"]))?;
    draft.add_text(text(&message["content"]))?;
    for call in items(&message["tool_calls"]) {
        draft.add_call(&Fragment {
            id: text(&call["id"]),
            name: text(&call["function"]["name"]),
            arguments: arguments(&call["function"]["arguments"]),
            is_start: true,
            ..Fragment::default()
        })?;
    }
    if line["done"] == true {
        count_tokens(&mut draft.usage.input_tokens, line, &["prompt_eval_count"]);
        count_tokens(&mut draft.usage.output_tokens, line, &["eval_count"]);
        draft.stop = Some(if line["done_reason"] == "length" { Stop::OutOfTokens } else { Stop::Finished });
    }
    Ok(())
}
