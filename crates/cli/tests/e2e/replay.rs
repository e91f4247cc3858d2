//! Recorded traffic, made again: as a replay, a shadow or a pinned case. None of them may touch the world.

use serde_json::{Value, json};

use crate::behaviors::{adding, counter, totals};
use crate::harness::{Api, Upstream, Workspace, each, script, until};

/// It answers each request with its number, so no two answers are alike.
fn shop() -> Upstream {
    Upstream::new(|request| (200, request.number.to_string()))
}

fn ordering(shop: &Upstream, path: &str, result: &str) -> String {
    let order =
        format!("await (await fetch(`{}/{path}`, {{ method: 'POST', body: `${{Math.random()}}` }})).json()", shop.url);
    script("order", &format!("const id = {order}; return {{ id, at: Date.now(), n: {result} }};"), &shop.grant())
}

fn counts(report: &Value) -> Value {
    json!([report["same"], report["different"], report["skipped"]])
}

#[track_caller]
fn shadowed(api: &Api, operation: &str, entry: &Value, calls: u64) -> Value {
    let total = |shadow: &Value| counts(shadow).as_array().unwrap().iter().filter_map(Value::as_u64).sum::<u64>();
    until("the shadow", || {
        Some(api.ok(operation, entry.clone())["shadow"].take()).filter(|shadow| total(shadow) == calls)
    })
}

#[test]
fn a_draft_is_given_the_recorded_answers_clock_and_dice() {
    let (workspace, shop) = (Workspace::new(), shop());
    let (_server, api) = workspace.serve();
    api.release("s", &ordering(&shop, "order", "n"));
    (1..=4).for_each(|n| assert_eq!(api.call_with("order", n)["output"]["n"], n));
    let replay = |source: String| {
        api.ok("script_test", json!({"scriptId": "s", "revision": api.compile("s", &source), "replay": 10}))["replay"]
            .take()
    };

    assert_eq!(counts(&replay(ordering(&shop, "order", "n + 0"))), json!([4, 0, 0]));
    let stray = replay(ordering(&shop, "${n > 1 ? 'refund' : 'order'}", "n"));
    assert_eq!(counts(&stray), json!([1, 3, 0]));
    assert!(stray["diffs"][0]["message"].as_str().unwrap().contains("not recorded"), "{stray}");
    let capped = replay(ordering(&shop, "order", "Math.min(n, 3)"));
    assert_eq!(json!([each(&capped["diffs"], "input"), capped["diffs"][0]["actual"]["n"]]), json!([[{"n": 4}], 3]));
    assert!(workspace.cli("test s --replay 2").stdout.contains("1 the same, 1 different"));
    assert_eq!(shop.seen().len(), 4);
}

#[test]
fn a_shadow_sees_every_call_and_sends_nothing() {
    let (workspace, shop) = (Workspace::new(), shop());
    let (mut server, api) = workspace.serve();
    api.release("s", &ordering(&shop, "order", "n"));
    api.compile("s", &ordering(&shop, "order", "Math.min(n, 3)"));
    assert_eq!(workspace.json("promote s --shadow", 0)["status"], "shadow");
    (1..=5).for_each(|n| assert_eq!(api.call_with("order", n)["output"]["n"], n));
    let shadow = shadowed(&api, "script_status", &json!({"scriptId": "s"}), 5);
    assert_eq!(json!([counts(&shadow), each(&shadow["diffs"], "input")]), json!([[3, 2, 0], [{"n": 5}, {"n": 4}]]));
    assert_eq!(shop.seen().len(), 5);

    server.crash();
    assert_eq!(workspace.json("status s", 0)["shadow"], shadow);
    workspace.json("rollback s --to 1", 0);
    assert_eq!(each(&workspace.json("status s", 0)["revisions"], "state"), json!(["live", "draft"]));
}

#[test]
fn a_behaviours_shadow_starts_from_the_real_events_and_commits_none() {
    let (_server, api) = Workspace::new().into_server();
    api.release("c", &counter("c", "", ""));
    api.ok("tool_call", adding("c", "k", 5));
    api.compile("c", &counter("c", "if (state.total > 6) n *= 2", ""));
    api.ok("script_promote", json!({"scriptId": "c", "mode": "shadow"}));
    (0..3).for_each(|_| _ = api.ok("tool_call", adding("c", "k", 1)));
    assert_eq!(counts(&shadowed(&api, "script_status", &json!({"scriptId": "c"}), 3)), json!([2, 1, 0]));
    assert_eq!(totals(&api, "c"), json!({"k": 8}));
    assert_eq!(api.refusal("script_promote", json!({"scriptId": "c", "mode": "canary"})), "400 INVALID_REQUEST");
}

