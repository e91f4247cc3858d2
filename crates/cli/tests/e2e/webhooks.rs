//! Webhooks, signed by each scheme's own library.

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, race, webhook_peer};

const SECRET: &str = "whsec_c2VzYW1lLXNlc2FtZS1zZXNhbWUtc2VzYW1l";
const SCHEMES: [&str; 3] = ["github", "stripe", "standard"];

fn workspace() -> Workspace {
    let workspace = Workspace::with_settings("[limits]\nvalue_mb = 1");
    for scheme in SCHEMES {
        let step = "- { id: a, type: assign, parameters: { value: '${trigger.event} ${trigger.id} ${input}' } }";
        workspace
            .workflow(scheme, &format!("{step}\ntriggers: [{{ webhook: {scheme}, verify: {scheme}, secret: HOOK }}]"));
    }
    workspace
}

fn set_secret(api: &Api, value: &str) {
    api.ok("secret_set", json!({"name": "HOOK", "value": value, "hosts": []}));
}

pub(crate) fn body(id: &str) -> String {
    format!("{{ \"id\": \"{id}\",\r\n\"type\": \"paid\", \"by\": \"李\" }}")
}

pub(crate) fn signed(scheme: &str, secret: &str, id: &str, age: i32) -> Value {
    webhook_peer(scheme, &json!({"secret": secret, "id": id, "body": body(id), "age": age}))
}

pub(crate) fn post(api: &Api, hook: &str, headers: &Value, body: &str) -> (u16, Value) {
    let mut request = api.anonymous("POST", &format!("/hooks/{hook}")).body(body.to_owned());
    for (name, value) in headers.as_object().unwrap() {
        request = request.header(name, value.as_str().unwrap());
    }
    let response = request.send().unwrap();
    (response.status().as_u16(), response.json().unwrap())
}

#[test]
fn a_forged_or_stale_delivery_starts_nothing() {
    let (_server, api) = workspace().into_server();
    set_secret(&api, SECRET);
    for scheme in SCHEMES {
        let send = |headers: Value, body: String| post(&api, &format!("default/{scheme}"), &headers, &body).0;
        assert_eq!(send(json!({}), body("a")), 401);
        assert_eq!(send(signed(scheme, "whsec_b3RoZXI=", "a", 0), body("a")), 401);
        assert_eq!(send(signed(scheme, SECRET, "a", 0), body("a") + " "), 401);
        if scheme != "github" {
            assert_eq!(send(signed(scheme, SECRET, "a", 400), body("a")), 401);
        }
        assert_eq!(api.runs_of(scheme).len(), 0);
    }
}

#[test]
fn a_delivery_starts_one_run_however_often_it_comes() {
    let workspace = workspace();
    let (mut server, api) = workspace.serve();
    set_secret(&api, SECRET);
    for scheme in SCHEMES {
        let headers = signed(scheme, SECRET, "a", 0);
        let replies = race(6, |_| post(&api, &format!("default/{scheme}"), &headers, &body("a")));
        assert!(replies.iter().all(|(status, reply)| *status == 202 && reply["runId"] == replies[0].1["runId"]));
        assert_eq!(replies.iter().filter(|(_, reply)| reply["isRepeat"] == false).count(), 1);
    }
    server.crash();
    let (_server, api) = workspace.serve();
    for scheme in SCHEMES {
        for id in ["a", "b"] {
            assert_eq!(post(&api, &format!("default/{scheme}"), &signed(scheme, SECRET, id, 5), &body(id)).0, 202);
        }
        let outputs: Vec<_> = api.runs_of(scheme).iter().map(|run| api.ended(run)["output"].take()).collect();
        assert_eq!(outputs, ["b", "a"].map(|id| json!(format!("paid {id} {}", body(id)))));
    }
}

#[test]
fn a_public_key_verifies_and_is_no_shared_secret() {
    let (_server, api) = workspace().into_server();
    let headers = signed("asymmetric", "", "a", 0);
    let key = headers["key"].as_str().unwrap();
    set_secret(&api, key);
    assert_eq!(post(&api, "default/standard", &headers, &body("b")).0, 401);
    assert_eq!(post(&api, "default/standard", &signed("standard", &key[5..], "a", 0), &body("a")).0, 401);
    assert_eq!(post(&api, "default/standard", &headers, &body("a")).0, 202);
}

#[test]
fn a_refused_delivery_can_be_sent_again() {
    let (_server, api) = workspace().into_server();
    let headers = signed("github", SECRET, "a", 0);
    let send = |hook| post(&api, hook, &headers, &body("a")).0;
    assert_eq!(["default/none", "other/github", "No%20Scope/github", "default/github"].map(send), [404, 404, 404, 503]);
    assert_eq!(api.ok("workflow_status", json!({"flowName": "github"}))["triggers"][0]["hasSecret"], false);
    set_secret(&api, SECRET);
    assert_eq!(post(&api, "default/github", &headers, &"x".repeat((1 << 20) + 1)).0, 413);
    api.ok("halt", json!({}));
    assert_eq!(send("default/github"), 503);
    api.ok("unhalt", json!({}));
    assert_eq!(post(&api, "default/github", &headers, &body("a")).1["isRepeat"], false);
    api.ok("retire", json!({"name": "github"}));
    assert_eq!(send("default/github"), 404);
}

#[test]
fn a_webhook_belongs_to_one_workflow() {
    let workspace = workspace();
    workspace
        .workflow("thief", "- { id: a, type: checkpoint }\ntriggers: [{ webhook: github, verify: github, secret: X }]");
    let ran = workspace.cli("push --promote");
    assert!(ran.status == 1 && ran.stderr.contains("NAME_TAKEN: the webhook `github` belongs to"), "{}", ran.stderr);
}
