//! What happens next.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolwright_model::behavior::Opened;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::error::{FailedStep, LogLine};
use toolwright_model::function::Slice;
use toolwright_model::graph::{Action, Graph, Step, Target};
use toolwright_model::journal::{Cursor, Dispatch, Event, HeldSignal, Message, Outcome, Part, VisitId};
use toolwright_model::wait::{Subject, Wait};
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result, RunId, Text, Timestamp, json};

use crate::deadlines::{deadline, expire, timed_out};
use crate::environment::Environment;
use crate::expression::Evaluator;
use crate::routing::{self, Route};
use crate::state::{Effect, Phase, RunState, Visit, Work};
use crate::steps::{self, Progress, StepContext};
use crate::{authority, fallback};

/// How long a signal waits for its step.
const SIGNAL_HOLD_MS: u64 = 10 * 60 * 1_000;

/// Everything that decisions depend on besides the run's own state.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    /// That of the revision in the run's `start`.
    pub graph: &'a Graph,
    pub limits: &'a Limits,
    /// The scope's `[vars]`.
    pub vars: &'a Map<String, Value>,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// Make the next move that needs nothing from outside, if there is one. That includes timers that are due.
    Proceed,
    Dispatched(EffectId, Dispatch),
    Settled(EffectId, Result<Value>),
    /// The function that serves the effect has run a slice. With its last, come all of its logs.
    Ran(EffectId, Slice, Vec<LogLine>),
    Message(Message),
    /// Take up a failed run at its failed step, under a new id.
    Retry(RunId),
}

impl<'a> Machine<'a> {
    /// The next event, if any. Input that comes late or twice gives none.
    pub fn decide(&self, state: &RunState, input: Input, now: Timestamp) -> Option<Event> {
        self.follow(state, input, now).map(|event| fallback::instead_of(event, state))
    }

    fn follow(&self, state: &RunState, input: Input, now: Timestamp) -> Option<Event> {
        match (input, &state.ending) {
            (Input::Retry(run_id), Some(Err(_))) => {
                let deadline = state.top().and_then(|top| deadline(self.step_of(state, top), top.step.part, now));
                Some(Event::RunRetried { run_id, deadline })
            }
            (Input::Retry(_), _) | (_, Some(_)) => None,
            (Input::Proceed, None) => self.proceed(state, now),
            (Input::Dispatched(effect, dispatch), None) => {
                state.outstanding(effect)?.dispatch.is_none().then_some(Event::EffectDispatched { effect, dispatch })
            }
            (Input::Settled(effect, result) | Input::Message(Message::Settle { effect, result }), None) => {
                Some(match superseded_caller(state.outstanding(effect)?, &result) {
                    Some(effect) => Event::EffectRestarted { effect, error: None },
                    None => Event::EffectSettled { effect, result },
                })
            }
            (Input::Ran(effect, slice, logs), None) => authority::judge(state, effect, slice, logs, self.limits),
            (Input::Message(Message::Report { effect, report }), None) => {
                (state.outstanding(effect)?.report != report).then_some(Event::ChildReported { effect, report })
            }
            (Input::Message(Message::Signal { step, name, reply }), None) => {
                let signal = HeldSignal { step, name, reply, until: now.plus_millis(SIGNAL_HOLD_MS) };
                Some(deliver(state, &signal).unwrap_or(Event::SignalHeld(signal)))
            }
            (Input::Message(Message::Cancel { reason }), None) => {
                Some(Event::RunFailed { error: Error::new(ErrorCode::RunStopped, reason) })
            }
        }
    }

    /// Whether [`Input::Proceed`] may now compute for long enough to hold up a thread's other work.
    pub fn may_be_slow(&self, state: &RunState) -> bool {
        state.open_visits().find(|visit| state.is_ready(visit)).is_some_and(|visit| {
            match self.action_of(state, visit) {
                Action::DynamicWorkflow(_) | Action::WorkflowYamlValidate => true,
                Action::Guard(guard) if guard.pattern.as_literal() != Some("") => true,
                Action::Transform(transform) if transform.template.is_some() => true,
                _ => state.size() + visit.input.len() > 1 << 20,
            }
        })
    }

