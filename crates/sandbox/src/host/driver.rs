//! Runs JavaScript one slice at a time, and starts over if its context is lost. It knows neither what the code is for
//! nor who answers its host calls.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::Instant;
use toolwright_model::bundle::Program;
use toolwright_model::call::CallApproval;
use toolwright_model::error::LogLine;
use toolwright_model::function::{Answer, Asked, Turn};
use toolwright_model::{Error, ErrorCode, Limit, Limits, Scope, Text, Timestamp};

use super::ending::read_value;
use super::metering::Charge;
use super::pool::{Lease, Pool, Purpose, WorkerId};
use super::process::{Loss, unavailable};
use super::replay;
use super::requests::Ledger;
use crate::protocol::{AttemptId, Cause, Event, Failure, Outcome, Reply, Request, Start, StateWrite, Task};

/// Whatever killed a worker may be killing the others. One that is dead by then is not held against the call.
const AFTER_A_CRASH: Duration = Duration::from_millis(100);

pub(super) struct Driver {
    pool: Arc<Pool>,
    job: Job,
    history: Vec<Turn>,
    /// What the slice after the history asked for, until it is answered.
    unanswered: Option<Asked>,
    state_write: Option<Option<Text>>,
    blocked: Option<Residence>,
    has_crashed: bool,
    /// In workers, and whatever is added by [`Self::spend`]. Waiting for a worker is not the script's doing.
    time_spent: Duration,
    cpu: Duration,
    attempt: Tally,
}

pub(super) struct Job {
    pub scope: Scope,
    pub program: Arc<Program>,
    pub task: Task,
    /// What a person is shown, if the code asks for approval.
    pub approval: Option<Box<CallApproval>>,
    pub urgency: Urgency,
}

/// What to do when no worker is free.
#[derive(Clone, Copy)]
pub(super) enum Urgency {
    MayBeRefused,
    MustRun,
}

pub(super) enum Progress<'a> {
    Blocked(&'a Asked),
    Returned(Value),
}

pub(super) enum Halt {
    /// The code's own doing.
    Failed(Failure),
    Aborted(Error),
}

/// What starts again from nothing when a call is replayed.
#[derive(Default)]
struct Tally {
    logs: Vec<LogLine>,
    log_bytes: usize,
    cpu: Duration,
    ledger: Ledger,
}

/// An attempt's place in a worker. Dropping it lets the worker free the context, unless that is done already.
struct Residence {
    pool: Option<Arc<Pool>>,
    worker: WorkerId,
    attempt: AttemptId,
}

/// A slice as its worker tells it.
struct Ran {
    outcome: Outcome,
    state: Option<StateWrite>,
}

/// Why a slice has no outcome.
enum Setback {
    Lost(Loss),
    Halted(Halt),
}

impl Driver {
    pub(super) fn new(pool: &Arc<Pool>, job: Job, history: Vec<Turn>) -> Self {
        Self {
            pool: Arc::clone(pool),
            job,
            history,
            unanswered: None,
            state_write: None,
            blocked: None,
            has_crashed: false,
            time_spent: Duration::ZERO,
            cpu: Duration::ZERO,
            attempt: Tally::default(),
        }
    }

