//! The operators. A string on either side makes one work on text, and null makes arithmetic null.

use std::cmp::Ordering;

use rust_decimal::Decimal;
use toolwright_model::template::Operator;
use toolwright_model::{Error, Limit, Result};

use super::budget::Work;
use super::heap::{Heap, Value};
use super::number::Number;
use super::printing::to_text;
use crate::steps::step_failure;

pub(super) fn apply<'a>(heap: &Heap<'a>, left: &Value<'a>, operator: Operator, right: &Value<'a>) -> Result<Value<'a>> {
    let is_ordered = |accepts: fn(Ordering) -> bool| match (left, right) {
        (Value::Null, _) | (_, Value::Null) => Ok(false),
        _ => compare(heap, left, right)?.map(accepts).ok_or_else(|| mismatch(left, operator, right)),
    };
    Ok(Value::Boolean(match operator {
        Operator::Or => left.is_true() || right.is_true(),
        Operator::And => left.is_true() && right.is_true(),
        Operator::Equal => are_equal(heap, left, right, 0)?,
        Operator::NotEqual => !are_equal(heap, left, right, 0)?,
        Operator::Less => is_ordered(Ordering::is_lt)?,
        Operator::LessOrEqual => is_ordered(Ordering::is_le)?,
        Operator::Greater => is_ordered(Ordering::is_gt)?,
        Operator::GreaterOrEqual => is_ordered(Ordering::is_ge)?,
        Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide => {
            return calculate(heap, left, operator, right);
        }
    }))
}

pub(super) fn negate<'a>(operand: &Value<'a>) -> Result<Value<'a>> {
    match operand {
        Value::Null => Ok(Value::Null),
        Value::Number(number) => Number::plain(0).calculate(Operator::Subtract, *number).map(Value::Number),
        other => Err(step_failure(format!("`-` needs a number, not {}", other.describe()))),
    }
}

fn calculate<'a>(heap: &Heap<'a>, left: &Value<'a>, operator: Operator, right: &Value<'a>) -> Result<Value<'a>> {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => a.calculate(operator, *b).map(Value::Number),
        (Value::Text(_), _) | (_, Value::Text(_)) if operator == Operator::Add => {
            let (left, right) = (to_text(heap, left)?, to_text(heap, right)?);
            heap.budget.limits.check(Limit::ValueMb, left.len() + right.len(), "a string")?;
            heap.new_text([left, right].concat())
        }
        (Value::Null | Value::Number(_), Value::Null | Value::Number(_)) => Ok(Value::Null),
        _ => Err(mismatch(left, operator, right)),
    }
}

fn are_equal<'a>(heap: &Heap<'a>, left: &Value<'a>, right: &Value<'a>, depth: usize) -> Result<bool> {
    match (left, right) {
        (Value::Null, other) | (other, Value::Null) => Ok(matches!(other, Value::Null)),
        (Value::Object(a), Value::Object(b)) => Ok(a == b),
        (Value::Array(a), Value::Array(b)) if heap.items(*a).len() == heap.items(*b).len() => {
            for (a, b) in heap.items(*a).iter().zip(heap.items(*b)) {
                heap.budget.descend(depth + 1)?;
                if !are_equal(heap, a, b, depth + 1)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        _ => Ok(compare(heap, left, right)? == Some(Ordering::Equal)),
    }
}

fn compare<'a>(heap: &Heap<'a>, left: &Value<'a>, right: &Value<'a>) -> Result<Option<Ordering>> {
    if matches!((left, right), (Value::Text(_), _) | (_, Value::Text(_))) {
        let (left, right) = (to_text(heap, left)?, to_text(heap, right)?);
        heap.budget.spend(Work::Copy(left.len().min(right.len())))?;
        return Ok(Some(left.cmp(&right)));
    }
    let numeric = |value: &Value<'_>| match value {
        Value::Number(number) => Some(number.value),
        Value::Boolean(boolean) => Some(Decimal::from(u8::from(*boolean))),
        _ => None,
    };
    Ok(numeric(left).zip(numeric(right)).map(|(a, b)| a.cmp(&b)))
}

fn mismatch(left: &Value<'_>, operator: Operator, right: &Value<'_>) -> Error {
    step_failure(format!("`{operator}` does not work on {} and {}", left.describe(), right.describe()))
        .with_hint("`number(text)` makes a number, and `.size` counts an array")
}
