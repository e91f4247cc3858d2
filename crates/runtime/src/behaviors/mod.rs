//! Behaviours: scripts with state, the messages between them, and their read models.
//!
//! A handler is a function in some run's journal. It opens its instance, which waits for the key, and then commits
//! once. What it commits is stored with that journal entry, and so exactly once. Nothing here runs a handler.

mod changes;
mod delivery;
mod fields;
mod mail;
mod parking;
mod query;
mod refold;
mod scratch;
mod turns;

use std::sync::{Arc, Weak};
use std::time::Duration;

use serde_json::Value;
use tokio::time::{sleep, timeout};
use toolwright_model::behavior::{InstanceRequest, Opened, Publication};
use toolwright_model::call::{Callee, Handler};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::journal::RunStart;
use toolwright_model::{EntryId, Error, ErrorCode, Limit, Limits, Result, RunId, Scope, Timestamp};
use toolwright_sandbox::Sandbox;
use toolwright_store::instances::{Instance, Projection};
use toolwright_store::peers::{Access, Lock};
use toolwright_store::{Commit, Store};

use self::changes::{Changes, check_key, check_timer_names};
pub(crate) use self::delivery::deliver;
use self::delivery::{Followed, Progress};
use self::mail::Mail;
pub(crate) use self::parking::park_run;
pub use self::query::{OrderBy, Rows};
pub(crate) use self::query::{Query, read_models};
pub(crate) use self::scratch::ScratchInstances;
pub(crate) use self::turns::KeyGuard;
use self::turns::Turnstiles;
use crate::catalog::{Catalog, LiveIndex};
use crate::cluster::Remark;
use crate::effects::{Served, Writes};
use crate::runs::Runs;

/// How often a stored hold is looked at. It is waited for only if its run has crashed or left memory.
const HOLD_POLL: Duration = Duration::from_millis(50);

pub(crate) struct Behaviors {
    store: Arc<Store>,
    catalog: Arc<Catalog>,
    sandbox: Sandbox,
    limits: Limits,
    runs: Weak<Runs>,
    turnstiles: Turnstiles,
    followed: Followed,
}

/// A handler, and the instance that it works on.
#[derive(Clone, Copy)]
pub(crate) struct Holder<'a> {
    pub scope: &'a Scope,
    pub run: &'a RunStart,
    pub callee: &'a Callee,
    pub key: &'a str,
    /// The keys of the handlers that have called it.
    pub held_keys: &'a [(EntryId, String)],
}

impl Behaviors {
    pub(crate) fn new(
        store: Arc<Store>,
        catalog: Arc<Catalog>,
        sandbox: Sandbox,
        limits: Limits,
        runs: Weak<Runs>,
    ) -> Self {
        Self { store, catalog, sandbox, limits, runs, turnstiles: Turnstiles::default(), followed: Followed::default() }
    }

    /// Waits its turn for the key. Dropping the future gives up the place. A draft gets a copy, and waits for nothing.
    pub(crate) async fn open(&self, holder: Holder<'_>) -> Result<(Opened, Option<KeyGuard>)> {
        check_key(holder.key)?;
        if !holder.callee.is_released {
            return Ok((self.copy(holder.instance(), &holder.callee.pin).await?, None));
        }
        // Nobody waits for a message, and it holds no key yet. Giving up would only put it out of order.
        if holder.is_message() {
            return self.take_turn(holder).await;
        }
        let patience = Duration::from_millis(self.limits.call_timeout_ms.into());
        timeout(patience, self.take_turn(holder)).await.unwrap_or_else(|_| {
            let subject = format!("waiting for the key `{}` of `{}`", excerpt(holder.key), holder.callee.pin.entry);
            Err(Error::new(ErrorCode::Busy, self.limits.exceeded(Limit::CallTimeoutMs, &subject).message)
                .with_hint("commands on one key run one at a time; try again once the others have finished"))
        })
    }

    /// `version` is what [`Self::open`] gave. The result is the new count of events.
    pub(crate) async fn commit(
        &self,
        holder: Holder<'_>,
        version: u64,
        request: &InstanceRequest,
        now: Timestamp,
    ) -> Result<Served> {
        let Changes { events, state, read_model, outgoing } = Changes::check(request, &self.limits)?;
        let (instance, pin, timer) = (holder.instance(), &holder.callee.pin, holder.timer());
        let new_version = version + events.len() as u64;
        if !holder.callee.is_released || (events.is_empty() && outgoing.is_empty() && timer.is_none()) {
            return Ok(Served { result: new_version.into(), writes: None });
        }
        // The commit's own condition would fail the whole flush, each time that the run was advanced.
        if !self.store.is_at(instance, pin.revision, version).await? {
            let error = Error::conflict(format!("`{}` changed while this handler was running", pin.entry));
            return Err(Error { retryable: true, ..error.with_hint("nothing was committed; call it again") });
        }
        let mut commit = Commit::default();
        if self.store.is_shared() {
            check_timer_names(outgoing)?;
            // In case the lock on the key has lapsed, and another node's handler is halfway.
            commit.hold_key(instance, version, &holder.run.run_id);
            commit.release_key(holder.scope, &pin.entry, holder.key, &holder.run.run_id);
        }
        if !events.is_empty() {
            commit.append_events(instance, pin.revision, version, events, now);
            commit.set_projection(
                instance,
                &Projection { revision: pin.revision, version: new_version, state, read_model },
            );
        }
        timer.into_iter().for_each(|(name, token)| commit.cancel_timer(instance, name, Some(token)));
        let live = self.catalog.live(holder.scope).await?;
        let mut mail = Mail::new(commit, holder.scope, &live, &pin.entry, holder.run, now);
        outgoing.iter().try_for_each(|outgoing| mail.add(pin, holder.key, outgoing))?;
        Ok(Served { result: new_version.into(), writes: mail.seal() })
    }

