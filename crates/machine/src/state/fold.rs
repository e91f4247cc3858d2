//! Applying an event. Nothing is evaluated here, and nothing is read from the graph.

use std::collections::BTreeSet;

use serde_json::Value;
use toolwright_model::call::CallReport;
use toolwright_model::conversation::ChatMessage;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::SliceRecord;
use toolwright_model::journal::{
    Cursor, Dispatch, Event, Fallback, HeldSignal, Outcome, Part, Record, RunStart, SubStepInput, VisitId,
};
use toolwright_model::wait::Subject;
use toolwright_model::{ErrorCode, Result, Text, Timestamp, json};

use super::frame::Frame;
use super::{Effect, History, Locals, Phase, RunState, StageState, Variables, Visit, Work};

/// How many of the latest steps a state remembers. The journal has them all.
const PATH_LENGTH: usize = 1_000;

/// Past this many early signals, the oldest is dropped.
const MOST_HELD_SIGNALS: usize = 100;

impl RunState {
    pub fn fold(&mut self, record: &Record) {
        self.updated_at = record.at;
        // Only what `decide` gives is ever journaled, so each visit and effect that an event names is there.
        _ = self.apply(&record.event, record.at);
        self.had_unknown_effect |= self.has_unknown_effect;
    }

    fn apply(&mut self, event: &Event, at: Timestamp) -> Option<()> {
        match event {
            Event::RunStarted(start) => *self = Self::started((**start).clone(), at),
            Event::RunRetried { run_id, deadline } => {
                (self.start.run_id, self.created_at, self.ending) = (run_id.clone(), at, None);
                let top = self.top()?.id;
                self.abandon_below(top);
                self.has_unknown_effect = false;
                let top = self.visits.get_mut(&top)?;
                // A run can be stopped between two steps, and the one that succeeded must not be done again.
                if !matches!(top.phase, Phase::Finished(Outcome { error: None, .. })) {
                    (top.attempt, top.began_at, top.phase) = (1, at, Phase::working(*deadline));
                    self.stage.iter_mut().for_each(StageState::undo_step);
                }
            }
            Event::FellBack { .. } => {
                let Fallback { revision, grants } = self.start.fallback.take()?;
                let again = Self::started(RunStart { revision, grants, ..self.start.clone() }, self.created_at);
                *self = Self { updated_at: at, held_signals: std::mem::take(&mut self.held_signals), ..again };
            }
            Event::DefinitionReplaced { graph, input } => {
                self.replacement = Some((graph.clone(), input.clone()));
                self.start_afresh(None);
                self.visits.clear();
            }
            Event::StepStarted { visit, step, input, deadline } => {
                self.start_step(*visit, step, input.as_ref(), *deadline);
            }
            Event::SubStepsQueued { visit, batch } => {
                let work = self.work_mut(*visit)?;
                work.queue.extend(batch.sub_steps.iter().cloned());
                (work.concurrency, work.is_race) = (batch.concurrency, batch.is_race);
            }
            Event::SubStepStarted { visit, parent } => self.start_sub_step(*visit, *parent)?,
            Event::CacheClaimed { visit, key } => self.work_mut(*visit)?.cache_claim = Some(key.clone()),
            Event::ExchangeRemembered { visit, role, messages, keep } => {
                self.work_mut(*visit)?.remembered += 1;
                self.histories.entry(role.clone()).or_default().add(messages, *keep as usize);
            }
            Event::EffectRequested { effect, request, deadline } => {
                self.request(Effect::requested(*effect, request.clone(), at, *deadline))?;
            }
            Event::EffectDispatched { effect, dispatch } => self.dispatch(*effect, dispatch)?,
            Event::EffectRestarted { effect, .. } => self.work_mut(effect.visit)?.restart(*effect)?,
            Event::ChildReported { effect, report } => {
                self.effect_mut(*effect)?.report = report.clone();
                self.has_unknown_effect |= report.had_unknown_effect;
            }
            Event::SignalForwarded { effect, to, signal } => {
                self.held_signals.retain(|held| held != signal);
                let report = &mut self.effect_mut(*effect)?.report;
                report.waits.retain(|wait| (&wait.run_id, &wait.step_name) != (to, &signal.step));
                report.is_idle = false;
            }
            Event::EffectSettled { effect, result } => self.settle(*effect, result, at)?,
            Event::FunctionRan { effect, slice } => self.note_slice(*effect, slice, at)?,
            Event::SignalHeld(signal) => self.hold(signal, at),
            Event::StepFinished { visit, outcome } => self.finish(*visit, outcome)?,
            Event::RetryScheduled { visit, due } => self.visits.get_mut(visit)?.phase = Phase::BackingOff { due: *due },
            Event::StepRetried { visit, deadline } => {
                let visit = self.visits.get_mut(visit)?;
                (visit.attempt, visit.began_at, visit.phase) = (visit.attempt + 1, at, Phase::working(*deadline));
            }
            Event::RunCompleted { output } => {
                self.ending = Some(Ok(output.clone().unwrap_or_else(|| self.next_input())));
            }
            Event::RunFailed { error } => {
                let is_unknown = self.outstanding_effects().any(Effect::is_unsafe_to_abandon);
                self.has_unknown_effect |= is_unknown;
                self.ending = Some(Err(error.clone()));
            }
        }
        Some(())
    }

