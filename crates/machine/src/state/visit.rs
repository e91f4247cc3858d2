//! One step or sub-step in progress.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::call::Callee;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::journal::{ChildReport, Cursor, Dispatch, Outcome, Part, SubStepPlan, VisitId};
use toolwright_model::{ContentHash, EntryId, Result, Text, Timestamp};

use super::frame::{Frame, Origin};

pub(crate) type Locals = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub id: VisitId,
    pub parent: Option<VisitId>,
    /// The step's id, or a sub-step's made-up one.
    pub name: String,
    pub input: Text,
    pub attempt: u32,
    /// Of that attempt.
    pub began_at: Timestamp,
    /// The top-level step that it is, or is a part of.
    pub(crate) step: Cursor,
    /// The way from that step's action down to this one's.
    pub(crate) slots: Vec<usize>,
    /// Absent means the top-level step's.
    pub(crate) role: Option<String>,
    pub(crate) locals: Locals,
    pub(crate) phase: Phase,
}

/// A sub-step is only ever `Working`: when it finishes, it is gone.
///
/// | From         | Event            | To           |
/// | ------------ | ---------------- | ------------ |
/// |              | `StepStarted`    | `Working`    |
/// | `Working`    | `StepFinished`   | `Finished`   |
/// | `Finished`   | `RetryScheduled` | `BackingOff` |
/// | `BackingOff` | `StepRetried`    | `Working`    |
/// | any          | `RunRetried`     | `Working`    |
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Working(Work),
    Finished(Outcome),
    BackingOff { due: Timestamp },
}

/// All that one attempt has done so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub deadline: Option<Timestamp>,
    /// An attempt asks for one effect at a time. What runs side by side is sub-steps, and host calls.
    pub effects: Vec<Effect>,
    /// Those of the functions that serve the last effect. They are forgotten once it is settled.
    pub host_calls: Vec<Effect>,
    /// The places of those that are not settled.
    pub open_calls: BTreeSet<u32>,
    pub host_call_bytes: usize,
    pub queue: VecDeque<SubStepPlan>,
    pub concurrency: u64,
    pub is_race: bool,
    pub running: u64,
    /// The names of its sub-steps, in the order that they finished. Their results are among the variables.
    pub finished: Vec<String>,
    /// How many of its exchanges with a model are in the role's history.
    pub remembered: usize,
    pub cache_claim: Option<ContentHash>,
}

/// A request, and how far it has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub id: EffectId,
    pub request: EffectRequest,
    pub requested_at: Timestamp,
    pub deadline: Option<Timestamp>,
    pub dispatch: Option<Dispatch>,
    /// From the run that serves it, if one does.
    pub(crate) report: ChildReport,
    pub(crate) result: Option<Result<Value>>,
    pub(crate) settled_at: Option<Timestamp>,
    /// Present while a function serves it.
    pub(crate) frame: Option<Box<Frame>>,
    /// Present if it is a host call.
    pub(crate) origin: Option<Origin>,
    /// For a command: how many events its instance had when it was opened, and then when it was committed to.
    pub state_version: Option<u64>,
    /// It, or a host call under it, has done something that could be seen from outside.
    pub(crate) has_acted: bool,
    /// A revision has had it already, so it is not for a canary.
    pub is_restarted: bool,
}

impl Visit {
    /// Whether it is a step or a sub-step itself, and not what goes before or after one in a stage.
    pub fn is_main(&self) -> bool {
        self.step.part == Part::Main
    }

    pub(crate) fn work(&self) -> Option<&Work> {
        match &self.phase {
            Phase::Working(work) => Some(work),
            Phase::Finished(_) | Phase::BackingOff { .. } => None,
        }
    }

    pub(super) fn work_mut(&mut self) -> Option<&mut Work> {
        match &mut self.phase {
            Phase::Working(work) => Some(work),
            Phase::Finished(_) | Phase::BackingOff { .. } => None,
        }
    }
}

impl Phase {
    pub(super) fn working(deadline: Option<Timestamp>) -> Self {
        Self::Working(Work { deadline, ..Work::default() })
    }
}

impl Work {
    pub(crate) fn outstanding(&self) -> impl Iterator<Item = &Effect> {
        let host_calls = self.open_calls.iter().filter_map(|place| self.host_calls.get(*place as usize));
        self.effects.last().filter(|effect| effect.result.is_none()).into_iter().chain(host_calls)
    }

    pub(crate) fn effect(&self, id: EffectId) -> Option<&Effect> {
        let found = match id.host_call {
            None => self.effects.get(id.sequence as usize),
            Some(index) => self.host_calls.get(index as usize),
        };
        found.filter(|effect| effect.id == id)
    }

    pub(super) fn effect_mut(&mut self, id: EffectId) -> Option<&mut Effect> {
        match id.host_call {
            None => self.effects.get_mut(id.sequence as usize),
            Some(index) => self.host_calls.get_mut(index as usize),
        }
    }

    pub(super) fn has_sub_steps(&self) -> bool {
        self.running > 0 || !self.queue.is_empty()
    }
}

impl Effect {
    pub(super) fn requested(id: EffectId, request: EffectRequest, at: Timestamp, deadline: Option<Timestamp>) -> Self {
        Self {
            id,
            request,
            requested_at: at,
            deadline,
            dispatch: None,
            report: ChildReport::default(),
            result: None,
            settled_at: None,
            frame: None,
            origin: None,
            state_version: None,
            has_acted: false,
            is_restarted: false,
        }
    }

    /// Whether a function serves it, which is run slice by slice and not performed.
    pub fn is_function(&self) -> bool {
        self.frame.is_some()
    }

    /// The script that serves it slice by slice, if one does.
    pub fn callee(&self) -> Option<&Callee> {
        if let Some(Dispatch::Frame(callee)) = &self.dispatch { Some(callee) } else { None }
    }

    /// The key of the instance that the command which serves it has opened, and has not yet committed to.
    pub fn open_key(&self) -> Option<&str> {
        self.frame.as_ref()?.open_key.as_deref()
    }

    /// That instance, by entry and key.
    pub fn open_instance(&self) -> Option<(EntryId, String)> {
        Some((self.callee()?.pin.entry.clone(), self.open_key()?.into()))
    }

    /// Whether a function serves it, and waits for its host calls.
    pub fn is_blocked(&self) -> bool {
        self.frame.as_ref().is_some_and(|frame| !frame.can_go_on())
    }

    /// Whether giving up on it leaves us unable to say if it happened.
    pub fn is_unsafe_to_abandon(&self) -> bool {
        self.result.is_none()
            && match self.dispatch {
                Some(Dispatch::Outside { repeatable }) => !repeatable,
                // A child that is at work may have such an effect on its way.
                Some(Dispatch::Child(_)) => !self.report.is_idle,
                Some(Dispatch::Script(_) | Dispatch::Frame(_) | Dispatch::Package) | None => false,
            }
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(self.request, EffectRequest::Answer(_) | EffectRequest::Timer)
            || self.report.is_idle
            || self.is_blocked()
    }
}
