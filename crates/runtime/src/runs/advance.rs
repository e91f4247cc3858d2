//! Advances one run until it ends or has to wait, and keeps the output gate.
//!
//! The gate: nothing leaves the process, be it an effect or a view of the run, until the events before it are on
//! disk. Steps that touch nothing outside their run need no flush of their own, since nobody could tell if a crash
//! made them happen again. A run of such steps is one commit.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use toolwright_machine::{Effect, Input, RunState};
use toolwright_model::journal::{Dispatch, Event, RunStart};
use toolwright_model::{Result, RunId, Scope, Timestamp};
use toolwright_store::{Commit, Halt, JournalWriter};

use super::links::{Links, Updated};
use super::stepper::Dispatched;
use super::{RunView, Runs, Stepper, status_of};
use crate::catalog::LiveIndex;
use crate::effects::{LivePort, Writes};
use crate::fresh;
use crate::storage::Backlog;
use crate::telemetry::RunSpans;

/// A busy run is flushed this often anyway. That bounds how stale its view is, and what a crash makes it repeat.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);
const FLUSH_BYTES: usize = 8 << 20;

/// While there is room, an idle run stays in memory this long for a timer or a child, to save reading it back.
const LINGER: Duration = Duration::from_secs(1);

/// How long parking waits for a request that cannot be sent again.
const PARKING_GRACE: Duration = Duration::from_secs(30);

/// How whoever schedules a run reaches it while it advances.
pub(super) struct Signals<'a> {
    /// There may be something new in its inbox.
    pub mail: &'a Notify,
    /// Store the run where it is, and return.
    pub park: &'a CancellationToken,
}

pub(super) enum Origin {
    /// With what is to be stored along with its first events.
    New(Box<RunStart>, Commit),
    Stored,
}

impl Runs {
    /// Gives the time at which the run next has work, if it has any.
    ///
    /// On an error, all that was not flushed is forgotten, and the run can be advanced again from its journal.
    pub(super) async fn advance(
        self: &Arc<Self>,
        scope: &Scope,
        id: &RunId,
        origin: Origin,
        signals: &Signals<'_>,
    ) -> Result<Option<Timestamp>> {
        let (state, writer) = match &origin {
            Origin::New(start, _) => {
                (RunState::started((**start).clone(), fresh::now()), JournalWriter::new(id.clone()))
            }
            Origin::Stored => self.restore(scope, id).await?,
        };
        let (graph, live) = (self.graph(scope, &state.start).await?, self.catalog.live(scope).await?);
        let port = LivePort {
            runs: Arc::clone(self),
            live: Arc::clone(&live),
            scope: scope.clone(),
            run: state.start.clone(),
            backlog: Backlog::default(),
        };
        let mut advancing = Advancing {
            runs: self,
            scope,
            halts: live.halts(),
            live: &live,
            links: Links::of(&state),
            stepper: Stepper::new(self, scope, &graph, state, Arc::new(port)),
            writer,
            commit: Commit::default(),
            reservations: Vec::new(),
            consumed_letters: Vec::new(),
            flush_by: None,
            admission: None,
        };
        match origin {
            Origin::New(start, commit) => {
                advancing.commit = commit;
                advancing.admission = start.call.is_none().then_some(graph.exclusive);
                advancing.stepper.apply(Event::RunStarted(start), advancing.stepper.state.created_at);
                // Otherwise it could read Storage while the run that it must not overlap is still writing.
                if graph.exclusive {
                    advancing.flush(Some(fresh::now())).await?;
                }
            }
            Origin::Stored => advancing.read_inbox().await?,
        }
        advancing.run(signals).await
    }
}

struct Advancing<'a> {
    runs: &'a Runs,
    scope: &'a Scope,
    live: &'a LiveIndex,
    halts: watch::Receiver<Vec<Halt>>,
    stepper: Stepper<'a, LivePort>,
    writer: JournalWriter,
    links: Links,
    /// What goes with the next flush.
    commit: Commit,
    /// Kept until that is on disk.
    reservations: Vec<Box<dyn Send + Sync>>,
    consumed_letters: Vec<String>,
    /// Set while there is something to flush.
    flush_by: Option<Instant>,
    /// Set until a new run's first flush, which is what admits it. It says whether the run is exclusive.
    admission: Option<bool>,
}