    fn start_afresh(&mut self, stage: Option<StageState>) {
        (self.stage, self.variables) = (stage, Variables::default());
        self.histories.clear();
    }

    fn start_step(&mut self, id: VisitId, step: &Cursor, input: Option<&Text>, deadline: Option<Timestamp>) {
        match step.part {
            Part::Initialize => self.start_afresh(Some(StageState::default())),
            Part::Main => self.path.push_back(step.step_name.clone()),
            Part::Save => {}
        }
        if self.path.len() > PATH_LENGTH {
            self.path.pop_front();
        }
        self.stage.iter_mut().for_each(StageState::begin_step);
        let visit = Visit {
            began_at: self.updated_at,
            id,
            parent: None,
            name: step.step_name.clone(),
            input: input.cloned().unwrap_or_else(|| self.next_input()),
            attempt: 1,
            step: step.clone(),
            slots: Vec::new(),
            role: None,
            locals: Locals::new(),
            phase: Phase::working(deadline),
        };
        (self.visits, self.last_visit, self.has_unknown_effect) = ([(id, visit)].into(), id, false);
    }

    fn start_sub_step(&mut self, id: VisitId, parent: VisitId) -> Option<()> {
        let work = self.work_mut(parent)?;
        let plan = work.queue.pop_front()?;
        work.running += 1;
        let parent = self.visits.get(&parent)?;
        let input = match plan.input {
            SubStepInput::Same => parent.input.clone(),
            SubStepInput::Previous => self.variables.result(parent.work()?.finished.last()?)?.output.clone(),
            SubStepInput::Text(text) => text,
        };
        let visit = Visit {
            began_at: self.updated_at,
            id,
            parent: Some(parent.id),
            name: plan.name,
            input,
            attempt: parent.attempt,
            step: parent.step.clone(),
            slots: parent.slots.iter().copied().chain([plan.slot]).collect(),
            role: plan.role.or_else(|| parent.role.clone()),
            locals: parent.locals.clone().into_iter().chain(plan.locals).collect(),
            phase: Phase::working(None),
        };
        self.visits.insert(id, visit);
        self.last_visit = id;
        Some(())
    }

    fn request(&mut self, mut effect: Effect) -> Option<()> {
        if matches!(effect.request, EffectRequest::Function(_)) {
            effect.frame = Some(self.new_frame());
        }
        self.has_acted |= effect.request.is_an_act();
        self.closed_task.take_if(|_| effect.awaited_task().is_some());
        self.work_mut(effect.id.visit).map(|work| work.effects.push(effect))
    }

    fn dispatch(&mut self, id: EffectId, dispatch: &Dispatch) -> Option<()> {
        if dispatch.leaves_the_run() {
            self.note_act(id);
        }
        let frame = matches!(dispatch, Dispatch::Frame(_) | Dispatch::Package).then(|| self.new_frame());
        self.effect_mut(id).map(|effect| (effect.dispatch, effect.frame) = (Some(dispatch.clone()), frame))
    }

    /// An act is also that of each function above it, and of the run.
    fn note_act(&mut self, effect: EffectId) {
        self.has_acted = true;
        let mut next = Some(effect);
        while let Some(effect) = next.and_then(|id| self.effect_mut(id)) {
            (effect.has_acted, next) = (true, effect.origin.map(|origin| origin.function));
        }
    }

    fn new_frame(&self) -> Box<Frame> {
        Box::new(Frame::new(self.stage.as_ref().and_then(|stage| stage.value.clone())))
    }

