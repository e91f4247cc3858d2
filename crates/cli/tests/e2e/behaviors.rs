//! Scripts with state: their commands, messages, read models and releases.

use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use crate::harness::{Api, Upstream, Workspace, each, hang, race, tool, until};

/// A counter named `id`. Its command `<id>_add` runs `code`, and then adds `n` to `key`. `fields` may override the others.
pub(crate) fn counter(id: &str, code: &str, fields: &str) -> String {
    format!(
        "import {{ defineBehavior, ToolError }} from 'toolwright';\nimport * as z from 'zod';\n\
         const added = (n) => [{{ type: 'added', data: {{ n }} }}], Total = z.object({{ total: z.int() }});\n\
         export default defineBehavior({{ stateSchema: Total, initial: {{ total: 0 }},\n\
         events: {{ added: z.object({{ n: z.int() }}) }}, apply: (state, event) => ({{ total: state.total + event.data.n }}),\n\
         readModel: {{ id: '{id}', description: 'Totals.', schema: Total, project: (state) => state }},\n\
         commands: [{{ id: '{id}_add', description: 'Adds.', inputSchema: z.object({{ key: z.string(), n: z.int() }}),\n\
         key: (input) => input.key, async handle({{ key, n }}, state, access) {{ {code}; return added(n); }} }}],\n\
         ...{{ {fields} }} }});"
    )
}

#[track_caller]
fn ship(api: &Api, id: &str, code: &str, fields: &str) {
    let promotion = api.release(id, &counter(id, code, fields));
    assert_eq!(promotion["status"], "live", "{promotion:#}");
}

pub(crate) fn adding(id: &str, key: &str, n: i64) -> Value {
    json!({"name": format!("{id}_add"), "input": {"key": key, "n": n}})
}

/// Each key's total.
pub(crate) fn totals(api: &Api, id: &str) -> Value {
    let rows = api.ok("readmodel_query", json!({"id": id}))["rows"].take();
    rows.as_array().unwrap().iter().map(|row| (row["key"].as_str().unwrap(), row["data"]["total"].clone())).collect()
}

#[track_caller]
fn until_totals(api: &Api, id: &str, expected: &Value) {
    until(&format!("the totals {expected}"), || (totals(api, id) == *expected).then_some(()));
}

#[track_caller]
fn parked(api: &Api, id: &str) -> Value {
    let is_parked = |failure: &&Value| failure["error"]["message"].as_str().unwrap().contains("is parked");
    until("a parked message", || {
        api.ok("script_status", json!({"scriptId": id}))["recentFailures"].as_array()?.iter().find(is_parked).cloned()
    })
}

#[test]
fn concurrent_commands_on_one_key_lose_no_update_even_through_releases() {
    let (_server, api) = Workspace::new().into_server();
    let pause = "await new Promise((resume) => setTimeout(resume, 1))";
    ship(&api, "c", pause, "");
    let replies = race(7, |thread| {
        if thread == 0 {
            (0..3).for_each(|revision| ship(&api, "c", &format!("{pause}; {revision}"), ""));
            return Vec::new();
        }
        (0..10).map(|_| api.ok("tool_call", adding("c", "k", 1))).collect()
    });
    let mut seen: Vec<_> = replies
        .iter()
        .flatten()
        .map(|reply| (reply["stateVersion"].as_u64(), reply["output"]["total"].as_u64()))
        .collect();
    seen.sort();
    assert_eq!(seen, (1..=60).map(|count| (Some(count), Some(count))).collect::<Vec<_>>());
    assert_eq!(totals(&api, "c"), json!({"k": 60}));
}

#[test]
fn different_keys_do_not_wait_for_each_other() {
    let (workspace, together) = (Workspace::new(), Arc::new(Barrier::new(3)));
    let shop = Upstream::new(move |_| (200, together.wait().is_leader().to_string()));
    let (_server, api) = workspace.serve();
    ship(&api, "c", &format!("await fetch('{}')", shop.url), &shop.grant());
    race(3, |key| api.ok("tool_call", adding("c", &key.to_string(), 1)));
    assert_eq!(totals(&api, "c"), json!({"0": 1, "1": 1, "2": 1}));
}

