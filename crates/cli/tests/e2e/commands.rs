//! Each command's result and exit status, and how mistakes look to a person.

use serde_json::json;

use crate::harness::{Upstream, Workspace, tool};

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
        ("script tool list", 0, "/tools/0/name", json!("calculate_discount")),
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
     --> scripts/t.ts:4:39
      |
    4 | async execute({ n }, access) { return process.env; },
      |                                       ^^^^^^^
      |
      = help: a script has no process: read settings from `access.vars`, and keys from `access.secret`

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
     --> t.ts:4:62
      |
    4 | async execute({ n }, access) { return console.log('got', n), n.a.b; },
      |                                                              ^
      |
      = note: in revision 1 of `t`
      = note: input: {"n":1}
      = note: logged (info): got 1
    "#);
}

/// The command that a waiting run printed, and that ends in `ending`.
fn printed_command(stderr: &str, ending: &str) -> String {
    let line = stderr.lines().find(|line| line.ends_with(ending)).unwrap_or_else(|| panic!("{stderr}"));
    line.trim().trim_start_matches("toolwright ").into()
}

#[test]
fn without_a_terminal_a_waiting_run_prints_the_commands_that_carry_it_on() {
    let workspace = Workspace::new();
    workspace.workflow(
        "w",
        "- { id: q, type: human_input }\n- { id: s, type: wait_signal }\n- { id: g, type: human_approval }",
    );
    let mut ran = workspace.cli("run --scope shop --data other");
    for (ending, more) in [("TEXT", ""), ("default", " paid"), ("--approve", " --edit final")] {
        assert_eq!((ran.status, ran.stdout.as_str()), (3, ""), "{ran:?}");
        ran = workspace.cli(&(printed_command(&ran.stderr, ending) + more));
    }
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "final\n"));
    assert!(ran.stderr.starts_with("   Finished g (human_approval)") && ran.stderr.lines().count() == 1, "{ran:?}");
}

#[test]
fn a_signal_to_a_called_run_carries_on_the_run_that_called_it() {
    let workspace = Workspace::new();
    let each = "- { id: each, type: foreach, parameters: { sub_step_type: workflow_call, sub_param_workflow: wait } }";
    workspace.workflow("top", &format!("{each}\n- {{ id: nap, type: delay, parameters: {{ duration_ms: 50 }} }}"));
    workspace.workflow("wait", "- { id: s, type: wait_signal }");
    let first = workspace.cli("run workflows/top.yaml --input a\n---\nb");
    let second = workspace.cli(&printed_command(&first.stderr, "default --step s"));
    assert_eq!(workspace.cli(&printed_command(&second.stderr, "default")).stdout, "a\n---\nb\n");
}

#[test]
fn a_late_answer_is_refused_and_the_run_goes_on_without_it() {
    let workspace = Workspace::new();
    workspace.workflow("w", "- { id: q, type: human_input, parameters: { timeout: 2, on_timeout: skip } }");
    let run = workspace.json("run", 3)["run"]["runId"].as_str().unwrap().to_owned();
    // The deadline has to pass while no process has the folder.
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(workspace.json(&format!("runs answer {run} late"), 1)["error"]["code"], "CONFLICT");
    assert_eq!(workspace.json(&format!("runs show {run}"), 0)["run"]["status"], "completed");
}

#[test]
fn a_run_is_refused_the_wrong_answer_and_can_be_retried_or_cancelled() {
    let workspace = Workspace::new();
    workspace.workflow("w", "- { id: g, type: human_approval, parameters: { prompt: 'Ship it?' } }");
    let run = workspace.json("run", 3)["run"]["runId"].as_str().unwrap().to_owned();
    assert!(workspace.cli(&format!("runs show {run}")).stdout.contains("Ship it?"));
    for (line, status, pointer, expected) in [
        ("runs list --status waiting".into(), 0, "/runs/0/runId", run.as_str()),
        (format!("runs answer {run}"), 3, "/run/status", "waiting"),
        (format!("runs answer {run} yes"), 2, "/error/code", "INVALID_REQUEST"),
        (format!("runs answer {run} --approve --reject"), 2, "/error/code", "INVALID_REQUEST"),
        (format!("runs answer {run} --approve --action ASK-0"), 1, "/error/code", "CONFLICT"),
        (format!("runs answer {run} --reject"), 1, "/run/status", "failed"),
        (format!("runs answer {run} --approve"), 1, "/error/code", "CONFLICT"),
    ] {
        assert_eq!(workspace.json(&line, status).pointer(pointer), Some(&json!(expected)), "{line}");
    }
    let again = workspace.json(&format!("runs retry {run}"), 3)["run"]["runId"].as_str().unwrap().to_owned();
    assert_eq!(workspace.json(&format!("runs cancel {again} --reason late"), 0)["run"]["lastError"]["message"], "late");
}

