//! What is past a limit is refused with its cause, by a process that has too little memory to take it all in.

use std::process::{Command, Stdio};

use crate::harness::{Workspace, saying, script};

const MIB: usize = 1 << 20;
const FAR: usize = 100_000;

#[test]
fn a_huge_file_is_refused_unread() {
    for (file, line, cause) in [
        ("workflows/say.yaml", "check", "`source_mb`"),
        ("workflows/say.cases.yaml", "check", "`source_mb`"),
        ("workflows/p/skills/a/picture.png", "check", "`source_mb`"),
        ("scripts/t.ts", "check", "`source_mb`"),
        ("input", "run workflows/say.yaml --input-file input", "`value_mb`"),
        ("input", "run workflows/say.yaml --input-file - < input", "`value_mb`"),
        ("input", "secret set KEY --host example.com < input", "8192 bytes"),
        ("input", "api tool_search - < input", "64 MiB"),
        ("toolwright.toml", "check", "1 MiB"),
        ("connectors.json", "check", "1 MiB"),
        (".mcp.json", "init", "1 MiB"),
    ] {
        let workspace = Workspace::new();
        workspace.write("workflows/say.yaml", saying("hi"));
        workspace.write("workflows/p/workflow.yaml", "workflow: { name: p }");
        workspace.write(file, "");
        // It is sparse, so it takes no room on the disk.
        std::fs::File::create(workspace.path(file)).unwrap().set_len(1 << 30).unwrap();
        assert_refused(&workspace, line, cause);
    }
}

#[test]
fn a_source_that_is_too_large_or_too_deep_is_refused() {
    let bomb: String = (1..30).map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9))).collect();
    let calls = |depth| saying(&format!("${{{}}}", nested("trim(", "input", ")", depth)));
    let template =
        |text: String| format!("name: w\nsteps: [{}]", step("transform", &format!("op: template, template: '{text}'")));
    let (workflow, brackets) = ("workflows/w.yaml", nested("[", "", "]", FAR));
    for (file, text, cause) in [
        (workflow, "#".repeat(2 * MIB + 1), "2 MiB of source"),
        (workflow, nested("[", "", "]", 65), "64 levels"),
        (workflow, brackets.clone(), "64 levels"),
        (workflow, format!("l0: &l0 x\n{bomb}"), "aliases"),
        (workflow, format!("[{}]", "a,".repeat(MIB - 1)), "500000 keys and values"),
        (workflow, calls(25), "24 deep"),
        (workflow, calls(FAR), "24 deep"),
        (workflow, template("x".repeat(MIB / 4 + 1)), "256 KiB"),
        (workflow, template(format!("{{{{ {} }}}}", nested("(", "1", ")", FAR))), "64 levels"),
        ("scripts/t/index.ts", format!("export default {}", nested("[", "", "]", 9 * FAR)), "nested too deeply"),
        ("scripts/t/a.proto", format!("syntax = 'proto3'; {}", nested("message M {", "", "}", FAR)), "nested messages"),
        ("toolwright.toml", format!("[vars]\na = {brackets}"), "recursion"),
        ("connectors.json", brackets, "recursion"),
    ] {
        let workspace = Workspace::new();
        workspace.write("scripts/t/a.proto", "syntax = 'proto3'; message M {}");
        workspace.write(
            "scripts/t/index.ts",
            "import { M } from './a.proto'; export default { inputSchema: M, execute() {} };",
        );
        workspace.write(file, text);
        assert_refused(&workspace, "check", cause);
    }
}

#[test]
fn a_call_or_a_run_that_keeps_growing_is_stopped() {
    let call = step("tool_call", "tool: t, arguments: {}");
    let doubling = step("assign", "value: '${input}${input}'");
    for (steps, body, cause) in [
        (call.as_str(), "const all = []; for (;;) all.push(new Uint8Array(1 << 22));", "`memory_mb`"),
        (call.as_str(), "return new Uint8Array(1 << 30).length;", "`memory_mb`"),
        (call.as_str(), "return 'x'.repeat(1 << 20);", "`value_mb`"),
        (call.as_str(), "let a = 1; for (let i = 0; i < 101; i++) a = [a]; return a;", "100 deep"),
        (call.as_str(), "for (;;) console.log('x'.repeat(999));", "`log_kb`"),
        (call.as_str(), "for (;;) setTimeout(() => {}, 1);", "`host_calls`"),
        (call.as_str(), "const f = () => f() + 1; return f();", "stack size"),
        (doubling.replace("id: a,", "id: a, next: a,").as_str(), "", "`value_mb`"),
        (step("workflow_call", "workflow: w").as_str(), "", "`call_depth`"),
    ] {
        let workspace = Workspace::with_settings("[limits]\nvalue_mb = 1");
        workspace.write("scripts/t.ts", script("t", body, ""));
        workspace.workflow("w", &format!("- {steps}"));
        assert_refused(&workspace, "run --input x", cause);
    }
}

#[test]
fn a_server_refuses_a_huge_or_deep_request_and_carries_on() {
    let workspace = Workspace::shop();
    let (_server, api) = workspace.serve_as(capped(&workspace, "serve . --listen 127.0.0.1:0"));
    let call = |depth| format!(r#"{{"name":"calculate_discount","input":{{"a":{}}}}}"#, nested("[", "", "]", depth));
    for (body, refusal) in [
        (" ".repeat(16 * MIB + 1), "413 PAYLOAD_TOO_LARGE"),
        (format!("[{}0]", "0,".repeat(7 * MIB)), "413 PAYLOAD_TOO_LARGE"),
        (call(100), "422 LIMIT_EXCEEDED"),
        (call(FAR), "400 INVALID_REQUEST"),
    ] {
        assert_eq!(api.refusal("tool_call", body), refusal);
    }
    assert_eq!(api.post("tool_search", "{}").0, 200);
}

/// The binary with 512 MiB of data. `line` is read by the shell.
fn capped(workspace: &Workspace, line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("ulimit -d 524288 && exec \"$0\" {line}"), env!("CARGO_BIN_EXE_toolwright")]);
    // Stacks count as data, so their number must not depend on the machine.
    command.current_dir(workspace.path("")).env_clear().env("TOKIO_WORKER_THREADS", "2").stdin(Stdio::null());
    command
}

#[track_caller]
fn assert_refused(workspace: &Workspace, line: &str, cause: &str) {
    let output = capped(workspace, line).output().unwrap();
    let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
    assert!(matches!(status.code(), Some(1 | 2)) && stderr.contains(cause), "{line}, {cause}: {status}\n{stderr}");
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

fn step(kind: &str, parameters: &str) -> String {
    format!("{{ id: a, type: {kind}, parameters: {{ {parameters} }} }}")
}

#[test]
fn a_file_that_would_never_end_or_never_be_read_is_named() {
    for (setup, cause) in [
        ("mkfifo scripts/b.ts", "not a regular file"),
        ("ln -s /dev/zero workflows/zero.yaml", "not a regular file"),
        ("ln -s gone workflows/say.cases.yaml", "say.cases.yaml"),
        ("ln -s gone connectors.json", "connectors.json"),
        ("echo '- [' > workflows/say.cases.YAML", "say.cases.YAML"),
        ("echo '- [' > scripts/t/Cases.YAML", "Cases.YAML"),
    ] {
        let workspace = Workspace::new();
        workspace.write("workflows/say.yaml", saying("hi"));
        workspace.write("scripts/t/index.ts", script("t", "", ""));
        assert!(Command::new("sh").args(["-c", setup]).current_dir(workspace.path("")).status().unwrap().success());
        assert_refused(&workspace, "check", cause);
    }
}
