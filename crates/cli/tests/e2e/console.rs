//! The console: its journeys in a browser, its link, and the operations that it was given.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, each, npm_project, race, script, succeed, tool};

#[test]
fn the_journeys_work_in_chromium() {
    let mut npm = Command::new("npm");
    npm.arg("test").current_dir(npm_project("tests/console"));
    succeed(npm.env("TOOLWRIGHT_BINARY", env!("CARGO_BIN_EXE_toolwright")));
}

fn holding(api: &Api, token: &Value) -> Api {
    let mut holder = api.clone();
    holder.token = token.as_str().unwrap().into();
    holder
}

#[test]
fn a_ticket_buys_one_session_in_its_scope_and_nothing_else() {
    let workspace = Workspace::new();
    let (mut server, api) = workspace.serve();
    let operator = api.with_token(json!({"role": "operator", "scope": "shop", "label": "finance"}));
    let ticket = operator.ok("console_link", json!({}))["ticket"].take();
    assert_eq!(holding(&api, &ticket).refusal("status", "{}"), "401 UNAUTHORIZED");
    assert_eq!(operator.refusal("console_sign_in", "{}"), "401 UNAUTHORIZED");
    assert_eq!(api.with_token(json!({"role": "author"})).refusal("console_link", "{}"), "403 FORBIDDEN");

    let mut replies = race(4, |_| holding(&api, &ticket).post("console_sign_in", "{}"));
    replies.sort_by_key(|(status, _)| *status);
    assert_eq!(Vec::from_iter(replies.iter().map(|(status, _)| *status)), [200, 401, 401, 401]);
    let stale = api.ok("console_link", json!({}))["ticket"].take();
    server.terminate();
    workspace.sql("UPDATE tokens SET expires_at = created_at WHERE id LIKE 'TICKET%'");

    let (_server, api) = workspace.serve();
    assert_eq!(holding(&api, &stale).refusal("console_sign_in", "{}"), "401 UNAUTHORIZED");
    let session = holding(&api, &replies[0].1["token"]);
    assert_eq!(each(&session.ok("token_list", json!({}))["tokens"], "label"), json!(["finance", "finance"]));
    assert_eq!(session.ok("status", json!({}))["service"]["scope"], "shop");
    session.ok("sign_out", json!({}));
    assert_eq!(session.refusal("status", "{}"), "401 UNAUTHORIZED");
}

#[test]
fn with_no_server_the_command_is_one() {
    let workspace = Workspace::new();
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = workspace.command("console --print");
    command.stdout(writer).stderr(Stdio::null());
    let (mut server, api) = workspace.serve_as(command);
    let link = BufReader::new(reader).lines().next().unwrap().unwrap();
    let ticket = link.strip_prefix(&format!("{}/console/#/sign-in/", api.url)).unwrap();
    holding(&api, &ticket.into()).ok("console_sign_in", json!({}));

    let page = api.anonymous("GET", "/").send().unwrap();
    assert_eq!((page.status().as_u16(), page.url().path()), (200, "/console/"));
    assert!(page.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    server.terminate();
}

#[test]
fn questions_are_listed_under_the_run_at_the_top_and_signals_are_not() {
    let workspace = Workspace::new();
    workspace.workflow("inner", "- { id: check, type: human_approval }");
    workspace.workflow("outer", "- { id: hand, type: workflow_call, parameters: { workflow: inner } }");
    workspace.workflow("listen", "- { id: listen, type: wait_signal }");
    let (_server, api) = workspace.serve();
    let runs = ["outer", "listen", "inner"].map(|name| api.flow(name, "x"));
    let first = api.ok("question_list", json!({"limit": 1}));
    let second = api.ok("question_list", json!({"cursor": first["nextCursor"]}));
    assert_eq!([&first, &second].map(|page| each(&page["runs"], "flowName")), [json!(["outer"]), json!(["inner"])]);
    assert_eq!(second["nextCursor"], Value::Null);
    api.ended(&api.confirm(&runs[0]));
    assert_eq!(each(&api.ok("question_list", json!({}))["runs"], "flowName"), json!(["inner"]));
    assert_eq!(
        api.ok("entry_dependents", json!({"name": "inner"}))["dependents"],
        json!([{"entry": "outer", "kind": "workflow", "revision": 1}])
    );
}

#[test]
fn a_runs_graph_counts_the_routes_that_it_took() {
    let workspace = Workspace::new();
    workspace.write("scripts/bad.ts", script("bad", "throw new Error('no');", ""));
    let steps = [
        "- { id: pick, type: switch, branches: { a: try, b: try, _default: skipped } }",
        "- { id: try, type: tool_call, parameters: { tool: bad }, on_error: { strategy: fallback, fallback_step: check } }",
        "- { id: skipped, type: checkpoint }",
        "- { id: check, type: human_approval }",
    ];
    workspace.workflow("w", &steps.join("\n"));
    let (_server, api) = workspace.serve();
    let run = api.flow("w", "b");
    let graph = || api.ok("run_graph", json!({"runId": run["runId"]}));
    assert_eq!(each(&graph()["nodes"], "state"), json!(["succeeded", "failed", "unvisited", "active"]));

    api.confirm(&run);
    let taken = Vec::from_iter(graph()["edges"].as_array().unwrap().iter().filter(|edge| edge["taken"] == 1).cloned());
    let expected = json!([
        {"from": 0, "to": 1, "label": "b", "onError": false, "taken": 1},
        {"from": 1, "to": 3, "onError": true, "taken": 1},
        {"from": 3, "to": null, "onError": false, "taken": 1},
    ]);
    assert_eq!((json!(taken), each(&graph()["nodes"], "visits")), (expected, json!([1, 1, 0, 1])));
}

#[test]
fn a_chart_adds_up_each_revisions_calls() {
    let (_server, api) = Workspace::new().into_server();
    api.release("t", &tool("t", "n", ""));
    _ = [1, 2].map(|n| api.call_with("t", n));
    api.release(
        "t",
        &script("t", "if (n) throw new Error('no'); await new Promise((wake) => setTimeout(wake, 20)); return 0;", ""),
    );
    _ = [0, 0, 1].map(|n| api.call_with("t", n));
    let chart = api.ok("call_stats", json!({"name": "t", "hours": 1}));
    let of = |revision: u64, key: &str| -> Vec<u64> {
        let buckets = chart["buckets"].as_array().unwrap().iter().filter(|bucket| bucket["revision"] == revision);
        buckets.map(|bucket| bucket[key].as_u64().unwrap()).collect()
    };
    let totals = [(1, "calls"), (1, "failures"), (2, "calls"), (2, "failures")]
        .map(|(revision, key)| of(revision, key).iter().sum::<u64>());
    assert_eq!((totals, &chart["bucketMs"]), ([2, 0, 3, 1], &json!(60_000)));
    assert!(of(2, "slowestMs").into_iter().max() >= Some(19));
}
