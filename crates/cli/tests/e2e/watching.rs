//! Files that are saved while `serve --watch` or `mcp` runs.

use std::process::Stdio;

use serde_json::json;

use crate::harness::{Api, Process, Workspace, saying, tool, until};

const SERVE: &str = "serve --watch --listen 127.0.0.1:0";

fn watching(workspace: &Workspace, line: &str) -> (Process, Api) {
    let mut command = workspace.command(line);
    command.stdin(Stdio::piped()).stderr(std::fs::File::create(workspace.path(".log")).unwrap());
    workspace.serve_as(command)
}

fn printed(workspace: &Workspace, text: &str) -> String {
    until(text, || Some(std::fs::read_to_string(workspace.path(".log")).unwrap()).filter(|log| log.contains(text)))
}

fn gives(api: &Api, name: &str, output: u32) {
    until("the saved file", || (api.call_with(name, 0)["output"] == output).then_some(()));
}

#[test]
fn a_saved_file_goes_live_and_a_broken_one_says_why() {
    for line in [SERVE, "mcp ."] {
        let workspace = Workspace::new();
        let (_server, api) = watching(&workspace, line);
        workspace.write("scripts/t.ts", tool("t", "1", ""));
        gives(&api, "t", 1);
        workspace.write("scripts/t.ts", "export default (");
        assert!(printed(&workspace, "Invalid script t").contains("scripts/t.ts:1:"));
        assert_eq!(api.call("t"), 1);

        workspace.write("scripts/u.ts", tool("u", "1", ""));
        gives(&api, "u", 1);
        workspace.write("scripts/t.ts", tool("t", "2", "grants: { http: ['example.com'] }"));
        assert_eq!(printed(&workspace, "NEW_GRANTS").matches("Invalid script t").count(), 1);
        assert_eq!(api.call("t"), 1);
    }
}

#[test]
fn files_are_followed_however_they_are_replaced() {
    let workspace = Workspace::new();
    let deep = |folder: &str, value: u32| {
        workspace.write(format!("{folder}/lib/n.json"), value.to_string());
        workspace.write(format!("{folder}/index.ts"), format!("import m from './lib/n.json';\n{}", tool("t", "m", "")));
    };
    deep("scripts/t", 1);
    workspace.write("common/u.ts", tool("u", "1", ""));
    std::os::unix::fs::symlink("../common/u.ts", workspace.path("scripts/u.ts")).unwrap();
    let (_server, api) = watching(&workspace, SERVE);
    let rename = |from: &str, to: &str| std::fs::rename(workspace.path(from), workspace.path(to)).unwrap();

    workspace.write("scripts/t/lib/.n.json.swp", "2");
    rename("scripts/t/lib/.n.json.swp", "scripts/t/lib/n.json");
    gives(&api, "t", 2);
    workspace.write("common/u.ts", tool("u", "2", ""));
    gives(&api, "u", 2);
    deep(".next/t", 3);
    rename("scripts", ".previous");
    rename(".next", "scripts");
    gives(&api, "t", 3);
    workspace.write("scripts/t/lib/n.json", "4");
    gives(&api, "t", 4);
    printed(&workspace, "Keeping what scripts/u.ts made live");
    assert_eq!(api.call("u"), 2);
}

#[test]
fn a_refused_workflow_is_tried_again_and_a_rollback_stays() {
    let workspace = Workspace::new();
    workspace.write("workflows/say.yaml", saying("one"));
    let (_server, api) = watching(&workspace, SERVE);
    workspace.write("workflows/say.yaml", saying("two"));
    printed(&workspace, "workflow say, revision 2");
    api.ok("workflow_rollback", json!({"flowName": "say"}));
    workspace.write("workflows/w.cases.yaml", "- output: 1");
    workspace.workflow("w", "- { id: a, type: tool_call, parameters: { tool: t } }");
    printed(&workspace, "Refused workflow w");
    workspace.write("scripts/t.ts", tool("t", "1", ""));
    printed(&workspace, "Promoted workflow w");
    assert_eq!(api.flow("say", "go")["output"], "one");
    workspace.write("toolwright.toml", "[vars]\nA = 1");
    printed(&workspace, "until a restart");
}
