//! Who gets which worker, and when there is to be another.
//!
//! A task leases a whole process for one slice and talks to it directly, so a warm call crosses no other task.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};
use toolwright_model::{Error, ErrorCode, Limits, Result, Scope};

use super::metering::Meter;
use super::process::{Loss, Process};
use crate::SandboxOptions;
use crate::protocol::{AttemptId, Event, Reply, Request};

/// How long a call waits for a busy worker before it is worth starting another, which takes about as long.
const PATIENCE: Duration = Duration::from_millis(25);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_QUEUE: usize = 1024;
/// A worker that has been leased for this long stops counting against `max_workers`.
const SLOW_SLICE: Duration = Duration::from_millis(250);
/// The most workers that there can be, slow ones included, in multiples of `max_workers`.
const CEILING: usize = 3;
/// The same for one scope, which so leaves the others a whole pool.
const SCOPE_CEILING: usize = CEILING - 1;
/// Every waiting call looks at the queue each [`PATIENCE`], and a long queue need not be read that often.
const SHORTEST_SWEEP_INTERVAL: Duration = Duration::from_millis(5);
/// How long a worker may be idle, unless it is the oldest of its scope and the pool is within `max_workers`.
const LONGEST_IDLE: Duration = Duration::from_secs(30);
/// How many blocked calls keep their contexts, of some 2.5 MiB each, across all workers. The others are replayed.
const MOST_RESIDENTS: usize = 96;

pub(super) struct Pool {
    options: SandboxOptions,
    state: Mutex<State>,
    pub meter: OnceLock<Meter>,
}

/// Counts up, so a lower id is an older worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WorkerId(u64);

/// What a task wants a worker for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// New work, which a full queue refuses.
    Begin,
    /// Work that has been accepted already, and the worker that holds its context, if one does.
    Continue(Option<WorkerId>),
    /// The same, for work that has nobody to be refused to. It waits for as long as it takes.
    Insist(Option<WorkerId>),
}

#[derive(Default)]
struct State {
    workers: BTreeMap<WorkerId, Worker>,
    queue: VecDeque<(Want, oneshot::Sender<Lease>)>,
    /// The blocked calls that have a context. The one that has waited longest is first.
    residents: VecDeque<(WorkerId, AttemptId)>,
    next_id: WorkerId,
    last_sweep: Option<Instant>,
}

struct Worker {
    scope: Scope,
    /// Absent while it is leased.
    process: Option<Process>,
    started: Instant,
    /// When it was last leased or given back.
    last_used: Instant,
    /// Blocked calls that the worker is yet to be told to forget.
    abandoned: Vec<AttemptId>,
}

struct Want {
    scope: Scope,
    preferred: Option<WorkerId>,
    since: Instant,
}

/// The sole use of a worker. Dropping it gives the worker back, or kills it if it is in the middle of a request.
pub(super) struct Lease {
    pool: Weak<Pool>,
    id: WorkerId,
    process: Option<Process>,
    has_had_reply: bool,
}

impl Pool {
    pub(super) fn new(options: SandboxOptions) -> Self {
        let options = SandboxOptions { max_workers: options.max_workers.max(1), ..options };
        Self { options, state: Mutex::default(), meter: OnceLock::new() }
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.options.limits
    }

    pub(super) fn busy_workers(&self) -> usize {
        self.state.lock().workers.values().filter(|worker| !worker.is_idle()).count()
    }

    pub(super) async fn acquire(self: &Arc<Self>, scope: &Scope, purpose: Purpose) -> Result<Lease> {
        let preferred = if let Purpose::Continue(worker) | Purpose::Insist(worker) = purpose { worker } else { None };
        let since = Instant::now();
        let (sender, mut granted) = oneshot::channel();
        let is_first_of_scope = {
            let mut state = self.state.lock();
            if matches!(purpose, Purpose::Begin) && state.is_queue_full() {
                return Err(busy());
            }
            // A call that holds a context goes ahead of those that have only just come. Otherwise each of a crowd would
            // need a context of its own, which costs as much as fifty slices.
            let is_ahead = |(want, _): &(Want, _)| {
                preferred.is_none() || want.preferred.is_some() || since - want.since >= PATIENCE
            };
            let place = state.queue.iter().rposition(is_ahead).map_or(0, |last| last + 1);
            state.queue.insert(place, (Want { scope: scope.clone(), preferred, since }, sender));
            state.workers_of(scope).next().is_none()
        };
        self.dispatch(is_first_of_scope);
        while matches!(purpose, Purpose::Insist(_)) || since.elapsed() < LONGEST_WAIT {
            if let Ok(Ok(lease)) = timeout(PATIENCE, &mut granted).await {
                return self.start_if_new(lease);
            }
            if self.state.lock().claim_sweep() {
                self.dispatch(true);
            }
        }
        Err(busy())
    }

