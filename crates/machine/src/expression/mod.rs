//! Evaluates `${…}` expressions. They are untrusted, so both a value's size and a step's total work are bounded.

mod functions;
mod json_path;
mod number;

use std::borrow::Cow;
use std::cell::Cell;

use toolwright_model::expression::{Expression, Interpolation, parse_number};
use toolwright_model::readers::Integer;
use toolwright_model::{Limit, Limits, Result};

pub(crate) use self::functions::is_truthy;
use crate::environment::{Environment, Reading};
use crate::state::Locals;
use crate::steps::step_failure;
use crate::text::{parse_boolean, print_boolean};

/// One attempt of a step may read and build this many values of the largest size.
const FUEL_IN_VALUES: usize = 64;

pub(crate) struct Evaluator<'a> {
    environment: Environment<'a>,
    pub limits: &'a Limits,
    /// In bytes.
    fuel: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(environment: Environment<'a>, limits: &'a Limits) -> Self {
        Self { environment, limits, fuel: Cell::new(limits.get(Limit::ValueMb).saturating_mul(FUEL_IN_VALUES)) }
    }

    pub(crate) fn interpolate(&self, interpolation: &'a Interpolation) -> Result<Cow<'a, str>> {
        self.concatenate(&interpolation.0)
    }

    /// The same variables and fuel, seen with another `input` and other local variables.
    pub(crate) fn within<'b>(&self, input: &'b str, locals: &'b Locals) -> Evaluator<'b>
    where
        'a: 'b,
    {
        Evaluator {
            environment: Environment { input, locals, ..self.environment },
            limits: self.limits,
            fuel: self.fuel.clone(),
        }
    }

    pub(crate) fn integer(&self, integer: &'a Integer) -> Result<u64> {
        match integer {
            Integer::Literal(number) => Ok(*number),
            Integer::Interpolated { parameter, text, bound, default } => match self.interpolate(text)?.trim() {
                "" => Ok(*default),
                text => self.limits.steps.read(parameter, text, *bound).map_err(step_failure),
            },
        }
    }

    fn concatenate(&self, parts: &'a [Expression]) -> Result<Cow<'a, str>> {
        if let [only] = parts {
            return self.evaluate(only);
        }
        let mut joined = String::new();
        for part in parts {
            let part = self.evaluate(part)?;
            self.limits.check(Limit::ValueMb, joined.len() + part.len(), "an expression")?;
            joined.push_str(&part);
        }
        Ok(joined.into())
    }

    fn evaluate(&self, expression: &'a Expression) -> Result<Cow<'a, str>> {
        let value = match expression {
            Expression::Text(text) => text.into(),
            Expression::Atom(name) => self.atom(name)?,
            Expression::Call(function, arguments) => functions::call(self, *function, arguments)?,
        };
        self.limits.check(Limit::ValueMb, value.len(), "an expression")?;
        self.spend(value.len())?;
        Ok(value)
    }

    fn atom(&self, name: &'a str) -> Result<Cow<'a, str>> {
        Ok(match self.environment.read(name) {
            Some(Reading::Text(text)) => text,
            Some(Reading::Json { document, path }) => {
                json_path::read(document, path, |bytes| self.spend(bytes))?.unwrap_or_default()
            }
            None if parse_number(name).is_some() => name.into(),
            None => parse_boolean(name).map_or("", print_boolean).into(),
        })
    }

    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.fuel.get().checked_sub(bytes).ok_or_else(|| {
            let subject = format!("the text that this step's expressions went through, divided by {FUEL_IN_VALUES},");
            self.limits.exceeded(Limit::ValueMb, &subject).with_hint("do this work in a script")
        })?;
        self.fuel.set(left);
        Ok(())
    }
}
