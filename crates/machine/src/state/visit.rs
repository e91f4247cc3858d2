//! One step or sub-step in progress.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::journal::{ChildReport, Cursor, Dispatch, Outcome, SubStepPlan, VisitId};
use toolwright_model::{ContentHash, Result, Text, Timestamp};

pub(crate) type Locals = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub id: VisitId,
    pub parent: Option<VisitId>,
    /// The step's id, or a sub-step's made-up one.
    pub name: String,
    pub input: Text,
    pub attempt: u32,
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
    /// An attempt asks for one effect at a time. What runs side by side is sub-steps.
    pub effects: Vec<Effect>,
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
}

impl Visit {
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
    pub(crate) fn outstanding(&self) -> Option<&Effect> {
        self.effects.last().filter(|effect| effect.result.is_none())
    }

    pub(super) fn has_sub_steps(&self) -> bool {
        self.running > 0 || !self.queue.is_empty()
    }
}

impl Effect {
    /// Whether giving up on it leaves us unable to say if it happened.
    pub fn is_unsafe_to_abandon(&self) -> bool {
        self.result.is_none()
            && match self.dispatch {
                Some(Dispatch::Outside { repeatable }) => !repeatable,
                // A child that is at work may have such an effect on its way.
                Some(Dispatch::Child(_)) => !self.report.is_idle,
                Some(Dispatch::Script(_)) | None => false,
            }
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(self.request, EffectRequest::Answer(_) | EffectRequest::Timer) || self.report.is_idle
    }
}
