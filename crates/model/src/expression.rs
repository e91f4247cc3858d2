//! Parameter text with its `${…}` expressions, parsed. The compiler writes these and the machine evaluates them.

use serde::{Deserialize, Serialize};

/// The value is the parts, evaluated and joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Interpolation(pub Vec<Expression>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expression {
    /// Text outside `${…}`, or in quotes inside it.
    Text(String),
    /// The variable of that name; else itself, if it is a number or a boolean; else nothing.
    Atom(String),
    Call(Function, Vec<Expression>),
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::EnumIter,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase", ascii_case_insensitive)]
pub enum Function {
    If,
    Concat,
    IsBlank,
    Not,
    And,
    Or,
    Length,
    Upper,
    Lower,
    Trim,
    Json,
    Add,
    Sub,
    Mul,
    Div,
    Eq,
    Lt,
    Lte,
    Gt,
    Gte,
}

impl Interpolation {
    pub fn literal(text: impl Into<String>) -> Self {
        Self(vec![Expression::Text(text.into())])
    }

    /// The text, if there is nothing in it to evaluate.
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Expression::Text(text)] => Some(text),
            _ => None,
        }
    }
}

impl Function {
    pub fn fewest_arguments(self) -> usize {
        match self {
            Self::If => 3,
            Self::Div | Self::Lt | Self::Lte | Self::Gt | Self::Gte => 2,
            _ => 1,
        }
    }
}

/// A finite 64-bit float with optional sign, fraction, exponent and surrounding whitespace, and no digit grouping.
pub fn parse_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
