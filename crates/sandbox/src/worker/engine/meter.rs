//! What a context has used, and the first limit that it passed.
//!
//! The record is kept out here because a script can catch the error that a limit raises, and carry on.

use std::cell::Cell;
use std::time::Duration;

use toolwright_model::{Limit, Limits};

use crate::worker::cpu::{self, HardKill};

/// How far past its CPU limit a script may be before it is clear that the interrupt will not stop it.
const CPU_GRACE: Duration = Duration::from_millis(200);

/// Once a limit is passed, this much memory is allowed beyond it, for the error and its stack.
const MEMORY_GRACE: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Meter {
    limits: Limits,
    passed: Cell<Option<Limit>>,
    bytes: Cell<usize>,
    peak_bytes: Cell<usize>,
    log_bytes: Cell<usize>,
    cpu: Cell<Duration>,
    unreported_cpu: Cell<Duration>,
    /// On the thread's CPU clock. There is one only while a script's code runs.
    deadline: Cell<Option<Duration>>,
}

/// Charges CPU time to the call until it is dropped.
pub(super) struct Stopwatch<'a> {
    meter: &'a Meter,
    started: Duration,
    _hard_kill: HardKill,
}

impl Meter {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub(super) fn reset(&self) {
        self.log_bytes.take();
        self.cpu.take();
        self.unreported_cpu.take();
    }

    pub(super) fn start(&self) -> Stopwatch<'_> {
        let (started, left) = (cpu::used(), self.cpu_limit().saturating_sub(self.cpu.get()));
        self.deadline.set(Some(started.saturating_add(left)));
        Stopwatch { meter: self, started, _hard_kill: HardKill::after(left + CPU_GRACE) }
    }

    pub(super) fn should_interrupt(&self) -> bool {
        if self.deadline.get().is_some_and(|deadline| cpu::used() > deadline) {
            self.pass(Limit::CallCpuMs);
        }
        self.passed().is_some()
    }

    pub(super) fn passed(&self) -> Option<Limit> {
        self.passed.get()
    }

    pub(super) fn limit(&self, limit: Limit) -> usize {
        self.limits.get(limit)
    }

    /// Whether `amount` is within `limit`. If it is not, the call is over.
    pub(super) fn check(&self, limit: Limit, amount: usize) -> bool {
        let is_within = amount <= self.limit(limit);
        if !is_within {
            self.pass(limit);
        }
        is_within
    }

    /// An empty line counts as a byte, so that the number of lines is bounded too.
    pub(super) fn may_log(&self, message: &str) -> bool {
        self.log_bytes.update(|bytes| bytes + message.len().max(1));
        self.check(Limit::LogKb, self.log_bytes.get())
    }

    pub(super) fn may_allocate(&self, more: usize) -> bool {
        let grace = if self.passed().is_some() { MEMORY_GRACE } else { 0 };
        // Our own start-up is let through, so that even an absurdly low limit is reported as the limit that it is.
        self.deadline.get().is_none()
            || self.check(Limit::MemoryMb, self.bytes().saturating_add(more).saturating_sub(grace))
    }

    pub(super) fn record_allocation(&self, freed: usize, allocated: usize) {
        self.bytes.set(self.bytes() - freed + allocated);
        self.peak_bytes.set(self.peak_bytes().max(self.bytes()));
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub(super) fn peak_bytes(&self) -> usize {
        self.peak_bytes.get()
    }

    pub(super) fn take_unreported_cpu(&self) -> Duration {
        self.unreported_cpu.take()
    }

    fn pass(&self, limit: Limit) {
        self.passed.set(self.passed().or(Some(limit)));
    }

    fn cpu_limit(&self) -> Duration {
        Duration::from_millis(self.limits.call_cpu_ms.into())
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        let (meter, spent) = (self.meter, cpu::used().saturating_sub(self.started));
        meter.deadline.set(None);
        meter.cpu.update(|cpu| cpu + spent);
        meter.unreported_cpu.update(|cpu| cpu + spent);
        // A long built-in can finish past the limit without ever having been interrupted.
        if meter.cpu.get() > meter.cpu_limit() {
            meter.pass(Limit::CallCpuMs);
        }
    }
}