    /// The one that the run is on now.
    pub fn graph_of(&self, state: &'a RunState) -> &'a Graph {
        state.replacement.as_ref().map_or(self.graph, |(graph, _)| graph)
    }

    /// What a step or sub-step does.
    pub fn action_of(&self, state: &'a RunState, visit: &Visit) -> &'a Action {
        visit.slots.iter().fold(&self.step_of(state, visit).action, |action, slot| action.sub_actions()[*slot])
    }

    /// The id of the role that a step or sub-step is in, if it is in one.
    pub fn role_of(&self, state: &'a RunState, visit: &'a Visit) -> Option<&'a str> {
        visit.role.as_deref().or(self.step_of(state, visit).role.as_deref())
    }

    fn step_of(&self, state: &'a RunState, visit: &Visit) -> &'a Step {
        &self.graph_of(state).stages[visit.step.stage].steps[visit.step.index]
    }

    fn proceed(&self, state: &RunState, now: Timestamp) -> Option<Event> {
        let Some(top) = state.top() else {
            return Some(self.go_to(state, 0, Target::Stage(0), None, now));
        };
        if let Err(error) = self.limits.check(Limit::VariablesMb, state.size(), "the run") {
            return Some(Event::RunFailed { error: located(state, top, error) });
        }
        let step = self.step_of(state, top);
        match &top.phase {
            Phase::Working(work) => {
                let overdue = work.deadline.filter(|deadline| *deadline <= now).map(|deadline| now.since(deadline));
                // A step that has all that it asked for may still finish, but nothing new is begun for it.
                let next = self.next_move(state, now).filter(|event| overdue.is_none() || is_wrapping_up(event));
                next.or_else(|| Some(finish(state, top, failed(timed_out(state, step, overdue?)))))
                    .or_else(|| expire(state, now))
            }
            Phase::Finished(outcome) => {
                let steps = &self.graph_of(state).stages[top.step.stage].steps;
                Some(match routing::route(steps, state, top, outcome) {
                    Route::Part(part) => self.start(state, (top.step.stage, top.step.index), part, None, now),
                    Route::Go { target, input } => self.go_to(state, top.step.stage, target, input, now),
                    Route::Retry { after_ms } => {
                        Event::RetryScheduled { visit: top.id, due: now.plus_millis(after_ms) }
                    }
                    Route::Fail(error) => Event::RunFailed { error: located(state, top, error) },
                })
            }
            Phase::BackingOff { due } => {
                (*due <= now).then(|| Event::StepRetried { visit: top.id, deadline: deadline(step, Part::Main, now) })
            }
        }
    }

    /// Steps that can finish go before sub-steps that can start, which keeps few open at a time.
    fn next_move(&self, state: &RunState, now: Timestamp) -> Option<Event> {
        if let Some(visit) = state.open_visits().find(|visit| state.is_ready(visit)) {
            return Some(self.work(state, visit, visit.work()?, now));
        }
        if let Some(parent) = state.open_visits().find(|visit| state.can_start_sub_step(visit)) {
            return Some(self.count_visit(state, |visit| Event::SubStepStarted { visit, parent: parent.id }));
        }
        state.held_signals.iter().filter(|signal| signal.until > now).find_map(|signal| deliver(state, signal))
    }

    fn work(&self, state: &RunState, visit: &Visit, work: &Work, now: Timestamp) -> Event {
        let environment = Environment { state, input: &visit.input, locals: &visit.locals, vars: self.vars };
        let context = StepContext {
            input: &visit.input,
            evaluator: Evaluator::new(environment, self.limits),
            graph: self.graph_of(state),
            step: self.step_of(state, visit),
            role: self.role_of(state, visit),
            state,
            visit,
            work,
            now,
        };
        let event = steps::advance(self.action_of(state, visit), &context).and_then(|progress| {
            Ok(match progress {
                Progress::Request { request, deadline } => {
                    self.limits.check(Limit::HostCalls, work.effects.len() + 1, "the step")?;
                    if matches!(request, EffectRequest::Answer(_)) {
                        authority::check_may_wait(&state.start.heritage.held_keys)?;
                    }
                    let effect = EffectId {
                        visit: visit.id,
                        attempt: visit.attempt,
                        sequence: work.effects.len() as u32,
                        host_call: None,
                    };
                    Event::EffectRequested { effect, request, deadline }
                }
                Progress::Run(batch) => {
                    let planned = state.last_visit.0 as usize + batch.sub_steps.len();
                    match self.limits.check(Limit::StepsPerRun, planned, "the run") {
                        Ok(()) => Event::SubStepsQueued { visit: visit.id, batch },
                        Err(error) => Event::RunFailed { error: located(state, visit, error) },
                    }
                }
                Progress::Claim(key) => Event::CacheClaimed { visit: visit.id, key },
                Progress::Remember { role, messages, keep } => {
                    Event::ExchangeRemembered { visit: visit.id, role, messages, keep }
                }
                Progress::Replace { graph, input } => Event::DefinitionReplaced { graph, input },
                Progress::Done(outcome) => {
                    self.limits.check(
                        Limit::ValueMb,
                        outcome.output.as_deref().map_or(0, str::len),
                        "the step's output",
                    )?;
                    finish(state, visit, outcome)
                }
            })
        });
        event.unwrap_or_else(|error| finish(state, visit, failed(error)))
    }

    fn go_to(&self, state: &RunState, stage: usize, target: Target, input: Option<Text>, now: Timestamp) -> Event {
        match target {
            Target::Step(index) => self.start(state, (stage, index), Part::Main, input, now),
            Target::Stage(stage) => {
                let has_state = self.graph_of(state).stages[stage].state.is_some();
                self.start(state, (stage, 0), if has_state { Part::Initialize } else { Part::Main }, input, now)
            }
            Target::End => Event::RunCompleted { output: input },
        }
    }

    fn start(
        &self,
        state: &RunState,
        (stage, index): (usize, usize),
        part: Part,
        input: Option<Text>,
        now: Timestamp,
    ) -> Event {
        let stage_name = self.graph_of(state).stages[stage].name.clone();
        let step = &self.graph_of(state).stages[stage].steps[index];
        let cursor = Cursor { stage, index, stage_name, step_name: step.id.clone(), part };
        let deadline = deadline(step, part, now);
        self.count_visit(state, |visit| Event::StepStarted { visit, step: cursor, input, deadline })
    }

    fn count_visit(&self, state: &RunState, start: impl FnOnce(VisitId) -> Event) -> Event {
        let visit = VisitId(state.last_visit.0.saturating_add(1));
        match self.limits.check(Limit::StepsPerRun, visit.0 as usize, "the run") {
            Ok(()) => start(visit),
            Err(error) => Event::RunFailed { error: error.with_hint("look for a loop that never takes its way out") },
        }
    }
}

/// The command that has to pick its revision again, if this is what came of its opening its instance.
fn superseded_caller(effect: &Effect, result: &Result<Value>) -> Option<EffectId> {
    let is_superseded = matches!(effect.request, EffectRequest::Instance(_))
        && result.as_ref().is_ok_and(|opened| matches!(Opened::deserialize(opened), Ok(Opened::Superseded)));
    effect.origin.filter(|_| is_superseded).map(|origin| origin.function)
}

fn is_wrapping_up(event: &Event) -> bool {
    matches!(event, Event::StepFinished { .. } | Event::ExchangeRemembered { .. })
}

/// Settles the wait that a signal is for if its step is waiting, or passes it down to the run whose step is.
fn deliver(state: &RunState, signal: &HeldSignal) -> Option<Event> {
    let wants = |step: &str, wait: &Wait| {
        step == signal.step && matches!(&wait.subject, Subject::Signal { name } if *name == signal.name)
    };
    state.outstanding_effects().find_map(|effect| match &effect.request {
        EffectRequest::Answer(wait) => wants(&state.visit(effect.id.visit)?.name, wait)
            .then(|| Event::EffectSettled { effect: effect.id, result: Ok(json!(signal.reply)) }),
        _ => {
            let open = effect.report.waits.iter().find(|open| wants(&open.step_name, &open.wait))?;
            Some(Event::SignalForwarded { effect: effect.id, to: open.run_id.clone(), signal: signal.clone() })
        }
    })
}

fn failed(error: Error) -> Outcome {
    Outcome { output: Some(Text::default()), error: Some(error), ..Outcome::default() }
}

fn finish(state: &RunState, visit: &Visit, outcome: Outcome) -> Event {
    let error = outcome.error.map(|error| located(state, visit, error));
    Event::StepFinished { visit: visit.id, outcome: Outcome { error, ..outcome } }
}

/// An error that has come up from a sub-step, a tool or another run keeps the place that it has.
fn located(state: &RunState, visit: &Visit, mut error: Error) -> Error {
    if state.start.call.is_some() {
        return error;
    }
    error.report.step.get_or_insert_with(|| FailedStep {
        flow_name: state.start.flow_name.clone(),
        stage_name: visit.step.stage_name.clone(),
        step_name: visit.name.clone(),
        attempt: visit.attempt,
    });
    if error.report.entry.is_none() {
        error.report.entry = Some(state.start.flow_name.clone());
        error.report.revision = Some(state.start.revision);
        let input = if state.stage.is_some() { &state.start.input } else { &visit.input };
        error.report.input = Some(json::clipped(Value::from(&**input)));
    }
    if error.report.state.is_none() {
        let text = state.stage.as_ref().and_then(|stage| stage.value.as_deref());
        error.report.state = text.and_then(|text| serde_json::from_str(text).ok()).map(json::clipped);
    }
    error
}
