//! What a flush writes besides the journal: the run's open waits and keys, and its dealings with the runs above and below it.
//!
//! All of it goes in the same commit as the events that it follows from, so each thing happens exactly once.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::Value;
use toolwright_machine::RunState;
use toolwright_model::effect::EffectId;
use toolwright_model::journal::{ChildReport, Event, HeldSignal, Message, Record, RunStart};
use toolwright_model::wait::OpenWait;
use toolwright_model::{EntryId, Error, ErrorCode, Result, Revision, RunId, Scope, Text, trigger};
use toolwright_store::instances::Instance;
use toolwright_store::{CallRecord, Commit, Counts, JournalWriter, Letter, RunStatus};

use super::driver::Urgency;
use super::record::{record_of, record_of_canary};
use crate::behaviors::park_run;
use crate::notices::{News, Notifier};
use crate::{PendingAction, fresh};

/// A parent is not told of a sleep that is shorter than this.
const SHORTEST_REPORTED_SLEEP: Duration = Duration::from_secs(1);

/// What the store already reflects, and what is yet to be sent.
pub(super) struct Links {
    own_waits: HashSet<String>,
    /// The instances that its handlers have open, by entry and key, with their counts of events.
    held_keys: HashSet<((EntryId, String), u64)>,
    /// As the parent was last told.
    report: ChildReport,
    children: HashMap<EffectId, RunId>,
    has_ended: bool,
    unborn: Vec<RunStart>,
    unsent: Vec<(RunId, Message)>,
    /// The revision that it is stored as being on.
    revision: Revision,
    unrecorded: Option<CallRecord>,
}

/// What is left to do once a commit is on disk.
pub(super) struct Updated {
    pub woken: Vec<(RunId, Urgency)>,
    /// For the monitor.
    pub calls: Vec<CallRecord>,
}

impl Links {
    pub(super) fn of(state: &RunState) -> Self {
        let waits = state.open_waits();
        let is_brief = || state.next_timer().is_some_and(|due| due.since(state.updated_at) <= SHORTEST_REPORTED_SLEEP);
        Self {
            own_waits: waits.iter().filter(|wait| wait.run_id == state.start.run_id).map(OpenWait::id).collect(),
            held_keys: (state.outstanding_effects())
                .filter(|effect| effect.callee().is_some_and(|callee| callee.is_released))
                .filter_map(|effect| effect.open_instance().zip(effect.state_version))
                .collect(),
            report: ChildReport {
                is_idle: state.is_idle() && (!waits.is_empty() || !is_brief()),
                had_unknown_effect: state.had_unknown_effect,
                waits,
            },
            children: state.children().map(|(effect, child)| (effect, child.clone())).collect(),
            has_ended: state.ending.is_some(),
            unborn: Vec::new(),
            unsent: Vec::new(),
            revision: state.start.revision,
            unrecorded: None,
        }
    }

    pub(super) fn expect_children(&mut self, children: Vec<RunStart>) {
        self.unborn.extend(children);
    }

    /// A child that has sent its ending needs no cancelling.
    pub(super) fn note_message(&mut self, message: &Message) {
        if let Message::Settle { effect, .. } = message {
            self.children.remove(effect);
        }
    }

    pub(super) fn note_event(&mut self, event: &Event, state: &RunState) {
        match event {
            Event::SignalForwarded { to, signal, .. } => {
                let HeldSignal { step, name, reply, .. } = signal.clone();
                self.unsent.push((to.clone(), Message::Signal { step, name, reply }));
            }
            Event::FellBack { error } => self.unrecorded = record_of_canary(state, self.revision, error),
            _ => {}
        }
    }

    /// Brings the store up to `state`.
    pub(super) fn update(
        &mut self,
        commit: &mut Commit,
        scope: &Scope,
        state: &RunState,
        notifier: &Notifier,
    ) -> Updated {
        let (run, now) = (&state.start, fresh::now());
        let before = std::mem::replace(self, Self::of(state));
        before.own_waits.difference(&self.own_waits).for_each(|id| commit.close_wait(&run.run_id, id));
        let is_new = |id: &String| self.own_waits.contains(id) && !before.own_waits.contains(id);
        for wait in self.report.waits.iter().filter(|wait| is_new(&wait.id())) {
            let (action, top) = (PendingAction::of(wait.clone()), run.parent.as_ref().map(|parent| &parent.root));
            let question_of = action.iter().any(PendingAction::is_question).then(|| top.unwrap_or(&run.run_id));
            commit.open_wait(scope, &run.run_id, &wait.id(), question_of);
            action.into_iter().for_each(|action| notifier.add(commit, scope, || News::wait(action)));
        }
        let (was_held, is_held, id) = (&before.held_keys, &self.held_keys, &run.run_id);
        was_held.difference(is_held).for_each(|((entry, key), _)| commit.release_key(scope, entry, key, id));
        is_held
            .difference(was_held)
            .for_each(|((entry, key), version)| commit.hold_key(Instance { scope, entry, key }, *version, id));

        let mut letters = before.unsent;
        for (_, child) in before.children.into_iter().filter(|(effect, _)| !self.children.contains_key(effect)) {
            let reason = format!("{}, which called this run, no longer needs it", run.run_id);
            letters.push((child, Message::Cancel { reason }));
        }
        let ending = state.ending.as_ref().filter(|_| !before.has_ended);
        ending.iter().for_each(|ending| conclude(commit, scope, run, ending, notifier));
        let calls: Vec<_> =
            before.unrecorded.into_iter().chain(ending.and_then(|ending| record_of(state, ending))).collect();
        for call in &calls {
            commit.record_call(scope, call);
            commit.count_calls(scope, &call.pin(), Counts::default().with(call));
        }
        if let Some(parent) = &run.parent {
            let effect = parent.effect;
            let report =
                (before.report != self.report).then(|| Message::Report { effect, report: self.report.clone() });
            let result = ending.map(|ending| Message::Settle { effect, result: result_for_parent(ending) });
            letters.extend(report.into_iter().chain(result).map(|message| (parent.run_id.clone(), message)));
        }

        let mut woken = Vec::new();
        for (recipient, message) in letters {
            commit.post(scope, &recipient, &Letter { id: fresh::id("MAIL"), message }, now);
            woken.push((recipient, Urgency::Mail));
        }
        for child in before.unborn {
            let mut journal = JournalWriter::new(child.run_id.clone());
            journal.push(&Record { at: now, event: Event::RunStarted(Box::new(child.clone())) });
            journal.append_to(commit, scope, &child, RunStatus::Running, now);
            commit.set_wake(scope, &child.run_id, Some(now));
            child.parent.iter().for_each(|parent| commit.count_descendant(&parent.root));
            woken.push((child.run_id, Urgency::Routine));
        }
        Updated { woken, calls }
    }
}

fn conclude(commit: &mut Commit, scope: &Scope, run: &RunStart, ending: &Result<Text>, notifier: &Notifier) {
    commit.forget_run_secrets(&run.run_id);
    if let Err(error) = ending {
        park_run(commit, scope, run, error);
        if error.code != ErrorCode::RunStopped && !trigger::facts(&run.variables).is_empty() {
            notifier.add(commit, scope, || News::failure(Some(&run.run_id), &run.pin(), &run.variables, error));
        }
    }
}

fn result_for_parent(ending: &Result<Text>) -> Result<Value> {
    ending.clone().map(|output| Value::from(&*output)).map_err(|error| match error.code {
        // Only the run that was cancelled is stopped. To its parent, that is a step that failed.
        ErrorCode::RunStopped => Error { code: ErrorCode::StepExecutionFailed, ..error },
        _ => error,
    })
}