#[test]
fn a_handler_that_fails_commits_nothing_and_sends_nothing() {
    let (_server, api) = Workspace::new().into_server();
    ship(&api, "to", "", "");
    let code = "await access.sendTo('to_add', { key, n }); if (n < 0) throw new ToolError('NEGATIVE', 'No.')";
    ship(&api, "from", code, "grants: { tools: ['to_add'] }");
    assert_eq!(api.refusal("tool_call", adding("from", "k", -5)), "422 NEGATIVE");
    api.ok("tool_call", adding("from", "k", 2));
    until_totals(&api, "to", &json!({"k": 2}));
    assert_eq!(totals(&api, "from"), json!({"k": 2}));
}

#[test]
fn a_crash_between_commit_and_delivery_delivers_each_message_once() {
    let (workspace, shop) =
        (Workspace::new(), Upstream::new(|request| if request.number == 0 { hang() } else { (200, String::new()) }));
    let (mut server, api) = workspace.serve();
    ship(&api, "to", &format!("await fetch('{}')", shop.url), &shop.grant());
    ship(
        &api,
        "from",
        "for (let i = 0; i < 50; i++) await access.sendTo('to_add', { key, n })",
        "grants: { tools: ['to_add'] }",
    );
    api.ok("tool_call", adding("from", "k", 1));
    until("the first delivery", || shop.seen().pop());
    server.crash();

    let (_server, api) = workspace.serve();
    api.ok("tool_call", adding("from", "k", 100));
    until_totals(&api, "to", &json!({"k": 5050}));
    assert_eq!(shop.seen().len(), 101);
}

#[test]
fn a_handler_cut_off_by_a_crash_keeps_its_key_and_commits_once() {
    let (workspace, shop) =
        (Workspace::new(), Upstream::new(|request| if request.number == 0 { hang() } else { (200, String::new()) }));
    let (mut server, api) = workspace.serve();
    let code = format!("if (n === 1) await fetch('{}'); else if (!state.total) throw new Error('too early')", shop.url);
    ship(&api, "c", &code, &shop.grant());
    let request = api.request("POST", "/api/v1/tool_call").body(adding("c", "k", 1).to_string());
    std::thread::spawn(move || request.send());
    until("the request", || shop.seen().pop());
    server.crash();

    let reply = workspace.json(r#"tool call c_add {"key":"k","n":10}"#, 0);
    assert_eq!(json!([reply["stateVersion"], reply["output"]]), json!([2, {"total": 11}]));
}

#[test]
fn an_event_reaches_every_subscriber_and_no_other() {
    let (_server, api) = Workspace::new().into_server();
    for (id, event) in [("first", "paid"), ("second", "paid"), ("third", "sent")] {
        ship(
            &api,
            id,
            "",
            &format!(
                "subscriptions: {{ {event}: {{ key: (payload) => payload.key, handle: ({{ n }}) => added(n) }} }}"
            ),
        );
    }
    let code = "await access.publish('paid', { key, n }); await access.publish('sent', { key, n: 100 })";
    ship(&api, "c", code, "grants: { publish: ['paid', 'sent'] }");
    api.ok("tool_call", adding("c", "k", 1));
    for (id, total) in [("first", 1), ("second", 1), ("third", 100)] {
        until_totals(&api, id, &json!({"k": total}));
    }
}

#[test]
fn a_cycle_of_events_ends_at_the_hop_limit() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[limits]\nhops = 5");
    let (_server, api) = workspace.serve();
    let again = "async handle(_, __, access) { await access.publish('ping', {}); return added(1); }";
    let fields =
        format!("grants: {{ publish: ['ping'] }}, subscriptions: {{ ping: {{ key: () => 'echo', {again} }} }}");
    ship(&api, "c", "await access.publish('ping', {})", &fields);
    api.ok("tool_call", adding("c", "k", 1));
    assert_eq!(parked(&api, "c")["error"]["code"], "LIMIT_EXCEEDED");
    assert_eq!(totals(&api, "c"), json!({"echo": 5, "k": 1}));
}

