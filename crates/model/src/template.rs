//! A template, parsed. The compiler writes these and the machine renders them.
//!
//! Nodes refer to each other by index, so that the stored form is shallow however deeply the template nests.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// How deeply blocks and expressions may nest, and values too. Every walk over them recurses, and relies on this.
pub const DEEPEST_NESTING: usize = 64;

/// The variable that holds the step's input.
pub const INPUT_VARIABLE: &str = "data";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub body: BlockId,
    pub blocks: Vec<Vec<(Place, Statement)>>,
    pub expressions: Vec<(Place, Expression)>,
}

/// An index into [`Template::blocks`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockId(pub usize);

/// An index into [`Template::expressions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExpressionId(pub usize);

/// A place in the template's own text. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statement {
    /// What is outside `{{ }}`.
    Text(String),
    Print(ExpressionId),
    Assign {
        variable: String,
        value: ExpressionId,
    },
    AssignMember {
        target: ExpressionId,
        key: ExpressionId,
        value: ExpressionId,
    },
    /// Runs the block of the first condition that holds.
    If {
        arms: Vec<(ExpressionId, BlockId)>,
        otherwise: Option<BlockId>,
    },
    For {
        variable: String,
        items: ExpressionId,
        body: BlockId,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expression {
    Null,
    Boolean(bool),
    Number(Decimal),
    Text(String),
    Variable(String),
    Array(Vec<ExpressionId>),
    Object(Vec<(String, ExpressionId)>),
    /// A value, and the keys to follow from it. `.name` is `['name']`.
    Path(ExpressionId, Vec<ExpressionId>),
    Call(Function, Vec<ExpressionId>),
    Not(ExpressionId),
    Negate(ExpressionId),
    /// Applied from left to right. What binds more tightly is already inside an operand.
    Chain(ExpressionId, Vec<(Operator, ExpressionId)>),
    Conditional {
        condition: ExpressionId,
        then: ExpressionId,
        otherwise: ExpressionId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    #[strum(serialize = "||")]
    Or,
    #[strum(serialize = "&&")]
    And,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Function {
    Get,
    Json,
    Number,
    Round,
    Append,
    Keys,
    Date,
}

impl Place {
    pub const START: Self = Self { line: 1, column: 1 };

    #[must_use]
    pub fn after(self, character: char) -> Self {
        match character {
            '\n' => Self { line: self.line + 1, column: 1 },
            _ => Self { column: self.column + 1, ..self },
        }
    }
}

impl Function {
    /// A call has exactly these.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Get => &["object", "key", "default"],
            Self::Json | Self::Number | Self::Date => &["value"],
            Self::Round => &["value", "digits"],
            Self::Append => &["array", "value"],
            Self::Keys => &["object"],
        }
    }
}

/// Digits with an optional sign, fraction and exponent. Trailing zeros are kept, and places that do not fit are rounded.
///
/// `Decimal`'s own parsers recurse for each digit, and refuse a small number such as `1e-30`.
pub fn parse_decimal(text: &str) -> Option<Decimal> {
    const MOST_DIGITS: i64 = 29;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits = digits.trim_start_matches('0').as_bytes();
    let length = digits.len() as i64;
    let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
    let excess = (scale - i64::from(Decimal::MAX_SCALE)).max(length - MOST_DIGITS).max(0);
    // Only some numbers of the greatest length fit.
    (excess..=excess + 1).find_map(|dropped| {
        let kept = usize::try_from(length - dropped).ok();
        let rounds_up = kept.and_then(|kept| digits.get(kept)).is_some_and(|digit| *digit >= b'5');
        let units = digits[..kept.unwrap_or(0)].iter().fold(0, |units, digit| units * 10 + i128::from(digit - b'0'));
        let zeros = 10_i128.checked_pow(u32::try_from((dropped - scale).max(0)).ok()?)?;
        let units = (units + i128::from(rounds_up)).checked_mul(zeros)?;
        let signed = if text.starts_with('-') { -units } else { units };
        Decimal::try_from_i128_with_scale(signed, u32::try_from(scale - dropped).unwrap_or(0)).ok()
    })
}
