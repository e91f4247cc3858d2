//! From files to the catalog.

use serde_json::json;

use crate::harness::{Workspace, each, saying, tool};

#[test]
fn unchanged_files_undo_no_rollback_and_a_broken_file_never_falls_back() {
    let workspace = Workspace::new();
    workspace.write("scripts/broken.ts", "export default (");
    for text in ["one", "two"] {
        workspace.write("workflows/say.yaml", saying(text));
        assert_eq!(workspace.json("run", 0)["run"]["output"], text);
    }
    workspace.json("rollback say", 0);
    assert_eq!(
        ["run workflows/say.yaml", "run", "run say"].map(|line| workspace.cli(line).stdout),
        ["two\n", "one\n", "one\n"]
    );
    workspace.write("workflows/say.yaml", "name: say");
    assert_eq!(workspace.json("run", 2)["error"]["code"], "INVALID_DEFINITION");
    workspace.write("workflows/say.yaml", saying("three"));
    workspace.write("workflows/say.cases.yaml", "- output: four");
    assert_eq!(workspace.json("run", 1)["error"]["code"], "CONFLICT");
}

#[test]
fn a_push_over_an_agents_revision_needs_force() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    api.release("t", &tool("t", "1", ""));
    workspace.write("scripts/t.ts", tool("t", "2", ""));
    assert_eq!(each(&workspace.json("push --promote", 1)["entries"][0]["reasons"], "code"), json!(["DRIFT"]));
    workspace.json("push --promote --force", 0);
    assert_eq!(api.call("t"), 2);
}

#[test]
fn a_file_may_be_saved_in_any_common_way_but_its_id_is_unique() {
    let workspace = Workspace::new();
    for text in [saying("你好"), format!("\u{feff}{}", saying("你好").replace('\n', "\r\n"))] {
        workspace.write("workflows/Grüße.yml", text);
        let run = workspace.json("run workflows/Grüße.yml", 0)["run"].take();
        assert_eq!(json!([run["output"], run["revision"]]), json!(["你好", 1]));
    }
    workspace.write("workflows/grüße.yaml", saying("hi"));
    assert_eq!(each(&workspace.json("check", 2)["diagnostics"], "code"), json!(["INVALID_SOURCE_FILES"]));
}

fn calling(name: &str, callee: &str) -> String {
    format!("name: {name}\nsteps:\n- {{ id: call, type: workflow_call, parameters: {{ workflow: {callee} }} }}")
}

#[test]
fn a_lone_file_loads_the_workflows_that_it_calls_and_no_others() {
    let workspace = Workspace::new();
    workspace.write("top.yaml", calling("top", "MIDDLE"));
    workspace.write("top.cases.yaml", "- output: hi");
    workspace.write("middle.yml", calling("other", "Say"));
    workspace.write("named.yaml", saying("hi"));
    workspace.write("decoy.yaml", calling("middle", "top"));
    workspace.write("broken.yaml", "name: [");
    assert_eq!(workspace.json("check top.yaml", 0)["diagnostics"], json!([]));
    assert_eq!(workspace.json("test top.yaml", 0)["passed"], 1);
    for line in ["run top.yaml --dry-run", "run top.yaml"] {
        assert_eq!(workspace.json(line, 0)["run"]["output"], "hi");
    }
    assert_eq!(each(&workspace.json("status", 0)["entries"], "id"), json!(["middle", "named", "top"]));
    workspace.write("named.yaml", calling("say", "broken"));
    assert_eq!(workspace.json("check top.yaml", 2)["diagnostics"][0]["file"], "broken.yaml");
}

#[test]
fn callees_load_before_their_callers_even_in_a_circle() {
    let workspace = Workspace::new();
    workspace.write("workflows/a.yaml", calling("a", "b"));
    workspace.write("workflows/a.cases.yaml", "- output: hi");
    workspace.workflow("b", "- { id: call, type: tool_call, parameters: { tool: greet } }");
    workspace.write(
        "workflows/c.yaml",
        saying("hi") + "tool: { id: greet, description: Greets., inputSchema: { type: object } }",
    );
    workspace.write("workflows/x.yaml", calling("x", "y"));
    workspace.write("workflows/y.yaml", calling("y", "x"));
    assert_eq!(workspace.json("check", 0)["diagnostics"], json!([]));
    assert_eq!(workspace.json("push --promote", 0)["entries"][0]["passedCases"], 1);
}

#[test]
fn a_fault_in_the_connectors_is_reported_with_or_without_a_path() {
    let workspace = Workspace::new();
    workspace.write("workflows/say.yaml", saying("hi"));
    workspace.write("connectors.json", "{");
    for line in ["check", "mcp", "mcp .", "run", "run say"] {
        assert!(workspace.cli(line).stderr.contains("--> connectors.json:1"), "{line}");
    }
}

#[test]
fn a_script_goes_live_after_the_tools_that_it_calls() {
    let workspace = Workspace::new();
    let expecting = |output: u32| format!("examples: [{{ input: {{}}, output: {output} }}]");
    let write = |price: u32, expected: u32| {
        for (caller, callee) in [("a", "via"), ("b", "c")] {
            let fields = format!("grants: {{ tools: ['{callee}'] }}, {}", expecting(expected));
            let result = format!("Number(await access.callTool('{callee}', {{}}))");
            workspace.write(format!("scripts/{caller}.ts"), tool(caller, &result, &fields));
        }
        workspace.write("scripts/c.ts", tool("c", &price.to_string(), &expecting(price)));
    };
    let listing = "tool: { id: via, description: Calls., inputSchema: { type: object } }";
    workspace.workflow("w", &format!("- {{ id: call, type: tool_call, parameters: {{ tool: b }} }}\n{listing}"));
    for price in [2, 3] {
        write(price, price);
        assert_eq!(workspace.json("test scripts/b.ts", 0)["passed"], 1);
        workspace.json("push --plan", 0);
        workspace.json("push --promote", 0);
        assert_eq!(workspace.json("tool call a", 0)["output"], price);
    }
    assert_eq!(each(&workspace.json("push --promote", 0)["entries"], "outcome"), json!(vec!["unchanged"; 4]));
    write(4, 5);
    assert_eq!(workspace.json("push --promote", 1)["entries"][1]["reasons"][0]["code"], "CASES_FAILED");
}

#[test]
fn a_script_goes_live_before_a_workflow_that_it_only_starts() {
    let workspace = Workspace::new();
    workspace.write("scripts/s.ts", tool("s", "1", "grants: { workflows: ['w'] }"));
    workspace.workflow("w", "- { id: call, type: tool_call, parameters: { tool: s } }");
    workspace.write("workflows/w.cases.yaml", "- output: '1'");
    assert_eq!(workspace.json("push --promote", 0)["entries"][1]["passedCases"], 1);
}

#[test]
fn a_name_is_found_however_it_is_composed_and_whatever_folder_has_it_too() {
    let workspace = Workspace::new();
    workspace.write("workflows/cafe\u{301}.yaml", saying("hi"));
    workspace.write("workflows/docs.yaml", calling("docs", "CAF\u{c9}"));
    workspace.write("docs/notes.md", "");
    for line in ["run workflows/docs.yaml", "run docs", "run caf\u{e9}"] {
        assert_eq!(workspace.json(line, 0)["run"]["output"], "hi");
    }
    workspace.json("run docs --workflow other", 2);
}