#[test]
fn a_message_that_keeps_failing_is_parked_and_holds_up_no_other() {
    let (_server, api) = Workspace::new().into_server();
    ship(&api, "to", "if (n === 13) throw new Error('unlucky')", "");
    ship(&api, "from", "await access.sendTo('to_add', { key, n })", "grants: { tools: ['to_add'] }");
    [13, 2].into_iter().for_each(|n| drop(api.ok("tool_call", adding("from", "k", n))));
    until_totals(&api, "to", &json!({"k": 2}));
    let failure = parked(&api, "to");
    assert_eq!(
        json!([failure["input"], failure["error"]["code"]]),
        json!([{"key": "k", "n": 13}, "TOOL_EXECUTION_FAILED"])
    );

    ship(&api, "to", "", "");
    api.ok("retry_run", json!({"runId": failure["runId"]}));
    assert_eq!(totals(&api, "to"), json!({"k": 15}));
}

#[test]
fn a_message_that_is_refused_is_parked_too_and_is_no_fault_of_its_recipient() {
    let (_server, api) = Workspace::new().into_server();
    ship(&api, "to", "", "");
    ship(&api, "from", "await access.sendTo('to_add', { key })", "grants: { tools: ['to_add'] }");
    api.ok("tool_call", adding("from", "k", 1));
    assert_eq!(parked(&api, "to")["error"]["code"], "INVALID_REQUEST");
    assert_eq!(api.ok("script_status", json!({"scriptId": "to"}))["revisions"][0]["failures"], 0);
}

#[test]
fn a_signal_outlives_its_process_unless_it_is_replaced_or_cancelled() {
    let workspace = Workspace::new();
    let code = "await (n ? access.scheduleSelf('bonus', 1, n * 100) : access.cancelSelf('bonus'))";
    workspace.write("scripts/c.ts", counter("c", code, "signals: { bonus: added }"));
    workspace.json("push --promote", 0);
    for (key, n) in [("cancelled", 1), ("cancelled", 0), ("replaced", 1), ("replaced", 2)] {
        workspace.json(&format!("tool call c_add {}", json!({"key": key, "n": n})), 0);
    }
    let (_server, api) = workspace.serve();
    until_totals(&api, "c", &json!({"cancelled": 1, "replaced": 203}));
}

#[test]
fn calling_back_into_its_own_key_is_a_conflict() {
    let (_server, api) = Workspace::new().into_server();
    api.release(
        "relay",
        &tool(
            "relay",
            "",
            "grants: { tools: ['c_add'] }, execute: (_, access) => access.callTool('c_add', { key: 'k', n: 3 })",
        ),
    );
    let code = "if (n === 1) await access.callTool('c_add', { key: 'k', n: 3 }); if (n === 2) await access.callTool('relay', {})";
    ship(&api, "c", code, "grants: { tools: ['c_add', 'relay'] }");
    for n in [1, 2] {
        assert!(api.refusal("tool_call", adding("c", "k", n)).ends_with(" CONFLICT"));
    }
    api.ok("tool_call", adding("c", "other", 2));
    assert_eq!(totals(&api, "c"), json!({"k": 3, "other": 2}));
}

