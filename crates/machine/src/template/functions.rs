//! The functions of the template language.

use rust_decimal::Decimal;
use toolwright_model::template::Function;
use toolwright_model::{Error, Result};

use super::budget::Work;
use super::heap::{Heap, Value};
use super::number::Number;
use super::{dates, members, printing};
use crate::steps::step_failure;

/// The compiler has checked that there is an argument for each of [`Function::parameters`].
pub(super) fn call<'a>(heap: &mut Heap<'a>, function: Function, arguments: &[Value<'a>]) -> Result<Value<'a>> {
    let first = &arguments[0];
    if let Value::Text(text) = first {
        heap.budget.spend(Work::Scan(text.len()))?;
    }
    match (function, first) {
        (Function::Json, _) => heap.new_text(printing::to_json(heap, first)?),
        (Function::Number, _) => number(function, first).map(Value::Number),
        (Function::Round, _) => Ok(Value::Number(number(function, first)?.rounded(digits(&arguments[1])?))),
        (Function::Date, _) => {
            let forms = "Unix milliseconds, yyyy-MM-dd, yyyy/M/d, d/M/yyyy or d/M/yy";
            heap.new_text(dates::read(first).ok_or_else(|| refusal(function, forms, first))?.to_string())
        }
        (Function::Append, Value::Array(array)) => {
            heap.set_item(*array, heap.items(*array).len(), arguments[1].clone())?;
            Ok(first.clone())
        }
        (Function::Append, _) => Err(refusal(function, "an array", first)),
        (Function::Get, Value::Object(object)) => {
            let name = members::field_name(heap, &arguments[1])?;
            Ok(heap.fields(*object).get(&*name).unwrap_or(&arguments[2]).clone())
        }
        (Function::Keys, Value::Object(object)) => keys(heap, *object),
        (Function::Get | Function::Keys, _) => Err(refusal(function, "an object", first)),
    }
}

fn number(function: Function, value: &Value<'_>) -> Result<Number> {
    let number = match value {
        Value::Number(number) => Some(Number::scaled(number.value)),
        Value::Text(text) => Number::from_text(text),
        _ => None,
    };
    number.ok_or_else(|| refusal(function, "a number", value))
}

fn digits(value: &Value<'_>) -> Result<u32> {
    let digits = if let Value::Number(number) = value { number.to_integer() } else { None };
    let digits = digits.and_then(|digits| u32::try_from(digits).ok()).filter(|digits| *digits <= Decimal::MAX_SCALE);
    digits.ok_or_else(|| refusal(Function::Round, "from 0 to 28 digits", value))
}

fn keys<'a>(heap: &mut Heap<'a>, object: usize) -> Result<Value<'a>> {
    let mut keys: Vec<_> = heap.fields(object).keys().collect();
    heap.budget.spend(Work::Visit(keys.len() * 4))?;
    heap.budget.spend(Work::Scan(keys.iter().map(|key| key.len()).sum()))?;
    // .NET's ordinal order is that of UTF-16.
    keys.sort_by_cached_key(|key| key.encode_utf16().collect::<Vec<_>>());
    let keys = keys.into_iter().map(|key| heap.new_text(key.as_str())).collect::<Result<_>>()?;
    heap.new_array(keys)
}

fn refusal(function: Function, wanted: &str, found: &Value<'_>) -> Error {
    step_failure(format!("`{function}` needs {wanted}, not {}", found.describe()))
}
