//! Between nodes and JSON. The ways to JSON differ only in what they make of a plain scalar.

use std::borrow::Cow;

use serde_json::{Number, Value};
use toolwright_model::json::LARGEST_EXACT_INTEGER;

use super::{Content, Entry, Node, Scalar};
use crate::report::{Position, Report, quoted};

impl Node {
    pub(super) fn null() -> Self {
        Self::from_json(&Value::Null)
    }

    /// JSON has no positions, so all of it is at the start of the file.
    pub(crate) fn from_json(value: &Value) -> Self {
        let position = Position::START;
        let scalar = |text, plain| Content::Scalar(Scalar { text, plain, openings: Vec::new(), spelling: None });
        let entry = |(key, value): (&String, _)| Entry { key: key.clone(), position, value: Self::from_json(value) };
        let content = match value {
            Value::Array(items) => Content::List(items.iter().map(Self::from_json).collect()),
            Value::Object(fields) => Content::Map(fields.iter().map(entry).collect()),
            Value::String(text) => scalar(text.clone(), false),
            other => scalar(other.to_string(), true),
        };
        Self::new(position, content)
    }

    /// Typed by the core schema of YAML 1.2. A number that JavaScript cannot hold is reported.
    pub(crate) fn to_json(&self, report: &mut Report) -> Value {
        self.map_scalars(&mut |scalar, position| {
            scalar.to_core_value().unwrap_or_else(|flaw| {
                report.invalid(position, format!("{} {flaw}", quoted(&scalar.text))).hint("put it in quotes, as text");
                Value::Null
            })
        })
    }

    /// As a step's parameter: a scalar as it is spelt, null as nothing, and a collection as JSON made of strings.
    pub(crate) fn to_parameter_text(&self) -> Cow<'_, str> {
        let mut spelling =
            |scalar: &Scalar, _| if scalar.is_null() { Value::Null } else { scalar.text.as_str().into() };
        match self.as_scalar() {
            Some(scalar) if scalar.is_null() => "".into(),
            Some(scalar) => scalar.text.as_str().into(),
            None => self.map_scalars(&mut spelling).to_string().into(),
        }
    }

    fn map_scalars(&self, convert: &mut impl FnMut(&Scalar, Position) -> Value) -> Value {
        match self.content() {
            Content::Scalar(scalar) => convert(scalar, self.position),
            Content::List(items) => items.iter().map(|item| item.map_scalars(convert)).collect(),
            Content::Map(entries) => {
                entries.iter().map(|entry| (&entry.key, entry.value.map_scalars(convert))).collect()
            }
        }
    }
}

impl Scalar {
    /// The null, boolean or number that this stands for, unless it is a number that JSON would spell otherwise.
    ///
    /// What looks like `007` or `+5` is more often a code than a quantity, and text can still become a number later.
    pub(crate) fn to_json_constant(&self) -> Option<Value> {
        match self.to_core_value().ok()? {
            Value::String(_) => None,
            Value::Number(_) => self.text.parse::<Number>().ok().map(Value::Number),
            constant => Some(constant),
        }
    }

    /// The error completes a sentence about the scalar.
    fn to_core_value(&self) -> Result<Value, &'static str> {
        const NOT_FINITE: &str = "is not a number that JSON can hold";
        let text = self.text.as_str();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        match text {
            _ if !self.plain => Ok(text.into()),
            _ if self.is_null() => Ok(Value::Null),
            "true" | "True" | "TRUE" => Ok(true.into()),
            "false" | "False" | "FALSE" => Ok(false.into()),
            ".nan" | ".NaN" | ".NAN" => Err(NOT_FINITE),
            _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => Err(NOT_FINITE),
            _ if let Some(radix) = radix_of_integer(text) => {
                let digits = if radix == 10 { text } else { &text[2..] };
                let exact =
                    i64::from_str_radix(digits, radix).ok().filter(|n| n.unsigned_abs() <= LARGEST_EXACT_INTEGER);
                exact.map(Value::from).ok_or("is an integer beyond 2^53, which would be rounded")
            }
            // Rust's floats are YAML's, but for the words `inf` and `nan`.
            _ if !unsigned.starts_with(char::is_alphabetic)
                && let Ok(float) = text.parse() =>
            {
                Number::from_f64(float).map(Value::Number).ok_or(NOT_FINITE)
            }
            _ => Ok(text.into()),
        }
    }
}

fn radix_of_integer(text: &str) -> Option<u32> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        _ => (text.strip_prefix(['+', '-']).unwrap_or(text), 10),
    };
    (!digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix))).then_some(radix)
}