    /// Runs the slice that follows the history.
    pub(super) async fn next(&mut self) -> Result<Progress<'_>, Halt> {
        // The context is one slice ahead of the history, so running that slice again takes a replay.
        if self.unanswered.take().is_some() {
            self.blocked = None;
        }
        let Ran { outcome, state } = self.run_on_any_worker().await?;
        let (limits, clock) = (self.pool.limits(), self.clock());
        // If the worker is not to be believed, this is dropped, and its context with it.
        let residence = self.blocked.take();
        self.state_write = match state {
            Some(StateWrite::Stored(json)) => Some(Some(read_value(&json, "a State", limits).and(Ok(json))?)),
            Some(StateWrite::Cleared) => Some(None),
            None => None,
        };
        match outcome {
            Outcome::Returned(output) => Ok(Progress::Returned(read_value(output.get(), "an output", limits)?)),
            Outcome::Failed(failure) => Err(Halt::Failed(failure)),
            Outcome::Blocked(commands) => {
                let asked = self.attempt.ledger.enter(commands, clock, self.job.approval.as_deref(), limits)?;
                residence.iter().for_each(|it| self.pool.admit_resident(it.worker, it.attempt));
                self.blocked = residence;
                Ok(Progress::Blocked(self.unanswered.insert(asked)))
            }
        }
    }

    /// Adds the slice that has just blocked, and this answer, to the history.
    pub(super) fn answer(&mut self, answer: Answer) {
        let asked = self.unanswered.take().expect("an answer follows a slice that blocked");
        self.history.push(Turn { asked, answer });
    }

    /// What the last slice did to the State. Those that were only replayed have been reported before.
    pub(super) fn take_state_write(&mut self) -> Option<Option<Text>> {
        self.state_write.take()
    }

    /// Counts a wait against the time limit, and returns whether it fits.
    pub(super) fn spend(&mut self, time: Duration) -> bool {
        self.time_spent = self.time_spent.saturating_add(time);
        self.time_spent <= self.allowance(Limit::CallTimeoutMs)
    }

    /// Whether the time limit has room for every wait on timers alone, the one that has just begun included.
    pub(super) fn can_afford_its_sleep(&self) -> bool {
        self.time_spent.saturating_add(self.attempt.ledger.time_asleep()) <= self.allowance(Limit::CallTimeoutMs)
    }

    /// The time as the next slice will see it.
    pub(super) fn clock(&self) -> Timestamp {
        self.clock_after(self.history.len())
    }

    pub(super) fn history(&self) -> &[Turn] {
        &self.history
    }

    pub(super) fn program(&self) -> &Program {
        &self.job.program
    }

    pub(super) fn limits(&self) -> &Limits {
        self.pool.limits()
    }

    pub(super) fn cpu(&self) -> Duration {
        self.cpu
    }

    pub(super) fn logs(&self) -> &[LogLine] {
        &self.attempt.logs
    }

    pub(super) fn into_logs(self) -> Vec<LogLine> {
        self.attempt.logs
    }

    async fn run_on_any_worker(&mut self) -> Result<Ran, Halt> {
        let mut is_first_try = true;
        loop {
            let (preferred, attempt) = (self.blocked.as_ref().map(|residence| residence.worker), new_attempt());
            let purpose = match self.job.urgency {
                Urgency::MayBeRefused if is_first_try && self.history.is_empty() => Purpose::Begin,
                Urgency::MayBeRefused => Purpose::Continue(preferred),
                Urgency::MustRun => Purpose::Insist(preferred),
            };
            let offer = std::mem::take(&mut is_first_try).then(|| self.only_request(attempt)).flatten();
            let mut lease = self.pool.acquire(&self.job.scope, purpose, offer.as_ref()).await.map_err(Halt::Aborted)?;
            match self.advance(&mut lease, attempt).await {
                Ok(ran) => return Ok(ran),
                Err(Setback::Halted(halt)) => return Err(halt),
                Err(Setback::Lost(loss)) => {
                    let has_crashed = matches!(loss, Loss::Crashed(_));
                    self.survive(loss)?;
                    drop(lease);
                    if has_crashed {
                        tokio::time::sleep(AFTER_A_CRASH).await;
                    }
                }
            }
        }
    }

    /// What the next slice takes, unless that is a replay.
    fn only_request(&self, new_attempt: AttemptId) -> Option<Request<'_>> {
        match (&self.blocked, self.history.last()) {
            (Some(residence), Some(turn)) => Some(Request::Resume(residence.attempt, Cow::Borrowed(&turn.answer))),
            (_, None) => Some(self.job.start(new_attempt, false)),
            (None, Some(_)) => None,
        }
    }

    /// Fails unless it is worth trying another worker.
    fn survive(&mut self, loss: Loss) -> Result<(), Halt> {
        match loss {
            Loss::Stale => Ok(()),
            // The first crash may be the work of an earlier call, or of the kernel.
            Loss::Crashed(_) if !std::mem::replace(&mut self.has_crashed, true) => Ok(()),
            Loss::Crashed(how) => {
                Err(Halt::Aborted(Error::new(ErrorCode::WorkerLost, format!("the call lost its worker twice ({how})"))))
            }
            Loss::Broken(reason) => Err(Halt::Aborted(unavailable(&reason))),
            Loss::TimedOut => Err(Cause::Exceeded(Limit::CallTimeoutMs).into()),
            Loss::Overran => {
                self.cpu += self.allowance(Limit::CallCpuMs).saturating_sub(self.attempt.cpu);
                Err(Cause::Exceeded(Limit::CallCpuMs).into())
            }
        }
    }

    /// Runs the slice that follows the history: in the call's own context if this worker has it, or else by replay.
    async fn advance(&mut self, lease: &mut Lease, new_attempt: AttemptId) -> Result<Ran, Setback> {
        let mut residence = self.blocked.take().filter(|residence| residence.worker == lease.worker());
        let resumed = match &residence {
            Some(residence) => {
                self.pool.release_resident(residence.attempt);
                self.resume(lease, residence.attempt, self.history.len() - 1).await?
            }
            None => None,
        };
        let ran = match resumed {
            Some(ran) => ran,
            None => {
                let pool = Some(Arc::clone(&self.pool));
                residence = Some(Residence { pool, worker: lease.worker(), attempt: new_attempt });
                self.replay(lease, new_attempt).await?
            }
        };
        match (&ran.outcome, residence) {
            (Outcome::Blocked(_), residence) => self.blocked = residence,
            (_, Some(mut left)) => left.pool = None,
            (_, None) => {}
        }
        Ok(ran)
    }

    /// Starts from the top and catches up with the history. It keeps the worker throughout, so it cannot be evicted.
    async fn replay(&mut self, lease: &mut Lease, attempt: AttemptId) -> Result<Ran, Setback> {
        self.attempt = Tally::default();
        let mut ran = self.start(lease, attempt).await?;
        for turn in 0..self.history.len() {
            let clock = self.clock_after(turn);
            let asked = match ran.outcome {
                Outcome::Failed(failure @ Failure { cause: Cause::Exceeded(_), .. }) => {
                    return Err(Halt::Failed(failure).into());
                }
                Outcome::Blocked(commands) => {
                    let (approval, limits) = (self.job.approval.as_deref(), self.pool.limits());
                    Some(self.attempt.ledger.enter(commands, clock, approval, limits).map_err(Halt::from)?)
                }
                _ => None,
            };
            replay::check(&self.history, turn, asked.as_ref(), clock).map_err(Halt::Aborted)?;
            ran = self.resume(lease, attempt, turn).await?.ok_or_else(|| lease.distrust())?;
        }
        Ok(ran)
    }

    async fn start(&mut self, lease: &mut Lease, attempt: AttemptId) -> Result<Ran, Loss> {
        for is_program_needed in [false, true] {
            match self.exchange(lease, |job, _| job.start(attempt, is_program_needed)).await? {
                Reply::Ran { outcome, state, .. } => return Ok(Ran { outcome, state }),
                Reply::ProgramNeeded => {}
                _ => break,
            }
        }
        Err(lease.distrust())
    }

    /// Gives the worker the answer of a turn. There is no outcome if it has evicted the context.
    async fn resume(&mut self, lease: &mut Lease, attempt: AttemptId, turn: usize) -> Result<Option<Ran>, Loss> {
        self.attempt.ledger.close(self.history[turn].answer.call);
        match self.exchange(lease, |_, history| Request::Resume(attempt, Cow::Borrowed(&history[turn].answer))).await? {
            Reply::Ran { outcome, state, .. } => Ok(Some(Ran { outcome, state })),
            Reply::Evicted => Ok(None),
            _ => Err(lease.distrust()),
        }
    }

    /// The request is made in here, so that it can borrow what it sends while the tally is being kept.
    async fn exchange(
        &mut self,
        lease: &mut Lease,
        request: impl for<'a> FnOnce(&'a Job, &'a [Turn]) -> Request<'a>,
    ) -> Result<Reply, Loss> {
        let time_left = self.allowance(Limit::CallTimeoutMs).saturating_sub(self.time_spent);
        let most_log_bytes = self.limits().get(Limit::LogKb);
        let request = request(&self.job, &self.history);
        let (began, charge) = (Instant::now(), Charge::open(&self.pool, &self.job.scope, lease.sent_at()));
        let reply = lease.exchange(&request, time_left, |event| self.attempt.record(event, most_log_bytes)).await;
        self.time_spent += began.elapsed();
        if let Ok(reply) = &reply {
            let cpu = charge.settle(if let Reply::Ran { cpu, .. } = reply { *cpu } else { Duration::ZERO });
            self.attempt.cpu += cpu;
            self.cpu += cpu;
        }
        reply
    }

    fn clock_after(&self, turns: usize) -> Timestamp {
        self.history[..turns].last().map_or(Timestamp::from_millis(self.job.task.now_ms), |turn| turn.answer.at)
    }

    fn allowance(&self, limit: Limit) -> Duration {
        Duration::from_millis(self.limits().get(limit) as u64)
    }
}

