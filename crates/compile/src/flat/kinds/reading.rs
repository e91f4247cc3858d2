//! Reads parameters that have alternative names, defaults or bounds. Of `names`, the first that is not blank counts.

use std::str::FromStr;

use strum::VariantNames;
use toolwright_model::DiagnosticCode;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::expression::{Expression, Function, Interpolation};
use toolwright_model::graph::{Action, read_choice};
use toolwright_model::readers::{self, Bound, Integer};

use super::StepSource;
use crate::flat::parameters::SUB_PREFIX;
use crate::report::Position;
use crate::yaml::Entry;

impl StepSource<'_> {
    pub(super) fn first(&mut self, names: &[&str]) -> Option<Interpolation> {
        self.first_or(names, None)
    }

    /// Empty if it is not given.
    pub(super) fn text(&mut self, names: &[&str]) -> Interpolation {
        self.first(names).unwrap_or_default()
    }

    pub(super) fn text_or(&mut self, names: &[&str], default: &str) -> Interpolation {
        self.first_or(names, Some(Interpolation::literal(default))).unwrap_or_default()
    }

    /// A value with an expression in it may yet come out blank, so the choice is then left to the run.
    fn first_or(&mut self, names: &[&str], default: Option<Interpolation>) -> Option<Interpolation> {
        let written = names.iter().filter_map(|name| self.parameters.non_blank(name));
        let given: Vec<Interpolation> = written.map(|value| self.interpolate(value)).collect();
        given.into_iter().rev().fold(default, |otherwise, value| match otherwise {
            Some(otherwise) if value.as_literal().is_none() => {
                let whole = |text: Interpolation| Expression::Call(Function::Concat, text.0);
                let is_blank = Expression::Call(Function::IsBlank, vec![whole(value.clone())]);
                Some(Interpolation(vec![Expression::Call(
                    Function::If,
                    vec![is_blank, whole(otherwise), whole(value)],
                )]))
            }
            _ => Some(value),
        })
    }

    pub(super) fn required_first(&mut self, names: &[&str], example: &str) -> Option<Interpolation> {
        let value = self.first(names);
        if let (None, [name, ..], false) = (&value, names, self.parameters.incomplete) {
            let misspelt = self.parameters.iter().find(|entry| did_you_mean(&entry.key, names).is_some());
            let position = misspelt.map_or(self.parameters.position, |entry| entry.position);
            let prefix = SUB_PREFIX.repeat(self.depth);
            self.report
                .invalid(position, format!("this step needs the parameter `{name}`"))
                .hint(format_args!("write, for example, `parameters: {{ {prefix}{name}: {example} }}`"));
        }
        value
    }

    /// As [`Self::text`], except that a newline or a tab is not blank.
    pub(super) fn delimiter(&mut self, names: &[&str]) -> Interpolation {
        let mut values = names.iter().filter_map(|name| self.parameters.get(name));
        let value = values.find(|value| !readers::delimiter(&value.to_parameter_text(), "").is_empty());
        value.map(|value| self.interpolate(value)).unwrap_or_default()
    }

    /// The parameter, and which of a few words it is, if that is known before the step runs.
    pub(super) fn choice<T: Default + FromStr + VariantNames>(&mut self, name: &str) -> (Interpolation, Option<T>) {
        let written = self.text(&[name]);
        let chosen = written.as_literal().and_then(|literal| {
            let position = self.parameters.get(name).map_or(self.parameters.position, |value| value.position);
            let report = |message| self.report.invalid(position, message).suggest(literal.trim(), T::VARIANTS);
            read_choice(name, literal).map_err(report).ok()
        });
        (written, chosen)
    }

    /// A default that is past a lowered limit comes down to it.
    pub(super) fn integer(&mut self, names: &[&str], bound: Bound, default: u64) -> Integer {
        self.given_integer(names, bound, default).unwrap_or(Integer::Literal(self.at_most(bound, default)))
    }

    /// Nothing if it is not given. `default` is for an interpolated value that comes out blank.
    pub(super) fn given_integer(&mut self, names: &[&str], bound: Bound, default: u64) -> Option<Integer> {
        let Entry { key, value, .. } = self.parameters.first(names)?;
        let (text, default) = (self.interpolate(value), self.at_most(bound, default));
        Some(match text.as_literal() {
            Some(literal) => Integer::Literal(self.bounded(key, literal, bound, value.position).unwrap_or(default)),
            None => Integer::Interpolated { parameter: key.clone(), text, bound, default },
        })
    }

    /// Like [`Self::given_integer`], with the step's own `timeout_ms` standing in for the parameter.
    pub(super) fn timeout(&mut self, names: &[&str], bound: Bound, default: u64) -> Option<Integer> {
        let inherited = self.timeout_ms.map(|timeout_ms| Integer::Literal(self.at_most(bound, timeout_ms)));
        self.given_integer(names, bound, default).or(inherited)
    }

    pub(super) fn bounded(&mut self, name: &str, text: &str, bound: Bound, position: Position) -> Option<u64> {
        self.declarations.bounds.read(name, text, bound).map_err(|message| self.report.invalid(position, message)).ok()
    }

    pub(super) fn at_most(&self, bound: Bound, number: u64) -> u64 {
        number.min(*self.declarations.bounds.range(bound).end())
    }

    /// For what Aevatar loads and cannot be run here: the rest of the file may never reach it.
    pub(super) fn unrunnable(&mut self, code: DiagnosticCode, position: Position, cause: &str, hint: &str) -> Action {
        self.report.warning(code, position, format!("this step fails if it is reached: {cause}")).hint(hint);
        Action::Unrunnable(format!("{cause}; {hint}"))
    }
}
