//! What an earlier release stored still opens, whole. A fixture here is never regenerated.

use serde_json::json;

use crate::behaviors::totals;
use crate::harness::{Api, Workspace, each, until};
use crate::webhooks;

/// `vars` are its settings. Nothing in it is old enough to be pruned.
pub(crate) fn stored(sql: &str, vars: &str) -> Workspace {
    let workspace = Workspace::on(None);
    workspace.write("toolwright.toml", format!("[retention]\nruns_days = 100000\n[vars]\n{vars}"));
    std::fs::create_dir(workspace.path(".toolwright")).unwrap();
    workspace.store().execute_batch(sql).unwrap();
    workspace
}

#[test]
fn a_store_of_version_1_still_serves_its_tools_and_resumes_its_runs() {
    let workspace = stored(include_str!("store_1.sql"), "APPROVAL_ABOVE = 5000");
    let (_server, api) = workspace.serve();
    assert_eq!(each(&api.ok("tool_search", json!({}))["tools"], "name"), json!(["calculate_discount", "review_order"]));
    assert_eq!(api.ok("script_test", json!({"scriptId": "discount"}))["passed"], 4);
    assert_eq!(each(&api.ok("token_list", json!({}))["tokens"], "label"), json!(["shop"]));
    let runs = api.ok("list_runs", json!({}))["runs"].take();
    assert_eq!(each(&runs, "output"), json!([null, "Pay 340"]));
    let answer =
        json!({"runId": runs[0]["runId"], "actionId": runs[0]["pendingAction"]["id"], "answer": {"isConfirmed": true}});
    assert_eq!(api.ok("answer_ask", answer)["run"]["output"], "Pay 170 (gold)");
}

#[test]
fn a_store_of_version_9_still_resumes_its_code_delivers_its_messages_and_fires_its_timers() {
    let workspace = stored(include_str!("store_9.sql"), "");
    let (_server, api) = workspace.serve();
    resume_version_9(&api);
}

pub(crate) fn resume_version_9(api: &Api) {
    until("the stored messages", || (totals(api, "mirror") == json!({"all": 2})).then_some(()));
    assert_eq!(api.ok("tool_call", json!({"name": "count", "input": {"by": "cy"}}))["output"], json!({"total": 3}));

    let nap = api.runs_of("nap").remove(0);
    assert_eq!(api.ended(&nap)["output"], "rested");
    let waiting = api.runs_of("top").remove(0);
    let signalled = api.ok("signal_run", json!({"runId": api.confirm(&waiting)["runId"], "signalName": "go"}));
    assert_eq!(signalled["run"]["output"], r#"{"by":"ann"}"#);
    assert_eq!(each(&api.ok("list_records", json!({}))["records"]["data"], "stageName"), json!(["closed", "opened"]));
}

#[test]
fn a_store_of_version_11_still_has_its_secrets_trials_and_approvals() {
    let workspace = stored(include_str!("store_11.sql"), "");
    let mut serve = workspace.command("serve --listen 127.0.0.1:0");
    serve.env("TOOLWRIGHT_SECRET_KEY", "the same on every node");
    let (_server, api) = workspace.serve_as(serve);
    resume_version_11(&api);
}

pub(crate) fn resume_version_11(api: &Api) {
    let status = api.status("double");
    assert_eq!(json!([status["liveRevision"], status["canary"]["percent"]]), json!([1, 10]));
    assert_eq!(api.ok("script_test", json!({"scriptId": "double"}))["passed"], 2);
    assert_eq!(api.call_with("held", 1)["error"]["code"], "HALTED");
    assert_eq!(api.call_with("add", 2)["output"], json!({"sum": 7}));
    assert_eq!(api.confirm(&api.runs_of("ask")[0])["output"], "42");

    let approvals = api.ok("approval_list", json!({}))["approvals"].take();
    assert_eq!(each(&approvals, "entry"), json!(["fetcher", "wipe"]));
    let approve = |index: usize| api.ok("approval_decide", json!({"id": approvals[index]["id"], "approved": true}));
    assert_eq!(json!([approve(0)["promotion"]["status"], approve(1)["run"]["output"]]), json!(["live", "7"]));

    let headers = webhooks::signed("github", "fixture-hook-secret", "a", 0);
    let (_, delivered) = webhooks::post(api, "default/pushes", &headers, &webhooks::body("a"));
    assert_eq!(api.ended(&delivered)["output"], "heard");
}