pub(super) fn to_json(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("every map in a task has strings for keys")
}

impl Tally {
    fn record(&mut self, event: Event, most_log_bytes: usize) -> bool {
        let Event::Logged(line) = event else { return false };
        self.log_bytes += line.message.len().max(1);
        let fits = self.log_bytes <= most_log_bytes;
        self.logs.extend(fits.then_some(line));
        fits
    }
}

impl Job {
    fn start(&self, attempt: AttemptId, is_program_needed: bool) -> Request<'_> {
        let program = is_program_needed.then_some(Cow::Borrowed(&*self.program));
        let (hash, task) = (Cow::Borrowed(&self.program.hash), Cow::Borrowed(&self.task));
        Request::Start(Start { attempt, hash, program, task })
    }
}

fn new_attempt() -> AttemptId {
    static ATTEMPTS: AtomicU64 = AtomicU64::new(0);
    AttemptId(ATTEMPTS.fetch_add(1, Ordering::Relaxed))
}

impl Drop for Residence {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.abandon(self.worker, self.attempt);
        }
    }
}

impl From<Cause> for Halt {
    fn from(cause: Cause) -> Self {
        Self::Failed(cause.into())
    }
}

impl From<Loss> for Setback {
    fn from(loss: Loss) -> Self {
        Self::Lost(loss)
    }
}

impl From<Halt> for Setback {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}
