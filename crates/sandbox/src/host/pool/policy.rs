//! Who gets which worker, and when there is to be another.
//!
//! While a worker's slices are quick, the requests at the head of the queue are sent to it ahead of their turns, and
//! their tasks form its *line*. It then never waits for the host, and neither process is switched out after each call.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;
use toolwright_model::Scope;

use super::Lease;
use crate::host::process::Process;
use crate::protocol::{AttemptId, Request};

/// How long a call waits for a busy worker before it is worth starting another, which takes about as long.
pub(super) const PATIENCE: Duration = Duration::from_millis(25);
const LONGEST_QUEUE: usize = 1024;
const LONGEST_LINE: usize = 12;
/// Of those, how many may be calls that block, each of which needs a context of its own.
const MOST_BLOCKERS_IN_LINE: usize = 2;
const QUICK_SLICE: Duration = Duration::from_millis(2);
/// A worker that has been leased for this long stops counting against `max_workers`, and loses its line.
const SLOW_SLICE: Duration = Duration::from_millis(250);
/// The most workers that there can be, slow ones included, in multiples of `max_workers`.
const CEILING: usize = 3;
/// The same for one scope, which so leaves the others a whole pool.
const SCOPE_CEILING: usize = CEILING - 1;
/// Every waiting call looks at the queue each [`PATIENCE`], and a long queue need not be read that often.
const SHORTEST_SWEEP_INTERVAL: Duration = Duration::from_millis(5);
/// How many blocked calls keep their contexts, of some 2.5 MiB each, across all workers. The others are replayed.
const MOST_RESIDENTS: usize = 96;

/// Counts up, so a lower id is an older worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::host) struct WorkerId(u64);

#[derive(Default)]
pub(super) struct State {
    max_workers: usize,
    workers: BTreeMap<WorkerId, Worker>,
    queue: VecDeque<Want>,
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
    was_quick: bool,
    /// Each with the time at which its offer was sent.
    line: VecDeque<(Want, Instant)>,
    /// It has requests whose tasks have gone elsewhere, so it is of no use after this slice.
    is_deserted: bool,
    /// Blocked calls that the worker is yet to be told to forget.
    abandoned: Vec<AttemptId>,
}

pub(super) struct Want {
    pub scope: Scope,
    pub preferred: Option<WorkerId>,
    /// It has no context yet, and is likely to keep the one that it gets for more than one slice.
    pub needs_context: bool,
    pub since: Instant,
    /// Its first request, as a line of the protocol.
    pub offer: Option<Vec<u8>>,
    pub sender: oneshot::Sender<Lease>,
}

pub(super) struct Grant {
    pub worker: WorkerId,
    /// A new worker has none yet. Its lessee starts one, outside the lock.
    pub process: Option<Process>,
    /// The first exchange will be the one that was offered.
    pub is_for_offer: bool,
    /// Present if that has been sent already.
    pub sent_at: Option<Instant>,
}

enum Choice {
    Idle(WorkerId),
    New { replacing: Option<WorkerId> },
}

impl State {
    pub(super) fn new(max_workers: usize) -> Self {
        Self { max_workers, ..Self::default() }
    }

    pub(super) fn busy_workers(&self) -> usize {
        self.workers.values().filter(|worker| !worker.is_idle()).count()
    }

    pub(super) fn has_worker(&self, scope: &Scope) -> bool {
        self.workers_of(scope).next().is_some()
    }

    /// A worker that suits, if it is idle and nobody is waiting.
    pub(super) fn take_unwanted(&mut self, scope: &Scope, preferred: Option<WorkerId>) -> Option<Grant> {
        let id = preferred.or_else(|| self.oldest_idle(scope)).filter(|_| self.queue.is_empty())?;
        self.workers.get(&id)?.is_idle().then(|| self.take(Choice::Idle(id), scope))
    }

    pub(super) fn add_first_worker(&mut self, scope: &Scope) -> Option<Grant> {
        (self.has_room() && !self.has_worker(scope)).then(|| self.take(Choice::New { replacing: None }, scope))
    }

    pub(super) fn is_queue_full(&mut self) -> bool {
        if self.queue.len() >= LONGEST_QUEUE {
            self.queue.retain(|want| !want.sender.is_closed());
        }
        self.queue.len() >= LONGEST_QUEUE
    }

