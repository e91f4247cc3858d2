//! What a flush writes besides the journal: the run's open waits, and its dealings with the runs above and below it.
//!
//! All of it goes in the same commit as the events that it follows from, so each thing happens exactly once.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use toolwright_machine::RunState;
use toolwright_model::effect::EffectId;
use toolwright_model::journal::{Event, Message, Record, RunStart};
use toolwright_model::wait::OpenWait;
use toolwright_model::{Error, ErrorCode, Result, Revision, RunId, Scope, Text};
use toolwright_store::{Commit, JournalWriter, Letter, RunStatus, Verdict};

use crate::calls::verdict_on;
use crate::fresh;

/// What the store already reflects.
pub(super) struct Links {
    own_waits: HashSet<String>,
    /// As the parent was last told.
    reported_waits: Vec<OpenWait>,
    children: HashMap<EffectId, RunId>,
    has_ended: bool,
    unborn: Vec<RunStart>,
}

impl Links {
    pub(super) fn of(state: &RunState) -> Self {
        Self {
            own_waits: own_waits(state),
            reported_waits: reported_waits(state),
            children: state.children().map(|(effect, child)| (effect, child.clone())).collect(),
            has_ended: state.ending.is_some(),
            unborn: Vec::new(),
        }
    }

    pub(super) fn expect_children(&mut self, children: Vec<RunStart>) {
        self.unborn.extend(children);
    }

    /// A child that has sent its ending needs no cancelling.
    pub(super) fn note(&mut self, message: &Message) {
        if let Message::Settle { effect, .. } = message {
            self.children.remove(effect);
        }
    }

    /// Brings the store up to `state`. Gives the runs to wake once `commit` is on disk.
    pub(super) fn update(&mut self, commit: &mut Commit, scope: &Scope, state: &RunState) -> Vec<RunId> {
        let (run, now) = (&state.start, fresh::now());
        let before = std::mem::replace(self, Self::of(state));
        before.own_waits.difference(&self.own_waits).for_each(|id| commit.close_wait(&run.run_id, id));
        self.own_waits.difference(&before.own_waits).for_each(|id| commit.open_wait(scope, &run.run_id, id));

        let mut letters = Vec::new();
        for (_, child) in before.children.into_iter().filter(|(effect, _)| !self.children.contains_key(effect)) {
            letters.push((
                child,
                Message::Cancel { reason: format!("{}, which called this run, no longer needs it", run.run_id) },
            ));
        }
        if let Some(ending) = state.ending.as_ref().filter(|_| !before.has_ended) {
            conclude(commit, scope, run, ending);
            let result = result_for_parent(ending, state.has_unknown_effect);
            letters.extend(run.parent.iter().map(|parent| {
                (parent.run_id.clone(), Message::Settle { effect: parent.effect, result: result.clone() })
            }));
        } else if let Some(parent) = run.parent.as_ref().filter(|_| before.reported_waits != self.reported_waits) {
            letters.push((
                parent.run_id.clone(),
                Message::ChildWaiting { effect: parent.effect, waits: self.reported_waits.clone() },
            ));
        }

        let mut woken = Vec::new();
        for (recipient, message) in letters {
            commit.post(scope, &recipient, &Letter { id: fresh::id("MAIL"), message }, now);
            woken.push(recipient);
        }
        for child in before.unborn {
            let mut journal = JournalWriter::new(child.run_id.clone());
            journal.push(&Record { at: now, event: Event::RunStarted(Box::new(child.clone())) });
            journal.append_to(commit, scope, &child, RunStatus::Running, now);
            commit.set_wake(scope, &child.run_id, Some(now));
            child.parent.iter().for_each(|parent| commit.count_descendant(&parent.root));
            woken.push(child.run_id);
        }
        woken
    }
}

fn conclude(commit: &mut Commit, scope: &Scope, run: &RunStart, ending: &Result<Text>) {
    commit.forget_run_secrets(&run.run_id);
    if run.revision != Revision::INLINE {
        let has_failed = ending.as_ref().is_err_and(|error| verdict_on(error) == Verdict::Failed);
        commit.count_calls(scope, &run.flow_name, run.revision, 1, has_failed.into());
    }
}

fn result_for_parent(ending: &Result<Text>, has_unknown_effect: bool) -> Result<Value> {
    ending.clone().map(|output| Value::from(&*output)).map_err(|error| match error.code {
        // The parent must not run it again, whatever else went wrong in it.
        _ if has_unknown_effect => Error { code: ErrorCode::EffectUnknown, ..error },
        // Only the run that was cancelled is stopped. To its parent, that is a step that failed.
        ErrorCode::RunStopped => Error { code: ErrorCode::StepExecutionFailed, ..error },
        _ => error,
    })
}

fn own_waits(state: &RunState) -> HashSet<String> {
    state.open_waits().iter().filter(|wait| wait.run_id == state.start.run_id).map(OpenWait::id).collect()
}

/// A parent hears of waits only once the child has nothing else to do, so that it too is `waiting` only then.
fn reported_waits(state: &RunState) -> Vec<OpenWait> {
    if state.start.parent.is_some() && state.is_waiting() { state.open_waits() } else { Vec::new() }
}