#[test]
fn a_run_is_replayed_and_pinned_with_its_model_connector_and_answers() {
    let (workspace, shop) = (Workspace::new(), shop());
    let model = workspace.model(&[json!("first draft"), json!("second draft")]);
    workspace.connect(&shop);
    let (_server, api) = workspace.serve();
    let steps = |last: &str| {
        let effects = "{id: write, type: llm_call}, {id: ask, type: human_approval}, {id: post, type: http_post, parameters: {connector: shop}}";
        format!("{effects}, {{id: say, type: assign, parameters: {{value: '{last}'}}}}")
    };
    let w = json!({"flowName": "w"});
    api.release_workflow("w", &steps("order ${input}"), "");
    let first = api.confirm(&api.flow("w", "a"));
    assert_eq!(first["output"], "order 0");

    api.compile_workflow("w", &steps("order no. ${input}"), "");
    api.ok("workflow_promote", json!({"flowName": "w", "mode": "shadow"}));
    api.confirm(&api.flow("w", "b"));
    let diff = shadowed(&api, "workflow_status", &w, 1)["diffs"][0].take();
    assert_eq!(json!([diff["input"], diff["expected"], diff["actual"]]), json!(["b", "order 1", "order no. 1"]));

    let id = first["runId"].as_str().unwrap();
    assert_eq!(workspace.json(&format!("pin {id}"), 0)["live"]["ok"], true);
    assert_eq!(api.ok("workflow_promote", w.clone())["status"], "refused");
    workspace.json(&format!("unpin {id}"), 0);
    assert_eq!(api.ok("workflow_promote", w)["status"], "live");
    assert_eq!((model.seen().len(), shop.seen().len()), (2, 2));
}

#[test]
fn a_failure_is_pinned_with_mocks_for_what_it_never_got_to() {
    let (workspace, shop) = (Workspace::new(), shop());
    let (_server, api) = workspace.serve();
    let source = |first: &str| {
        script("t", &format!("{first}; return (await fetch('{}/price')).json();", shop.url), &shop.grant())
    };
    api.release("s", &source("n.a.b"));
    api.call_with("t", 1);
    let calls = workspace.json("calls t --failed", 0);
    workspace.write("mocks.json", json!({"http": [{"url": format!("{}/price", shop.url), "json": 7}]}).to_string());
    let pinned = workspace
        .json(&format!("pin {} --output 7 --mocks mocks.json", calls["calls"][0]["callId"].as_str().unwrap()), 0);
    assert_eq!(pinned["live"]["ok"], false);
    let mended = api.release("s", &source(""));
    assert_eq!(json!([mended["status"], mended["passedCases"], shop.seen().len()]), json!(["live", 1, 0]));
}

#[test]
fn a_role_with_other_instructions_is_a_difference() {
    let workspace = Workspace::new();
    let model = workspace.model(&[json!("hello")]);
    let write = |used: &str, unused: &str| {
        let roles = format!("[{{id: clerk, system_prompt: {used}}}, {{id: idle, system_prompt: {unused}}}]");
        let steps = "[{id: reply, type: llm_call, role: clerk}]";
        workspace.write("workflows/chat.yaml", format!("{{name: chat, roles: {roles}, steps: {steps}}}"));
    };
    write("Be kind", "Wait");
    let (_server, api) = workspace.serve();
    api.flow("chat", "hi");
    let differences = |used, unused| {
        write(used, unused);
        workspace.json("push", 0);
        api.ok("workflow_test", json!({"flowName": "chat", "replay": 1}))["replay"]["different"].take()
    };
    assert_eq!([differences("Be kind", "Sleep"), differences("Be rude", "Wait")], [0, 1]);
    assert_eq!(model.seen().len(), 1);
}

#[test]
fn pinning_takes_mocks_in_yaml_and_refuses_a_mistyped_output() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let body = "null.a; return { n: await access.askAI('How many?') };";
    api.release("s", &script("t", body, "grants: { ai: true }"));
    let call = api.call_with("t", 1)["error"]["callId"].take();
    let pin = |flags: &str| format!("pin {} {flags}", call.as_str().unwrap());
    assert!(workspace.cli(&pin("--output {n:1}")).stderr.contains("`--output` is not JSON"));
    workspace.write("mocks.yml", "\u{feff}tools: {}\r\nia: [three]\r\n");
    assert!(workspace.cli(&pin("--mocks mocks.yml")).stderr.contains("mocks.yml:2:1"));
    assert_eq!(api.status("s")["pinnedCalls"], json!([]));

    workspace.write("mocks.yml", "ai: [three]");
    workspace.json(&pin("--mocks mocks.yml"), 0);
    assert_eq!(api.release("s", &script("t", &body.replace("null.a;", ""), "grants: { ai: true }"))["passedCases"], 1);
}
