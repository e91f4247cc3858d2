//! What a run's events add up to, and what can be read off that.

mod fold;
mod frame;
mod stage;
mod task;
mod variables;
mod visit;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolwright_model::call::CallReport;
use toolwright_model::conversation::ChatMessage;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::{Answer, Turn};
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Cursor, Dispatch, Event, HeldSignal, Outcome, Record, RunStart, VisitId};
use toolwright_model::task::{Move, OpenTask};
use toolwright_model::wait::OpenWait;
use toolwright_model::{EntryId, Error, Result, Text, Timestamp};

pub(crate) use self::stage::StageState;
pub use self::task::{Receipt, Task};
pub(crate) use self::variables::{StepResult, Variables};
pub use self::visit::{Effect, Visit};
pub(crate) use self::visit::{Locals, Phase, Work};

/// Serialized only as a snapshot, which may always be thrown away and folded again from the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunState {
    pub start: RunStart,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// The ids of the latest top-level steps visited.
    pub path: VecDeque<String>,
    /// The run's output or its failure, once it has ended.
    pub ending: Option<Result<Text>>,
    /// Something in the current step may have happened without our hearing of it, so the step must not be repeated.
    pub has_unknown_effect: bool,
    /// The same, of any step so far.
    pub had_unknown_effect: bool,
    /// It has done something that could be seen from outside it, so it cannot start over.
    pub(crate) has_acted: bool,
    /// How a client ended the last Agent task, until the next begins. It may ask again, if it missed the reply.
    pub closed_task: Option<(OpenTask, Move)>,
    /// Present once a run that is a call has its output.
    pub call_report: Option<CallReport>,
    /// Present from the moment that a stage with a State is entered.
    pub(crate) stage: Option<StageState>,
    /// The graph that has replaced the one that the run started on, and its input.
    pub(crate) replacement: Option<(Arc<Graph>, Text)>,
    /// The current or last top-level step, which is the first, and its sub-steps that are in progress.
    pub(crate) visits: BTreeMap<VisitId, Visit>,
    pub(crate) last_visit: VisitId,
    pub(crate) variables: Variables,
    pub(crate) histories: BTreeMap<String, History>,
    pub(crate) held_signals: VecDeque<HeldSignal>,
}

/// What has been said in one role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    pub messages: VecDeque<ChatMessage>,
    bytes: usize,
}

impl RunState {
    /// Changes whenever the serialized form does, so that an older snapshot is ignored rather than misread.
    pub const SNAPSHOT_FORMAT: u32 = 5;

    /// The state after a `RunStarted` event.
    pub fn started(start: RunStart, at: Timestamp) -> Self {
        Self {
            start,
            created_at: at,
            updated_at: at,
            path: VecDeque::new(),
            ending: None,
            has_unknown_effect: false,
            had_unknown_effect: false,
            has_acted: false,
            closed_task: None,
            call_report: None,
            stage: None,
            replacement: None,
            visits: BTreeMap::new(),
            last_visit: VisitId::default(),
            variables: Variables::default(),
            histories: BTreeMap::new(),
            held_signals: VecDeque::new(),
        }
    }

    /// Folds `records` onto a snapshot or, without one, from the start of the journal.
    pub fn restore(snapshot: Option<Self>, records: impl IntoIterator<Item = Record>) -> Result<Self> {
        let mut records = records.into_iter();
        let mut state = match snapshot {
            Some(snapshot) => snapshot,
            None => match records.next() {
                Some(Record { at, event: Event::RunStarted(start) }) => Self::started(*start, at),
                _ => return Err(Error::internal("a journal does not begin with the start of its run")),
            },
        };
        records.for_each(|record| state.fold(&record));
        Ok(state)
    }

    /// The current top-level step, or the last one reached.
    pub fn cursor(&self) -> Option<&Cursor> {
        self.top().map(|visit| &visit.step)
    }

    /// The visit of [`Self::cursor`].
    pub fn current_step(&self) -> Option<VisitId> {
        self.top().map(|visit| visit.id)
    }

    /// Whether it has left the graph that it started on.
    pub fn is_replaced(&self) -> bool {
        self.replacement.is_some()
    }

    /// A step or sub-step, from the event that starts it until the one that finishes it.
    pub fn visit(&self, id: VisitId) -> Option<&Visit> {
        self.visits.get(&id)
    }

