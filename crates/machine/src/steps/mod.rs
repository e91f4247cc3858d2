//! The step kinds. Each is a function from what its attempt has done so far to what it does next.
//!
//! A kind is asked only when all that it requested is done, so none of them waits, counts or keeps anything.

pub(crate) mod agent;
mod ask;
mod assign;
mod cache;
mod call;
mod code;
mod conditional;
mod connector_call;
mod delay;
mod dynamic_workflow;
mod emit;
mod evaluate;
mod fan_out;
mod foreach;
mod guard;
mod human_approval;
mod human_input;
mod llm_call;
mod map_reduce;
mod parallel;
mod race;
mod reflect;
mod retrieve_facts;
mod secure_input;
mod stage;
mod switch;
mod tool_call;
mod transform;
mod vote;
mod wait_signal;
mod while_loop;
mod workflow_call;
mod workflow_yaml_validate;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;
use toolwright_model::conversation::ChatMessage;
use toolwright_model::effect::EffectRequest;
use toolwright_model::expression::Interpolation;
use toolwright_model::function::Function;
use toolwright_model::graph::{Action, Graph, Step};
use toolwright_model::journal::{Batch, Outcome, Part};
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Text, Timestamp};

use crate::expression::Evaluator;
use crate::state::{RunState, Visit, Work};

pub(crate) struct StepContext<'a> {
    pub input: &'a str,
    pub evaluator: Evaluator<'a>,
    pub graph: &'a Graph,
    /// The top-level step that it is, or is a part of.
    pub step: &'a Step,
    pub role: Option<&'a str>,
    pub state: &'a RunState,
    pub visit: &'a Visit,
    pub work: &'a Work,
    pub now: Timestamp,
}

pub(crate) enum Progress {
    Request {
        request: EffectRequest,
        deadline: Option<Timestamp>,
    },
    Run(Batch),
    /// A key of the run's cache.
    Claim(ContentHash),
    Remember {
        role: String,
        messages: Vec<ChatMessage>,
        keep: u32,
    },
    Replace {
        graph: Arc<Graph>,
        input: Text,
    },
    /// With an `error`, this is a failure that has an output.
    Done(Outcome),
}

/// An error fails the attempt, with no output.
pub(crate) fn advance<'a>(action: &'a Action, context: &StepContext<'a>) -> Result<Progress> {
    if context.state.start.heritage.closed_world && action.reaches_outside() {
        return Err(Error::forbidden(format!(
            "a workflow in `closed_world_mode` called this one, so it may not use `{}`",
            action.kind()
        )));
    }
    match action {
        _ if context.visit.step.part == Part::Initialize => stage::initialize(context),
        _ if context.visit.step.part == Part::Save => stage::save(context),
        Action::Agent(step) => agent::advance(step, context),
        Action::Assign(step) => assign::advance(step, context),
        Action::Cache(step) => cache::advance(step, context),
        Action::Call => call::advance(context),
        Action::Checkpoint => Ok(Progress::Done(Outcome::default())),
        Action::Code(step) => code::advance(step, context),
        Action::Conditional(step) => conditional::advance(step, context),
        Action::ConnectorCall(step) => connector_call::advance(step, context),
        Action::Delay(step) => delay::advance(step, context),
        Action::DynamicWorkflow(step) => dynamic_workflow::advance(step, context),
        Action::Emit(step) => emit::advance(step, context),
        Action::Evaluate(step) => evaluate::advance(step, context),
        Action::Foreach(step) => foreach::advance(step, context),
        Action::Guard(step) => guard::advance(step, context),
        Action::HumanApproval(step) => human_approval::advance(step, context),
        Action::HumanInput(step) => human_input::advance(step, context),
        Action::LlmCall(step) => llm_call::advance(step, context),
        Action::MapReduce(step) => map_reduce::advance(step, context),
        Action::Parallel(step) => parallel::advance(step, context),
        Action::Race(step) => race::advance(step, context),
        Action::Reflect(step) => reflect::advance(step, context),
        Action::RetrieveFacts(step) => retrieve_facts::advance(step, context),
        Action::SecureInput(step) => secure_input::advance(step, context),
        Action::Switch(step) => switch::advance(step, context),
        Action::ToolCall(step) => tool_call::advance(step, context),
        Action::Transform(step) => transform::advance(step, context),
        Action::Unrunnable(message) => Err(step_failure(message)),
        Action::Vote => vote::advance(context),
        Action::WaitSignal(step) => wait_signal::advance(step, context),
        Action::While(step) => while_loop::advance(step, context),
        Action::WorkflowCall(step) => workflow_call::advance(step, context),
        Action::WorkflowYamlValidate => workflow_yaml_validate::advance(context),
    }
}

/// An ordinary failure, which `retry` and `on_error` may handle.
pub(crate) fn step_failure(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::StepExecutionFailed, message)
}

impl<'a> StepContext<'a> {
    /// A success with this output, which is not journaled again if it is the input.
    fn output(&self, output: &str) -> Outcome {
        Outcome { output: (output != self.input).then(|| output.into()), ..Outcome::default() }
    }

    /// A refusal of the run's own input is like bad arguments to a tool: the fault is the caller's.
    ///
    /// That holds only for a caller outside, since a calling run would be excused with it.
    fn refusing(&self, refused: &str, error: Error) -> Error {
        let RunState { start, path, .. } = self.state;
        let may_be_a_steps = path.len() > 1 && matches!(refused.trim(), "" | "{}");
        if start.parent.is_none() && refused == &*start.input && !may_be_a_steps { error.blameless() } else { error }
    }

    fn text(&self, parameter: &'a Interpolation) -> Result<Cow<'a, str>> {
        self.evaluator.interpolate(parameter)
    }

    fn trimmed(&self, parameter: &'a Interpolation) -> Result<String> {
        Ok(self.text(parameter)?.trim().to_owned())
    }

    /// Whether a parameter is this word, in any case.
    fn says(&self, parameter: &'a Interpolation, word: &str) -> Result<bool> {
        Ok(self.text(parameter)?.trim().eq_ignore_ascii_case(word))
    }

    /// The result of the attempt's latest effect. None if it has requested none.
    fn settled(&self) -> Option<Result<&'a Value, &'a Error>> {
        self.work.effects.last()?.result.as_ref().map(Result::as_ref)
    }
}

impl Progress {
    fn request(request: EffectRequest) -> Self {
        Self::Request { request, deadline: None }
    }

    fn function(function: Function) -> Self {
        Self::request(EffectRequest::Function(function))
    }

    /// Passes the input on, down the branch with this key.
    fn branch(key: &str) -> Self {
        Self::Done(Outcome { branch_key: Some(key.to_owned()), ..Outcome::default() })
    }

    fn annotated<const N: usize>(mut outcome: Outcome, annotations: [(&str, &dyn ToString); N]) -> Self {
        outcome.annotations.extend(annotations.map(|(key, value)| (key.to_owned(), value.to_string())));
        Self::Done(outcome)
    }
}
