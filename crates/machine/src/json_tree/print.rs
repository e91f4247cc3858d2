//! Prints JSON as .NET does by default, since files compare the text.

use toolwright_model::{Limits, Result};

use super::Json;
use crate::bounded_text::BoundedText;
use crate::text::print_boolean;

/// Indented by two spaces.
pub(crate) fn print(json: &Json<'_>, limits: &Limits) -> Result<String> {
    let mut output = BoundedText::new(limits, "the output");
    push_value(&mut output, json, 0)?;
    Ok(output.finish())
}

/// In quotes, and with everything escaped that is not ASCII or that means something in HTML.
pub(crate) fn push_string(output: &mut BoundedText<'_>, text: &str) -> Result<()> {
    let needs_escape =
        |character| matches!(character, ..' ' | '\x7f'.. | '\\' | '"' | '\'' | '<' | '>' | '&' | '+' | '`');
    output.push("\"")?;
    let mut written = 0;
    for (offset, special) in text.match_indices(needs_escape) {
        output.push(&text[written..offset])?;
        written = offset + special.len();
        match special {
            "\\" => output.push(r"\\")?,
            "\n" => output.push(r"\n")?,
            "\r" => output.push(r"\r")?,
            "\t" => output.push(r"\t")?,
            "\x08" => output.push(r"\b")?,
            "\x0c" => output.push(r"\f")?,
            _ => special.encode_utf16().try_for_each(|unit| output.push(&format!("\\u{unit:04X}")))?,
        }
    }
    output.push(&text[written..])?;
    output.push("\"")
}

fn push_value(output: &mut BoundedText<'_>, json: &Json<'_>, depth: usize) -> Result<()> {
    match json {
        Json::Null => output.push("null"),
        Json::Boolean(value) => output.push(print_boolean(*value)),
        Json::Number(spelling) => output.push(spelling),
        Json::Text(text) => push_string(output, text),
        Json::Array(items) => push_members(output, ["[", "]"], items.iter().map(|item| (None, item)), depth),
        Json::Object(fields) => {
            push_members(output, ["{", "}"], fields.iter().map(|(key, field)| (Some(&**key), field)), depth)
        }
    }
}

fn push_members<'j>(
    output: &mut BoundedText<'_>,
    [opening, closing]: [&str; 2],
    members: impl ExactSizeIterator<Item = (Option<&'j str>, &'j Json<'j>)>,
    depth: usize,
) -> Result<()> {
    let (count, indentation) = (members.len(), "  ".repeat(depth));
    output.push(opening)?;
    for (index, (key, member)) in members.enumerate() {
        output.push(if index == 0 { "\n  " } else { ",\n  " })?;
        output.push(&indentation)?;
        if let Some(key) = key {
            push_string(output, key)?;
            output.push(": ")?;
        }
        push_value(output, member, depth + 1)?;
    }
    if count > 0 {
        output.push("\n")?;
        output.push(&indentation)?;
    }
    output.push(closing)
}
