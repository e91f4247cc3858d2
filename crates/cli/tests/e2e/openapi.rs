//! `/openapi.json`, held against the server by Schemathesis.

use serde_json::{Value, json};
use toolwright_runtime::operations::TABLE;

use crate::harness::{Workspace, python_peer, succeed};

#[test]
fn generated_requests_get_only_the_replies_that_the_document_describes() {
    let workspace = Workspace::shop();
    let (_server, api) = workspace.serve();
    let mut schemathesis = python_peer("schemathesis");
    schemathesis.args(["run", &format!("{}/openapi.json", api.url), "--url", &api.url]).current_dir(workspace.path(""));
    schemathesis.args([
        "--header",
        &format!("Authorization: Bearer {}", api.token),
        "--header",
        "Toolwright-Scope: default",
    ]);
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    schemathesis.args([
        "--checks",
        checks,
        "--phases",
        "fuzzing",
        "--max-examples",
        "12",
        "--generation-deterministic",
    ]);
    // After a halt much would be a 503, and `tool_list` may rightly wait.
    schemathesis.args(["--exclude-operation-id", "halt", "--request-timeout", "120", "--suppress-health-check", "all"]);
    assert!(succeed(&mut schemathesis).contains(&format!("Tested: {}", TABLE.len() - 1)));
}

/// Generated requests seldom name anything that exists.
#[test]
fn real_results_fit_their_schemas() {
    let (_server, api) = Workspace::shop().into_server();
    assert_eq!(api.anonymous("GET", "/openapi.json").send().unwrap().status(), 401);
    let document: Value = api.request("GET", "/openapi.json").send().unwrap().json().unwrap();
    let check = |operation: &str, input: Value| {
        let (status, reply) = api.post(operation, input);
        let described = match status {
            200 => &document["paths"][format!("/api/v1/{operation}")]["post"]["responses"]["200"],
            _ => &document["components"]["responses"][status.to_string()],
        };
        let schema = json!({"allOf": [described["content"]["application/json"]["schema"]], "components": document["components"]});
        jsonschema::validate(&schema, &reply).unwrap_or_else(|error| panic!("{operation}: {error}"));
        (status, reply)
    };
    let order = json!({"order_total": 200, "customer_tier": "gold"});
    assert_eq!(check("tool_call", json!({"name": "calculate_discount", "input": {}})).0, 400);
    let call = check("tool_call", json!({"name": "calculate_discount", "input": order})).1;
    api.compile_workflow("ask", "{id: ask, type: human_approval}", "[{name: a, input: x, output: x}]");
    let run = check("workflow_execute", json!({"flowName": "ask", "intent": "x"})).1["run"]["runId"].take();
    let (script, name) = (json!({"scriptId": "discount"}), json!({"name": "discount"}));
    let requests = [
        ("get_run run_graph cancel_run retry_run", json!({"runId": run})),
        ("trace", json!({"id": run})),
        ("trace", json!({"id": call["callId"]})),
        ("script_status script_source script_test script_promote", script),
        ("call_list call_stats entry_dependents revision_diff audit_list halt unhalt", name),
        ("list_runs question_list tool_search tool_list workspace_export usage console_link", json!({})),
    ];
    for (operations, input) in requests {
        operations.split(' ').for_each(|operation| assert_eq!(check(operation, input.clone()).0, 200, "{operation}"));
    }
}
