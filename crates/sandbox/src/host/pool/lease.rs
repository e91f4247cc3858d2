//! One task's turn with a worker.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::Pool;
use super::policy::{Grant, WorkerId};
use crate::host::process::{Loss, Process};
use crate::protocol::{Event, Reply, Request};

/// Dropping it gives the worker back, or kills it if it has a request of this task's that is not answered.
pub(in crate::host) struct Lease {
    pool: Weak<Pool>,
    pub(super) grant: Grant,
    has_had_reply: bool,
    /// The requests of others have been sent behind this one.
    is_followed: bool,
}

impl Lease {
    pub(super) fn new(pool: &Arc<Pool>, grant: Grant) -> Self {
        Self { pool: Arc::downgrade(pool), grant, has_had_reply: false, is_followed: false }
    }

    pub(in crate::host) fn worker(&self) -> WorkerId {
        self.grant.worker
    }

    /// The earliest that the worker can have begun on the next exchange.
    pub(in crate::host) fn sent_at(&self) -> Instant {
        self.grant.sent_at.unwrap_or_else(Instant::now)
    }

    /// The process is out of the lease until its reply is in, so a failure or a dropped future kills it.
    ///
    /// A lease that was acquired with an offer may be good for that one exchange only. Another is then `Stale`.
    pub(in crate::host) async fn exchange(
        &mut self,
        request: &Request<'_>,
        time_limit: Duration,
        on_event: impl FnMut(Event) -> bool,
    ) -> Result<Reply, Loss> {
        let mut process = self.grant.process.take_if(|_| !self.is_followed).ok_or(Loss::Stale)?;
        let is_unsent = self.grant.sent_at.take().is_none();
        if is_unsent {
            process.send_later(request);
        }
        self.send_others_ahead(&mut process);
        let reply = timeout(time_limit, process.reply(is_unsent, on_event)).await.unwrap_or(Err(Loss::TimedOut));
        match reply {
            Ok(reply) => {
                (self.grant.process, self.has_had_reply) = (Some(process), true);
                Ok(reply)
            }
            // It was alive when the lease began, so it did not die idle.
            Err(Loss::Stale) if self.has_had_reply => Err(Loss::Crashed("it closed its pipe".into())),
            Err(loss) => Err(loss),
        }
        .inspect_err(|loss| tracing::debug!(?loss, "a sandbox worker was lost"))
    }

    /// Kills a worker whose reply makes no sense.
    pub(in crate::host) fn distrust(&mut self) -> Loss {
        self.grant.process = None;
        Loss::out_of_turn()
    }

    fn send_others_ahead(&mut self, process: &mut Process) {
        if std::mem::take(&mut self.grant.is_for_offer)
            && let Some(pool) = self.pool.upgrade()
        {
            self.is_followed = pool.state.lock().line_up(self.grant.worker, process);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            pool.give_back(self.grant.worker, self.grant.process.take().filter(|_| self.grant.sent_at.is_none()));
        }
    }
}
