//! Clients that keep two nodes busy, and an audit of what came of it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};

use super::Cluster;
use crate::behaviors::{adding, counter, totals};
use crate::harness::{Api, Process, Upstream, until};

const CLIENTS: usize = 6;

/// A request that is safe to send again, one that is not, a command on the key that all share, and a timer.
const ORDER: &str = r#"- { id: look, type: http_get, parameters: { connector: shop, path: /stock } }
- { id: charge, type: http_post, parameters: { connector: shop, path: /charge } }
- { id: words, type: assign, parameters: { value: '{"key": "k", "n": 1}' } }
- { id: count, type: tool_call, parameters: { tool: c_add } }
- { id: rest, type: delay, parameters: { duration_ms: 1100 } }
"#;

pub(super) struct Load {
    pub cluster: Cluster,
    apis: [Api; 2],
    begun: AtomicUsize,
    commands: AtomicUsize,
    /// Those that were acknowledged.
    orders: Mutex<Vec<Value>>,
    refusals: AtomicUsize,
    is_over: AtomicBool,
}

impl Load {
    /// The second node must be serving when `drill` returns. By then all that was asked for must happen exactly once.
    pub(super) fn endure(drill: impl FnOnce(&Self, &mut [Process; 2])) {
        let cluster = Cluster::new();
        // Slow, so that there is always a run at work on each node.
        let shop = Upstream::new(|request| {
            std::thread::sleep(Duration::from_millis(if request.target == "GET /stock" { 500 } else { 20 }));
            (200, request.header("idempotency-key").unwrap_or_default().into())
        });
        cluster.workspace.connect(&shop);
        cluster.workspace.workflow("order", ORDER);
        cluster.workspace.write("scripts/c.ts", counter("c", "", ""));
        let [(first, one), (second, other)] = ["first", "second"].map(|name| cluster.workspace.node(name));
        let (begun, commands, orders, refusals, is_over) = Default::default();
        let load = Self { cluster, apis: [one, other], begun, commands, orders, refusals, is_over };
        let mut nodes = [first, second];
        std::thread::scope(|threads| {
            (0..CLIENTS).for_each(|_| drop(threads.spawn(|| load.be_a_client())));
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drill(&load, &mut nodes)));
            load.is_over.store(true, Relaxed);
            outcome.unwrap();
        });
        load.audit(&shop);
    }

    /// Until several more commands have been done.
    pub(super) fn await_progress(&self) {
        let goal = self.commands.load(Relaxed) + 2 * CLIENTS;
        until("progress", || (self.commands.load(Relaxed) >= goal).then_some(()));
    }

    /// Until a client is told to try again.
    pub(super) fn await_refusal(&self) {
        let refusals = self.refusals.load(Relaxed);
        until("a refusal", || (self.refusals.load(Relaxed) > refusals).then_some(()));
    }

    /// One more run, beside those of the clients.
    pub(super) fn order(&self) -> Value {
        self.begun.fetch_add(1, Relaxed);
        let run = self.apis[1].launch("order", "extra");
        self.orders.lock().unwrap().push(run.clone());
        run
    }

    /// It sends each request until it is acknowledged, to one node and then the other.
    fn be_a_client(&self) {
        while !self.is_over.load(Relaxed) {
            let number = self.begun.fetch_add(1, Relaxed);
            let (operation, mut input) = match number % 2 {
                0 => ("tool_call", adding("c", "k", 1)),
                _ => ("flow", json!({"flowName": "order", "intent": number.to_string(), "waitMs": 0})),
            };
            input["idempotencyKey"] = number.to_string().into();
            let mut apis = self.apis.iter().cycle().skip(number / 2 % 2);
            let reply = until("an answer", || {
                let request = apis.next()?.request("POST", &format!("/api/v1/{operation}")).body(input.to_string());
                let reply: Value = request.timeout(Duration::from_secs(3)).send().ok()?.json().ok()?;
                if reply["error"].is_null() {
                    // A node that is draining answers a command with where its run has got to.
                    return Some(reply).filter(|reply| operation == "flow" || reply.get("output").is_some());
                }
                assert_eq!(reply["error"]["retryable"], true, "{reply}");
                self.refusals.fetch_add(1, Relaxed);
                None
            });
            match reply.get("output") {
                Some(_) => _ = self.commands.fetch_add(1, Relaxed),
                None => self.orders.lock().unwrap().push(reply["run"].clone()),
            }
        }
    }

    fn audit(&self, shop: &Upstream) {
        let (api, orders) = (&self.apis[1], self.orders.lock().unwrap());
        let (completed, failed): (Vec<_>, Vec<_>) =
            orders.iter().map(|run| api.ended(run)).partition(|run| run["status"] == "completed");
        // A charge that was on its way when its node was lost is never sent again.
        assert!(failed.iter().all(|run| run["lastError"]["code"] == "EFFECT_UNKNOWN"), "{failed:#?}");
        let charges = shop.seen().into_iter().filter(|request| request.target == "POST /charge");
        let mut keys: Vec<_> = charges.map(|request| request.header("idempotency-key").unwrap().to_owned()).collect();
        keys.sort();
        assert!(keys.is_sorted_by(|one, next| one < next), "a charge was repeated");
        assert!((completed.len()..=orders.len()).contains(&keys.len()));

        let commands = self.commands.load(Relaxed);
        assert_eq!(commands + orders.len(), self.begun.load(Relaxed));
        assert_eq!(totals(api, "c")["k"], commands + completed.len());
        assert_eq!(
            self.cluster.workspace.sql("SELECT COUNT(*) FROM runs WHERE root IS NULL"),
            orders.len().to_string()
        );
        assert_eq!(self.cluster.workspace.sql("SELECT COUNT(*) FROM runs WHERE status IN ('running', 'waiting')"), "0");
        println!("{commands} commands, {} runs completed, {} with an unknown effect", completed.len(), failed.len());
    }
}