    pub(super) fn warm(self: &Arc<Self>, scope: &Scope) {
        let mut state = self.state.lock();
        if !state.has_room(&self.options) || state.workers_of(scope).next().is_some() {
            return;
        }
        let id = state.add_worker(scope);
        drop(state);
        // If this fails, so will the first call, which has someone to tell.
        if let Ok(mut lease) = self.start_if_new(Lease::new(self, id, None)) {
            tokio::spawn(async move { lease.exchange(&Request::Warm, LONGEST_WAIT, |_| false).await.is_ok() });
        }
    }

    /// For a call that has just blocked. It may cost another call its context.
    pub(super) fn admit_resident(&self, worker: WorkerId, attempt: AttemptId) {
        let mut state = self.state.lock();
        state.residents.push_back((worker, attempt));
        if state.residents.len() > MOST_RESIDENTS
            && let Some((worker, attempt)) = state.residents.pop_front()
        {
            state.abandon(worker, attempt);
        }
    }

    /// For a call that is blocked no longer.
    pub(super) fn release_resident(&self, attempt: AttemptId) {
        self.state.lock().residents.retain(|(_, resident)| *resident != attempt);
    }

    pub(super) fn abandon(&self, worker: WorkerId, attempt: AttemptId) {
        self.state.lock().abandon(worker, attempt);
    }

    /// Hands out whatever can be handed out, in the order of the queue.
    ///
    /// Finding who needs a new worker means reading the whole queue, so that is done only if it `may_grow`.
    fn dispatch(self: &Arc<Self>, may_grow: bool) {
        // The lock is free during `send`, because a lease that nobody takes is dropped there, and locks it again.
        while let Some((sender, id, process)) = self.next_grant(may_grow) {
            let _ = sender.send(Lease::new(self, id, process));
        }
    }

    fn next_grant(&self, may_grow: bool) -> Option<(oneshot::Sender<Lease>, WorkerId, Option<Process>)> {
        let mut state = self.state.lock();
        let mut position = 0;
        while may_grow && state.has_room(&self.options) || state.workers.values().any(Worker::is_idle) {
            let (want, sender) = state.queue.get(position)?;
            if sender.is_closed() {
                state.queue.remove(position);
            } else if let Some(choice) = state.choose(want, &self.options) {
                let (want, sender) = state.queue.remove(position)?;
                let (id, process) = state.take(choice, &want.scope);
                return Some((sender, id, process));
            } else {
                position += 1;
            }
        }
        None
    }

    fn start_if_new(self: &Arc<Self>, mut lease: Lease) -> Result<Lease> {
        if lease.process.is_none() {
            lease.process = Some(Process::spawn(&self.options)?);
            tokio::spawn(reap_when_spare(Arc::downgrade(self), lease.id));
        }
        Ok(lease)
    }
}

enum Choice {
    Idle(WorkerId),
    New { replacing: Option<WorkerId> },
}

impl State {
    /// The whole policy. Waiting briefly for a warm worker beats starting one, and beats replaying a blocked call.
    fn choose(&self, want: &Want, options: &SandboxOptions) -> Option<Choice> {
        let is_patient = want.since.elapsed() < PATIENCE;
        match want.preferred.and_then(|id| self.workers.get_key_value(&id)) {
            Some((id, worker)) if worker.is_idle() => return Some(Choice::Idle(*id)),
            Some(_) if is_patient => return None,
            _ => {}
        }
        // Always taking the oldest keeps it warm, and lets the others fall idle.
        if let Some((id, _)) = self.workers_of(&want.scope).find(|(_, worker)| worker.is_idle()) {
            return Some(Choice::Idle(*id));
        }
        // A scope grows one worker at a time: the newest may well be enough to empty the queue.
        if self.workers_of(&want.scope).any(|(_, worker)| is_patient || worker.started.elapsed() < PATIENCE) {
            return None;
        }
        if self.workers_of(&want.scope).count() >= options.max_workers.saturating_mul(SCOPE_CEILING) {
            return None;
        }
        if self.has_room(options) {
            return Some(Choice::New { replacing: None });
        }
        let idle = self.workers.iter().filter(|(_, worker)| worker.is_idle());
        idle.min_by_key(|(_, worker)| worker.last_used).map(|(id, _)| Choice::New { replacing: Some(*id) })
    }

    /// A new worker has no process yet. Its lessee starts one, outside the lock.
    fn take(&mut self, choice: Choice, scope: &Scope) -> (WorkerId, Option<Process>) {
        match choice {
            Choice::Idle(id) => (id, self.workers.get_mut(&id).and_then(Worker::take_process)),
            Choice::New { replacing } => {
                self.workers.retain(|id, _| Some(*id) != replacing);
                (self.add_worker(scope), None)
            }
        }
    }

