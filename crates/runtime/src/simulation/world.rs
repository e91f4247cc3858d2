//! All that outlives a crash: the disk, the clock, the servers that runs call, and the seed's dice.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use toolwright_model::connector::{ConnectorReply, ConnectorRequest};
use toolwright_model::effect::EffectId;
use toolwright_model::{Error, ErrorCode, Result, RunId, Timestamp};
use toolwright_store::simulated::{Controller, Disk};

use super::audit;

/// After this many, things are left to settle.
const MOST_FAULTS: usize = 8;

thread_local!(static CURRENT: RefCell<Option<Arc<World>>> = const { RefCell::new(None) });

pub(crate) struct World {
    pub(super) disk: Disk,
    faults: Faults,
    state: Mutex<State>,
}

struct State {
    dice: StdRng,
    /// When the process started, on the world's clock and on its own.
    boot: (Timestamp, Instant),
    crashed: CancellationToken,
    tally: Tally,
    /// The idempotency keys of the POSTs that have arrived.
    posted: HashSet<String>,
    story: Vec<String>,
    flaws: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Faults {
    None,
    At(usize, Fault),
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    DiskFull,
    CrashBefore,
    /// It is on disk, and nobody hears so.
    CrashAfter,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub writes: usize,
    pub faults: usize,
}

impl Fault {
    pub(super) const ALL: [Self; 3] = [Self::DiskFull, Self::CrashBefore, Self::CrashAfter];
}

impl World {
    /// 2100-01-01, so that it is later than whatever the real clock has stored.
    const EPOCH: Timestamp = Timestamp::from_millis(4_102_444_800_000);

    pub(super) fn new(disk: Disk, seed: u64, faults: Faults) -> Arc<Self> {
        let (crashed, tally, posted, story, flaws) = Default::default();
        let (dice, boot) = (StdRng::seed_from_u64(seed), (Self::EPOCH, Instant::now()));
        Arc::new(Self { disk, faults, state: Mutex::new(State { dice, boot, crashed, tally, posted, story, flaws }) })
    }

    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Runs one life of the process, on a Tokio runtime that is paused. Gives nothing if it ends in a crash.
    pub(super) async fn host<T>(self: &Arc<Self>, life: impl Future<Output = T>) -> Option<T> {
        let crashed = CancellationToken::new();
        self.state.lock().crashed = crashed.clone();
        self.state.lock().boot.1 = Instant::now();
        CURRENT.set(Some(Arc::clone(self)));
        let outcome = crashed.run_until_cancelled(life).await;
        CURRENT.set(None);
        let next_boot = self.now().plus_millis(self.pick(1..3_000));
        self.state.lock().boot.0 = next_boot;
        outcome
    }

    pub(crate) fn now(&self) -> Timestamp {
        let (at, instant) = self.state.lock().boot;
        at.plus_millis(instant.elapsed().as_millis() as u64)
    }

    /// A request of a run's, as the server that it is sent to sees it.
    pub(crate) async fn receive(
        &self,
        run: &RunId,
        effect: EffectId,
        key: &str,
        request: &ConnectorRequest,
    ) -> ConnectorReply {
        self.stop_if_crashed().await;
        self.note(format!("{} {} arrives", request.method, request.payload));
        audit::a_request(self, run, effect);
        let is_new = request.method != "POST" || self.state.lock().posted.insert(key.into());
        self.expect(is_new, || format!("a POST was sent twice, by {run}"));
        self.pause(400).await;
        ConnectorReply { output: request.payload.clone(), ..ConnectorReply::default() }
    }

    pub(super) fn pick(&self, range: Range<u64>) -> u64 {
        self.state.lock().dice.random_range(range)
    }

    /// Mostly short, so that things overlap, and now and then long, so that they overtake each other.
    pub(super) async fn pause(&self, longest_ms: u64) {
        let most = if self.pick(0..8) == 0 { longest_ms } else { longest_ms / 10 };
        sleep(Duration::from_millis(self.pick(1..most + 2))).await;
        self.stop_if_crashed().await;
    }

    pub(super) fn note(&self, what: String) {
        let line = format!("{:>6} ms  {what}", self.now().since(Self::EPOCH).as_millis());
        self.state.lock().story.push(line);
    }

    pub(super) fn expect(&self, holds: bool, flaw: impl FnOnce() -> String) {
        if !holds {
            let flaw = flaw();
            let mut state = self.state.lock();
            state.story.push(format!("FLAW: {flaw}"));
            state.flaws.push(flaw);
        }
    }

    pub(super) fn tally(&self) -> Tally {
        self.state.lock().tally
    }

    pub(super) fn story(&self) -> Vec<String> {
        self.state.lock().story.clone()
    }

    pub(super) fn flaws(&self) -> Vec<String> {
        self.state.lock().flaws.clone()
    }

    /// Tasks that were ready at a crash are still polled once, and must leave no mark.
    pub(super) async fn stop_if_crashed(&self) {
        if self.state.lock().crashed.is_cancelled() {
            std::future::pending::<()>().await;
        }
    }

    fn fault_of_next_write(&self) -> Option<Fault> {
        let Tally { writes, faults } = self.tally();
        let fault = match self.faults {
            Faults::None => None,
            Faults::At(write, fault) => (write == writes).then_some(fault),
            Faults::Random => Fault::ALL.get(self.pick(0..30) as usize).copied().filter(|_| faults < MOST_FAULTS),
        };
        self.state.lock().tally = Tally { writes: writes + 1, faults: faults + usize::from(fault.is_some()) };
        self.note(format!("write {writes}{}", fault.map(|fault| format!(": {fault:?}")).unwrap_or_default()));
        fault
    }

    async fn crash(&self) -> Result<()> {
        self.state.lock().crashed.cancel();
        std::future::pending().await
    }
}

impl Controller for World {
    async fn delay(&self) {
        self.pause(20).await;
    }

    async fn write(&self, commit: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        self.pause(60).await;
        match self.fault_of_next_write() {
            Some(Fault::DiskFull) => Err(Error::new(ErrorCode::StorageError, "the disk is full")),
            Some(Fault::CrashBefore) => self.crash().await,
            Some(Fault::CrashAfter) => {
                drop(commit());
                self.crash().await
            }
            None => {
                let result = commit();
                self.pause(20).await;
                result
            }
        }
    }
}