    /// The steps and sub-steps that are in the middle of an attempt.
    pub fn working_visits(&self) -> impl Iterator<Item = &Visit> {
        self.open_visits().filter(|visit| visit.work().is_some())
    }

    /// An effect of an attempt that is still in progress, settled or not.
    pub fn effect(&self, id: EffectId) -> Option<&Effect> {
        self.work(id.visit)?.effect(id).filter(|_| self.ending.is_none())
    }

    pub fn outstanding(&self, id: EffectId) -> Option<&Effect> {
        self.effect(id).filter(|effect| effect.result.is_none())
    }

    /// The effects that the run is waiting for. One that drops out of this list unsettled is to be abandoned.
    pub fn outstanding_effects(&self) -> impl Iterator<Item = &Effect> {
        self.open_visits().filter_map(Visit::work).flat_map(Work::outstanding)
    }

    /// The function whose host call an effect is, then the one that called that, and so on.
    pub fn callers(&self, effect: &Effect) -> impl Iterator<Item = &Effect> {
        let caller = |effect: &Effect| self.effect(effect.origin?.function);
        std::iter::successors(caller(effect), move |effect| caller(effect))
    }

    /// The instances, by entry and key, whose handlers are waiting for an effect: in this run and in those above it.
    pub fn keys_above(&self, effect: &Effect) -> Vec<(EntryId, String)> {
        self.callers(effect).filter_map(Effect::open_instance).chain(self.start.heritage.held_keys.clone()).collect()
    }

    /// Every host call so far under the same effect as this one, in order.
    pub fn host_calls_of(&self, id: EffectId) -> &[Effect] {
        self.work(id.visit).map_or(&[], |work| &work.host_calls)
    }

    /// All that it takes to bring the function that serves an effect to its next slice: the State that it began on,
    /// and its turns so far.
    pub fn history(&self, function: EffectId) -> Option<(Option<Text>, Vec<Turn>)> {
        let (work, frame) = (self.work(function.visit)?, self.outstanding(function)?.frame.as_ref()?);
        Some((frame.state.clone(), (0..frame.turns()).map(|index| work.turn(frame, index)).collect::<Option<_>>()?))
    }

    /// The answer of the last of those turns.
    pub fn next_answer(&self, function: EffectId) -> Option<Answer> {
        let frame = self.outstanding(function)?.frame.as_ref()?;
        self.work(function.visit)?.answer(frame, frame.turns().checked_sub(1)?)
    }

    /// When the run next has something to do, even if no effect settles.
    pub fn next_timer(&self) -> Option<Timestamp> {
        let own = self.open_visits().next().and_then(|top| match &top.phase {
            Phase::Working(work) => work.deadline,
            Phase::BackingOff { due } => Some(*due),
            Phase::Finished(_) => None,
        });
        self.outstanding_effects().filter_map(|effect| effect.deadline).chain(own).min()
    }

    /// What the run and those that it has called wait to be told, oldest first.
    pub fn open_waits(&self) -> Vec<OpenWait> {
        let mut waits = Vec::new();
        for (visit, effect) in
            self.outstanding_effects().filter_map(|effect| Some((self.visit(effect.id.visit)?, effect)))
        {
            waits.extend_from_slice(&effect.report.waits);
            if let EffectRequest::Answer(wait) = &effect.request {
                waits.push(OpenWait {
                    run_id: self.start.run_id.clone(),
                    effect: effect.id,
                    flow_name: self.start.flow_name.clone(),
                    stage_name: visit.step.stage_name.clone(),
                    step_name: visit.name.clone(),
                    wait: (**wait).clone(),
                    created_at: effect.requested_at,
                    deadline: effect.deadline,
                });
            }
        }
        waits.sort_by_key(|wait| wait.created_at);
        waits
    }

    /// Whether nothing will happen in the run until it is told something or a timer fires.
    pub fn is_idle(&self) -> bool {
        let can_move = |visit: &Visit| {
            matches!(visit.phase, Phase::Finished(_)) || self.can_start_sub_step(visit) || self.is_ready(visit)
        };
        self.open_visits().next().is_some()
            && self.outstanding_effects().all(Effect::is_idle)
            && !self.open_visits().any(can_move)
    }

