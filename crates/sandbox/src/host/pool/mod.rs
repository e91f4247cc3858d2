//! The workers, and the queue for them.
//!
//! A task leases a whole process for one slice and talks to it directly, so a warm call crosses no other task.

mod lease;
mod policy;

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};
use toolwright_model::{Error, ErrorCode, Limits, Result, Scope};

pub(super) use self::lease::Lease;
pub(super) use self::policy::WorkerId;
use self::policy::{Grant, PATIENCE, State, Want};
use super::metering::Meter;
use super::process::Process;
use crate::SandboxOptions;
use crate::protocol::{AttemptId, Request, write_line};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How long a worker may be idle, unless it is the oldest of its scope and the pool is within `max_workers`.
const LONGEST_IDLE: Duration = Duration::from_secs(30);
/// Of a request that is sent ahead of its turn.
const LONGEST_OFFER: usize = 16 << 10;

pub(super) struct Pool {
    options: SandboxOptions,
    state: Mutex<State>,
    pub meter: OnceLock<Meter>,
}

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

impl Pool {
    pub(super) fn new(options: SandboxOptions) -> Self {
        Self { state: Mutex::new(State::new(options.max_workers.max(1))), options, meter: OnceLock::new() }
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.options.limits
    }

    pub(super) fn busy_workers(&self) -> usize {
        self.state.lock().busy_workers()
    }

    /// An `offer` is what the first exchange will be, on the preferred worker if there is one. It may be sent ahead.
    pub(super) async fn acquire(
        self: &Arc<Self>,
        scope: &Scope,
        purpose: Purpose,
        offer: Option<&Request<'_>>,
    ) -> Result<Lease> {
        let preferred = if let Purpose::Continue(worker) | Purpose::Insist(worker) = purpose { worker } else { None };
        let at_once = self.state.lock().take_unwanted(scope, preferred);
        if let Some(grant) = at_once {
            return Ok(Lease::new(self, grant));
        }
        let offer = offer.filter(|_| !self.options.is_lockstep).and_then(line_of);
        let (since, (sender, mut granted)) = (Instant::now(), oneshot::channel());
        let is_first_of_scope = {
            let mut state = self.state.lock();
            if matches!(purpose, Purpose::Begin) && state.is_queue_full() {
                return Err(busy());
            }
            let needs_context = matches!(purpose, Purpose::Insist(None));
            state.enqueue(Want { scope: scope.clone(), preferred, needs_context, since, offer, sender });
            !state.has_worker(scope)
        };
        self.dispatch(is_first_of_scope);
        while matches!(purpose, Purpose::Insist(_)) || since.elapsed() < LONGEST_WAIT {
            if let Ok(Ok(lease)) = timeout(PATIENCE, &mut granted).await {
                return self.start_if_new(lease);
            }
            if self.state.lock().sweep() {
                self.dispatch(true);
            }
        }
        Err(busy())
    }

    pub(super) fn warm(self: &Arc<Self>, scope: &Scope) {
        let first = self.state.lock().add_first_worker(scope);
        // If this fails, so will the first call, which has someone to tell.
        if let Some(Ok(mut lease)) = first.map(|grant| self.start_if_new(Lease::new(self, grant))) {
            tokio::spawn(async move { lease.exchange(&Request::Warm, LONGEST_WAIT, |_| false).await.is_ok() });
        }
    }

    /// For a call that has just blocked. It may cost another call its context.
    pub(super) fn admit_resident(&self, worker: WorkerId, attempt: AttemptId) {
        self.state.lock().admit_resident(worker, attempt);
    }

    /// For a call that is blocked no longer.
    pub(super) fn release_resident(&self, attempt: AttemptId) {
        self.state.lock().release_resident(attempt);
    }

    pub(super) fn abandon(&self, worker: WorkerId, attempt: AttemptId) {
        self.state.lock().abandon(worker, attempt);
    }

    /// With no process, the worker is lost.
    fn give_back(self: &Arc<Self>, worker: WorkerId, process: Option<Process>) {
        let is_lost = process.is_none();
        let next_in_line = self.state.lock().give_back(worker, process);
        match next_in_line {
            Some((want, grant)) => drop(want.sender.send(Lease::new(self, grant))),
            None => self.dispatch(is_lost),
        }
    }

    /// Hands out whatever can be handed out, in the order of the queue.
    ///
    /// Finding who needs a new worker means reading the whole queue, so that is done only if it `may_grow`.
    fn dispatch(self: &Arc<Self>, may_grow: bool) {
        // The lock is free during `send`, because a lease that nobody takes is dropped there, and locks it again.
        let next_grant = || self.state.lock().next_grant(may_grow);
        while let Some((want, grant)) = next_grant() {
            drop(want.sender.send(Lease::new(self, grant)));
        }
    }

    fn start_if_new(self: &Arc<Self>, mut lease: Lease) -> Result<Lease> {
        let Grant { worker, process, .. } = &mut lease.grant;
        if process.is_none() {
            *process = Some(Process::spawn(&self.options)?);
            tokio::spawn(reap_when_spare(Arc::downgrade(self), *worker));
        }
        Ok(lease)
    }
}

fn line_of(request: &Request<'_>) -> Option<Vec<u8>> {
    let mut line = Vec::with_capacity(1 << 10);
    write_line(&mut line, request);
    (line.len() <= LONGEST_OFFER).then_some(line)
}

/// Ends when the worker is gone.
async fn reap_when_spare(pool: Weak<Pool>, worker: WorkerId) -> Option<()> {
    loop {
        sleep(LONGEST_IDLE).await;
        pool.upgrade()?.state.lock().reap_if_spare(worker, LONGEST_IDLE)?;
    }
}

fn busy() -> Error {
    Error::new(ErrorCode::Busy, "too many scripts are waiting for a worker").with_hint("try again in a moment")
}
