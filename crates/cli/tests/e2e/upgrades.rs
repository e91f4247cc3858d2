//! What an earlier release stored still opens, whole. A fixture here is never regenerated.

use serde_json::json;

use crate::harness::{Workspace, each};

#[test]
fn a_store_of_version_1_still_serves_its_tools_and_resumes_its_runs() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[vars]\nAPPROVAL_ABOVE = 5000\n[retention]\nruns_days = 100000");
    std::fs::create_dir(workspace.path(".toolwright")).unwrap();
    let database = rusqlite::Connection::open(workspace.path(".toolwright/store.db")).unwrap();
    database.execute_batch(include_str!("store_1.sql")).unwrap();
    drop(database);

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
