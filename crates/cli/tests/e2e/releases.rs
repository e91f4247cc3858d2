//! Revisions, gates and rollback.

use serde_json::json;

use crate::harness::{Workspace, each, race, tool};

const GIVES_ONE: &str = "examples: [{ input: {}, output: 1 }]";

#[test]
fn an_agent_adds_a_tool_and_a_workflow_that_outlive_a_crash() {
    let workspace = Workspace::new();
    let mut agent = workspace.mcp("mcp");
    agent.call("script_compile", json!({"scriptId": "s", "sourceFiles": {"index.ts": tool("one", "1", GIVES_ONE)}}));
    assert_eq!(agent.call("one", "{}")["error"]["code"], "NOT_FOUND");
    agent.call("script_promote", json!({"scriptId": "s"}));
    agent.await_list_changed();
    let workflow = "{name: w, steps: [{id: a, type: tool_call, parameters: {tool: one}}]}";
    let files = json!({"workflow.yaml": workflow, "cases.yaml": "- output: 1"});
    agent.call("workflow_compile", json!({"flowName": "w", "sourceFiles": files}));
    agent.call("workflow_promote", json!({"flowName": "w"}));
    let ran = agent.call("flow", json!({"flowName": "w", "intent": "{}"}));
    assert_eq!(ran["run"]["output"], "1");

    agent.process.crash();
    let mut agent = workspace.mcp("mcp");
    assert_eq!(agent.call("one", "{}"), json!({"result": 1}));
    assert_eq!(agent.call("get_run", json!({"runId": ran["run"]["runId"]})), ran);
}

#[test]
fn the_gates_give_every_reason_and_change_nothing() {
    let workspace = Workspace::new();
    let (_server, operator) = workspace.serve();
    let author = operator.with_token(json!({"role": "author"}));
    let reasons = |id, source: String| each(&author.release(id, &source)["reasons"], "code");
    assert_eq!(reasons("a", tool("one", "1", GIVES_ONE)), json!([]));
    assert_eq!(reasons("a", tool("one", "2", "")), json!(["NO_CASES", "REGRESSION"]));
    assert_eq!(reasons("b", tool("one", "2", GIVES_ONE)), json!(["CASES_FAILED", "NAME_TAKEN"]));
    assert_eq!(author.call("one"), 1);
    assert_eq!(operator.release("a", &tool("one", "2", ""))["status"], "live");
}

#[test]
fn a_rollback_goes_only_to_what_was_live() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    for result in ["1", "2", "3"] {
        api.release("s", &tool("t", result, ""));
    }
    api.compile("s", &tool("t", "4", ""));
    let refusal = |key: &str, revision: u32| api.refusal("script_rollback", json!({"scriptId": "s", key: revision}));
    assert_eq!(refusal("targetRevision", 4), "409 CONFLICT");
    assert_eq!(refusal("targetRevision", 9), "404 NOT_FOUND");
    assert_eq!(refusal("expectedCurrentRevision", 2), "409 CONFLICT");
    for expected in [2, 1] {
        api.ok("script_rollback", json!({"scriptId": "s"}));
        assert_eq!(api.call("t"), expected);
    }
    assert_eq!(refusal("expectedCurrentRevision", 1), "409 CONFLICT");
}

#[test]
fn racing_compiles_get_a_revision_each_and_racing_promotions_one_holder_of_a_name() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let mut revisions = race(6, |index| api.compile("s", &tool("t", &(index / 2).to_string(), "")).as_u64().unwrap());
    revisions.sort();
    assert_eq!(revisions, [1, 1, 2, 2, 3, 3]);

    race(4, |index| api.compile(&format!("s{index}"), &tool("t", &index.to_string(), "")));
    let won =
        race(4, |index| api.post("script_promote", json!({"scriptId": format!("s{index}")})).1["status"] == "live");
    assert_eq!(json!((0..4).filter(|index| won[*index]).collect::<Vec<_>>()), json!([api.call("t")]));
}

#[test]
fn a_renamed_script_takes_its_tool_along_when_forced() {
    let workspace = Workspace::new();
    workspace.write("scripts/old.ts", tool("alpha", "1", ""));
    workspace.json("push --promote", 0);
    workspace.write("scripts/new.ts", tool("alpha", "2", ""));
    assert_eq!(each(&workspace.json("check", 2)["diagnostics"], "code"), json!(["INVALID_TOOL"]));
    std::fs::remove_file(workspace.path("scripts/old.ts")).unwrap();

    let (_server, api) = workspace.serve();
    assert_eq!(api.call("alpha"), 1);
    workspace.json("push --promote --force", 0);
    assert_eq!(api.call("alpha"), 2);
    assert_eq!(each(&api.ok("script_list", json!({}))["scripts"], "liveRevision"), json!([1, null]));
    assert_eq!(
        each(&api.ok("script_promote", json!({"scriptId": "old"}))["reasons"], "code"),
        json!(["NO_CASES", "NAME_TAKEN"])
    );
}

#[test]
fn no_file_of_cases_is_passed_over_and_no_empty_case_counts() {
    let (workspace, source) = (Workspace::new(), tool("one", "1", ""));
    let (_server, api) = workspace.serve();
    let compile = |files| api.ok("script_compile", json!({"scriptId": "one", "sourceFiles": files}));
    compile(json!({"one.ts": source, "one.cases.yaml": "- { output: 2 }"}));
    assert_eq!(each(&api.ok("script_promote", json!({"scriptId": "one"}))["reasons"], "code"), json!(["CASES_FAILED"]));
    assert_eq!(compile(json!({"one.ts": source, "one.cases.yaml": "", "cases.yaml": ""}))["success"], false);
    assert_eq!(compile(json!({"one.ts": source, "cases.yaml": "- { contains: '' }"}))["success"], false);
}

#[test]
fn a_failure_on_a_huge_input_is_reported_briefly() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    api.release("boom", &tool("boom", "n.a.b", ""));
    let (_, error) = api.post("tool_call", json!({"name": "boom", "input": {"text": "x".repeat(1 << 20)}}));
    for report in [error, api.ok("script_status", json!({"scriptId": "boom"}))].map(|report| report.to_string()) {
        assert!(report.len() < 6_000 && report.contains("(1048587 bytes, starting)"), "{report}");
    }
}
