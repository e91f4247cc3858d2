//! Each command's result and exit status, and how mistakes look to a person.

use serde_json::json;

use crate::harness::{Workspace, tool};

#[test]
fn each_command_answers_people_and_programs() {
    let workspace = Workspace::shop();
    let order = r#"--input {"total":400,"tier":"gold"}"#;
    assert_eq!(workspace.cli(&format!("run workflows/checkout.yaml {order}")).stdout, "Pay 340\n");
    let run = workspace.json("runs list", 0)["runs"][0]["runId"].as_str().unwrap().to_owned();
    for (line, status, pointer, expected) in [
        ("check", 0, "/diagnostics", json!([])),
        ("check nowhere", 2, "/error/code", json!("INVALID_REQUEST")),
        ("test", 0, "/passed", json!(6)),
        ("test discount@1", 0, "/passed", json!(4)),
        ("push", 0, "/entries/0/outcome", json!("compiled")),
        ("promote discount@1", 0, "/status", json!("live")),
        ("rollback discount", 1, "/error/code", json!("CONFLICT")),
        ("status", 0, "/entries/0/tool", json!("calculate_discount")),
        ("status checkout", 0, "/liveRevision", json!(1)),
        ("script tool list", 0, "/tools/0/scriptId", json!("discount")),
        ("tool preview calculate_discount", 0, "/revision", json!(1)),
        ("tool call calculate_discount", 1, "/error/issues/0/path", json!("order_total")),
        ("tool call calculate_discount {", 2, "/error/code", json!("INVALID_REQUEST")),
        ("tool call discount", 1, "/error/hint", json!("that is a script's id, and its tool is `calculate_discount`")),
        (&format!("run --dry-run {order}"), 0, "/effects/0/kind", json!("tool")),
        ("run checkout", 1, "/run/status", json!("failed")),
        (&format!("runs show {run}"), 0, "/run/output", json!("Pay 340")),
        (&format!("runs cancel {run}"), 0, "/run/status", json!("completed")),
        ("token list", 0, "/tokens", json!([])),
        ("api script_list", 0, "/scripts/0/liveRevision", json!(1)),
        ("frobnicate", 2, "/error/code", json!("INVALID_REQUEST")),
    ] {
        assert_eq!(workspace.json(line, status).pointer(pointer), Some(&expected), "{line}");
        assert_eq!(workspace.cli(line).status, status, "{line}");
    }
}

#[test]
fn a_token_from_the_command_line_reaches_a_server_from_elsewhere() {
    let (workspace, elsewhere) = (Workspace::shop(), Workspace::new());
    let (_server, api) = workspace.serve();
    let created = workspace.json("token create --role user", 0);
    let list = || {
        let mut command = elsewhere.command(&format!("tool list --server {}", api.url));
        command.env("TOOLWRIGHT_TOKEN", created["token"].as_str().unwrap()).output().unwrap()
    };
    assert!(String::from_utf8_lossy(&list().stdout).contains("calculate_discount"));
    workspace.json(&format!("token revoke {}", created["id"].as_str().unwrap()), 0);
    assert_eq!(list().status.code(), Some(1));
    assert!(!elsewhere.path(".toolwright").exists());
}

#[test]
fn licenses_names_the_embedded_javascript() {
    assert!(Workspace::new().cli("licenses").stdout.contains("zod"));
}

#[test]
fn a_diagnostic_shows_its_line_and_a_hint() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "process.env", ""));
    workspace.write("workflows/w.yaml", "name: w\nsteps:\n  - { id: a, type: checkpoint, nxt: a }");
    insta::assert_snapshot!(workspace.cli("check").stderr, @r#"
    error[UNKNOWN_GLOBAL]: `process` is not defined
     --> scripts/t.ts:4:31
      |
    4 | async execute({ n }) { return process.env; },
      |                               ^^^^^^^
      |
      = help: scripts are pure, and have no process: read settings from `access.vars`

    error[UNKNOWN_KEY]: unknown key `nxt` in a step
     --> workflows/w.yaml:3:32
      |
    3 |   - { id: a, type: checkpoint, nxt: a }
      |                                ^^^
      |
      = help: did you mean `next`?
    "#);
}

#[test]
fn a_failure_shows_its_line_its_input_and_its_logs() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "console.log('got', n), n.a.b", ""));
    workspace.json("push --promote", 0);
    insta::assert_snapshot!(workspace.cli(r#"tool call t {"n":1}"#).stderr, @r#"
    error[TOOL_EXECUTION_FAILED]: TypeError: cannot read property 'b' of undefined
     --> t.ts:4:54
      |
    4 | async execute({ n }) { return console.log('got', n), n.a.b; },
      |                                                      ^
      |
      = note: in revision 1 of `t`
      = note: input: {"n":1}
      = note: logged (info): got 1
    "#);
}
