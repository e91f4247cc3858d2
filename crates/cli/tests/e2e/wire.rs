//! HTTP's statuses and guards, input that is no request at all, and the official MCP clients.

use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::json;
use toolwright_model::Timestamp;

use crate::harness::{Workspace, npm_project, tool, until};

#[test]
fn each_failure_has_its_status() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "Promise.reject(new ToolError('NOT_FOUND', 'No such order.'))", ""));
    let (_server, api) = workspace.serve();
    assert_eq!(api.refusal("tool_call", json!({"name": "t", "input": {"n": true}})), "400 INVALID_REQUEST");
    assert_eq!(api.refusal("tool_cal", "{}"), "404 NOT_FOUND");
    assert_eq!(api.refusal("script_rollback", json!({"scriptId": "t"})), "409 CONFLICT");
    assert_eq!(api.refusal("tool_call", "\u{feff}{\"name\": \"t\"}"), "422 NOT_FOUND");
    let status = |request: reqwest::blocking::RequestBuilder| request.send().unwrap().status().as_u16();
    assert_eq!(status(api.request("GET", "/api/v1/tool_search")), 405);
    assert_eq!(status(api.request("POST", "/api/v1/tool_search").header("Origin", &api.url)), 200);
    for path in ["/api/v1/tool_search", "/mcp"] {
        assert_eq!(status(api.request("POST", path).header("Origin", "https://example.com")), 403);
    }
}

#[test]
fn a_token_keeps_to_its_role_and_scope_until_it_is_revoked() {
    let workspace = Workspace::shop();
    let (_server, operator) = workspace.serve();
    let user = operator.with_token(json!({"role": "user", "scope": "other"}));
    assert_eq!(user.ok("tool_search", json!({}))["tools"], json!([]));
    assert_eq!(user.refusal("script_list", "{}"), "403 FORBIDDEN");
    let elsewhere = user.request("POST", "/api/v1/tool_search").header("Toolwright-Scope", "default");
    assert_eq!(elsewhere.send().unwrap().status(), 403);
    assert!(operator.mcp_call("token_list", "{}").contains("FORBIDDEN"));

    operator.ok("token_revoke", json!({"id": operator.ok("token_list", json!({}))["tokens"][0]["id"]}));
    assert_eq!(user.refusal("tool_search", "{}"), "401 UNAUTHORIZED");
    assert_eq!(user.request("GET", "/healthz").send().unwrap().status(), 200);
}

#[test]
fn a_token_expires() {
    let workspace = Workspace::new();
    let (_server, mut api) = workspace.serve();
    api.token = until("a token that is made before it expires", || {
        let soon = Timestamp::from(SystemTime::now() + Duration::from_millis(200));
        api.post("token_create", json!({"role": "user", "expiresAt": soon})).1["token"].as_str().map(String::from)
    });
    until("the refusal", || (api.refusal("tool_search", "{}") == "401 UNAUTHORIZED").then_some(()));
}

#[test]
fn an_unreadable_request_is_answered_and_the_server_carries_on() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[limits]\nvalue_mb = 1\nsource_mb = 1");
    let ((_server, api), mut mcp) = (workspace.serve(), workspace.mcp("mcp"));
    for (value, refusal, cause) in [
        ("[".repeat(10_000) + &"]".repeat(10_000), "400 INVALID_REQUEST", "recursion limit"),
        ("1e999".into(), "400 INVALID_REQUEST", "out of range"),
        (r#""\ud800""#.into(), "400 INVALID_REQUEST", "escape"),
        (format!("\"{}\"", "x".repeat(4 << 20)), "413 PAYLOAD_TOO_LARGE", "limit of 4 MiB"),
    ] {
        let input = format!(r#"{{"query":{value}}}"#);
        assert_eq!(api.refusal("tool_search", &input), refusal);
        let over_stdio = mcp.request("tools/call", format!(r#"{{"name":"tool_search","arguments":{input}}}"#));
        for answer in [over_stdio["error"].to_string(), api.mcp_call("tool_search", &input)] {
            assert!(answer.contains(cause), "{answer}");
        }
    }
    mcp.send("not JSON");
    mcp.receive(|message| message["error"]["code"] == -32700);
    assert_eq!(mcp.call("tool_search", "{}"), json!({"tools": []}));
}

#[test]
fn the_official_typescript_clients_drive_the_loop() {
    let mut node = Command::new("node");
    node.args(["--test", "loop.test.js", "forms.test.js", "agent.test.js"])
        .current_dir(npm_project("tests/mcp-clients"));
    let output = node.env("TOOLWRIGHT", env!("CARGO_BIN_EXE_toolwright")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn an_operator_may_plan_as_large_a_workspace_as_can_be_pushed() {
    let (_server, api) = Workspace::new().into_server();
    let padded = format!("{{\"entries\": []{}}}", " ".repeat(17 << 20));
    assert_eq!(api.post("workspace_plan", padded).0, 200);
}
