//! Drives one call: run a slice, wait for a host call, run the next, and start over if the context is lost.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::to_raw_value;
use tokio::time::Instant;
use toolwright_model::error::LogLine;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result, Timestamp};

use super::ending::{exceeded, misbehaved, point_at_definition, read_output, report};
use super::pool::{Lease, Pool, Purpose, WorkerId};
use super::process::{Loss, unavailable};
use super::replay::Turn;
use super::timers::Timers;
use super::{Call, Completion, Mode};
use crate::protocol::{Answer, AttemptId, Cause, Command, Event, Failure, Outcome, Reply, Request, Start};

pub(super) async fn run(pool: &Arc<Pool>, call: Call<'_>) -> Completion {
    let mut execution = Execution {
        pool,
        call,
        history: Vec::new(),
        blocked: None,
        timers: Timers::default(),
        host_calls: 0,
        clock: call.now,
        time_spent: Duration::ZERO,
        cpu: Duration::ZERO,
        attempt: Tally::default(),
    };
    let result = execution.drive().await.map_err(|error| point_at_definition(error, call.program));
    Completion { result, logs: execution.attempt.logs, cpu: execution.cpu }
}

/// The host calls that there are.
#[derive(Deserialize)]
#[serde(tag = "kind", content = "request", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum HostCall {
    Timer { delay_ms: u64 },
}

struct Execution<'a> {
    pool: &'a Arc<Pool>,
    call: Call<'a>,
    history: Vec<Turn>,
    blocked: Option<Residence<'a>>,
    timers: Timers,
    host_calls: usize,
    /// The time as the script sees it.
    clock: Timestamp,
    /// In workers and on timers. Waiting for a worker is not the script's doing, and is left out.
    time_spent: Duration,
    cpu: Duration,
    attempt: Tally,
}

/// What starts again from nothing when a call is replayed.
#[derive(Default)]
struct Tally {
    logs: Vec<LogLine>,
    log_bytes: usize,
    cpu: Duration,
}

/// An attempt's place in a worker. Dropping it lets the worker free the context.
struct Residence<'a> {
    pool: &'a Pool,
    worker: WorkerId,
    attempt: AttemptId,
}

/// Why a slice has no outcome.
enum Setback {
    Lost(Loss),
    Fatal(Error),
}

impl<'a> Execution<'a> {
    async fn drive(&mut self) -> Result<Value> {
        let mut purpose = Purpose::Begin;
        let mut has_crashed = false;
        loop {
            let mut lease = self.pool.acquire(self.call.scope, purpose).await?;
            let outcome = self.advance(&mut lease).await;
            drop(lease);
            match outcome {
                Ok(Outcome::Returned(output)) => return read_output(&output, self.limits()),
                Ok(Outcome::Failed(failure)) => return Err(report(failure, self.limits())),
                Ok(Outcome::Blocked(commands)) => {
                    self.obey(&commands)?;
                    let answer = self.next_answer().await?;
                    self.history.push(Turn { commands, answer });
                }
                Err(Setback::Fatal(error)) => return Err(error),
                Err(Setback::Lost(Loss::Stale)) => {}
                // The first crash may be the work of an earlier call, or of the kernel.
                Err(Setback::Lost(Loss::Crashed(_))) if !has_crashed => has_crashed = true,
                Err(Setback::Lost(Loss::Crashed(how))) => {
                    return Err(Error::new(ErrorCode::WorkerLost, format!("the call lost its worker twice ({how})")));
                }
                Err(Setback::Lost(Loss::Broken(reason))) => return Err(unavailable(&reason)),
                Err(Setback::Lost(Loss::TimedOut)) => return Err(exceeded(Limit::CallTimeoutMs, self.limits())),
                Err(Setback::Lost(Loss::Overran)) => {
                    self.cpu += self.allowance(Limit::CallCpuMs).saturating_sub(self.attempt.cpu);
                    return Err(exceeded(Limit::CallCpuMs, self.limits()));
                }
            }
            purpose = Purpose::Continue(self.blocked.as_ref().map(|residence| residence.worker));
        }
    }

    /// Runs the slice that follows the history: in the call's own context if this worker has it, or else by replay.
    async fn advance(&mut self, lease: &mut Lease) -> Result<Outcome, Setback> {
        let mut residence = self.blocked.take().filter(|residence| residence.worker == lease.worker());
        let resumed = match &residence {
            Some(residence) => self.resume(lease, residence.attempt, self.history.len() - 1).await?,
            None => None,
        };
        let outcome = match resumed {
            Some(outcome) => outcome,
            None => self.replay(lease, residence.insert(Residence::new(self.pool, lease)).attempt).await?,
        };
        match outcome {
            Outcome::Blocked(_) => self.blocked = residence,
            // The worker has let go of it already.
            _ => std::mem::forget(residence),
        }
        Ok(outcome)
    }

