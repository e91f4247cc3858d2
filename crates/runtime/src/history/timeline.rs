//! A run's journal, read as its steps and what each of them asked of the world.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;
use toolwright_machine::{Effect, RunState};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::error::LogLine;
use toolwright_model::journal::{Cursor, Dispatch, Event, Record, VisitId};
use toolwright_model::{Error, Result, Revision, RunId, Scope, Text, Timestamp, json};

use crate::runs::Runs;

const PAGE: u32 = 256;

/// Past this much of the journal, the earliest steps are let go.
const MOST_BYTES: usize = 64 << 20;

pub(super) struct Timeline {
    pub run: RunId,
    /// As of the last event read.
    pub state: RunState,
    /// In the order that they began.
    pub steps: VecDeque<Attempt>,
    /// How many came before those.
    pub omitted: usize,
    /// The step at which to stop listing them.
    end: usize,
    bytes: usize,
    /// Places count from the run's first step.
    open_steps: HashMap<VisitId, usize>,
    open_requests: HashMap<EffectId, (usize, usize)>,
}

/// One attempt of a step or a sub-step.
pub(super) struct Attempt {
    pub cursor: Cursor,
    pub name: String,
    pub number: u32,
    pub revision: Revision,
    pub input: Text,
    pub span: Span<Text>,
    pub requests: Vec<Request>,
    bytes: usize,
}

pub(super) struct Request {
    pub id: EffectId,
    pub request: EffectRequest,
    /// The call of the script that asked, unless it was the workflow itself or its own package.
    pub owner: Option<EffectId>,
    pub dispatch: Option<Dispatch>,
    pub span: Span<Value>,
    pub logs: Vec<LogLine>,
    /// That of a canary which had it first.
    pub hidden_error: Option<Error>,
}

pub(super) struct Span<T> {
    pub began: Timestamp,
    /// Absent if it is under way, or was abandoned.
    pub end: Option<(Timestamp, Result<T>)>,
}

impl Timeline {
    /// With only the steps before the one numbered `end`, from 0.
    pub(super) async fn read(runs: &Runs, scope: &Scope, run: &RunId, end: usize) -> Result<Self> {
        let (state, (steps, omitted, bytes, open_steps, open_requests)) =
            (runs.beginning(scope, run).await?, Default::default());
        let mut timeline = Self { run: run.clone(), state, steps, omitted, end, bytes, open_steps, open_requests };
        let mut position = 1;
        loop {
            let records = runs.store.records(scope, run, position, PAGE).await?;
            records.iter().for_each(|record| timeline.fold(record));
            position += records.len() as u64;
            if records.len() < PAGE as usize {
                return Ok(timeline);
            }
        }
    }

    /// The last step that has this effect, and where in it the effect is. A retried run may have it twice.
    pub(super) fn find(&self, id: EffectId) -> Option<(&Attempt, usize)> {
        self.steps.iter().rev().find_map(|step| Some((step, step.requests.iter().position(|one| one.id == id)?)))
    }

    fn fold(&mut self, record: &Record) {
        self.state.fold(record);
        _ = self.note(&record.event, record.at);
        let is_listing = self.omitted + self.steps.len() < self.end;
        if let Some(last) = self.steps.back_mut().filter(|_| is_listing) {
            let size = json::encoded_length(record);
            (last.bytes, self.bytes) = (last.bytes + size, self.bytes + size);
        }
        while self.bytes > MOST_BYTES && self.steps.len() > 1 {
            self.bytes -= self.steps.pop_front().map_or(0, |step| step.bytes);
            self.omitted += 1;
        }
    }

    fn note(&mut self, event: &Event, at: Timestamp) -> Option<()> {
        match event {
            Event::StepStarted { visit, .. }
            | Event::SubStepStarted { visit, .. }
            | Event::StepRetried { visit, .. } => {
                self.begin_step(*visit, at)?;
            }
            Event::RunRetried { .. } => self.begin_step(self.state.current_step()?, at)?,
            Event::StepFinished { visit, outcome } => {
                let step = self.open_steps.remove(visit).and_then(|place| self.step_mut(place))?;
                let output = outcome.output.clone().unwrap_or_else(|| step.input.clone());
                step.span.end = Some((at, outcome.error.clone().map_or(Ok(output), Err)));
            }
            Event::EffectRequested { effect, .. } => self.begin_request(&self.state.effect(*effect)?.clone())?,
            Event::EffectDispatched { effect, dispatch } => {
                self.request_mut(*effect)?.dispatch = Some(dispatch.clone());
            }
            Event::EffectRestarted { effect, error } => self.request_mut(*effect)?.hidden_error.clone_from(error),
            Event::EffectSettled { effect, result } => self.end_request(*effect, result.clone(), at)?,
            Event::FunctionRan { effect, slice } => {
                // Its calls are the last that were made under its effect.
                let calls = self.state.host_calls_of(*effect);
                let calls = calls[calls.len().saturating_sub(slice.asked.calls.len())..].to_vec();
                calls.iter().try_for_each(|call| self.begin_request(call))?;
                for (index, refusal) in &slice.refusals {
                    self.end_request(calls.get(*index)?.id, Err(refusal.clone()), at);
                }
                self.request_mut(*effect)?.logs.clone_from(&slice.logs);
                self.end_request(*effect, slice.result.clone()?, at)?;
            }
            _ => {}
        }
        Some(())
    }

    fn begin_step(&mut self, id: VisitId, began: Timestamp) -> Option<()> {
        let (visit, place) = (self.state.visit(id)?, self.omitted + self.steps.len());
        if place >= self.end {
            self.open_steps.remove(&id);
            return None;
        }
        self.open_steps.insert(id, place);
        self.steps.push_back(Attempt {
            cursor: self.state.cursor()?.clone(),
            name: visit.name.clone(),
            number: visit.attempt,
            revision: self.state.start.revision,
            input: visit.input.clone(),
            span: Span { began, end: None },
            requests: Vec::new(),
            bytes: 0,
        });
        Some(())
    }

    fn begin_request(&mut self, effect: &Effect) -> Option<()> {
        let owner = self.state.callers(effect).find(|caller| caller.callee().is_some()).map(|script| script.id);
        let (id, place, span) =
            (effect.id, *self.open_steps.get(&effect.id.visit)?, Span { began: effect.requested_at, end: None });
        let requests = &mut self.step_mut(place)?.requests;
        let (index, (dispatch, logs, hidden_error)) = (requests.len(), Default::default());
        requests.push(Request { id, request: effect.request.clone(), owner, dispatch, span, logs, hidden_error });
        self.open_requests.insert(id, (place, index));
        Some(())
    }

    fn end_request(&mut self, id: EffectId, result: Result<Value>, at: Timestamp) -> Option<()> {
        self.request_mut(id)?.span.end = Some((at, result));
        self.open_requests.remove(&id).map(drop)
    }

    fn step_mut(&mut self, place: usize) -> Option<&mut Attempt> {
        self.steps.get_mut(place.checked_sub(self.omitted)?)
    }

    fn request_mut(&mut self, id: EffectId) -> Option<&mut Request> {
        let (place, index) = *self.open_requests.get(&id)?;
        self.step_mut(place)?.requests.get_mut(index)
    }
}

impl<T> Span<T> {
    pub(super) fn result(&self) -> Option<&Result<T>> {
        self.end.as_ref().map(|(_, result)| result)
    }
}