    fn note_slice(&mut self, function: EffectId, slice: &SliceRecord, at: Timestamp) -> Option<()> {
        if let Some(write) = &slice.state {
            self.stage.as_mut()?.write(write);
        }
        self.has_unknown_effect |= self.work_mut(function.visit)?.note_slice(function, slice, at)?;
        if slice.asked.calls.iter().any(|call| call.request.is_an_act()) {
            self.note_act(function);
        }
        self.settle(function, slice.result.as_ref()?, at)?;
        self.call_report.as_mut().map(|report| report.logs = slice.logs.clone())
    }

    fn settle(&mut self, id: EffectId, result: &Result<Value>, at: Timestamp) -> Option<()> {
        let effect = self.effect_mut(id)?;
        let is_unknown = result.as_ref().is_err_and(|error| match error.code {
            _ if error.report.deliberate => false,
            ErrorCode::EffectUnknown => true,
            ErrorCode::StepTimedOut => effect.is_unsafe_to_abandon(),
            _ => false,
        });
        self.has_unknown_effect |= self.work_mut(id.visit)?.settle(id, result.clone(), at)? || is_unknown;

        let visit = self.visits.get(&id.visit)?;
        let effect = visit.work()?.effect(id)?;
        if matches!(effect.request, EffectRequest::Call { .. }) && result.is_ok() {
            let revision = match &effect.dispatch {
                Some(Dispatch::Script(pin)) => pin.revision,
                _ => effect.callee().map_or(self.start.revision, |callee| callee.pin.revision),
            };
            self.call_report = Some(CallReport { revision, state_version: effect.state_version, logs: Vec::new() });
        }
        let EffectRequest::Answer(wait) = &effect.request else { return Some(()) };
        match &wait.subject {
            Subject::Signal { name } => {
                self.held_signals.retain(|held| (&held.step, &held.name) != (&visit.name, name));
            }
            Subject::AgentTask(task) => {
                let closing = effect.clients_move().filter(|made| made.kind.ends_the_task());
                self.closed_task = closing.map(|made| (task.clone(), made));
            }
            _ => {}
        }
        Some(())
    }

    fn hold(&mut self, signal: &HeldSignal, now: Timestamp) {
        self.held_signals.retain(|held| held.until > now && (&held.step, &held.name) != (&signal.step, &signal.name));
        if self.held_signals.len() == MOST_HELD_SIGNALS {
            self.held_signals.pop_front();
        }
        self.held_signals.push_back(signal.clone());
    }

    fn finish(&mut self, id: VisitId, outcome: &Outcome) -> Option<()> {
        self.abandon_below(id);
        let visit = self.visits.get_mut(&id)?;
        let work = visit.work()?;
        self.has_unknown_effect |= work.outstanding().any(Effect::is_unsafe_to_abandon);
        if visit.is_main() {
            self.variables.record(&visit.name, &visit.input, outcome, work.cache_claim.as_ref());
        }
        let Some(parent) = visit.parent else {
            visit.phase = Phase::Finished(outcome.clone());
            return Some(());
        };
        let name = self.visits.remove(&id)?.name;
        let work = self.work_mut(parent)?;
        work.running -= 1;
        work.finished.push(name);
        if work.is_race && outcome.error.is_none() {
            self.abandon_below(parent);
        }
        Some(())
    }

    fn abandon_below(&mut self, id: VisitId) {
        let Some(work) = self.work_mut(id).filter(|work| work.has_sub_steps()) else { return };
        (work.running, work.queue) = (0, [].into());
        // A sub-step always has a later id than its parent, so one pass in order finds every level.
        let mut above = BTreeSet::from([id]);
        self.visits.retain(|id, visit| {
            let is_below = visit.parent.is_some_and(|parent| above.contains(&parent));
            if is_below {
                above.insert(*id);
                self.has_unknown_effect |=
                    visit.work().is_some_and(|work| work.outstanding().any(Effect::is_unsafe_to_abandon));
            }
            !is_below
        });
    }

    fn work_mut(&mut self, id: VisitId) -> Option<&mut Work> {
        self.visits.get_mut(&id)?.work_mut()
    }

    fn effect_mut(&mut self, id: EffectId) -> Option<&mut Effect> {
        self.work_mut(id.visit)?.effect_mut(id)
    }
}

impl History {
    /// Providers refuse a history that starts with a reply or a tool's result, so exchanges are dropped whole.
    fn add(&mut self, exchange: &[ChatMessage], keep: usize) {
        self.bytes += exchange.iter().map(json::encoded_length).sum::<usize>();
        self.messages.extend(exchange.iter().cloned());
        while self.messages.len() > keep || !matches!(self.messages.front(), None | Some(ChatMessage::User(_))) {
            self.bytes -= self.messages.pop_front().as_ref().map_or(0, json::encoded_length);
        }
    }
}
