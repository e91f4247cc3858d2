use std::path::PathBuf;

use super::*;

fn shell(script: &str) -> Connectors {
    connector("cli", json!({ "command": "sh", "fixedArguments": ["-c", script] }))
}

/// Writes its child's id to the file that the operation names.
const PARENT: &str = r#"sleep 600 & echo $! > "$0"; wait"#;

async fn written_pid(file: &Path) -> String {
    loop {
        match std::fs::read_to_string(file) {
            Ok(pid) if pid.ends_with('\n') => return pid,
            _ => pause().await,
        }
    }
}

#[tokio::test]
async fn the_operation_is_one_argument_and_no_shell_reads_it() {
    let printf = connector("cli", json!({ "command": "printf", "fixedArguments": ["[%s]\n", "a b"] }));
    let reply = call(&printf, json!({ "operation": "$(id); é" })).await.unwrap();
    assert_eq!(reply.output, "[a b]\n[$(id); é]\n");
    assert_eq!(reply.annotations["connector.cli.exit_code"], "0");
}

#[tokio::test]
async fn full_pipes_and_unread_input_block_nothing() {
    let payload = "é".repeat(400_000);
    assert_eq!(output(&shell("head -c 300000 /dev/zero >&2; cat"), json!({ "payload": payload })).await, payload);
    assert_eq!(output(&shell("echo ok"), json!({ "payload": payload })).await, "ok\n");
}

#[tokio::test]
async fn a_program_gets_its_folder_and_none_of_the_hidden_variables() {
    let script = r#"echo "${PWD##*/} ${PATH:+inherited} ${HOME:-hidden} $CARGO_PKG_NAME""#;
    let section = json!({
        "command": "sh", "fixedArguments": ["-c", script],
        "workingDirectory": "src", "environment": { "CARGO_PKG_NAME": "given" },
    });
    assert_eq!(output(&connector("cli", section), json!({})).await, "src inherited hidden given\n");
}

#[tokio::test]
async fn operations_and_input_keys_are_restricted() {
    let echo = connector("cli", json!({ "command": "echo", "allowedOperations": ["Go"], "allowedInputKeys": ["Id"] }));
    assert_eq!(output(&echo, json!({ "operation": "go", "payload": r#"{"ID":1}"# })).await, "go\n");
    assert_eq!(output(&echo, json!({ "operation": " ", "payload": " " })).await, "\n");
    fails(&echo, json!({ "operation": "stop" }), ErrorCode::ConnectorFailed, "`allowedOperations`").await;
    fails(&echo, json!({ "payload": r#"{"id":1,"x":2}"# }), ErrorCode::ConnectorFailed, "key `x`").await;
    fails(&echo, json!({ "payload": "[]" }), ErrorCode::ConnectorFailed, "JSON object").await;
}

#[tokio::test]
async fn failures_say_what_happened() {
    let noisy = shell("seq 100000 >&2; echo the end >&2; exit 3");
    let message = fails(&noisy, json!({}), ErrorCode::ConnectorFailed, "exit code 3").await;
    assert!(message.ends_with("100000\nthe end") && message.len() < 1_200);
    let missing = connector("cli", json!({ "command": "./missing" }));
    fails(&missing, json!({}), ErrorCode::ConnectorFailed, "cannot start `./missing`").await;
    fails(&shell("yes"), json!({}), ErrorCode::LimitExceeded, "value_mb").await;
}

#[tokio::test]
async fn a_timeout_leaves_the_effect_unknown_unless_the_entry_is_idempotent() {
    for (idempotent, code) in [(false, ErrorCode::EffectUnknown), (true, ErrorCode::ConnectorFailed)] {
        let cli = json!({ "command": "sleep", "fixedArguments": [600] });
        let sleep = load(json!({ "type": "cli", "cli": cli, "timeoutMs": 100, "idempotent": idempotent }));
        fails(&sleep, json!({}), code, "timed out after 100 ms").await;
    }
}

#[tokio::test]
async fn dropping_a_call_kills_what_the_program_started() {
    let (folder, parent) = (tempfile::tempdir().unwrap(), shell(PARENT));
    let file = folder.path().join("pid");
    let pid = tokio::select! {
        reply = call(&parent, json!({ "operation": file })) => panic!("{reply:?}"),
        pid = written_pid(&file) => pid,
    };
    eventually(until_ended(&pid)).await;
}

/// Runs itself again as the host that gets killed.
#[tokio::test]
async fn nothing_outlives_a_killed_host() {
    if let Some(file) = std::env::var_os("CONNECTOR_TEST_PID_FILE") {
        output(&shell(PARENT), json!({ "operation": PathBuf::from(file) })).await;
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pid");
    let mut host = tokio::process::Command::new(std::env::current_exe().unwrap());
    host.arg("nothing_outlives_a_killed_host")
        .env("CONNECTOR_TEST_PID_FILE", &file)
        .stdout(std::process::Stdio::null());
    let mut host = host.spawn().unwrap();
    let pid = eventually(written_pid(&file)).await;
    host.kill().await.unwrap();
    eventually(until_ended(&pid)).await;
}
