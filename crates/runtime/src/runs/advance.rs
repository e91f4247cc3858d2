//! Advances one run until it ends or has to wait, and keeps the output gate.
//!
//! The gate: nothing leaves the process, be it an effect or a view of the run, until the events before it are on
//! disk. Steps that touch nothing outside their run need no flush of their own, since nobody could tell if a crash
//! made them happen again. A run of such steps is one commit.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use toolwright_machine::{Input, RunState};
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Event, RunStart};
use toolwright_model::{Result, RunId, Scope, Timestamp};
use toolwright_store::{Commit, JournalWriter, Verdict};

use super::{RunView, Runs, Stepper, status_of};
use crate::calls::verdict_on;
use crate::effects::LivePort;
use crate::fresh;

/// A busy run is flushed this often anyway. That bounds how stale its view is, and what a crash makes it repeat.
const FLUSH_INTERVAL: Duration = Duration::from_millis(25);
const FLUSH_BYTES: usize = 8 << 20;

/// A run whose next timer is nearer than this stays in memory for it.
const LINGER: Duration = Duration::from_secs(1);

/// How whoever schedules a run reaches it while it advances.
pub(super) struct Signals<'a> {
    /// There may be something new in its inbox.
    pub mail: &'a Notify,
    /// Store the run where it is, and return.
    pub park: &'a CancellationToken,
}

pub(super) enum Origin {
    New(RunStart),
    Stored,
}

impl Runs {
    /// Gives the time at which the run next has work, if it has any.
    ///
    /// On an error, all that was not flushed is forgotten, and the run can be advanced again from its journal.
    pub(super) async fn advance(
        &self,
        scope: &Scope,
        id: &RunId,
        origin: Origin,
        signals: &Signals<'_>,
    ) -> Result<Option<Timestamp>> {
        let (state, writer) = match &origin {
            Origin::New(start) => (RunState::started(start.clone(), fresh::now()), JournalWriter::new(id.clone())),
            Origin::Stored => self.restore(scope, id).await?,
        };
        let pin = Pin { entry: state.start.flow_name.clone(), revision: state.start.revision };
        let workflow = self.catalog.load(scope, &pin).await?;
        let port = LivePort {
            catalog: Arc::clone(&self.catalog),
            calls: Arc::clone(&self.calls),
            live: self.catalog.live(scope).await?,
            scope: scope.clone(),
            run: state.start.clone(),
        };
        let mut advancing = Advancing {
            runs: self,
            scope,
            is_counted: state.ending.is_some(),
            stepper: Stepper::new(&self.config, scope, workflow.graph()?, state, Arc::new(port)),
            writer,
            consumed_letters: Vec::new(),
            flush_by: None,
        };
        match origin {
            Origin::New(start) => advancing.stepper.apply(Event::RunStarted(start), advancing.stepper.state.created_at),
            Origin::Stored => advancing.read_inbox().await?,
        }
        advancing.run(signals).await
    }
}

struct Advancing<'a> {
    runs: &'a Runs,
    scope: &'a Scope,
    stepper: Stepper<'a, LivePort>,
    writer: JournalWriter,
    consumed_letters: Vec<String>,
    /// Set while there is something to flush.
    flush_by: Option<Instant>,
    /// Whether the run's ending is already in its revision's counts.
    is_counted: bool,
}

impl Advancing<'_> {
    async fn run(&mut self, signals: &Signals<'_>) -> Result<Option<Timestamp>> {
        while self.stepper.state.ending.is_none() {
            let now = fresh::now();
            if signals.park.is_cancelled() {
                return self.flush(Some(now)).await.map(|()| Some(now));
            }
            let moved = self.stepper.feed(Input::Proceed, now);
            let effects = if moved { Vec::new() } else { self.stepper.due_effects(now) };
            self.collect_records();
            if effects.iter().any(|effect| effect.request.leaves_the_process()) || self.is_flush_due() {
                self.flush(Some(now)).await?;
            }
            self.stepper.launch(effects);

            let timer = self.stepper.state.next_timer();
            if !moved && !self.stepper.has_effects_in_flight() && timer.is_none_or(|due| due.since(now) > LINGER) {
                return self.flush(timer).await.map(|()| timer);
            }
            self.wait(if moved { Some(now) } else { timer }, signals).await?;
        }
        self.flush(None).await.map(|()| None)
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
            settled = self.stepper.settled() => {
                self.stepper.feed(settled?, fresh::now());
            }
            () = timer => {}
            () = async { sleep_until(flush_by.unwrap_or_else(Instant::now)).await }, if flush_by.is_some() => {}
            () = signals.park.cancelled() => {}
        }
        Ok(())
    }

    async fn read_inbox(&mut self) -> Result<()> {
        let now = fresh::now();
        for letter in self.runs.store.letters(&self.stepper.state.start.run_id, now).await? {
            if !self.consumed_letters.contains(&letter.id) {
                self.stepper.feed(Input::Message(letter.message), now);
                self.consumed_letters.push(letter.id);
            }
        }
        Ok(())
    }

    fn collect_records(&mut self) {
        for record in self.stepper.records.drain(..) {
            self.writer.push(&record);
            self.flush_by.get_or_insert_with(|| Instant::now() + FLUSH_INTERVAL);
        }
    }

    fn is_flush_due(&self) -> bool {
        self.writer.pending_bytes() >= FLUSH_BYTES || self.flush_by.is_some_and(|time| time <= Instant::now())
    }

    /// Stores the new events together with `wake`, the time at which the run is to be taken up if this process dies.
    async fn flush(&mut self, wake: Option<Timestamp>) -> Result<()> {
        self.collect_records();
        let (state, mut commit) = (&self.stepper.state, Commit::default());
        let (start, status) = (&state.start, status_of(state));
        self.writer.append_to(&mut commit, self.scope, start, status, state.updated_at);
        self.writer.offer_snapshot(&mut commit, RunState::SNAPSHOT_FORMAT, state);
        commit.set_wake(self.scope, &start.run_id, wake);
        self.consumed_letters.drain(..).for_each(|letter| commit.consume(&start.run_id, &letter));
        if let Some(ending) = state.ending.as_ref().filter(|_| !self.is_counted) {
            let failed = ending.as_ref().is_err_and(|error| verdict_on(error) == Verdict::Failed);
            commit.count_calls(self.scope, &start.flow_name, start.revision, 1, failed.into());
        }
        self.runs.store.commit(commit).await?;
        self.flush_by = None;
        self.runs.watchers.publish(&start.run_id, || Ok(RunView::of(state)));
        Ok(())
    }
}
