//! Values as text and as JSON.

use std::borrow::Cow;

use toolwright_model::Result;

use super::budget::Work;
use super::heap::{Heap, Value};
use crate::bounded_text::BoundedText;
use crate::json_tree::push_string;
use crate::text::print_boolean;

/// What a bare expression prints: nothing for null, and `[1, "a"]` or `{key: 1}` for a collection.
pub(super) fn to_text<'v, 'a>(heap: &Heap<'a>, value: &'v Value<'a>) -> Result<Cow<'v, str>> {
    Ok(match value {
        Value::Null => "".into(),
        Value::Text(text) => Cow::Borrowed(text),
        _ => print(heap, value, Style::Scriban)?.into(),
    })
}

pub(super) fn to_json<'a>(heap: &Heap<'a>, value: &Value<'a>) -> Result<String> {
    print(heap, value, Style::Json)
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Json,
    Scriban,
}

fn print<'a>(heap: &Heap<'a>, value: &Value<'a>, style: Style) -> Result<String> {
    let mut printer = Printer { heap, style, output: BoundedText::new(heap.budget.limits, "a printed value") };
    printer.value(value, 0)?;
    let text = printer.output.finish();
    heap.budget.spend(Work::Scan(text.len()))?;
    Ok(text)
}

struct Printer<'h, 'a> {
    heap: &'h Heap<'a>,
    style: Style,
    output: BoundedText<'a>,
}

impl<'a> Printer<'_, 'a> {
    fn value(&mut self, value: &Value<'a>, depth: usize) -> Result<()> {
        self.heap.budget.descend(depth)?;
        let comma = if self.style == Style::Json { "," } else { ", " };
        match value {
            Value::Null => self.output.push("null"),
            Value::Boolean(value) => self.output.push(print_boolean(*value)),
            Value::Number(number) => self.output.push(&number.to_string()),
            Value::Text(text) => self.string(text),
            Value::Array(array) => {
                self.output.push("[")?;
                for (index, item) in self.heap.items(*array).iter().enumerate() {
                    self.output.push(if index == 0 { "" } else { comma })?;
                    self.value(item, depth + 1)?;
                }
                self.output.push("]")
            }
            Value::Object(object) => {
                self.output.push("{")?;
                for (index, (key, field)) in self.heap.fields(*object).iter().enumerate() {
                    self.output.push(if index == 0 { "" } else { comma })?;
                    self.key(key)?;
                    self.value(field, depth + 1)?;
                }
                self.output.push("}")
            }
        }
    }

    fn key(&mut self, key: &str) -> Result<()> {
        let is_name = key.starts_with(|first: char| !first.is_ascii_digit())
            && key.chars().all(|character| character.is_alphanumeric() || character == '_');
        if self.style == Style::Scriban && is_name { self.output.push(key) } else { self.string(key) }?;
        self.output.push(if self.style == Style::Json { ":" } else { ": " })
    }

    fn string(&mut self, text: &str) -> Result<()> {
        match self.style {
            Style::Json => push_string(&mut self.output, text),
            Style::Scriban => self.output.push(&serde_json::Value::from(text).to_string()),
        }
    }
}