#[test]
fn a_secret_comes_from_standard_input() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, "welcome".into())));
    workspace.connect(&shop);
    let send =
        "{ id: send, type: secure_connector_call, parameters: { connector: shop, stdin_template: '[[secure:pin]]' } }";
    workspace.workflow("w", &format!("- {{ id: ask, type: secure_input, parameters: {{ variable: pin }} }}\n- {send}"));
    workspace.write("pin", "0042\r\n");
    let line = printed_command(&workspace.cli("run").stderr, " -");
    assert_eq!(workspace.cli(line.trim_end_matches(" -")).status, 2);
    let answered =
        workspace.command(&line).stdin(std::fs::File::open(workspace.path("pin")).unwrap()).output().unwrap();
    assert_eq!((answered.stdout.as_slice(), shop.seen()[0].body.as_str()), (b"welcome\n".as_slice(), "0042"));
}

#[test]
fn a_workflows_tool_shows_its_grants_and_waits_as_a_run_does() {
    let workspace = Workspace::new();
    let steps = "- { id: q, type: human_input }\n- { id: c, type: connector_call, parameters: { connector: shop } }";
    workspace.workflow(
        "w",
        &format!("{steps}\ntool: {{ id: order, description: Orders., inputSchema: {{ type: object }} }}"),
    );
    workspace.json("push --promote", 0);
    assert!(workspace.cli("tool preview order").stdout.contains("the connector `shop`"));
    assert_eq!(workspace.json("tool call order", 3)["run"]["status"], "waiting");
}

#[test]
fn a_long_loop_prints_little() {
    let workspace = Workspace::new();
    workspace.workflow("w", "- { id: l, type: while, parameters: { step: checkpoint, max_iterations: 1000 } }");
    let ran = workspace.cli("run --input x");
    assert!(ran.status == 0 && ran.stderr.contains("more lines") && ran.stderr.lines().count() < 200, "{ran:?}");
}

#[test]
fn looking_makes_no_data_folder_and_hints_name_commands() {
    let workspace = Workspace::new();
    for line in ["status", "tool list", "runs list", "token list"] {
        workspace.json(line, 0);
    }
    for (line, hint) in [("tool call t", "tool list"), ("run w", "status"), ("runs show RUN-1", "runs list")] {
        assert!(workspace.cli(line).stderr.contains(&format!("`toolwright {hint}`")), "{line}");
    }
    assert!(!workspace.path(".toolwright").exists());
}

#[test]
fn a_failure_of_files_names_no_revision() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "n.a.b", "examples: [{ input: {}, output: 1 }]"));
    assert!(workspace.cli("test").stdout.contains("note: in `t`\n"));
}

#[test]
fn a_preview_has_all_of_a_scripts_grants_and_finds_each_command_of_a_behaviour() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "1", "grants: { http: ['shop.example'], ai: true, publish: ['paid'] }"));
    let command = |id: &str| {
        format!(
            "{{ id: '{id}', description: 'Does.', inputSchema: z.object({{ of_{id}: z.string() }}), key: () => 'k', handle: () => [] }}"
        )
    };
    workspace.write(
        "scripts/b.ts",
        format!(
            "import {{ defineBehavior }} from 'toolwright'; import * as z from 'zod';
            export default defineBehavior({{ stateSchema: z.number(), initial: 0, events: {{ e: z.null() }}, apply: (n) => n,
            readModel: {{ id: 'r', description: 'Rows.', schema: z.object({{}}), project: () => ({{}}) }},
            commands: [{}, {}] }});",
            command("first"),
            command("second")
        ),
    );
    workspace.json("test", 0);
    assert!(!workspace.path(".toolwright").exists());
    workspace.json("push --promote", 0);
    let preview = |name: &str| workspace.cli(&format!("tool preview {name}")).stdout;
    assert!(
        preview("t").contains("Grants\n  the host `shop.example`\n  publishing `paid`\n  a model\n"),
        "{}",
        preview("t")
    );
    let schemas = |name| ["\"of_first\"", "\"of_second\""].map(|field| preview(name).contains(field));
    assert_eq!(["second", "b"].map(schemas), [[false, true], [true, true]]);
    assert_eq!(workspace.json("status second", 0)["liveRevision"], 1);
}
