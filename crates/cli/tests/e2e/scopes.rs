//! One scope can neither see nor touch another, even with its ids in hand.

use serde_json::{Value, json};
use toolwright_runtime::operations::TABLE;

use crate::behaviors::{adding, counter};
use crate::harness::{Workspace, tool};

/// Whatever the owner stores has this in it, or in its name.
const MARK: &str = "zebra";

#[test]
fn every_operation_is_sealed() {
    let (_server, owner) = Workspace::new().into_server();
    let stranger = owner.with_token(json!({"role": "operator", "scope": "other"}));
    owner.release("s", &tool("t", "'zebra'", "description: 'A zebra.'"));
    owner.release("c", &counter("c", "", ""));
    owner.ok("tool_call", adding("c", MARK, 1));
    owner.release_workflow("w", "{id: ask, type: human_approval, parameters: {prompt: zebra}}", "");
    owner.ok("secret_set", json!({"name": "ZEBRA", "value": "a long enough value", "hosts": ["zebra.example"]}));
    let token = owner.ok("token_create", json!({"role": "user", "label": MARK}));
    let (call, run) = (owner.call_with("t", 1), owner.flow("w", MARK));
    owner.ok("case_pin", json!({"callId": call["callId"]}));
    owner.compile("s", &tool("t", "'zebra'", "grants: { http: ['zebra.example'] }"));
    let approval = owner.ok("script_promote", json!({"scriptId": "s", "askFirst": true}))["approvalId"].take();
    let look = || {
        [
            owner.status("s"),
            owner.ok("approval_list", json!({})),
            owner.ok("get_run", json!({"runId": run["runId"]})),
            owner.ok("token_list", json!({})),
            owner.ok("secret_list", json!({})),
        ]
    };
    let before = look();

    let known = json!({
        "scriptId": ["s"], "flowName": ["w"], "name": ["t", "w", "ZEBRA"], "runId": [run["runId"]], "callId": [call["callId"]],
        "id": [call["callId"], run["runId"], approval, token["id"], "c"], "actionId": [run["pendingAction"]["id"]],
        "sameWorkflowAs": [run["runId"]], "stepId": ["ask"], "approved": [true], "answer": [{"isConfirmed": true}], "intent": ["x"],
        "signalName": ["go"], "input": [{}],
    });
    let mut reached = 0;
    for row in TABLE.iter().filter(|row| row.name != "sign_out") {
        let schema = json!(row.input_schema());
        let fields = || {
            schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(key, _)| Some((key, known[key].as_array()?)))
        };
        let inputs = (0..5)
            .map(|turn| Value::from_iter(fields().map(|(key, values)| (key, values[turn % values.len()].clone()))));
        for input in inputs.chain([json!({})]) {
            let (status, reply) = stranger.post(row.name, &input);
            reached += usize::from(status == 404);
            let told = reply.get("error").map_or(reply.to_string(), |error| error.to_string().replace("ZEBRA", ""));
            assert!(!told.to_lowercase().contains(MARK), "{} {input}: {reply}", row.name);
        }
    }
    assert!(reached > 100, "only {reached} requests got as far as a lookup");
    let events = format!("/api/v1/runs/{}/events", run["runId"].as_str().unwrap());
    assert_eq!(stranger.request("GET", &events).send().unwrap().status(), 404);
    assert_eq!(look(), before);
    assert_eq!(owner.call("t"), MARK);
}

#[test]
fn the_same_source_in_two_scopes_shares_neither_memory_nor_keys() {
    let (_server, first) = Workspace::new().into_server();
    let second = first.with_token(json!({"role": "operator", "scope": "other"}));
    let remembering = format!("let last = 0;\n{}", tool("t", "[last, last = n][0]", ""));
    for (api, n) in [(&first, 1), (&second, 2)] {
        api.release("s", &remembering);
        assert_eq!(api.ok("tool_call", json!({"name": "t", "input": {"n": n}, "idempotencyKey": "k"}))["output"], 0);
    }
}
