//! What a crash, a cancellation or a new revision does to a run in flight.

use serde_json::json;

use crate::harness::{Upstream, Workspace, each, hang, until};

const CHARGE: &str =
    "- { id: charge, type: http_post, retry: { delay_ms: 1 }, parameters: { connector: shop, path: /charge } }\n";

/// A shop that never answers its first request.
fn stalling_shop(workspace: &Workspace) -> Upstream {
    let shop = Upstream::new(|request| if request.number == 0 { hang() } else { (200, "paid".into()) });
    workspace.connect(&shop);
    shop
}

fn await_requests(upstream: &Upstream, count: usize) {
    until("a request", || (upstream.seen().len() >= count).then_some(()));
}

#[test]
fn a_journaled_effect_is_not_repeated_and_the_run_keeps_its_revision() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, "paid".into())));
    workspace.connect(&shop);
    let steps = |last| {
        format!(
            "{CHARGE}- {{ id: wait, type: wait_signal }}\n- {{ id: say, type: assign, parameters: {{ value: {last} }} }}"
        )
    };
    workspace.workflow("pay", &steps("old"));
    let (mut server, api) = workspace.serve();
    let run = api.flow("pay", "order");
    server.crash();

    workspace.workflow("pay", &steps("new"));
    let (_server, api) = workspace.serve();
    assert_eq!(api.ok("signal_run", json!({"runId": run["runId"], "signalName": "default"}))["run"]["output"], "old");
    assert_eq!(shop.seen().len(), 1);
}

#[test]
fn a_post_in_flight_at_a_crash_is_unknown_until_an_operator_retries_it_with_the_same_key() {
    let workspace = Workspace::new();
    let shop = stalling_shop(&workspace);
    workspace.workflow("pay", CHARGE);
    let (mut server, api) = workspace.serve();
    let run = api.launch("pay", "order");
    await_requests(&shop, 1);
    server.crash();

    let (_server, api) = workspace.serve();
    assert_eq!(api.ended(&run)["lastError"]["code"], "EFFECT_UNKNOWN");
    assert_eq!(shop.seen().len(), 1);
    let retry = json!({"runId": run["runId"]});
    assert_eq!(api.with_token(json!({"role": "author"})).refusal("retry_run", &retry), "403 FORBIDDEN");
    let retried = api.ok("retry_run", retry.clone())["run"].take();
    assert_eq!((&retried["output"], retried["runId"] == run["runId"]), (&json!("paid"), false));
    assert_eq!(shop.seen()[0].header("idempotency-key").unwrap(), shop.seen()[1].header("idempotency-key").unwrap());
    assert_eq!(api.refusal("retry_run", &retry), "409 CONFLICT");
    assert_eq!(api.refusal("retry_run", json!({"runId": retried["runId"]})), "409 CONFLICT");
    assert_eq!(each(&api.ok("list_runs", json!({}))["runs"], "status"), json!(["completed", "failed"]));
}

#[test]
fn a_get_in_flight_at_a_crash_is_sent_again() {
    let workspace = Workspace::new();
    let shop = stalling_shop(&workspace);
    workspace.workflow("look", "- { id: get, type: http_get, parameters: { connector: shop, path: /price } }");
    let (mut server, api) = workspace.serve();
    let run = api.launch("look", "x");
    await_requests(&shop, 1);
    server.crash();
    let (_server, api) = workspace.serve();
    assert_eq!(api.ended(&run)["output"], "paid");
    assert_eq!(shop.seen().iter().map(|request| request.target.as_str()).collect::<Vec<_>>(), ["GET /price"; 2]);
}

#[test]
fn a_drain_waits_for_a_post_in_flight() {
    let workspace = Workspace::new();
    let announcement = workspace.path(".toolwright/server.json");
    let shop = Upstream::new(move |_| until("the drain", || (!announcement.exists()).then(|| (200, "paid".into()))));
    workspace.connect(&shop);
    workspace.workflow("pay", CHARGE);
    let (mut server, api) = workspace.serve();
    let run = api.launch("pay", "order");
    await_requests(&shop, 1);
    server.terminate();
    let (_server, api) = workspace.serve();
    assert_eq!(api.ended(&run)["output"], "paid");
    assert_eq!(shop.seen().len(), 1);
}

#[test]
fn a_timer_fires_after_a_crash() {
    let workspace = Workspace::new();
    workspace.workflow("nap", "- { id: nap, type: delay, parameters: { duration_ms: 1500 } }");
    let (mut server, api) = workspace.serve();
    let run = api.launch("nap", "rested");
    assert_eq!(run["status"], "running");
    server.crash();
    let (_server, api) = workspace.serve();
    assert_eq!(api.ended(&run)["output"], "rested");
}

