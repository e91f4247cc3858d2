//! The contexts that a worker keeps between requests, within a memory budget.

use std::collections::VecDeque;
use std::rc::Rc;

use toolwright_model::bundle::Program;
use toolwright_model::{ContentHash, Limit, Limits};

use super::engine::Context;
use super::{Fallible, malloc};
use crate::protocol::AttemptId;

/// Room for a dozen ordinary scripts. Loading another takes only a few milliseconds.
const WARM_BYTES: usize = 20 << 20;

pub(super) struct Shelf {
    limits: Limits,
    /// Has Zod loaded and has run no script, so that the next new context costs nothing.
    spare: Option<Context>,
    /// Between calls. The least recently used is first.
    warm: VecDeque<Context>,
    /// In the middle of a call. The one that has waited longest is first.
    blocked: VecDeque<(AttemptId, Context)>,
    /// Since it was last thinned out.
    most_blocked_bytes: usize,
    /// Freeing a context takes time, which is better spent after the reply.
    discarded: Vec<Context>,
}

impl Shelf {
    pub(super) fn new(limits: Limits) -> Self {
        let (spare, warm, blocked, most_blocked_bytes, discarded) = Default::default();
        Self { limits, spare, warm, blocked, most_blocked_bytes, discarded }
    }

    pub(super) fn limits(&self) -> Limits {
        self.limits
    }

    pub(super) fn has_spare(&self) -> bool {
        self.spare.is_some()
    }

    pub(super) fn prepare_spare(&mut self) -> Fallible<()> {
        self.spare = Some(self.take_fresh()?);
        Ok(())
    }

    pub(super) fn take_fresh(&mut self) -> Fallible<Context> {
        self.spare.take().map_or_else(|| Context::new(self.limits), Ok)
    }

    pub(super) fn take_warm(&mut self, hash: &ContentHash) -> Option<Context> {
        let position = self.warm.iter().rposition(|context| program_with(hash, context).is_some())?;
        self.warm.remove(position)
    }

    pub(super) fn take_blocked(&mut self, attempt: AttemptId) -> Option<Context> {
        let position = self.blocked.iter().position(|(blocked, _)| *blocked == attempt)?;
        self.blocked.remove(position).map(|(_, context)| context)
    }

    /// A worker holds a program for as long as one of its contexts does.
    pub(super) fn program(&self, hash: &ContentHash) -> Option<Rc<Program>> {
        let mut contexts = self.warm.iter().chain(self.blocked.iter().map(|(_, context)| context));
        contexts.find_map(|context| program_with(hash, context)).cloned()
    }

    /// Takes back a context whose call is over, to use again if it can be.
    pub(super) fn put_finished(&mut self, context: Context) {
        if !context.is_reusable() || context.bytes() > WARM_BYTES {
            return self.discarded.push(context);
        }
        // Calls that were blocked at once will be again while the load lasts, and would each need a new context.
        let room = WARM_BYTES + self.most_blocked_bytes;
        self.warm.push_back(context);
        self.keep_warm(room);
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.warm_bytes() > WARM_BYTES
    }

    /// For when the crowd has gone.
    pub(super) fn thin_out(&mut self) {
        self.most_blocked_bytes = 0;
        self.keep_warm(WARM_BYTES);
        self.sweep();
    }

    fn keep_warm(&mut self, bytes: usize) {
        while self.warm_bytes() > bytes {
            self.discarded.extend(self.warm.pop_front());
        }
    }

    fn blocked_bytes(&self) -> usize {
        self.blocked.iter().map(|(_, context)| context.bytes()).sum()
    }

    fn warm_bytes(&self) -> usize {
        self.warm.iter().map(Context::bytes).sum()
    }

    /// Blocked calls share what one call may use. The newest is always kept, so that a replay can catch up.
    pub(super) fn put_blocked(&mut self, attempt: AttemptId, context: Context) {
        let room = self.limits.get(Limit::MemoryMb).saturating_sub(context.bytes());
        while self.blocked_bytes() > room {
            self.discarded.extend(self.blocked.pop_front().map(|(_, context)| context));
        }
        self.blocked.push_back((attempt, context));
        self.most_blocked_bytes = self.most_blocked_bytes.max(self.blocked_bytes());
    }

    pub(super) fn sweep(&mut self) {
        let was_large = self.discarded.drain(..).map(|context| context.peak_bytes()).sum::<usize>() > WARM_BYTES / 4;
        if was_large {
            malloc::return_free_memory();
        }
    }
}

fn program_with<'a>(hash: &ContentHash, context: &'a Context) -> Option<&'a Rc<Program>> {
    context.program().filter(|program| program.hash == *hash)
}
