//! `[notify]`.

use serde_json::{Value, json};

use crate::harness::{Upstream, Workspace, tool, until, webhook_peer};

fn notifying(status: impl Fn(usize) -> u16 + Send + Sync + 'static) -> (Workspace, Upstream) {
    let receiver = Upstream::new(move |request| (status(request.number), String::new()));
    (Workspace::with_settings(&format!("[notify]\nurl = '{}/news'", receiver.url)), receiver)
}

fn received(receiver: &Upstream, count: usize) -> Vec<Value> {
    until("the notices", || Some(receiver.seen()).filter(|seen| seen.len() >= count))
        .iter()
        .map(|seen| seen.json())
        .collect()
}

#[test]
fn each_kind_of_news_is_sent() {
    let (workspace, receiver) = notifying(|_| 204);
    workspace.workflow("ask", "- { id: a, type: human_approval, prompt: Ship it? }");
    workspace.workflow("ping", "- { id: a, type: emit, parameters: { event_type: ping } }");
    workspace
        .workflow("broken", "- { id: a, type: guard, parameters: { check: json_valid } }\ntriggers: [{ event: ping }]");
    workspace.write("toolwright.toml", format!("[notify]\nurl = '{}'\nsecret_env = 'NOTIFY_KEY'", receiver.url));
    let mut command = workspace.command("serve . --listen 127.0.0.1:0");
    command.env("NOTIFY_KEY", format!("whsec_{}", "A".repeat(32)));
    let (_server, api) = workspace.serve_as(command);
    let waiting = api.flow("ask", "go");
    api.release("wipe", &tool("wipe", "1", "destructive: true"));
    api.call_with("wipe", 7);
    let fields = "destructive: true, examples: [{ input: {}, output: 2 }]";
    let pending = api.with_token(json!({"role": "author"})).release("wipe", &tool("wipe", "2", fields));
    api.ok("approval_decide", json!({"id": pending["approvalId"], "approved": true}));
    api.ok("script_rollback", json!({"scriptId": "wipe", "reason": "too eager"}));
    api.ok("halt", json!({"name": "wipe"}));
    assert_eq!(api.flow("broken", "asked for, so its caller knows")["status"], "failed");
    api.flow("ping", "not JSON");

    let expected = [
        (
            "run.waiting",
            json!({"id": waiting["pendingAction"]["id"], "runId": waiting["runId"], "kind": "user_ask_confirmation"}),
        ),
        ("approval.requested", json!({"kind": "call", "tool": "wipe", "input": {"n": 7}})),
        ("approval.requested", json!({"kind": "promotion", "id": pending["approvalId"], "revision": 2})),
        ("release.rolled_back", json!({"revision": 2, "liveRevision": 1, "isAutomatic": false, "reason": "too eager"})),
        ("halt.started", json!({"name": "wipe", "scope": "default"})),
        ("run.failed", json!({"flowName": "broken", "revision": 1})),
    ];
    let notices = received(&receiver, expected.len());
    for (notice, (kind, data)) in notices.iter().zip(expected) {
        assert_eq!(notice["type"], kind);
        data.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(notice["data"][key], *value, "{notice:#}"));
    }
    assert_eq!(notices[5]["data"]["trigger"]["event"], "ping");
}

#[test]
fn a_notice_is_signed_and_outlasts_a_refusal_and_a_crash() {
    let (workspace, receiver) = notifying(|number| if number == 0 { 500 } else { 200 });
    workspace.json("halt --reason fire", 0);
    let (mut server, _) = workspace.serve();
    received(&receiver, 1);
    server.crash();
    let _server = workspace.serve();
    received(&receiver, 2);
    let left = || workspace.store().query_row("SELECT COUNT(*) FROM outbox", [], |row| row.get::<_, u32>(0)).unwrap();
    until("an empty outbox", || (left() == 0).then_some(()));

    let (seen, secret) = (receiver.seen(), std::fs::read_to_string(workspace.path(".toolwright/notify.key")).unwrap());
    assert_eq!((seen.len(), seen[0].header("webhook-id")), (2, seen[1].header("webhook-id")));
    let headers = Value::from_iter(
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| (name, seen[1].header(name))),
    );
    let accepted = webhook_peer("verify", &json!({"secret": secret, "body": seen[1].body, "headers": headers}));
    assert_eq!(accepted["data"]["reason"], "fire");
}

#[test]
fn bad_settings_stop_a_server_and_not_the_kill_switch() {
    let workspace = Workspace::with_settings("[notify]\nurl = 'ops.example.com'");
    assert!(workspace.cli("status").stderr.contains("`url` is a whole URL"));
    workspace.write("toolwright.toml", "[notify]\nurl = 'http://127.0.0.1:9'\nsecret_env = 'NOTIFY_KEY'");
    assert!(workspace.cli("serve --listen 127.0.0.1:0").stderr.contains("needs a key in NOTIFY_KEY"));
    workspace.json("halt", 0);
}
