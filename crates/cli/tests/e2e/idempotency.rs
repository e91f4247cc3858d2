//! A request that is sent again under its key does its work once.

use serde_json::{Value, json};

use crate::harness::{Upstream, Workspace, race};

const POST: &str = "- { id: post, type: http_post, parameters: { connector: shop } }";

#[test]
fn a_key_starts_one_run_through_a_race_and_a_crash() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|request| (200, request.number.to_string())));
    workspace.connect(&shop);
    workspace.workflow("pay", POST);
    workspace.workflow("refund", POST);
    let flow = |name: &str, intent: &str| json!({"flowName": name, "intent": intent, "idempotencyKey": "order 7"});
    let (mut server, api) = workspace.serve();
    let runs: Vec<Value> = race(6, |_| api.ok("flow", flow("pay", "x")));
    assert!(runs.iter().all(|run| *run == runs[0]) && runs[0]["run"]["output"] == "0", "{runs:#?}");

    server.crash();
    let (_server, api) = workspace.serve();
    assert_eq!(api.ok("flow", flow("PAY", "x")), runs[0]);
    assert_eq!(api.refusal("flow", flow("pay", "y")), "409 CONFLICT");
    assert_eq!(api.ok("flow", flow("refund", "y"))["run"]["output"], "1");
    assert_eq!(
        api.refusal("flow", json!({"flowName": "pay", "intent": "x", "idempotencyKey": ""})),
        "400 INVALID_REQUEST"
    );
    assert_eq!(shop.seen().len(), 2);
}