impl Advancing<'_> {
    async fn run(&mut self, signals: &Signals<'_>) -> Result<Option<Timestamp>> {
        let revision = self.stepper.state.start.revision;
        while self.stepper.state.ending.is_none() {
            let now = fresh::now();
            if signals.park.is_cancelled() {
                return self.park().await;
            }
            if let Some(halt) = self.live.halt_of_run(&self.stepper.state) {
                match self.hold(&halt, signals).await? {
                    ControlFlow::Break(next) => return Ok(next),
                    ControlFlow::Continue(()) => continue,
                }
            }
            let has_moved = self.stepper.feed(Input::Proceed, now) || self.dispatch(now).await?;
            // It has fallen back from a canary, and needs the other revision's graph.
            if self.stepper.state.start.revision != revision {
                return self.flush(Some(now)).await.map(|()| Some(now));
            }
            self.collect_records();
            let timer = self.stepper.state.next_timer();
            let mut due = if has_moved { Some(now) } else { timer };
            if !has_moved && self.stepper.in_flight().next().is_none() {
                let Some(until) = self.lingering(timer, now) else {
                    return self.flush(timer).await.map(|()| timer);
                };
                due = Some(until);
            }
            if self.writer.pending_bytes() >= FLUSH_BYTES || self.flush_by.is_some_and(|time| time <= Instant::now()) {
                self.flush(Some(now)).await?;
            }
            self.wait(due, signals).await?;
        }
        self.flush(None).await.map(|()| None)
    }

    /// Takes in the results of the requests that have left, one each time, and then stores the run where it is.
    async fn hold(&mut self, halt: &Halt, signals: &Signals<'_>) -> Result<ControlFlow<Option<Timestamp>>> {
        let now = Some(fresh::now());
        self.stepper.stop_code();
        if self.stepper.in_flight().next().is_some() {
            self.flush(now).await?;
            return self.wait(None, signals).await.map(ControlFlow::Continue);
        }
        self.flush(now).await?;
        let mut commit = Commit::default();
        commit.hold_run(self.scope, &self.stepper.state.start.run_id, halt);
        self.runs.store.commit(commit).await?;
        Ok(ControlFlow::Break(now.filter(|_| self.live.halt_of_run(&self.stepper.state).as_ref() != Some(halt))))
    }

    /// Until when an idle run is worth keeping in memory, if it is.
    fn lingering(&self, timer: Option<Timestamp>, now: Timestamp) -> Option<Timestamp> {
        let state = &self.stepper.state;
        let patience = state.updated_at.plus_millis(LINGER.as_millis() as u64);
        let for_timer = timer.filter(|due| due.since(now) <= LINGER);
        let for_child = (!state.is_idle() && patience > now).then_some(patience);
        for_timer.into_iter().chain(for_child).min().filter(|_| !self.runs.driver.is_crowded())
    }

    /// Whether that gave the machine a move to make.
    async fn dispatch(&mut self, now: Timestamp) -> Result<bool> {
        if self.reservations.is_empty() {
            self.stepper.release_keys();
        }
        let Dispatched { jobs, children, writes, must_flush, has_settled } =
            self.stepper.dispatch(usize::MAX, now).await?;
        let leaves = must_flush
            || !children.is_empty()
            || jobs.iter().any(|job| matches!(job.effect.dispatch, Some(Dispatch::Outside { .. })));
        self.links.expect_children(children);
        if let Some(Writes { commit, reservation, .. }) = writes {
            self.commit.extend(commit);
            // A cancellation takes a moment to come down from the top, and nothing may be written in that moment.
            self.stepper.state.start.parent.iter().for_each(|parent| self.commit.require_unfinished(&parent.root));
            self.reservations.push(reservation);
        }
        if leaves {
            self.flush(Some(now)).await?;
        }
        self.stepper.launch(jobs);
        Ok(has_settled || must_flush)
    }

    /// Until `due`, or until something happens. It looks for mail even when there is no time to wait.
    async fn wait(&mut self, due: Option<Timestamp>, signals: &Signals<'_>) -> Result<()> {
        let timer = async {
            match due.map(|due| due.since(fresh::now())) {
                Some(Duration::ZERO) => tokio::task::coop::consume_budget().await,
                Some(delay) => sleep(delay).await,
                None => std::future::pending().await,
            }
        };
        let flush_by = self.flush_by;
        tokio::select! {
            biased;
            () = signals.mail.notified() => self.read_inbox().await?,
            input = self.stepper.finished() => {
                let input = input?;
                // Among nodes a flush can lose a race, and this result must not be lost with it.
                if let Input::Settled(id, _) = &input
                    && self.runs.store.is_shared()
                    && self.stepper.state.outstanding(*id).is_some_and(Effect::is_unsafe_to_abandon)
                {
                    self.flush_by = Some(Instant::now());
                }
                self.stepper.feed(input, fresh::now());
            }
            () = timer => {}
            () = async { sleep_until(flush_by.unwrap_or_else(Instant::now)).await }, if flush_by.is_some() => {}
            () = signals.park.cancelled() => {}
            _ = self.halts.changed() => {}
        }
        Ok(())
    }

    /// What is safe to repeat is abandoned. For the rest, a result is worth waiting for.
    async fn park(&mut self) -> Result<Option<Timestamp>> {
        let settle = async {
            while self.stepper.in_flight().any(Effect::is_unsafe_to_abandon)
                && let Ok(input) = self.stepper.finished().await
            {
                self.stepper.feed(input, fresh::now());
            }
        };
        _ = timeout(PARKING_GRACE, settle).await;
        let now = Some(fresh::now());
        self.flush(now).await.map(|()| now)
    }

    async fn read_inbox(&mut self) -> Result<()> {
        let now = fresh::now();
        for letter in self.runs.store.letters(&self.stepper.state.start.run_id).await? {
            if !self.consumed_letters.contains(&letter.id) {
                self.links.note_message(&letter.message);
                self.stepper.feed(Input::Message(letter.message), now);
                self.consumed_letters.push(letter.id);
            }
        }
        Ok(())
    }

    fn collect_records(&mut self) {
        for record in self.stepper.records.drain(..) {
            self.writer.push(&record);
            self.links.note_event(&record.event, &self.stepper.state);
            self.flush_by.get_or_insert_with(|| Instant::now() + FLUSH_INTERVAL);
        }
    }

    /// Stores the new events together with `wake`, the time at which the run is to be taken up if this process dies.
    async fn flush(&mut self, wake: Option<Timestamp>) -> Result<()> {
        self.collect_records();
        let (state, mut commit) = (&self.stepper.state, std::mem::take(&mut self.commit));
        let id = &state.start.run_id;
        self.writer.append_to(&mut commit, self.scope, &state.start, status_of(state), state.updated_at);
        self.admission.take().into_iter().for_each(|is_exclusive| commit.admit_run(self.scope, id, is_exclusive));
        self.writer.offer_snapshot(&mut commit, RunState::SNAPSHOT_FORMAT, state);
        commit.set_wake(self.scope, id, wake);
        self.consumed_letters.drain(..).for_each(|letter| commit.consume(id, &letter));
        let Updated { woken, calls } = self.links.update(&mut commit, self.scope, state, &self.runs.notifier);
        self.runs.calls.recorder.flush_for_peers().await;
        self.runs.store.commit(commit).await?;

        self.flush_by = None;
        self.reservations.clear();
        self.runs.watchers.publish(id, self.writer.stored_length(), || RunView::within(self.live, state));
        self.stepper.spans.iter_mut().for_each(RunSpans::send_ended);
        calls.iter().for_each(|call| self.runs.calls.recorder.metrics.count_call(self.scope, call));
        let (monitor, served) = (&self.runs.calls.recorder.monitor, calls.iter().filter(|call| call.is_released));
        served.for_each(|call| monitor.notice(self.scope, &call.pin(), &call.call_id));
        woken.iter().for_each(|(other, urgency)| self.runs.driver.wake(self.scope, other, *urgency));
        self.stepper.release_keys();
        Ok(())
    }
}
