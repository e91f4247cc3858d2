//! What one rendering may still use.

use std::cell::Cell;

use toolwright_model::template::DEEPEST_NESTING;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result};

/// In all the loops together.
const MOST_LOOP_PASSES: usize = 10_000;

/// A rendering has this much fuel for each byte of the largest value.
const FUEL_PER_BYTE: usize = 256;

pub(super) struct Budget<'a> {
    pub limits: &'a Limits,
    fuel: Cell<usize>,
    loop_passes: Cell<usize>,
    /// In bytes.
    memory: Cell<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    /// Statements, expressions or members.
    Visit(usize),
    /// Bytes that are looked at one by one.
    Scan(usize),
    /// Bytes that are copied or compared in bulk.
    Copy(usize),
}

impl<'a> Budget<'a> {
    pub(super) fn new(limits: &'a Limits) -> Self {
        let fuel = Cell::new(limits.get(Limit::ValueMb).saturating_mul(FUEL_PER_BYTE));
        Self { limits, fuel, loop_passes: Cell::new(0), memory: Cell::new(0) }
    }

    pub(super) fn spend(&self, work: Work) -> Result<()> {
        let cost = match work {
            Work::Visit(nodes) => nodes.saturating_mul(256),
            Work::Scan(bytes) => bytes.saturating_mul(16),
            Work::Copy(bytes) => bytes / 4,
        };
        let Some(left) = self.fuel.get().checked_sub(cost) else {
            return Err(exceeded("the template passed the limit on its work, which grows with `value_mb`".into()));
        };
        self.fuel.set(left);
        Ok(())
    }

    pub(super) fn count_loop_pass(&self) -> Result<()> {
        if self.loop_passes.replace(self.loop_passes.get() + 1) == MOST_LOOP_PASSES {
            return Err(exceeded(format!("the template passed the limit of {MOST_LOOP_PASSES} loop passes")));
        }
        Ok(())
    }

    /// For each value that a walk over arrays and objects comes to.
    pub(super) fn descend(&self, depth: usize) -> Result<()> {
        if depth > DEEPEST_NESTING {
            return Err(exceeded(format!("a value contains itself, or is more than {DEEPEST_NESTING} levels deep")));
        }
        self.spend(Work::Visit(1))
    }

    pub(super) fn allocate(&self, bytes: usize) -> Result<()> {
        self.memory.update(|used| used.saturating_add(bytes));
        self.limits.check(Limit::MemoryMb, self.memory.get(), "the template")
    }

    pub(super) fn free(&self, bytes: usize) {
        self.memory.update(|used| used - bytes);
    }
}

fn exceeded(message: String) -> Error {
    Error::new(ErrorCode::LimitExceeded, message).with_hint("do this work in a script")
}
