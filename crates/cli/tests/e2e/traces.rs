//! What an author is shown of calls, runs and failures.

use serde_json::json;

use crate::behaviors::{adding, counter};
use crate::harness::{Upstream, Workspace, each, script, tool};

#[test]
fn calls_are_listed_newest_first_by_verdict_and_in_pages() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    api.release("s", &script("t", "if (n === 2) null.a; if (n === 3) throw new ToolError('NO', 'No.'); return n;", ""));
    (1..=5).for_each(|n| _ = api.call_with("t", n));
    let verdicts = |options: &str| each(&workspace.json(&format!("calls {options}"), 0)["calls"], "verdict");
    assert_eq!(verdicts("t"), json!(["succeeded", "succeeded", "refused", "failed", "succeeded"]));
    assert_eq!(verdicts("s --failed"), json!(["failed"]));
    let page = api.ok("call_list", json!({"name": "t", "limit": 3}));
    assert_eq!(
        verdicts(&format!("t --before {}", page["nextCursor"].as_str().unwrap())),
        json!(["failed", "succeeded"])
    );
    assert_eq!(api.refusal("trace", json!({"id": "CALL-nothing"})), "404 NOT_FOUND");
}

#[test]
fn a_failed_run_is_traced_down_to_the_request_and_the_line() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, r#"{"price": null}"#.into())));
    let (_server, api) = workspace.serve();
    let body = format!(
        "const got = await (await fetch('{}/item')).json(); console.log('got', got);\nreturn got.price.toFixed(n);",
        shop.url
    );
    api.release("s", &script("price", &body, &shop.grant()));
    api.release("pure", &tool("wrap", "(console.warn('wrapping'), { n: 2 })", ""));
    let call = |name: &str| format!("{{id: {name}, type: tool_call, parameters: {{tool: {name}}}}}");
    api.release_workflow("w", &format!("{}, {}", call("wrap"), call("price")), "");

    let run = api.flow("w", "{}");
    let trace = api.ok("trace", json!({"id": run["runId"]}));
    assert_eq!(each(&trace["steps"], "step"), json!(["wrap", "price"]));
    assert_eq!(trace["steps"][0]["effects"][0]["logs"][0]["message"], "wrapping");
    let (error, effects) = (&trace["error"], &trace["steps"][1]["effects"]);
    assert_eq!(
        json!([error["entry"], error["stack"][0]["line"], error["step"]["stepName"], error["input"]]),
        json!(["s", 5, "price", {"n": 2}])
    );
    assert_eq!(each(effects, "kind"), json!(["tool", "http"]));

    let own = api.ok("trace", json!({"id": effects[0]["callId"]}));
    assert_eq!(own["steps"][0]["effects"][0]["request"]["url"], format!("{}/item", shop.url));
    let earlier = api.ok("trace", json!({"id": run["runId"], "before": 1}));
    assert_eq!(each(&earlier["steps"], "step"), json!(["wrap"]));
    let shown = workspace.cli(&format!("trace {}", run["runId"].as_str().unwrap())).stdout;
    assert!(["wrapping", "/item", "return got.price.toFixed(n);"].iter().all(|part| shown.contains(part)), "{shown}");

    let user = api.with_token(json!({"role": "user"}));
    let seen = user.flow("w", "{}")["lastError"].take();
    assert!(
        seen.as_object().unwrap().keys().all(|key| ["code", "message", "retryable", "hint"].contains(&key.as_str())),
        "{seen}"
    );
    assert_eq!(user.refusal("trace", json!({"id": run["runId"]})), "403 FORBIDDEN");
}

#[test]
fn a_behaviours_failure_has_the_state_and_read_model_of_that_moment() {
    let (_server, api) = Workspace::new().into_server();
    api.release("c", &counter("c", "if (n < 0) null.a", ""));
    [3, -1, 4].into_iter().for_each(|n| _ = api.post("tool_call", adding("c", "k", n)));
    let error = api.status("c")["recentFailures"][0]["error"].take();
    assert_eq!(
        json!([error["input"]["n"], error["state"], error["readModel"]]),
        json!([-1, {"total": 3}, {"total": 3}])
    );
}
