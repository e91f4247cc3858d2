//! Gemini's `generateContent`, whose streamed pieces have the shape of a whole reply.

use serde_json::Value;

use super::{arguments, count_tokens, items, text};
use crate::models::calls::Fragment;
use crate::models::draft::{Draft, Stop};
use crate::models::failure::Failure;

pub(super) fn read(message: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let candidate = &message["candidates"][0];
    items(&candidate["content"]["parts"]).iter().try_for_each(|part| read_part(part, draft))?;

    let usage = &message["usageMetadata"];
    count_tokens(&mut draft.usage.input_tokens, usage, &["promptTokenCount"]);
    count_tokens(&mut draft.usage.output_tokens, usage, &["candidatesTokenCount", "thoughtsTokenCount"]);
    draft.stop = Some(match (text(&message["promptFeedback"]["blockReason"]), text(&candidate["finishReason"])) {
        ("", "") => return Ok(()),
        ("", "STOP") => Stop::Finished,
        ("", "MAX_TOKENS") => Stop::OutOfTokens,
        ("", reason) | (reason, _) => Stop::Withheld(reason.into()),
    });
    Ok(())
}

fn read_part(part: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let (call, signature) = (&part["functionCall"], text(&part["thoughtSignature"]));
    if call.is_object() {
        return draft.add_call(&Fragment {
            id: text(&call["id"]),
            name: text(&call["name"]),
            arguments: if call["args"].is_null() { "{}".into() } else { arguments(&call["args"]) },
            signature,
            is_start: true,
            ..Fragment::default()
        });
    }
    if !signature.is_empty() {
        draft.grow(signature.len())?;
        draft.opaque.text_signature = Some(signature.into());
    }
    if part["thought"] == true { draft.add_reasoning(text(&part["text"])) } else { draft.add_text(text(&part["text"])) }
}
