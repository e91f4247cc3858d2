//! What a run's events add up to.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::effect::{EffectId, EffectRequest, Pin};
use toolwright_model::journal::{Cursor, Event, Outcome, Record, RunStart, VisitId};
use toolwright_model::{Error, Result, Text, Timestamp};

use crate::variables::Variables;

/// How many of the latest steps a state remembers. The journal has them all.
const PATH_LENGTH: usize = 1_000;

/// Serialized only as a snapshot, which may always be thrown away and folded again from the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunState {
    pub start: RunStart,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// The ids of the latest steps visited.
    pub path: VecDeque<String>,
    /// The run's output or its failure, once it has ended.
    pub ending: Option<Result<Text>>,
    /// The current visit, or the last.
    pub(crate) visit: Option<Visit>,
    pub(crate) variables: Variables,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub id: VisitId,
    pub step: Cursor,
    pub input: Text,
    pub attempt: u32,
    pub phase: Phase,
}

/// | From         | Event            | To           |
/// | ------------ | ---------------- | ------------ |
/// |              | `StepStarted`    | `Working`    |
/// | `Working`    | `Effect…`        | `Working`    |
/// | `Working`    | `StepFinished`   | `Finished`   |
/// | `Finished`   | `RetryScheduled` | `BackingOff` |
/// | `BackingOff` | `StepRetried`    | `Working`    |
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Working { deadline: Option<Timestamp>, effects: Vec<Effect> },
    Finished(Outcome),
    BackingOff { due: Timestamp },
}

/// A request of the current attempt, and how far it has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub id: EffectId,
    pub request: EffectRequest,
    pub requested_at: Timestamp,
    pub pin: Option<Pin>,
    pub(crate) result: Option<Result<Value>>,
}

impl RunState {
    /// Changes whenever the serialized form does, so that an older snapshot is ignored rather than misread.
    pub const SNAPSHOT_FORMAT: u32 = 1;

    /// The state after a `RunStarted` event.
    pub fn started(start: RunStart, at: Timestamp) -> Self {
        Self {
            start,
            created_at: at,
            updated_at: at,
            path: VecDeque::new(),
            ending: None,
            visit: None,
            variables: Variables::default(),
        }
    }

    /// Folds `records` onto a snapshot or, without one, from the start of the journal.
    pub fn restore(snapshot: Option<Self>, records: impl IntoIterator<Item = Record>) -> Result<Self> {
        let mut records = records.into_iter();
        let mut state = match snapshot {
            Some(snapshot) => snapshot,
            None => match records.next() {
                Some(Record { at, event: Event::RunStarted(start) }) => Self::started(start, at),
                _ => return Err(Error::internal("a journal does not begin with the start of its run")),
            },
        };
        records.for_each(|record| state.fold(&record));
        Ok(state)
    }

    pub fn fold(&mut self, record: &Record) {
        self.updated_at = record.at;
        match &record.event {
            Event::RunStarted(start) => *self = Self::started(start.clone(), record.at),
            Event::StepStarted { visit, step, input, deadline } => {
                if self.path.len() == PATH_LENGTH {
                    self.path.pop_front();
                }
                self.path.push_back(step.step_name.clone());
                let input = input.clone().unwrap_or_else(|| self.latest_output().clone());
                let phase = Phase::Working { deadline: *deadline, effects: Vec::new() };
                self.visit = Some(Visit { id: *visit, step: step.clone(), input, attempt: 1, phase });
            }
            Event::EffectRequested { effect, request } => {
                if let Some(effects) = self.effects_mut() {
                    let (request, requested_at) = (request.clone(), record.at);
                    effects.push(Effect { id: *effect, request, requested_at, pin: None, result: None });
                }
            }
            Event::EffectPinned { effect, pin } => {
                if let Some(effect) = self.effect_mut(*effect) {
                    effect.pin = Some(pin.clone());
                }
            }
            Event::EffectSettled { effect, result } => {
                if let Some(effect) = self.effect_mut(*effect) {
                    effect.result = Some(result.clone());
                }
            }
            Event::StepFinished { outcome, .. } => {
                if let Some(visit) = &mut self.visit {
                    self.variables.record(&visit.step.step_name, &visit.input, outcome);
                    visit.phase = Phase::Finished(outcome.clone());
                }
            }
            Event::RetryScheduled { due, .. } => {
                if let Some(visit) = &mut self.visit {
                    visit.phase = Phase::BackingOff { due: *due };
                }
            }
            Event::StepRetried { deadline, .. } => {
                if let Some(visit) = &mut self.visit {
                    visit.attempt += 1;
                    visit.phase = Phase::Working { deadline: *deadline, effects: Vec::new() };
                }
            }
            Event::RunCompleted { output } => {
                self.ending = Some(Ok(output.clone().unwrap_or_else(|| self.latest_output().clone())));
            }
            Event::RunFailed { error } => self.ending = Some(Err(error.clone())),
        }
    }

    /// The current step, or the last one reached.
    pub fn cursor(&self) -> Option<&Cursor> {
        self.visit.as_ref().map(|visit| &visit.step)
    }

    /// The effects that the run is waiting for. One that drops out of this list unsettled is to be abandoned.
    pub fn outstanding_effects(&self) -> impl Iterator<Item = &Effect> {
        let effects = match self.open_phase() {
            Some(Phase::Working { effects, .. }) => effects.as_slice(),
            _ => &[],
        };
        effects.iter().filter(|effect| effect.result.is_none())
    }

    /// When the run next has something to do, even if no effect settles.
    pub fn next_timer(&self) -> Option<Timestamp> {
        match self.open_phase()? {
            Phase::Working { deadline, .. } => *deadline,
            Phase::BackingOff { due } => Some(*due),
            Phase::Finished(_) => None,
        }
    }

    /// What the next step gets unless its `StepStarted` says otherwise.
    pub(crate) fn latest_output(&self) -> &Text {
        match &self.visit {
            None => &self.start.input,
            Some(Visit { phase: Phase::Finished(Outcome { output: Some(output), .. }), .. }) => output,
            Some(visit) => &visit.input,
        }
    }

    fn open_phase(&self) -> Option<&Phase> {
        self.visit.as_ref().filter(|_| self.ending.is_none()).map(|visit| &visit.phase)
    }

    fn effects_mut(&mut self) -> Option<&mut Vec<Effect>> {
        match &mut self.visit.as_mut()?.phase {
            Phase::Working { effects, .. } => Some(effects),
            Phase::Finished(_) | Phase::BackingOff { .. } => None,
        }
    }

    fn effect_mut(&mut self, id: EffectId) -> Option<&mut Effect> {
        self.effects_mut()?.get_mut(id.sequence as usize)
    }
}