    fn add_worker(&mut self, scope: &Scope) -> WorkerId {
        let (id, now) = (self.next_id, Instant::now());
        self.next_id.0 += 1;
        let worker =
            Worker { scope: scope.clone(), process: None, started: now, last_used: now, abandoned: Vec::new() };
        self.workers.insert(id, worker);
        id
    }

    fn abandon(&mut self, worker: WorkerId, attempt: AttemptId) {
        self.residents.retain(|(_, resident)| *resident != attempt);
        if let Some(worker) = self.workers.get_mut(&worker) {
            worker.abandoned.push(attempt);
        }
    }

    fn workers_of(&self, scope: &Scope) -> impl Iterator<Item = (&WorkerId, &Worker)> {
        self.workers.iter().filter(move |(_, worker)| worker.scope == *scope)
    }

    fn has_room(&self, options: &SandboxOptions) -> bool {
        self.counted() < options.max_workers && self.workers.len() < options.max_workers.saturating_mul(CEILING)
    }

    fn counted(&self) -> usize {
        self.workers.values().filter(|worker| !worker.is_slow()).count()
    }

    fn claim_sweep(&mut self) -> bool {
        let is_due = self.last_sweep.is_none_or(|last| last.elapsed() >= SHORTEST_SWEEP_INTERVAL);
        if is_due {
            self.last_sweep = Some(Instant::now());
        }
        is_due
    }

    fn is_queue_full(&mut self) -> bool {
        if self.queue.len() >= LONGEST_QUEUE {
            self.queue.retain(|(_, sender)| !sender.is_closed());
        }
        self.queue.len() >= LONGEST_QUEUE
    }
}

impl Worker {
    fn is_idle(&self) -> bool {
        self.process.is_some()
    }

    fn is_slow(&self) -> bool {
        !self.is_idle() && self.last_used.elapsed() >= SLOW_SLICE
    }

    fn take_process(&mut self) -> Option<Process> {
        let mut process = self.process.take()?;
        self.last_used = Instant::now();
        self.abandoned.drain(..).for_each(|attempt| process.send_later(&Request::Abandon(attempt)));
        Some(process)
    }
}

impl Lease {
    fn new(pool: &Arc<Pool>, id: WorkerId, process: Option<Process>) -> Self {
        Self { pool: Arc::downgrade(pool), id, process, has_had_reply: false }
    }

    pub(super) fn worker(&self) -> WorkerId {
        self.id
    }

    /// The process is out of the lease until its reply is in, so a failure or a dropped future kills it.
    pub(super) async fn exchange(
        &mut self,
        request: &Request<'_>,
        time_limit: Duration,
        on_event: impl FnMut(Event) -> bool,
    ) -> Result<Reply, Loss> {
        let mut process = self.process.take().ok_or(Loss::Stale)?;
        let reply = timeout(time_limit, process.exchange(request, on_event)).await.unwrap_or(Err(Loss::TimedOut));
        match reply {
            Ok(reply) => {
                (self.process, self.has_had_reply) = (Some(process), true);
                Ok(reply)
            }
            // It was alive when the lease began, so it did not die idle.
            Err(Loss::Stale) if self.has_had_reply => Err(Loss::Crashed("it closed its pipe".into())),
            Err(loss) => Err(loss),
        }
        .inspect_err(|loss| tracing::debug!(?loss, "a sandbox worker was lost"))
    }

    /// Kills a worker whose reply makes no sense.
    pub(super) fn distrust(&mut self) -> Loss {
        self.process = None;
        Loss::out_of_turn()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(pool) = self.pool.upgrade() else { return };
        let (is_lost, mut state) = (self.process.is_none(), pool.state.lock());
        match state.workers.get_mut(&self.id) {
            Some(worker) if !is_lost => {
                worker.process = self.process.take();
                worker.last_used = Instant::now();
            }
            _ => drop(state.workers.remove(&self.id)),
        }
        drop(state);
        pool.dispatch(is_lost);
    }
}

/// Ends when the worker is gone.
async fn reap_when_spare(pool: Weak<Pool>, id: WorkerId) -> Option<()> {
    loop {
        sleep(LONGEST_IDLE).await;
        let pool = pool.upgrade()?;
        let mut state = pool.state.lock();
        let worker = state.workers.get(&id)?;
        let is_spare =
            state.counted() > pool.options.max_workers || state.workers_of(&worker.scope).any(|(other, _)| *other < id);
        if is_spare && worker.is_idle() && worker.last_used.elapsed() >= LONGEST_IDLE {
            state.workers.remove(&id);
        }
    }
}

fn busy() -> Error {
    Error::new(ErrorCode::Busy, "too many scripts are waiting for a worker").with_hint("try again in a moment")
}