#[test]
fn cancellation_reaches_grandchildren_after_a_restart() {
    let workspace = Workspace::new();
    workspace.workflow(
        "top",
        "- { id: each, type: foreach, parameters: { sub_step_type: workflow_call, sub_param_workflow: middle } }",
    );
    workspace.workflow("middle", "- { id: call, type: workflow_call, parameters: { workflow: bottom } }");
    workspace.workflow("bottom", "- { id: ask, type: human_input }");
    let (mut server, api) = workspace.serve();
    let run = api.flow("top", "a --- b");
    assert_eq!(each(&run["pendingActions"], "flowName"), json!(["bottom", "bottom"]));
    server.crash();

    let (_server, api) = workspace.serve();
    assert_eq!(api.ok("cancel_run", json!({"runId": run["runId"]}))["run"]["lastError"]["code"], "RUN_STOPPED");
    for action in run["pendingActions"].as_array().unwrap() {
        assert_eq!(api.ended(action)["lastError"]["code"], "RUN_STOPPED");
    }
    assert_eq!(each(&api.ok("list_runs", json!({}))["runs"], "flowName"), json!(["top"]));
}

#[test]
fn a_workflow_that_calls_itself_ends_at_a_stated_limit() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[limits]\nsteps_per_run = 40");
    workspace.workflow("deep", "- { id: again, type: workflow_call, parameters: { workflow: deep } }");
    workspace.workflow(
        "wide",
        "- { id: fan, type: parallel, parameters: { sub_step_type: workflow_call, sub_param_workflow: wide } }",
    );
    let (_server, api) = workspace.serve();
    assert!(api.flow("deep", "x")["lastError"]["message"].as_str().unwrap().contains("`call_depth`"));
    assert_eq!(api.flow("wide", "x")["lastError"]["code"], "LIMIT_EXCEEDED");
}

#[test]
fn ten_thousand_iterations_over_a_large_value_store_it_once() {
    let workspace = Workspace::new();
    workspace.workflow("spin", "- { id: w, type: while, parameters: { step: checkpoint, max_iterations: 10000 } }\n- { id: z, type: wait_signal }");
    let value = "a large value ".repeat(200_000 / 14);
    let (mut server, api) = workspace.serve();
    let run = api.flow("spin", &value);
    server.terminate();
    let stored = std::fs::read(workspace.path(".toolwright/store.db")).unwrap();
    let copies =
        stored.windows(14).filter(|window| *window == b"a large value ").count() as f64 / (200_000 / 14) as f64;
    assert!((0.9..1.1).contains(&copies), "{copies} copies");
    let (_server, api) = workspace.serve();
    assert_eq!(api.ok("signal_run", json!({"runId": run["runId"], "signalName": ""}))["run"]["output"], value);
}

#[test]
fn an_unknown_post_in_a_called_workflow_is_not_repeated_by_its_caller() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| hang()));
    workspace.connect(&shop);
    let post = "- { id: post, type: http_post, on_error: { strategy: skip }, parameters: { connector: shop, timeout_ms: '${input}' } }";
    workspace.workflow("pay", &format!("{post}\n- {{ id: check, type: guard }}"));
    workspace
        .workflow("top", "- { id: call, type: workflow_call, retry: { delay_ms: 1 }, parameters: { workflow: pay } }");
    let (_server, api) = workspace.serve();
    let user = api.with_token(json!({"role": "user"}));
    let failed = user.flow("top", "1500");
    assert_eq!((&failed["status"], shop.seen().len()), (&json!("failed"), 1));

    let cancelled = user.launch("top", "300000");
    await_requests(&shop, 2);
    user.ok("cancel_run", json!({"runId": cancelled["runId"]}));
    for run in [failed, cancelled] {
        assert_eq!(user.refusal("retry_run", json!({"runId": run["runId"]})), "403 FORBIDDEN");
    }
}

#[test]
fn more_busy_children_than_seats_leave_room_for_other_runs_and_can_be_cancelled() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, String::new())));
    workspace.connect(&shop);
    let fan = |count, callee| {
        format!(
            "- {{ id: p, type: parallel, parameters: {{ parallel_count: {count}, sub_step_type: workflow_call, sub_param_workflow: {callee} }} }}"
        )
    };
    for (name, count, callee) in [("top", 3, "middle"), ("middle", 20, "low"), ("low", 18, "poll")] {
        workspace.workflow(name, &fan(count, callee));
    }
    workspace.workflow(
        "poll",
        "- { id: hello, type: http_get, parameters: { connector: shop } }\n- { id: d, type: delay, next: d }",
    );
    workspace.workflow("quick", "- { id: a, type: checkpoint }");
    let (_server, api) = workspace.serve();
    let run = api.launch("top", "x");
    await_requests(&shop, 3 * 20 * 18);
    assert_eq!(api.flow("quick", "served")["output"], "served");
    assert_eq!(api.ok("cancel_run", json!({"runId": run["runId"]}))["run"]["status"], "failed");
    until("the cancellation to reach every child", || {
        (api.ok("workflow_status", json!({"flowName": "poll"}))["revisions"][0]["calls"] == 3 * 20 * 18).then_some(())
    });
}
