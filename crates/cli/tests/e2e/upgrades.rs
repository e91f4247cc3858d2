//! What an earlier release stored still opens, whole. A fixture here is never regenerated.

use serde_json::json;

use crate::behaviors::totals;
use crate::harness::{Api, Workspace, each, until};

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
