//! What each variable's name reads. Names such as `steps.<id>.json.total` are worked out here, not stored.

use std::borrow::Cow;

use serde_json::{Map, Value};
use toolwright_model::json;

use crate::state::{Locals, RunState, StepResult};
use crate::text::print_boolean;
use toolwright_model::names::step_references;

/// All that an expression can read.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub state: &'a RunState,
    pub input: &'a str,
    pub locals: &'a Locals,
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

impl<'a> Environment<'a> {
    pub(crate) fn read<'name>(&self, name: &'name str) -> Option<Reading<'a, 'name>> {
        if let Some(text) = self.plain(name) {
            return Some(Reading::Text(text.into()));
        }
        let RunState { start, variables, .. } = self.state;
        match name.split_once('.')? {
            ("run", "id") => Some(Reading::Text(start.run_id.as_str().into())),
            ("run", "input") => Some(Reading::Text((*start.input).into())),
            ("run", field) => member(field, "json").map(|path| Reading::Json { document: &start.input, path }),
            ("state", path) => Some(Reading::Json { document: self.stage_state()?, path }),
            ("vars", name) => self.vars.get(name).map(|value| Reading::Text(json::to_text(value))),
            ("steps", rest) => step_references(rest).find_map(|(id, field)| read_result(variables.result(id)?, field)),
            _ => None,
        }
    }

    fn plain(&self, name: &str) -> Option<&'a str> {
        // Inside a loop, the text that goes round has both names.
        if name == "input" || name == "output" && self.locals.contains_key("iteration") {
            return Some(self.input);
        }
        let stored = || self.state.variables.get(name).or(self.state.start.variables.get(name)).map(|text| &**text);
        self.locals
            .get(name)
            .map(String::as_str)
            .or_else(stored)
            .or_else(|| self.stage_state().filter(|_| name == "state"))
    }

    fn stage_state(&self) -> Option<&'a str> {
        self.state.stage.as_ref()?.value.as_deref()
    }
}

fn read_result<'a, 'name>(result: StepResult<'a>, field: &'name str) -> Option<Reading<'a, 'name>> {
    let StepResult { output, error, outcome } = result;
    if let Some(path) = member(field, "json") {
        return error.is_none().then_some(Reading::Json { document: output, path });
    }
    let text = match field {
        "output" => &**output,
        "success" => print_boolean(error.is_none()),
        "error" => &error?.message,
        "branch_key" => outcome.branch_key.as_deref()?,
        "next_step_id" => outcome.next_step_id.as_deref()?,
        "assigned_variable" => outcome.assigned_variable.as_deref()?,
        "assigned_value" => outcome.assigned_variable.as_ref().map(|_| &**output)?,
        _ => outcome.annotations.get(member(field, "annotations")?)?,
    };
    Some(Reading::Text(text.into()))
}

/// What follows `<prefix>.` in `name`, or nothing at all if `name` is just the prefix.
fn member<'name>(name: &'name str, prefix: &str) -> Option<&'name str> {
    let rest = name.strip_prefix(prefix)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}
