//! Reads and writes `target.name` and `target[key]`.

use std::borrow::Cow;

use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::{Error, Result};

use super::budget::Work;
use super::heap::{Heap, Value};
use super::number::Number;
use super::printing::to_text;
use crate::steps::step_failure;
use crate::text::length;

/// A member that is missing is an error, but an index outside an array is null.
pub(super) fn read<'a>(heap: &Heap<'a>, target: &Value<'a>, key: &Value<'a>) -> Result<Value<'a>> {
    let is_size = matches!(key, Value::Text(name) if &***name == "size");
    match target {
        Value::Object(object) => {
            let (fields, name) = (heap.fields(*object), field_name(heap, key)?);
            let suggestion = || did_you_mean(&name, fields.keys().take(100));
            fields.get(&*name).cloned().ok_or_else(|| missing(target, key).with_suggestion(suggestion()))
        }
        Value::Array(array) if is_size => Ok(Value::Number(Number::plain(heap.items(*array).len()))),
        Value::Array(array) => {
            let items = heap.items(*array);
            Ok(index(target, key, items.len())?.and_then(|index| items.get(index)).cloned().unwrap_or(Value::Null))
        }
        Value::Text(text) if is_size => {
            heap.budget.spend(Work::Scan(text.len()))?;
            Ok(Value::Number(Number::plain(length(text))))
        }
        _ => Err(missing(target, key)),
    }
}

pub(super) fn write<'a>(heap: &mut Heap<'a>, target: &Value<'a>, key: &Value<'a>, value: Value<'a>) -> Result<()> {
    match target {
        Value::Object(object) => heap.set_field(*object, field_name(heap, key)?.into_owned(), value),
        Value::Array(array) => {
            let index = index(target, key, heap.items(*array).len())?.ok_or_else(|| missing(target, key))?;
            heap.set_item(*array, index, value)
        }
        _ => Err(step_failure(format!("only an array or an object has members to set, not {}", target.describe()))),
    }
}

/// Any key but null stands for the text that it prints as.
pub(super) fn field_name<'v, 'a>(heap: &Heap<'a>, key: &'v Value<'a>) -> Result<Cow<'v, str>> {
    if matches!(key, Value::Null) {
        return Err(step_failure("the key of a member is null"));
    }
    let name = to_text(heap, key)?;
    heap.budget.spend(Work::Scan(name.len()))?;
    Ok(name)
}

/// A negative index counts from the end, and is nothing if that is before the start.
fn index(array: &Value<'_>, key: &Value<'_>, length: usize) -> Result<Option<usize>> {
    let integer = if let Value::Number(number) = key { number.to_integer() } else { None };
    let integer = integer.ok_or_else(|| missing(array, key).with_hint("an array has `.size`, and `[0]` onwards"))?;
    Ok(usize::try_from(if integer < 0 { integer + length as i64 } else { integer }).ok())
}

fn missing(target: &Value<'_>, key: &Value<'_>) -> Error {
    step_failure(format!("there is no member {} in {}", key.describe(), target.describe()))
        .with_hint("read one that may be missing with `get(object, key, default)`")
}