    /// A call that holds a context goes ahead of those that have only just come. Otherwise each of a crowd would need
    /// a context of its own, which costs as much as a hundred slices.
    pub(super) fn enqueue(&mut self, want: Want) {
        let is_ahead = |other: &Want| {
            want.preferred.is_none() || other.preferred.is_some() || want.since - other.since >= SLOW_SLICE
        };
        let place = self.queue.iter().rposition(is_ahead).map_or(0, |last| last + 1);
        self.queue.insert(place, want);
    }

    pub(super) fn next_grant(&mut self, may_grow: bool) -> Option<(Want, Grant)> {
        let mut position = 0;
        while may_grow && self.has_room() || self.workers.values().any(Worker::is_idle) {
            let want = self.queue.get(position)?;
            if want.sender.is_closed() {
                self.queue.remove(position);
            } else if let Some(choice) = self.choose(want) {
                let want = self.queue.remove(position)?;
                let grant = self.take(choice, &want.scope);
                let is_for_offer = want.has_offer_for(grant.worker);
                return Some((want, Grant { is_for_offer, ..grant }));
            } else {
                position += 1;
            }
        }
        None
    }

    /// Adds to the line of a worker that has just been given a request, and says whether others have been sent behind it.
    pub(super) fn line_up(&mut self, id: WorkerId, process: &mut Process) -> bool {
        let Some(worker) = self.workers.get(&id) else { return false };
        // Several go in one write.
        let is_short = worker.was_quick && !worker.is_deserted && worker.line.len() <= LONGEST_LINE / 2;
        while is_short && let Some(want) = self.next_for_line(id) {
            if let Some(offer) = want.offer.as_ref().filter(|_| !want.sender.is_closed()) {
                process.send_line_later(offer);
                self.workers.entry(id).and_modify(|worker| worker.line.push_back((want, Instant::now())));
            }
        }
        self.workers.get(&id).is_some_and(|worker| worker.is_deserted || !worker.line.is_empty())
    }

    /// Nobody who could use this worker is passed over, or a line that never ends would starve them.
    fn next_for_line(&mut self, id: WorkerId) -> Option<Want> {
        let worker = self.workers.get(&id).filter(|worker| worker.line.len() < LONGEST_LINE)?;
        let waits_for_another = |want: &Want| {
            let other = want.preferred.filter(|preferred| *preferred != id);
            other.and_then(|other| self.workers.get(&other)).is_some_and(|other| !other.is_held_up())
        };
        let (position, want) = self.queue.iter().enumerate().find(|(_, want)| !waits_for_another(want))?;
        let blockers = worker.line.iter().filter(|(want, _)| want.needs_context).count();
        let fits = want.scope == worker.scope
            && want.has_offer_for(id)
            && !(want.needs_context && blockers >= MOST_BLOCKERS_IN_LINE);
        if fits { self.queue.remove(position) } else { None }
    }

    /// Gives the next in the worker's line, who is to have it now.
    pub(super) fn give_back(&mut self, id: WorkerId, process: Option<Process>) -> Option<(Want, Grant)> {
        let worker = self.workers.get_mut(&id)?;
        if process.is_none() || worker.is_deserted {
            self.recall_line(id);
            self.workers.remove(&id);
            return None;
        }
        let now = Instant::now();
        (worker.process, worker.was_quick, worker.last_used) = (process, now - worker.last_used < QUICK_SLICE, now);
        let (want, sent_at) = worker.line.pop_front()?;
        Some((want, Grant { worker: id, process: worker.take_process(), is_for_offer: true, sent_at: Some(sent_at) }))
    }

    /// Frees those who are in line behind a slow slice, and says whether it is time to look at the whole queue.
    pub(super) fn sweep(&mut self) -> bool {
        if self.last_sweep.is_some_and(|last| last.elapsed() < SHORTEST_SWEEP_INTERVAL) {
            return false;
        }
        self.last_sweep = Some(Instant::now());
        let slow: Vec<_> = self.workers.iter().filter(|(_, worker)| worker.is_slow()).map(|(id, _)| *id).collect();
        for id in slow {
            self.recall_line(id);
        }
        true
    }

    /// Gives nothing if the worker is gone already.
    pub(super) fn reap_if_spare(&mut self, id: WorkerId, longest_idle: Duration) -> Option<()> {
        let worker = self.workers.get(&id)?;
        let is_spare =
            self.counted() > self.max_workers || self.workers_of(&worker.scope).any(|(other, _)| *other < id);
        if is_spare && worker.is_idle() && worker.last_used.elapsed() >= longest_idle {
            self.workers.remove(&id);
        }
        Some(())
    }

