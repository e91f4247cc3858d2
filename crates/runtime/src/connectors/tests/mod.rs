mod cli;
mod file;
mod http;
mod mcp;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use toolwright_model::connector::ConnectorReply;
use toolwright_model::{ErrorCode, Limits, Result};

use super::{Connectors, ConnectorsFile};

/// One connector named `it`, whose responses may take 1 MiB.
fn connector(kind: &str, section: Value) -> Connectors {
    load(json!({ "type": kind, kind: section }))
}

fn load(entry: Value) -> Connectors {
    let text = json!({ "it": entry }).to_string();
    let (file, diagnostics) =
        ConnectorsFile::parse("connectors.json", &text, Path::new(env!("CARGO_MANIFEST_DIR")), &|_| None);
    assert_eq!(diagnostics, []);
    Connectors::new(file, Limits { value_mb: 1, ..Limits::default() }, vec!["CARGO_PKG_NAME".into(), "HOME".into()])
}

async fn call(connectors: &Connectors, mut request: Value) -> Result<ConnectorReply> {
    request["connector"] = "IT".into();
    connectors.call(&serde_json::from_value(request).unwrap(), "key-1", None).await
}

async fn output(connectors: &Connectors, request: Value) -> String {
    call(connectors, request).await.unwrap().output
}

async fn fails(connectors: &Connectors, request: Value, code: ErrorCode, part: &str) -> String {
    let error = call(connectors, request).await.unwrap_err();
    assert!(error.code == code && error.message.contains(part), "wanted {code} with {part:?}, got {error:?}");
    error.message
}

/// A zombie has ended: a container may have nobody to reap it.
async fn until_ended(pid: &str) {
    loop {
        let listing =
            tokio::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().await.unwrap();
        if matches!(listing.stdout.trim_ascii().first(), None | Some(b'Z')) {
            return;
        }
        pause().await;
    }
}

async fn pause() {
    tokio::time::sleep(Duration::from_millis(10)).await;
}

/// Polls for what should come at once, and gives up before a test's own `sleep 600` could pass for it.
async fn eventually<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.unwrap()
}

#[tokio::test]
async fn connectors_can_be_used_from_a_spawned_task() {
    let cat = connector("cli", json!({ "command": "cat" }));
    let task = tokio::spawn(async move {
        assert!(cat.tools("it").await.is_err());
        let echoed = output(&cat, json!({ "payload": "hello" })).await;
        cat.close().await;
        echoed
    });
    assert_eq!(task.await.unwrap(), "hello");
}
