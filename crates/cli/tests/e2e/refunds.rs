//! `examples/refunds`, against a shop on loopback.

use serde_json::{Value, json};

use crate::harness::{Api, Upstream, Workspace, each, until};

fn totals(api: &Api) -> Value {
    api.ok("readmodel_query", json!({"id": "refunds", "key": "A-17"}))["rows"][0]["data"].clone()
}

#[test]
fn a_refund_goes_through_its_workflow_and_into_the_ledger() {
    let (workspace, shop) = (Workspace::example("refunds"), Upstream::new(|_| (200, r#"{"id": "re_1"}"#.into())));
    let settings = std::fs::read_to_string(workspace.path("toolwright.toml")).unwrap();
    workspace.write("toolwright.toml", settings.replace("https:", "http:").replace("shop.example.com", shop.host()));
    let tested = workspace.cli("test");
    assert_eq!(json!([tested.status, tested.stderr]), json!([0, ""]), "{}", tested.stdout);

    let (mut server, api) = workspace.serve();
    api.ok("secret_set", json!({"name": "SHOP_KEY", "value": "sk-live-1234", "hosts": [shop.host()]}));
    let agent = api.with_token(json!({"role": "author"}));
    assert_eq!(each(&agent.ok("tool_search", json!({}))["tools"], "name"), json!(["refund_order"]));
    let direct = json!({"name": "shop_refund", "input": {"order": "A-17", "cents": 1}});
    assert_eq!(agent.refusal("tool_call", direct), "403 FORBIDDEN");

    let refund = json!({"name": "refund_order", "input": {"order": "A-17", "cents": 6000, "reason": "broken"}});
    assert_eq!(agent.ok("tool_call", refund.clone())["output"], r#"{"refund_id":"re_1"}"#);
    assert_eq!(shop.seen()[0].header("authorization"), Some("Bearer sk-live-1234"));

    let run = agent.ok("tool_call", refund)["run"].take();
    let answer =
        json!({"runId": run["runId"], "actionId": run["pendingAction"]["id"], "answer": {"isConfirmed": true}});
    assert_eq!(agent.refusal("answer_ask", &answer), "403 FORBIDDEN");
    server.crash();
    let (_server, api) = workspace.serve();
    assert_eq!(shop.seen().len(), 1);
    api.ok("answer_ask", answer);
    until("the ledger", || (totals(&api)["paid_cents"] == 12000).then_some(()));
    assert_eq!(totals(&api), json!({"order": "A-17", "requested_cents": 12000, "paid_cents": 12000}));
    assert_eq!(shop.seen().len(), 2);
}
