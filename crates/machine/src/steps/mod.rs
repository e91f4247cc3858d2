//! The step kinds. Each is a function from what its attempt has so far to what it does next.

mod assign;
mod conditional;
mod switch;
mod tool_call;

use toolwright_model::{Error, ErrorCode, Result};
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::Action;
use toolwright_model::journal::Outcome;

use crate::expression::Evaluator;
use crate::state::Effect;

pub(crate) struct StepContext<'a> {
    pub input: &'a str,
    /// What this attempt has requested, in order.
    pub effects: &'a [Effect],
    pub evaluator: Evaluator<'a>,
}

pub(crate) enum Progress {
    Request(EffectRequest),
    /// Nothing to do until an effect settles.
    Blocked,
    Done(Outcome),
}

/// An error fails the attempt.
pub(crate) fn advance<'a>(action: &'a Action, context: &StepContext<'a>) -> Result<Progress> {
    match action {
        Action::Assign(step) => assign::advance(step, context),
        Action::Checkpoint => Ok(Progress::Done(Outcome::default())),
        Action::Conditional(step) => conditional::advance(step, context),
        Action::Switch(step) => switch::advance(step, context),
        Action::ToolCall(step) => tool_call::advance(step, context),
    }
}

/// An ordinary failure, which `retry` and `on_error` may handle.
pub(crate) fn step_failure(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::StepExecutionFailed, message)
}

impl StepContext<'_> {
    /// A success with this output, which is not journaled again if it is the input.
    fn output(&self, output: &str) -> Outcome {
        Outcome { output: (output != self.input).then(|| output.into()), ..Outcome::default() }
    }
}

impl Progress {
    /// Passes the input on, down the branch with this key.
    fn branch(key: &str) -> Self {
        Self::Done(Outcome { branch_key: Some(key.to_owned()), ..Outcome::default() })
    }
}
