//! The kill switch.

use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use crate::behaviors::{adding, counter, totals};
use crate::harness::{Api, Upstream, Workspace, each, script, tool, until};

fn view(api: &Api, run: &Value) -> Value {
    api.ok("get_run", json!({"runId": run["runId"]}))["run"].take()
}

#[test]
fn a_halt_refuses_calls_tells_clients_and_survives_a_crash() {
    let workspace = Workspace::new();
    workspace.write("scripts/a.ts", tool("one", "1", ""));
    workspace.write("scripts/b.ts", tool("two", "2", ""));
    let (mut server, api) = workspace.serve();
    let mut client = workspace.mcp("mcp");
    client.request("tools/list", "{}");
    workspace.json("halt one --reason leaking", 0);
    client.await_list_changed();
    assert!(client.call("one", "{}")["error"]["message"].as_str().unwrap().contains("leaking"));
    assert_eq!(api.call("two"), 2);
    workspace.json("halt", 0);

    drop(client);
    server.crash();
    let (_server, api) = workspace.serve();
    let replies = || ["one", "two"].map(|name| api.refusal("tool_call", json!({"name": name})));
    assert_eq!(replies(), ["503 HALTED", "503 HALTED"]);
    assert_eq!(api.refusal("script_execute", json!({"scriptId": "b", "input": {}})), "503 HALTED");
    assert_eq!(each(&workspace.json("unhalt", 0)["halts"], "name"), json!(["a"]));
    assert_eq!(replies(), ["503 HALTED", "200 "]);
    assert_eq!(api.with_token(json!({"role": "author"})).refusal("unhalt", json!({"name": "a"})), "403 FORBIDDEN");
}

#[test]
fn code_that_would_never_end_is_stopped() {
    let workspace = Workspace::with_settings("[limits]\ncall_cpu_ms = 600000\ncall_timeout_ms = 600000");
    let ((_server, api), shop) = (workspace.into_server(), Upstream::new(|_| (200, "{}".into())));
    api.release("pure", &script("spin", "for (;;);", ""));
    api.release("acting", &script("spin_after", &format!("await fetch('{}/'); for (;;);", shop.url), &shop.grant()));
    std::thread::scope(|scope| {
        let pure = scope.spawn(|| api.call_with("spin", 1));
        let acting = scope.spawn(|| api.call_with("spin_after", 1));
        until("the request", || shop.seen().pop());
        api.ok("halt", json!({}));
        assert_eq!(pure.join().unwrap()["error"]["code"], "HALTED");
        // It has acted, so it is held, and not lost.
        assert_eq!(acting.join().unwrap()["run"]["halted"], true);
    });
    assert_eq!(api.status("pure")["revisions"][0]["failures"], 0);
}

#[test]
fn a_run_keeps_the_result_in_flight_and_goes_no_further_until_it_is_let() {
    let gate = Arc::new(Barrier::new(2));
    let shop = Upstream::new({
        let gate = Arc::clone(&gate);
        move |request| {
            (request.number == 0).then(|| gate.wait());
            (200, format!("reply {}", request.number))
        }
    });
    let workspace = Workspace::new();
    workspace.connect(&shop);
    let post = |id: &str| format!("  - {{ id: {id}, type: http_post, parameters: {{ connector: shop }} }}\n");
    workspace.workflow("w", &(post("first") + &post("second")));
    let (mut server, api) = workspace.serve();
    let run = api.launch("w", "x");
    until("the first request", || shop.seen().pop());
    api.ok("halt", json!({"name": "w"}));
    gate.wait();
    let trace = || api.ok("trace", json!({"id": run["runId"]}));
    until("its result", || trace()["steps"][0]["effects"][0].get("output").cloned());
    assert_eq!(api.refusal("flow", json!({"flowName": "w", "intent": "x"})), "503 HALTED");

    server.crash();
    let (_server, api) = workspace.serve();
    let held = view(&api, &run);
    assert_eq!(json!([held["status"], held["halted"], shop.seen().len()]), json!(["running", true, 1]));
    api.ok("unhalt", json!({"name": "w"}));
    assert_eq!(json!([api.ended(&run)["output"], shop.seen().len()]), json!(["reply 1", 2]));
}

#[test]
fn a_run_waits_at_a_halted_tool_and_can_be_cancelled_there() {
    let workspace = Workspace::new();
    workspace.write("scripts/s.ts", tool("t", "1", ""));
    workspace.workflow("w", "  - { id: call, type: tool_call, parameters: { tool: t } }");
    let (_server, api) = workspace.serve();
    api.ok("halt", json!({"name": "t"}));
    let [kept, dropped] = [(); 2].map(|()| workspace.json("run w --input {}", 3)["run"].take());
    assert_eq!(kept["halted"], true);
    assert_eq!(api.ok("cancel_run", json!({"runId": dropped["runId"]}))["run"]["lastError"]["code"], "RUN_STOPPED");
    api.ok("unhalt", json!({"name": "t"}));
    assert_eq!(api.ended(&kept)["output"], "1");
}

#[test]
fn a_halted_behaviour_keeps_its_messages_for_later() {
    let (_server, api) = Workspace::new().into_server();
    api.release("c", &counter("c", "", ""));
    api.release("s", &counter("s", "access.sendTo('c_add', { key, n })", "grants: { tools: ['c_add'] }"));
    api.ok("halt", json!({"name": "c"}));
    assert_eq!(api.refusal("tool_call", adding("c", "k", 1)), "503 HALTED");
    api.ok("tool_call", adding("s", "k", 5));
    assert_eq!(totals(&api, "c"), json!({}));
    api.ok("unhalt", json!({"name": "c"}));
    until("the message", || (totals(&api, "c") == json!({"k": 5})).then_some(()));
}

#[test]
fn time_that_runs_out_under_a_halt_is_not_held_against_the_revision() {
    let (_server, api) = Workspace::new().into_server();
    api.release_workflow("w", "{id: wait, type: wait_signal, parameters: {signal_name: go, timeout_ms: 1500}}", "");
    let run = api.flow("w", "x");
    api.ok("halt", json!({}));
    assert_eq!(api.ok("list_workflows", json!({}))["workflows"][0]["halted"], true);
    std::thread::sleep(std::time::Duration::from_secs(2));
    api.ok("unhalt", json!({}));
    assert_eq!(api.ended(&run)["lastError"]["code"], "STEP_TIMED_OUT");
    assert_eq!(each(&api.ok("call_list", json!({"name": "w"}))["calls"], "verdict"), json!(["refused"]));
}