    /// One message for each live subscriber.
    pub(crate) fn publish(
        &self,
        scope: &Scope,
        live: &LiveIndex,
        sender: &EntryId,
        run: &RunStart,
        event: &Publication,
        now: Timestamp,
    ) -> Result<Option<Writes>> {
        changes::check_value(&event.payload, "the event's payload", &self.limits)?;
        let mut mail = Mail::new(Commit::default(), scope, live, sender, run, now);
        mail.publish(event);
        Ok(mail.seal())
    }

    /// A script's request, `{id, key}` or `{id, query}`.
    pub(crate) async fn read(&self, scope: &Scope, request: &Value) -> Result<Value> {
        let (query, reply) = Query::from_script(request)?;
        Ok(reply(self.query(scope, query).await?))
    }

    pub(crate) async fn query(&self, scope: &Scope, query: Query) -> Result<Rows> {
        let plan = query.plan(&read_models(&*self.catalog.live(scope).await?))?;
        let page =
            self.store.read_model_rows(scope, &plan.entry, &plan.selection, plan.after.as_ref(), plan.size).await?;
        Ok(plan.answer(page))
    }

    async fn take_turn(&self, holder: Holder<'_>) -> Result<(Opened, Option<KeyGuard>)> {
        let Holder { scope, run, callee, key, .. } = holder;
        let turnstile = self.turnstiles.of(scope, &callee.pin.entry);
        // A place in this node's queue would not keep a message ahead of the next, which may run on another.
        let report = |progress| {
            if !self.store.is_shared() {
                self.followed.report(&run.run_id, progress);
            }
        };
        let turn = turnstile.queue_for(key, |ahead| report(Progress::Queued { ahead })).await;
        let key_lock =
            self.store.lock(&["key", scope.as_str(), &callee.pin.entry.key(), key], Access::Exclusive).await?;
        loop {
            let pass = turnstile.enter(run.parent.as_ref().map_or(&run.run_id, |parent| &parent.root)).await;
            let entry_lock = match holder.held_keys.iter().any(|(entry, _)| *entry == callee.pin.entry) {
                true => Lock::default(),
                false => self.lock_handlers(scope, &callee.pin.entry, Access::Shared).await?,
            };
            let standing = self.store.standing(holder.instance(), holder.timer().map(|(name, _)| name)).await?;
            if standing.live_revision != Some(callee.pin.revision) {
                if let Some(runs) = self.runs.upgrade() {
                    runs.catch_up().await?;
                }
                return Ok((Opened::Superseded, None));
            }
            if let Some(other) = standing.holder {
                drop((pass, entry_lock));
                report(Progress::Queued { ahead: 1 });
                self.wait_for_holders(scope, &[other]).await;
                continue;
            }
            self.note_opened(&run.run_id);
            if let Some(runs) = self.runs.upgrade().filter(|_| self.store.is_shared() && holder.is_message()) {
                runs.relay.pass_on(Remark::Opened(run.run_id.clone()));
            }
            if holder.timer().is_some_and(|(_, token)| standing.timer.as_deref() != Some(token)) {
                return Ok((Opened::Cancelled, None));
            }
            let opened = Opened::Held { state: standing.state, version: standing.version };
            return Ok((opened, Some(KeyGuard::new(turn, pass, [key_lock, entry_lock]))));
        }
    }

    pub(crate) fn note_opened(&self, run: &RunId) {
        self.followed.report(run, Progress::Opened);
    }

    /// Each handler shares it, so a release that has it knows that none is running on another node.
    async fn lock_handlers(&self, scope: &Scope, entry: &EntryId, access: Access) -> Result<Lock> {
        self.store.lock(&["handlers", scope.as_str(), &entry.key()], access).await
    }

    /// Gives runs with stored holds a moment. A short command recovers nothing by itself, so they are woken first.
    async fn wait_for_holders(&self, scope: &Scope, holders: &[RunId]) {
        if let Some(runs) = self.runs.upgrade() {
            holders.iter().for_each(|holder| runs.nudge(scope, holder));
        }
        sleep(HOLD_POLL).await;
    }
}

impl<'a> Holder<'a> {
    fn instance(&self) -> Instance<'a> {
        Instance { scope: self.scope, entry: &self.callee.pin.entry, key: self.key }
    }

    /// The name and the token of the timer that it handles.
    fn timer(&self) -> Option<(&'a str, &'a str)> {
        match &self.callee.handler {
            Handler::Signal { name, token, .. } => Some((name, token)),
            Handler::Tool(_) | Handler::Event(_) => None,
        }
    }

    /// Whether it is the handler that a message was sent to, and not one that this calls.
    fn is_message(&self) -> bool {
        let call = self.run.call.as_ref().filter(|call| call.sender.is_some());
        call.is_some_and(|call| call.handler == self.callee.handler) && self.run.flow_name == self.callee.pin.entry
    }
}
