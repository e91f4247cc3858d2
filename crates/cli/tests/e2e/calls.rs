//! Who may call what, with which arguments, and what they learn of a failure.

use serde_json::json;

use crate::harness::{Workspace, tool};

const CALLER: &str = "{name: w, steps: [{id: a, type: tool_call, parameters: {tool: t}}]}";

#[test]
fn a_hidden_script_of_several_files_is_only_executed() {
    let workspace = Workspace::new();
    let index = "import * as z from 'zod'; import { defineTool } from 'toolwright'; import rate from './lib/rate.json';
        export default defineTool({ inputSchema: z.number(), execute: (n) => n * rate });";
    workspace.write("scripts/s/index.ts", index);
    workspace.write("scripts/s/lib/rate.json", "3");
    let (_server, api) = workspace.serve();
    assert_eq!(api.ok("tool_search", json!({}))["tools"], json!([]));
    assert_eq!(api.ok("script_execute", json!({"scriptId": "s", "input": 2}))["output"], 6);
}

#[test]
fn callers_and_approval_hold_for_drafts_too() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "1", "callers: ['w']"));
    workspace.write("scripts/wipe.ts", tool("wipe", "1", "destructive: true"));
    workspace.write("workflows/w.yaml", CALLER);
    workspace.write("workflows/other.yaml", CALLER);
    let (_server, api) = workspace.serve();
    let run = |name| api.ok("flow", json!({"flowName": name, "intent": "{}"}))["run"].take();
    assert_eq!(run("w")["output"], "1");
    assert_eq!(run("other")["lastError"]["code"], "FORBIDDEN");
    for (operation, key) in [("tool_call", "name"), ("script_execute", "scriptId")] {
        assert_eq!(api.refusal(operation, json!({key: "t"})), "403 FORBIDDEN");
        assert_eq!(api.ok(operation, json!({key: "wipe"}))["run"]["pendingAction"]["kind"], "approval");
        for name in ["t", "wipe"] {
            api.compile(name, &tool(name, "2", ""));
            assert_eq!(api.ok("script_execute", json!({"scriptId": name, "dryRun": true}))["output"], 2);
        }
    }
}

#[test]
fn every_door_repairs_arguments_and_refuses_huge_integers() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "[n ?? 'absent']", ""));
    workspace.write("workflows/w.yaml", CALLER);
    let ((_server, api), mut mcp) = (workspace.serve(), workspace.mcp("mcp"));
    let huge = "123456789012345678901234567890";
    let refused = "beyond 2^53";
    for (n, expected) in [(r#""3""#, "[3]"), ("null", "absent"), ("9007199254740993", refused), (huge, refused)] {
        let input = format!(r#"{{"n":{n}}}"#);
        let answers = [
            mcp.call("t", &input).to_string(),
            mcp.call("tool_call", json!({"name": "t", "input": input})).to_string(),
            api.post("tool_call", format!(r#"{{"name":"t","input":{input}}}"#)).1.to_string(),
            api.post("script_execute", format!(r#"{{"scriptId":"t","input":{input}}}"#)).1.to_string(),
            api.ok("flow", json!({"flowName": "w", "intent": input})).to_string(),
            api.mcp_call("t", &input),
            format!("{:?}", workspace.cli(&format!("tool call t {input}"))).replace("[\\n  3\\n]", "[3]"),
        ];
        assert!(answers.iter().all(|answer| answer.contains(expected)), "{input}: {answers:#?}");
    }
}

#[test]
fn only_an_author_sees_the_report_of_a_failure() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "console.log('private'), n.a.b", ""));
    workspace.write("workflows/w.yaml", CALLER);
    let (_server, operator) = workspace.serve();
    for (role, sees) in [("user", false), ("author", true)] {
        let (api, mut mcp) = (operator.with_token(json!({"role": role})), workspace.mcp(&format!("mcp --role {role}")));
        for error in [
            &api.post("tool_call", json!({"name": "t"})).1["error"],
            &api.ok("flow", json!({"flowName": "w", "intent": "{}"}))["run"]["lastError"],
            &mcp.call("t", "{}")["error"],
        ] {
            assert_eq!(error["code"], "TOOL_EXECUTION_FAILED");
            assert_eq!([error["stack"][0]["line"] == 4, error.to_string().contains("private")], [sees; 2], "{error}");
        }
    }
}

#[test]
fn a_runaway_script_fails_alone() {
    let workspace = Workspace::shop();
    workspace.write("toolwright.toml", "[limits]\ncall_cpu_ms = 500\nmemory_mb = 16");
    workspace.write("scripts/spin.ts", tool("spin", "(() => { for (;;); })()", ""));
    workspace.write("scripts/hog.ts", tool("hog", "Array.from({ length: 99 }, () => new Uint8Array(1e7))", ""));
    let (_server, api) = workspace.serve();
    for name in ["spin", "hog"] {
        assert_eq!(api.refusal("tool_call", json!({"name": name})), "422 LIMIT_EXCEEDED");
        assert_eq!(api.ok("script_test", json!({"scriptId": "discount"}))["failed"], 0);
    }
}

#[test]
fn a_large_value_that_passes_through_many_steps_is_stored_once() {
    let workspace = Workspace::new();
    let steps =
        (0..100).map(|id| json!({"id": format!("s{id}"), "type": "assign", "parameters": {"value": "${input}"}}));
    workspace.write("workflows/w.yaml", json!({"name": "w", "steps": steps.collect::<Vec<_>>()}).to_string());
    workspace.write("input.txt", "x".repeat(200_000));
    assert_eq!(workspace.cli("run . --input-file input.txt").stdout.len(), 200_001);
    let files = std::fs::read_dir(workspace.path(".toolwright")).unwrap();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 2_000_000, "{bytes} bytes");
}
