//! Turns what a handler or a step sends into rows of the outbox.

use serde_json::Value;
use toolwright_model::behavior::{Outgoing, Publication};
use toolwright_model::call::Handler;
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Cause, RunStart};
use toolwright_model::{EntryId, Result, Scope, Timestamp};
use toolwright_store::Commit;
use toolwright_store::instances::Instance;
use toolwright_store::outbox::{Lane, Parcel};

use crate::catalog::LiveIndex;
use crate::effects::Writes;
use crate::fresh;

/// A timer of at least this long begins a chain of its own, so that one which sets itself again can go on for good.
const SHORTEST_FRESH_START_MS: u64 = 1_000;

pub(super) struct Mail<'a> {
    commit: Commit,
    scope: &'a Scope,
    live: &'a LiveIndex,
    sender: &'a EntryId,
    cause: Cause,
    now: Timestamp,
}

impl<'a> Mail<'a> {
    pub(super) fn new(
        commit: Commit,
        scope: &'a Scope,
        live: &'a LiveIndex,
        sender: &'a EntryId,
        run: &RunStart,
        now: Timestamp,
    ) -> Self {
        Self { commit, scope, live, sender, cause: run.next_hop(), now }
    }

    /// For a handler of the instance `key` of `behavior`.
    pub(super) fn add(&mut self, behavior: &Pin, key: &str, outgoing: &Outgoing) -> Result<()> {
        let instance = Instance { scope: self.scope, entry: &behavior.entry, key };
        match outgoing {
            Outgoing::Send { name, input } => {
                let owner = self.live.tool_owner(name).unwrap_or_else(|| behavior.clone());
                self.post(&owner.entry, &self.parcel(behavior, Handler::Tool(Some(name.parse()?)), input), self.now);
            }
            Outgoing::Publish(event) => self.publish(event),
            Outgoing::Schedule { name, delay_ms, payload } => {
                let token: String = fresh::id("MAIL");
                self.commit.cancel_timer(instance, name, None);
                self.commit.set_timer(instance, name, &token);
                let handler = Handler::Signal { key: key.into(), name: name.clone(), token: token.clone() };
                let mut parcel = Parcel { id: token, ..self.parcel(behavior, handler, payload) };
                parcel.cause.take_if(|_| *delay_ms >= SHORTEST_FRESH_START_MS);
                self.post(&behavior.entry, &parcel, self.now.plus_millis(*delay_ms));
            }
            Outgoing::Cancel { name } => self.commit.cancel_timer(instance, name, None),
        }
        Ok(())
    }

    pub(super) fn publish(&mut self, event: &Publication) {
        for subscriber in self.live.subscribers(&event.kind) {
            let parcel = self.parcel(&subscriber, Handler::Event(event.kind.clone()), &event.payload);
            self.post(&subscriber.entry, &parcel, self.now);
        }
    }

    pub(super) fn seal(self) -> Option<Writes> {
        (!self.commit.is_empty()).then(|| Writes { commit: self.commit, can_wait: false, reservation: Box::new(()) })
    }

    fn parcel(&self, behavior: &Pin, handler: Handler, input: &Value) -> Parcel {
        Parcel {
            id: fresh::id("MAIL"),
            scope: self.scope.clone(),
            sender: self.sender.clone(),
            behavior: behavior.clone(),
            handler,
            input: input.clone(),
            cause: Some(self.cause.clone()),
        }
    }

    fn post(&mut self, recipient: &EntryId, parcel: &Parcel, due_at: Timestamp) {
        self.commit.send(&Lane::of(self.scope, recipient), &parcel.id, parcel, due_at);
        // Counted when it is sent, so that a cycle which fans out cannot fill the outbox before it is found out.
        parcel.cause.iter().for_each(|cause| self.commit.count_descendant(&cause.root));
    }
}
