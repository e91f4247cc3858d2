//! Exact decimals, whose trailing zeros come and go as they do in .NET.

use std::fmt;

use rust_decimal::{Decimal, RoundingStrategy};
use toolwright_model::Result;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::template::{Operator, parse_decimal};

use crate::steps::step_failure;

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub value: Decimal,
    /// In Scriban a literal or a size is an integer or a float, so what is worked out from those alone has no scale.
    keeps_zeros: bool,
}

impl Number {
    pub(super) fn plain(value: impl Into<Decimal>) -> Self {
        Self { value: value.into().normalize(), keeps_zeros: false }
    }

    pub(super) fn scaled(mut value: Decimal) -> Self {
        value.set_sign_negative(value.is_sign_negative() && !value.is_zero());
        Self { value, keeps_zeros: true }
    }

    pub(super) fn from_json(spelling: &str) -> Result<Self> {
        let too_large =
            || step_failure(format!("the input's number {} is too large for a template", excerpt(spelling)));
        parse_decimal(spelling).map(Self::scaled).ok_or_else(too_large)
    }

    /// Whitespace around it and commas in its whole part are allowed.
    pub(super) fn from_text(text: &str) -> Option<Self> {
        let text = text.trim();
        let (whole, rest) = text.split_at(text.find(['.', 'e', 'E']).unwrap_or(text.len()));
        if whole.trim_start_matches(['-', '+']).starts_with(',') {
            return None;
        }
        parse_decimal(&(whole.replace(',', "") + rest)).map(Self::scaled)
    }

    pub(super) fn to_integer(self) -> Option<i64> {
        self.value.try_into().ok().filter(|_| self.value.is_integer())
    }

    pub(super) fn rounded(self, digits: u32) -> Self {
        Self::scaled(self.value.round_dp_with_strategy(digits, RoundingStrategy::MidpointAwayFromZero))
    }

    /// `operator` is one of `+ - * /`.
    pub(super) fn calculate(self, operator: Operator, other: Self) -> Result<Self> {
        let (a, b) = (self.value, other.value);
        let (result, scale) = match operator {
            Operator::Add => (a.checked_add(b), a.scale().max(b.scale())),
            Operator::Subtract => (a.checked_sub(b), a.scale().max(b.scale())),
            Operator::Multiply => (a.checked_mul(b), a.scale() + b.scale()),
            _ if b.is_zero() => return Err(step_failure(format!("{a} is divided by zero"))),
            _ => (a.checked_div(b), a.scale().saturating_sub(b.scale())),
        };
        let mut result = Self::plain(result.ok_or_else(|| step_failure(format!("{a} {operator} {b} is too large")))?);
        if self.keeps_zeros || other.keeps_zeros {
            result.value.rescale(scale.clamp(result.value.scale(), Decimal::MAX_SCALE));
            result.keeps_zeros = true;
        }
        Ok(result)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