    pub(super) fn admit_resident(&mut self, worker: WorkerId, attempt: AttemptId) {
        self.residents.push_back((worker, attempt));
        if self.residents.len() > MOST_RESIDENTS
            && let Some((worker, attempt)) = self.residents.pop_front()
        {
            self.abandon(worker, attempt);
        }
    }

    pub(super) fn release_resident(&mut self, attempt: AttemptId) {
        self.residents.retain(|(_, resident)| *resident != attempt);
    }

    pub(super) fn abandon(&mut self, worker: WorkerId, attempt: AttemptId) {
        self.release_resident(attempt);
        if let Some(worker) = self.workers.get_mut(&worker) {
            worker.abandoned.push(attempt);
        }
    }

    /// Waiting briefly for a warm worker beats starting one, and beats replaying a blocked call.
    fn choose(&self, want: &Want) -> Option<Choice> {
        let is_patient = want.since.elapsed() < PATIENCE;
        match want.preferred.and_then(|id| self.workers.get_key_value(&id)) {
            Some((id, worker)) if worker.is_idle() => return Some(Choice::Idle(*id)),
            Some((_, worker)) if is_patient || !worker.is_held_up() => return None,
            _ => {}
        }
        // Always taking the oldest keeps it warm, and lets the others fall idle.
        if let Some(id) = self.oldest_idle(&want.scope) {
            return Some(Choice::Idle(id));
        }
        let own = || self.workers_of(&want.scope).map(|(_, worker)| worker);
        // A scope grows one worker at a time: the newest may well be enough to empty the queue.
        if own().any(|worker| is_patient || worker.started.elapsed() < PATIENCE) {
            return None;
        }
        // Half the pool is enough to use every core. The rest is for when those are held up.
        let moving = own().filter(|worker| !worker.is_held_up()).count();
        if moving >= self.max_workers.div_ceil(2) || own().count() >= self.max_workers.saturating_mul(SCOPE_CEILING) {
            return None;
        }
        if self.has_room() {
            return Some(Choice::New { replacing: None });
        }
        let idle = self.workers.iter().filter(|(_, worker)| worker.is_idle());
        idle.min_by_key(|(_, worker)| worker.last_used).map(|(id, _)| Choice::New { replacing: Some(*id) })
    }

    fn take(&mut self, choice: Choice, scope: &Scope) -> Grant {
        let (worker, process) = match choice {
            Choice::Idle(id) => (id, self.workers.get_mut(&id).and_then(Worker::take_process)),
            Choice::New { replacing } => {
                let id = self.next_id;
                self.next_id.0 += 1;
                self.workers.retain(|id, _| Some(*id) != replacing);
                self.workers.insert(id, Worker::new(scope));
                (id, None)
            }
        };
        Grant { worker, process, is_for_offer: false, sent_at: None }
    }

    /// A slice does nothing outside its worker, so it can be sent again.
    fn recall_line(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        worker.is_deserted |= !worker.line.is_empty();
        worker.line.drain(..).rev().for_each(|(want, _)| self.queue.push_front(want));
    }

    fn oldest_idle(&self, scope: &Scope) -> Option<WorkerId> {
        self.workers_of(scope).find(|(_, worker)| worker.is_idle()).map(|(id, _)| *id)
    }

    fn workers_of(&self, scope: &Scope) -> impl Iterator<Item = (&WorkerId, &Worker)> {
        self.workers.iter().filter(move |(_, worker)| worker.scope == *scope)
    }

    fn has_room(&self) -> bool {
        self.counted() < self.max_workers && self.workers.len() < self.max_workers.saturating_mul(CEILING)
    }

    fn counted(&self) -> usize {
        self.workers.values().filter(|worker| !worker.is_slow()).count()
    }
}

impl Want {
    fn has_offer_for(&self, worker: WorkerId) -> bool {
        self.offer.is_some() && self.preferred.is_none_or(|preferred| preferred == worker)
    }
}

impl Worker {
    fn new(scope: &Scope) -> Self {
        let (now, (process, was_quick, line, is_deserted, abandoned)) = (Instant::now(), Default::default());
        Self { scope: scope.clone(), process, started: now, last_used: now, was_quick, line, is_deserted, abandoned }
    }

    fn is_idle(&self) -> bool {
        self.process.is_some()
    }

    fn is_held_up(&self) -> bool {
        !self.is_idle() && self.last_used.elapsed() >= PATIENCE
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