    /// Whether it is idle, and someone could tell it something.
    pub fn is_waiting(&self) -> bool {
        let asks =
            |effect: &Effect| matches!(effect.request, EffectRequest::Answer(_)) || !effect.report.waits.is_empty();
        self.outstanding_effects().any(asks) && self.is_idle()
    }

    /// The size of the early signals that are being held.
    pub fn held_bytes(&self, now: Timestamp) -> usize {
        self.held_signals
            .iter()
            .filter(|held| held.until > now)
            .map(|held| held.step.len() + held.name.len() + held.reply.text.len())
            .sum()
    }

    /// Names an effect in a way that a retry of its step, or of its whole run, does not change.
    pub fn lasting_name(&self, effect: &Effect) -> String {
        let top = self.top().map_or(0, |top| top.id.0);
        let step = self.visit(effect.id.visit).map_or("", |visit| &visit.name);
        // A connector step's further effects are further tries of the same request.
        let number = if matches!(effect.request, EffectRequest::Connector(_)) { 0 } else { effect.id.sequence };
        // Each function numbers its own calls, so that it does not matter how those of several were interleaved.
        let origins = [effect].into_iter().chain(self.callers(effect)).filter_map(|call| call.origin);
        let host_call: String = origins.map(|origin| format!(".{}", origin.number)).collect();
        format!("{} {top} {number}{host_call} {step}", self.start.seed.as_str())
    }

    /// The runs that are serving the outstanding effects.
    pub fn children(&self) -> impl Iterator<Item = (EffectId, &toolwright_model::RunId)> {
        self.outstanding_effects().filter_map(|effect| match &effect.dispatch {
            Some(Dispatch::Child(child)) => Some((effect.id, child)),
            _ => None,
        })
    }

    pub(crate) fn top(&self) -> Option<&Visit> {
        self.visits.values().next()
    }

    pub(crate) fn work(&self, visit: VisitId) -> Option<&Work> {
        self.visits.get(&visit)?.work()
    }

    pub(crate) fn open_visits(&self) -> impl Iterator<Item = &Visit> {
        self.visits.values().filter(|_| self.ending.is_none())
    }

    /// Whether its step kind has a move to make: all that it asked for is done.
    pub(crate) fn is_ready(&self, visit: &Visit) -> bool {
        visit.work().is_some_and(|work| {
            !work.has_sub_steps() && work.outstanding().next().is_none() && !self.awaits_cache(visit, work)
        })
    }

    pub(crate) fn can_start_sub_step(&self, visit: &Visit) -> bool {
        /// Nested fan-outs multiply. Past this many open steps, each runs its sub-steps one at a time.
        const CROWD: usize = 1_024;
        let room = |work: &Work| if self.visits.len() < CROWD { work.concurrency } else { 1 };
        visit.work().is_some_and(|work| !work.queue.is_empty() && work.running < room(work))
    }

    /// What the next top-level step gets unless its `StepStarted` says otherwise.
    pub(crate) fn next_input(&self) -> Text {
        self.stage.as_ref().map_or_else(|| self.latest_output().clone(), StageState::text)
    }

    fn latest_output(&self) -> &Text {
        match self.top() {
            None => self.replacement.as_ref().map_or(&self.start.input, |(_, input)| input),
            Some(Visit { phase: Phase::Finished(Outcome { output: Some(output), .. }), .. }) => output,
            Some(visit) => &visit.input,
        }
    }

    /// How many bytes the variables, the conversations and the host calls hold.
    pub(crate) fn size(&self) -> usize {
        let host_calls = self.visits.values().filter_map(Visit::work).map(|work| work.host_call_bytes);
        self.variables.size() + self.histories.values().map(|history| history.bytes).chain(host_calls).sum::<usize>()
    }

    /// Whether another step is already working out the value for the key that this one claimed.
    fn awaits_cache(&self, visit: &Visit, work: &Work) -> bool {
        if work.cache_claim.is_none() || !work.finished.is_empty() {
            return false;
        }
        let mut ancestors = std::iter::successors(Some(visit), |visit| self.visit(visit.parent?)).skip(1);
        // One that is itself filling a key never waits, so two steps cannot end up waiting for each other.
        ancestors.all(|ancestor| ancestor.work().is_none_or(|work| work.cache_claim.is_none()))
            && self.visits.values().filter_map(Visit::work).any(|other| {
                other.cache_claim == work.cache_claim && (other.has_sub_steps() || !other.finished.is_empty())
            })
    }
}