#[test]
fn a_release_folds_the_stored_events_again_and_is_refused_if_it_cannot() {
    let (_server, api) = Workspace::new().into_server();
    ship(&api, "c", "", "events: { added: z.object({ n: z.int().positive() }) }");
    [("a", 1), ("a", 2), ("b", 5)].into_iter().for_each(|(key, n)| drop(api.ok("tool_call", adding("c", key, n))));
    let doubling = "apply: (state, event) => ({ total: state.total + 2 * event.data.n })";
    ship(&api, "c", "", doubling);
    assert_eq!(totals(&api, "c"), json!({"a": 6, "b": 10}));
    api.ok("script_rollback", json!({"scriptId": "c"}));
    assert_eq!(totals(&api, "c"), json!({"a": 3, "b": 5}));

    ship(&api, "c", "", doubling);
    assert_eq!(api.ok("tool_call", adding("c", "a", -1))["stateVersion"], 3);
    let (status, refused) = api.post("script_rollback", json!({"scriptId": "c"}));
    assert!(status == 409 && refused.to_string().contains("STORED_EVENTS"), "{refused}");
    for source in [counter("c", "", "events: { other: Total }"), tool("plain", "1", "")] {
        let refused = api.release("c", &source);
        assert_eq!(json!([refused["status"], refused["reasons"][1]["code"]]), json!(["refused", "STORED_EVENTS"]));
    }
    assert_eq!(totals(&api, "c"), json!({"a": 4, "b": 10}));
    assert_eq!(api.release("d", &counter("c", "", "").replace("c_add", "d_add"))["reasons"][1]["code"], "NAME_TAKEN");
}

#[test]
fn drafts_cases_and_dry_runs_commit_nothing() {
    let (_server, api) = Workspace::new().into_server();
    ship(&api, "to", "", "");
    let source = |comment| {
        counter(
            "c",
            &format!("await access.sendTo('to_add', {{ key, n }}) /* {comment} */"),
            "grants: { tools: ['to_add'] }",
        )
    };
    api.release("c", &source("live"));
    api.ok("tool_call", adding("c", "k", 1));
    let cases = "- { given: [{ type: added, data: { n: 30 } }], input: { key: k, n: 4 }, output: { total: 34 } }";
    api.ok(
        "script_compile",
        json!({"scriptId": "c", "sourceFiles": {"index.ts": source("draft"), "cases.yaml": cases}}),
    );
    assert_eq!(api.ok("script_test", json!({"scriptId": "c"}))["passed"], 1);
    for (revision, is_dry, total) in [(2, false, 11), (2, false, 11), (1, true, 10)] {
        let request = json!({"scriptId": "c", "revision": revision, "command": "c_add", "input": {"key": "k", "n": 10}, "dryRun": is_dry});
        assert_eq!(api.ok("script_execute", request)["output"]["total"], total);
    }
    assert_eq!(api.ok("tool_call", adding("c", "k", 1))["stateVersion"], 2);
    until_totals(&api, "to", &json!({"k": 2}));
}

#[test]
fn a_read_model_is_listed_filtered_sorted_and_paged() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    ship(&api, "c", "", "");
    [("a", 2), ("b", 10), ("'; --", 2), ("折扣", 1)]
        .into_iter()
        .for_each(|(key, n)| drop(api.ok("tool_call", adding("c", key, n))));
    assert_eq!(
        workspace.json("readmodel list", 0)["readModels"][0]["schema"]["properties"]["total"]["type"],
        "integer"
    );
    let query = |rest: &str| workspace.json(&format!("readmodel query c {rest}"), 0);
    assert_eq!(query("折扣")["rows"], json!([{"key": "折扣", "stateVersion": 1, "data": {"total": 1}}]));
    assert_eq!(each(&query("--where total=2")["rows"], "key"), json!(["'; --", "a"]));
    let first = query("--order-by -total --limit 2");
    let cursor = first["nextCursor"].as_str().unwrap();
    let rest = query(&format!("--order-by -total --cursor {cursor}"));
    assert_eq!(
        json!([each(&first["rows"], "key"), each(&rest["rows"], "key"), rest["nextCursor"]]),
        json!([["b", "a"], ["'; --", "折扣"], null])
    );

    for (field, value) in [
        ("cursor", json!(cursor)),
        ("where", json!({"totl": 1})),
        ("where", json!({"total": {"gt": 1}})),
        ("limit", json!(0)),
    ] {
        assert_eq!(api.refusal("readmodel_query", json!({"id": "c", field: value})), "400 INVALID_REQUEST");
    }
    assert_eq!(
        api.with_token(json!({"role": "user", "scope": "other"})).refusal("readmodel_query", json!({"id": "c"})),
        "404 NOT_FOUND"
    );
}
