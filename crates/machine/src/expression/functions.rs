//! The functions of the expression language.

use std::borrow::Cow;

use serde_json::Value;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::expression::{Expression, Function, parse_number};
use toolwright_model::{Error, ErrorCode, Result};

use super::{Evaluator, number};
use crate::text::{self, is_blank, parse_boolean, print_boolean};

/// Numbers closer than this are equal, and a number closer than this to zero is false.
const TOLERANCE: f64 = 1e-9;

/// The compiler has checked that there are at least [`Function::fewest_arguments`].
pub(super) fn call<'a>(
    evaluator: &Evaluator<'a>,
    function: Function,
    arguments: &'a [Expression],
) -> Result<Cow<'a, str>> {
    let call = Call { evaluator, function, arguments };
    let boolean = |value| Cow::Borrowed(print_boolean(value));
    Ok(match function {
        Function::If => call.text(if call.truth(0)? { 1 } else { 2 })?,
        Function::Concat => evaluator.concatenate(arguments)?,
        Function::IsBlank => boolean(is_blank(&call.text(0)?)),
        Function::Not => boolean(!call.truth(0)?),
        Function::And => boolean(!call.any_is(false)?),
        Function::Or => boolean(call.any_is(true)?),
        Function::Length => text::length(&call.text(0)?).to_string().into(),
        Function::Upper => text::uppercase(&call.text(0)?).into(),
        Function::Lower => text::lowercase(&call.text(0)?).into(),
        Function::Trim => call.text(0)?.trim().to_owned().into(),
        Function::Json => {
            let quoted = Value::from(call.text(0)?).to_string();
            quoted[1..quoted.len() - 1].to_owned().into()
        }
        Function::Add => call.arithmetic(|a, b| a + b)?,
        Function::Sub if arguments.len() == 1 => number::print(-call.number(0)?).into(),
        Function::Sub => call.arithmetic(|a, b| a - b)?,
        Function::Mul => call.arithmetic(|a, b| a * b)?,
        Function::Div => call.arithmetic(|a, b| a / b)?,
        Function::Eq => boolean(arguments.len() > 1 && are_equal(&call.text(0)?, &call.text(1)?)),
        Function::Lt => boolean(call.number(0)? < call.number(1)?),
        Function::Lte => boolean(call.number(0)? <= call.number(1)?),
        Function::Gt => boolean(call.number(0)? > call.number(1)?),
        Function::Gte => boolean(call.number(0)? >= call.number(1)?),
    })
}

/// Evaluates an argument only when it is asked for, which is what makes `if`, `and` and `or` lazy.
struct Call<'a, 'evaluator> {
    evaluator: &'evaluator Evaluator<'a>,
    function: Function,
    arguments: &'a [Expression],
}

impl<'a> Call<'a, '_> {
    fn text(&self, index: usize) -> Result<Cow<'a, str>> {
        self.evaluator.evaluate(&self.arguments[index])
    }

    fn truth(&self, index: usize) -> Result<bool> {
        Ok(is_truthy(&self.text(index)?))
    }

    fn any_is(&self, wanted: bool) -> Result<bool> {
        for index in 0..self.arguments.len() {
            if self.truth(index)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn number(&self, index: usize) -> Result<f64> {
        let text = self.text(index)?;
        parse_number(&text).ok_or_else(|| {
            let argument = match &self.arguments[index] {
                Expression::Atom(name) => format!("`{}`", excerpt(name)),
                _ => format!("argument {}", index + 1),
            };
            let error = self.failure(&format!("needs a number, but {argument} is {:?}", excerpt(&text)));
            error.with_suggestion(text.is_empty().then(|| "a variable or JSON field that is not set is empty".into()))
        })
    }

    fn arithmetic(&self, operation: fn(f64, f64) -> f64) -> Result<Cow<'a, str>> {
        let mut result = self.number(0)?;
        for index in 1..self.arguments.len() {
            let operand = self.number(index)?;
            result = operation(result, operand);
            if !result.is_finite() {
                return Err(self.failure(if operand == 0.0 { "divided by zero" } else { "overflowed" }));
            }
        }
        Ok(number::print(result).into())
    }

    fn failure(&self, what: &str) -> Error {
        Error::new(ErrorCode::StepExecutionFailed, format!("`{}` {what}", self.function))
    }
}

pub(crate) fn is_truthy(text: &str) -> bool {
    let is_zero = parse_number(text).is_some_and(|number| number.abs() < TOLERANCE);
    !is_blank(text) && parse_boolean(text) != Some(false) && !is_zero
}

fn are_equal(a: &str, b: &str) -> bool {
    parse_number(a).zip(parse_number(b)).map_or(a == b, |(a, b)| (a - b).abs() < TOLERANCE)
}
