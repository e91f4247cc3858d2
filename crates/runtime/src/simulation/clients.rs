//! Clients as careful ones are written: each request has an idempotency key, and is sent until it is answered.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;
use toolwright_model::ErrorCode;

use super::audit;
use super::world::World;
use crate::Runtime;

/// What each does is in `catalog.toml`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Errand {
    Order,
    Race,
    Ledger,
    Count,
}

pub(super) struct Client {
    /// Its runs' input, their idempotency key, and the mark on all that they write.
    pub name: String,
    pub errand: Errand,
    /// After looking at its run this many times.
    cancels_after: Option<u64>,
    pub knows: Mutex<Knowledge>,
}

/// What it has been told, which a crash does not make it forget.
#[derive(Default)]
pub(super) struct Knowledge {
    run: Option<Value>,
    looks: u64,
    pub has_cancelled: bool,
    has_answered: bool,
    /// The last reply, and what had been written in its name by then.
    pub ending: Option<(Value, Value)>,
}

impl Errand {
    pub(super) const ALL: [Self; 4] = [Self::Order, Self::Race, Self::Ledger, Self::Count];
}

impl Client {
    pub(super) fn new(number: u64, errand: Errand) -> Self {
        Self { name: format!("client{number}"), errand, cancels_after: None, knows: Mutex::default() }
    }

    pub(super) fn at_random(world: &World, number: u64) -> Self {
        let cancels_after = (world.pick(0..3) == 0).then(|| world.pick(0..6));
        Self { cancels_after, ..Self::new(number, Errand::ALL[world.pick(0..4) as usize]) }
    }

    pub(super) async fn carry_on(self: Arc<Self>, world: Arc<World>, runtime: Arc<Runtime>) {
        let caller = runtime.authenticate(runtime.owner_token()).unwrap();
        while self.knows.lock().ending.is_none() {
            world.pause(500).await;
            let (operation, input) = self.next_request(&world);
            let result = runtime.invoke(&caller, operation, input).await;
            world.stop_if_crashed().await;
            let summary =
                result.as_ref().map_or_else(|error| json!(error.code), |reply| reply["run"]["status"].clone());
            world.note(format!("{} {:?}: {operation} gives {summary}", self.name, self.errand));
            match result {
                Ok(reply) => self.learn(&world, operation, reply),
                Err(error) if error.code == ErrorCode::StorageError => sleep(Duration::from_millis(100)).await,
                // Its first answer got through after all, or the run has ended.
                Err(error) if error.code == ErrorCode::Conflict && operation == "answer_ask" => {
                    self.knows.lock().run.iter_mut().for_each(|run| run["pendingAction"] = Value::Null);
                }
                Err(error) => return world.expect(false, || format!("{operation} failed: {error}")),
            }
        }
    }

    fn next_request(&self, world: &World) -> (&'static str, Value) {
        let (name, patience, mut knows) = (&self.name, world.pick(0..3) * 100, self.knows.lock());
        let flow = format!("{:?}", self.errand).to_lowercase();
        match &knows.run {
            _ if self.errand == Errand::Count => {
                ("tool_call", json!({"name": "count", "input": {"by": name}, "idempotencyKey": name}))
            }
            None => ("flow", json!({"flowName": flow, "intent": name, "idempotencyKey": name, "waitMs": patience})),
            Some(run) if self.cancels_after.is_some_and(|looks| knows.looks >= looks) => {
                let request = ("cancel_run", json!({"runId": run["runId"]}));
                knows.has_cancelled = true;
                request
            }
            Some(run) if let Some(action) = run["pendingAction"]["id"].as_str() => {
                let answer = json!({"isConfirmed": true});
                ("answer_ask", json!({"runId": run["runId"], "actionId": action, "answer": answer, "waitMs": patience}))
            }
            Some(run) => ("get_run", json!({"runId": run["runId"], "waitMs": patience})),
        }
    }

    fn learn(&self, world: &World, operation: &str, reply: Value) {
        audit::a_reply(world, &reply);
        let mut knows = self.knows.lock();
        if operation == "answer_ask" {
            world.expect(!knows.has_answered, || format!("an answer of {} was lost", self.name));
            knows.has_answered = true;
        }
        if reply["output"].is_object() || ["completed", "failed"].iter().any(|end| reply["run"]["status"] == *end) {
            knows.ending = Some((reply.clone(), audit::written_by(world, self)));
        }
        (knows.run, knows.looks) = (reply.get("run").cloned(), knows.looks + 1);
    }
}
