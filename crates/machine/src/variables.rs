//! A run's variables: what is stored, and what each name reads.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright_model::journal::Outcome;
use toolwright_model::{Text, json};

use crate::state::RunState;
use crate::text::print_boolean;

/// Each value is held once. The many names that lead to it, such as `steps.<id>.json.total`, are worked out on reading.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variables {
    /// The latest result of each step, by its id.
    results: BTreeMap<String, StepResult>,
    /// These hide a step of the same name, until it finishes again.
    assigned: BTreeMap<String, Text>,
    bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StepResult {
    output: Text,
    error: Option<String>,
    branch_key: Option<String>,
    assigned_variable: Option<String>,
    annotations: BTreeMap<String, String>,
}

/// All that an expression can read.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub state: &'a RunState,
    pub input: &'a str,
    pub vars: &'a Map<String, Value>,
}

pub(crate) enum Reading<'a, 'name> {
    Text(Cow<'a, str>),
    /// What is at `path` in `document`, if that is JSON.
    Json {
        document: &'a str,
        path: &'name str,
    },
}

impl Variables {
    pub(crate) fn record(&mut self, step: &str, input: &Text, outcome: &Outcome) {
        self.bytes = self.size_after(step, input, outcome);
        let result = StepResult::new(input, outcome);
        self.assigned.remove(step);
        if let Some(name) = &outcome.assigned_variable {
            self.assigned.insert(name.clone(), result.output.clone());
        }
        self.results.insert(step.to_owned(), result);
    }

    /// How many bytes the variables would hold after [`Self::record`].
    pub(crate) fn size_after(&self, step: &str, input: &Text, outcome: &Outcome) -> usize {
        let result = StepResult::new(input, outcome);
        let target = outcome.assigned_variable.as_deref();
        let assigned_size = |name: &str| self.assigned.get(name).map_or(0, |value| name.len() + value.len());
        let freed = self.results.get(step).map_or(0, StepResult::size)
            + assigned_size(step)
            + target.filter(|target| *target != step).map_or(0, assigned_size);
        self.bytes - freed + result.size() + target.map_or(0, |target| target.len() + result.output.len())
    }
}

impl StepResult {
    fn new(input: &Text, outcome: &Outcome) -> Self {
        Self {
            output: outcome.output.as_ref().unwrap_or(input).clone(),
            error: outcome.error.as_ref().map(|error| error.message.clone()),
            branch_key: outcome.branch_key.clone(),
            assigned_variable: outcome.assigned_variable.clone(),
            annotations: outcome.annotations.clone(),
        }
    }

    fn size(&self) -> usize {
        let texts = self.error.iter().chain(&self.assigned_variable).chain(self.annotations.values());
        self.output.len() + texts.map(String::len).sum::<usize>()
    }

    fn read<'a, 'name>(&'a self, field: &'name str) -> Option<Reading<'a, 'name>> {
        if let Some(path) = member(field, "json") {
            return self.error.is_none().then_some(Reading::Json { document: &self.output, path });
        }
        let text = match field {
            "output" => &*self.output,
            "success" => print_boolean(self.error.is_none()),
            "error" => self.error.as_deref()?,
            "branch_key" => self.branch_key.as_deref()?,
            "assigned_variable" => self.assigned_variable.as_deref()?,
            "assigned_value" => self.assigned_variable.as_ref().map(|_| &*self.output)?,
            _ => self.annotations.get(member(field, "annotations")?)?,
        };
        Some(Reading::Text(text.into()))
    }
}

impl<'a> Environment<'a> {
    pub(crate) fn read<'name>(&self, name: &'name str) -> Option<Reading<'a, 'name>> {
        let RunState { start, variables, .. } = self.state;
        let stored = || variables.assigned.get(name).or(variables.results.get(name).map(|result| &result.output));
        if let Some(text) = if name == "input" { Some(self.input) } else { stored().map(|text| &**text) } {
            return Some(Reading::Text(text.into()));
        }
        match name.split_once('.')? {
            ("run", "id") => Some(Reading::Text(start.run_id.as_str().into())),
            ("run", "input") => Some(Reading::Text((*start.input).into())),
            ("run", field) => member(field, "json").map(|path| Reading::Json { document: &start.input, path }),
            ("vars", name) => self.vars.get(name).map(|value| Reading::Text(json::to_text(value))),
            // A step's id may itself contain dots.
            ("steps", rest) => rest
                .match_indices('.')
                .take(MOST_DOTS_IN_AN_ID + 1)
                .find_map(|(dot, _)| variables.results.get(&rest[..dot])?.read(&rest[dot + 1..])),
            _ => None,
        }
    }
}

const MOST_DOTS_IN_AN_ID: usize = 64;

/// What follows `<prefix>.` in `name`, or nothing at all if `name` is just the prefix.
fn member<'name>(name: &'name str, prefix: &str) -> Option<&'name str> {
    let rest = name.strip_prefix(prefix)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}
