use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::http::Upstream;
use super::*;

const SERVERS: [(&str, &str); 5] =
    [("sdk1", "stdio"), ("sdk1", "http"), ("sdk1", "json"), ("sdk2", "stdio"), ("sdk2", "http")];

static SCRIPT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/mcp-server");
    // Some runners give each test a process of its own.
    let lock = std::fs::File::open(folder.join("package.json")).unwrap();
    lock.lock().unwrap();
    if !folder.join("node_modules/.package-lock.json").exists() {
        let install = std::process::Command::new("npm").args(["ci", "--ignore-scripts"]).current_dir(&folder).output();
        let install = install.expect("these tests need Node and npm");
        assert!(install.status.success(), "{}", String::from_utf8_lossy(&install.stderr));
    }
    folder.join("server.mjs")
});

/// The `mcp` object of an entry, and the server's process if it is ours to run.
async fn serve(sdk: &str, transport: &str, port: u16) -> (Value, Option<Child>) {
    println!("{sdk} over {transport}");
    if transport == "stdio" {
        return (json!({ "command": "node", "arguments": [*SCRIPT, sdk, transport] }), None);
    }
    let mut node = Command::new("node");
    node.arg(&*SCRIPT).args([sdk, transport, &port.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = node.kill_on_drop(true).spawn().unwrap();
    let port = BufReader::new(child.stdout.as_mut().unwrap()).lines().next_line().await.unwrap().unwrap();
    (json!({ "url": format!("http://127.0.0.1:{port}/mcp") }), Some(child))
}

async fn status(connectors: &Connectors) -> Value {
    output(connectors, json!({ "tool": "status" })).await.parse().unwrap()
}

async fn offered(connectors: &Connectors) -> Vec<String> {
    connectors.tools("it").await.unwrap().into_iter().map(|tool| tool.name).collect()
}

#[tokio::test]
async fn both_generations_work_over_both_transports() {
    for (sdk, transport) in SERVERS {
        let (section, _server) = serve(sdk, transport, 0).await;
        let mcp = connector("mcp", section);
        let (first, second) = tokio::join!(status(&mcp), status(&mcp));
        assert_eq!(first["pid"], second["pid"]);
        assert_eq!(offered(&mcp).await, ["echo", "status", "fail", "flood", "hang", "die"]);
        let reply =
            call(&mcp, json!({ "operation": "ECHO", "tool": "fail", "payload": r#"{"a":"é"}"# })).await.unwrap();
        assert_eq!((&*reply.output, &*reply.annotations["connector.mcp.tool"]), ("you said\n{\"a\":\"é\"}", "echo"));
        assert_eq!(output(&mcp, json!({ "tool": "misshapen" })).await, "still callable");
        fails(&mcp, json!({ "tool": "fail" }), ErrorCode::ConnectorFailed, "out of stock").await;
        fails(&mcp, json!({ "tool": "flood" }), ErrorCode::LimitExceeded, "value_mb").await;
        assert_eq!(status(&mcp).await["listings"], 1);
        fails(&mcp, json!({ "tool": "hang", "timeoutMs": 200 }), ErrorCode::EffectUnknown, "timed out").await;
        fails(&mcp, json!({ "tool": "ecoh" }), ErrorCode::ConnectorFailed, "did you mean `echo`?").await;
        assert_eq!(status(&mcp).await["hangs"], 1);
        fails(&mcp, json!({ "tool": "die" }), ErrorCode::EffectUnknown, "may or may not").await;
        mcp.close().await;
    }
}

#[tokio::test]
async fn only_allowed_tools_are_offered_or_called() {
    let (mut section, _) = serve("sdk1", "stdio", 0).await;
    (section["allowedTools"], section["defaultTool"]) = (json!(["Echo"]), json!("echo"));
    let mcp = connector("mcp", section);
    assert_eq!(offered(&mcp).await, ["echo"]);
    assert_eq!(output(&mcp, json!({})).await, "you said\n{}");
    fails(&mcp, json!({ "tool": "die" }), ErrorCode::ConnectorFailed, "`allowedTools`").await;
    fails(&mcp, json!({ "payload": "hello" }), ErrorCode::ConnectorFailed, "JSON object").await;
}

#[tokio::test]
async fn a_process_is_started_again_after_it_dies_and_ends_on_close() {
    let mcp = connector("mcp", serve("sdk1", "stdio", 0).await.0);
    let first = status(&mcp).await["pid"].to_string();
    fails(&mcp, json!({ "tool": "die" }), ErrorCode::EffectUnknown, "giving up").await;
    let second = status(&mcp).await["pid"].to_string();
    assert_ne!(first, second);
    mcp.close().await;
    eventually(until_ended(&second)).await;
}

#[tokio::test]
async fn a_session_that_a_restarted_server_has_forgotten_is_opened_again() {
    let (section, server) = serve("sdk1", "http", 0).await;
    let port = url::Url::parse(section["url"].as_str().unwrap()).unwrap().port().unwrap();
    let mcp = connector("mcp", section);
    status(&mcp).await;
    server.unwrap().kill().await.unwrap();
    let (_, server) = serve("sdk1", "http", port).await;
    fails(&mcp, json!({ "tool": "status" }), ErrorCode::ConnectorFailed, "not initialized").await;
    assert_eq!(status(&mcp).await["pid"], server.as_ref().unwrap().id().unwrap());
}

#[tokio::test]
async fn a_server_that_does_not_start_has_no_effect() {
    let broken = connector("mcp", json!({ "command": "sh", "arguments": ["-c", "echo no licence >&2"] }));
    fails(&broken, json!({ "tool": "a" }), ErrorCode::ConnectorFailed, "no licence").await;
    let silent = connector("mcp", json!({ "command": "sleep", "arguments": ["600"] }));
    fails(&silent, json!({ "tool": "a", "timeoutMs": 100 }), ErrorCode::ConnectorFailed, "timed out").await;
}

#[tokio::test]
async fn headers_and_fresh_tokens_reach_the_server() {
    let (upstream, (mut section, _server)) = (Upstream::start().await, serve("sdk2", "http", 0).await);
    section["auth"] = upstream.auth(3_600, "revoked,valid");
    let mcp = connector("mcp", section.clone());
    fails(&mcp, json!({ "tool": "status" }), ErrorCode::ConnectorFailed, "401").await;
    assert_eq!(status(&mcp).await["authorization"], "Bearer valid");

    section["auth"] = upstream.auth(0, "a,b,c,d,e,f");
    let mcp = connector("mcp", section.clone());
    assert_ne!(status(&mcp).await["authorization"], status(&mcp).await["authorization"]);

    section["additionalHeaders"] = json!({ "Authorization": "fixed" });
    assert_eq!(status(&connector("mcp", section)).await["authorization"], "fixed");
}