    /// Starts from the top and catches up with the history. It keeps the worker throughout, so it cannot be evicted.
    async fn replay(&mut self, lease: &mut Lease, attempt: AttemptId) -> Result<Outcome, Setback> {
        self.attempt = Tally::default();
        let mut outcome = self.start(lease, attempt).await?;
        for turn in 0..self.history.len() {
            match &outcome {
                Outcome::Failed(Failure { cause: Cause::Exceeded(_), .. }) => break,
                Outcome::Blocked(commands) => self.history[turn].check(Some(commands))?,
                _ => self.history[turn].check(None)?,
            }
            outcome = self.resume(lease, attempt, turn).await?.ok_or_else(|| lease.distrust())?;
        }
        Ok(outcome)
    }

    async fn start(&mut self, lease: &mut Lease, attempt: AttemptId) -> Result<Outcome, Setback> {
        let call = self.call;
        let input = to_raw_value(call.input).map_err(Error::internal)?;
        let vars = to_raw_value(call.vars).map_err(Error::internal)?;
        for program in [None, Some(Cow::Borrowed(&**call.program))] {
            let start = Start {
                attempt,
                hash: Cow::Borrowed(&call.program.hash),
                program,
                input: &input,
                vars: &vars,
                idempotency_key: call.idempotency_key.into(),
                now_ms: call.now.as_millis(),
                seed: Cow::Borrowed(call.seed),
                isolated: call.mode == Mode::Rehearsal,
            };
            match self.exchange(lease, &Request::Start(start)).await? {
                Reply::Ran { outcome, .. } => return Ok(outcome),
                Reply::ProgramNeeded => {}
                _ => break,
            }
        }
        Err(lease.distrust().into())
    }

    /// Gives the worker the answer of a turn. There is no outcome if it has evicted the context.
    async fn resume(&mut self, lease: &mut Lease, attempt: AttemptId, turn: usize) -> Result<Option<Outcome>, Loss> {
        let answer = Cow::Owned(self.history[turn].answer.clone());
        match self.exchange(lease, &Request::Resume(attempt, answer)).await? {
            Reply::Ran { outcome, .. } => Ok(Some(outcome)),
            Reply::Evicted => Ok(None),
            _ => Err(lease.distrust()),
        }
    }

    async fn exchange(&mut self, lease: &mut Lease, request: &Request<'_>) -> Result<Reply, Loss> {
        let time_left = self.allowance(Limit::CallTimeoutMs).saturating_sub(self.time_spent);
        let most_log_bytes = self.limits().get(Limit::LogKb);
        let began = Instant::now();
        let reply = lease.exchange(request, time_left, |event| self.attempt.record(event, most_log_bytes)).await;
        self.time_spent += began.elapsed();
        if let Ok(Reply::Ran { cpu, .. }) = &reply {
            // One thread cannot have used more CPU time than has passed.
            let cpu = began.elapsed().min(*cpu);
            self.attempt.cpu += cpu;
            self.cpu += cpu;
        }
        reply
    }

    fn obey(&mut self, commands: &[Command]) -> Result<()> {
        for command in commands {
            match command {
                Command::Begin { id, call } => {
                    self.host_calls += 1;
                    self.limits().check(Limit::HostCalls, self.host_calls, "the call")?;
                    match HostCall::deserialize(call).map_err(|error| misbehaved(&format!("a bad request: {error}")))? {
                        HostCall::Timer { delay_ms } => self.timers.set(*id, self.clock, delay_ms),
                    }
                }
                Command::Cancel { id } => self.timers.cancel(*id),
            }
        }
        Ok(())
    }

    async fn next_answer(&mut self) -> Result<Answer> {
        let timer = self.timers.take_next().ok_or_else(|| misbehaved("a wait for nothing"))?;
        // A timer that is due past the limit fails now, since waiting for it could change nothing.
        self.time_spent = self.time_spent.saturating_add(timer.due.since(self.clock));
        if self.time_spent > self.allowance(Limit::CallTimeoutMs) {
            return Err(exceeded(Limit::CallTimeoutMs, self.limits()));
        }
        if self.call.mode == Mode::Live {
            timer.elapsed().await;
        }
        self.clock = timer.due;
        Ok(Answer { id: timer.id, result: Ok(Value::Null), now_ms: self.clock.as_millis() })
    }

    fn limits(&self) -> &'a Limits {
        self.pool.limits()
    }

    fn allowance(&self, limit: Limit) -> Duration {
        Duration::from_millis(self.limits().get(limit) as u64)
    }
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

impl<'a> Residence<'a> {
    fn new(pool: &'a Pool, lease: &Lease) -> Self {
        static ATTEMPTS: AtomicU64 = AtomicU64::new(0);
        Self { pool, worker: lease.worker(), attempt: AttemptId(ATTEMPTS.fetch_add(1, Ordering::Relaxed)) }
    }
}

impl Drop for Residence<'_> {
    fn drop(&mut self) {
        self.pool.abandon(self.worker, self.attempt);
    }
}

impl From<Loss> for Setback {
    fn from(loss: Loss) -> Self {
        Self::Lost(loss)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
