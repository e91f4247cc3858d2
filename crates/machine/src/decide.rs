//! What happens next.

use serde_json::{Map, Value};
use toolwright_model::effect::{EffectId, Pin};
use toolwright_model::error::FailedStep;
use toolwright_model::graph::{Graph, Step, Target};
use toolwright_model::journal::{Cursor, Event, Message, Outcome, VisitId};
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result, Text, Timestamp};

use crate::expression::Evaluator;
use crate::routing::{self, Route};
use crate::state::{Effect, Phase, RunState, Visit};
use crate::steps::{self, Progress, StepContext};
use crate::variables::Environment;

/// Everything that decisions depend on besides the run's own state.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub graph: &'a Graph,
    pub limits: &'a Limits,
    /// The scope's `[vars]`.
    pub vars: &'a Map<String, Value>,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// Make the next move that needs nothing from outside, if there is one. That includes timers that are due.
    Proceed,
    Pinned(EffectId, Pin),
    Settled(EffectId, Result<Value>),
    Message(Message),
}

impl Machine<'_> {
    /// The next event, if any. Input that comes late or twice gives none, and so does any input once the run has ended.
    pub fn decide(&self, state: &RunState, input: Input, now: Timestamp) -> Option<Event> {
        if state.ending.is_some() {
            return None;
        }
        let outstanding = |id| state.outstanding_effects().find(|effect| effect.id == id);
        match input {
            Input::Proceed => self.proceed(state, now),
            Input::Pinned(effect, pin) => {
                outstanding(effect)?.pin.is_none().then_some(Event::EffectPinned { effect, pin })
            }
            Input::Settled(effect, result) => outstanding(effect).map(|_| Event::EffectSettled { effect, result }),
            Input::Message(Message::Cancel { by }) => {
                let error = Error::new(ErrorCode::RunStopped, format!("the run was cancelled by {by}"));
                Some(Event::RunFailed { error })
            }
        }
    }

    fn proceed(&self, state: &RunState, now: Timestamp) -> Option<Event> {
        let Some(visit) = &state.visit else {
            return Some(self.go_to(state, 0, Target::Step(0), None, now));
        };
        let step = &self.graph.stages[visit.step.stage].steps[visit.step.index];
        match &visit.phase {
            Phase::Working { deadline, effects } => match self.work(state, visit, step, effects) {
                None if deadline.is_some_and(|deadline| deadline <= now) => {
                    Some(failure(state, visit, timed_out(step)))
                }
                event => event,
            },
            Phase::Finished(outcome) => Some(match routing::route(step, visit.attempt, outcome) {
                Route::Go { target, input } => self.go_to(state, visit.step.stage, target, input, now),
                Route::Retry { after_ms } => Event::RetryScheduled { visit: visit.id, due: now.plus_millis(after_ms) },
                Route::Fail(error) => Event::RunFailed { error: error.clone() },
            }),
            Phase::BackingOff { due } => {
                (*due <= now).then(|| Event::StepRetried { visit: visit.id, deadline: deadline(step, now) })
            }
        }
    }

    fn work(&self, state: &RunState, visit: &Visit, step: &Step, effects: &[Effect]) -> Option<Event> {
        let environment = Environment { state, input: &visit.input, vars: self.vars };
        let context = StepContext { input: &visit.input, effects, evaluator: Evaluator::new(environment, self.limits) };
        let event = steps::advance(&step.action, &context).and_then(|progress| match progress {
            Progress::Blocked => Ok(None),
            Progress::Request(request) => {
                let effect = EffectId { visit: visit.id, attempt: visit.attempt, sequence: effects.len() as u32 };
                Ok(Some(Event::EffectRequested { effect, request }))
            }
            Progress::Done(outcome) => {
                let size = state.variables.size_after(&step.id, &visit.input, &outcome);
                self.limits.check(Limit::VariablesMb, size, "the run")?;
                Ok(Some(Event::StepFinished { visit: visit.id, outcome }))
            }
        });
        event.unwrap_or_else(|error| Some(failure(state, visit, error)))
    }

    fn go_to(&self, state: &RunState, stage: usize, target: Target, input: Option<Text>, now: Timestamp) -> Event {
        let Target::Step(index) = target else {
            return Event::RunCompleted { output: input };
        };
        let visit = VisitId(state.visit.as_ref().map_or(0, |visit| visit.id.0).saturating_add(1));
        if let Err(error) = self.limits.check(Limit::StepsPerRun, visit.0 as usize, "the run") {
            return Event::RunFailed { error: error.with_hint("look for a loop that never takes its way out") };
        }
        let stage_name = self.graph.stages[stage].name.clone();
        let step = &self.graph.stages[stage].steps[index];
        let cursor = Cursor { stage, index, stage_name, step_name: step.id.clone() };
        Event::StepStarted { visit, step: cursor, input, deadline: deadline(step, now) }
    }
}

fn deadline(step: &Step, now: Timestamp) -> Option<Timestamp> {
    step.timeout_ms.map(|timeout| now.plus_millis(timeout))
}

fn timed_out(step: &Step) -> Error {
    let timeout = step.timeout_ms.unwrap_or_default();
    Error::new(ErrorCode::StepTimedOut, format!("step `{}` timed out after {timeout} ms", step.id))
}

fn failure(state: &RunState, visit: &Visit, mut error: Error) -> Event {
    error.report.step = Some(FailedStep {
        flow_name: state.start.flow_name.clone(),
        stage_name: visit.step.stage_name.clone(),
        step_name: visit.step.step_name.clone(),
        attempt: visit.attempt,
    });
    // A tool's failure already names the tool and its arguments. Any other is the workflow's own.
    if error.report.entry.is_none() {
        error.report.entry = Some(state.start.flow_name.clone());
        error.report.revision = Some(state.start.revision);
        error.report.input = Some(Value::from(&*visit.input));
    }
    let outcome = Outcome { output: Some(Text::default()), error: Some(error), ..Outcome::default() };
    Event::StepFinished { visit: visit.id, outcome }
}
