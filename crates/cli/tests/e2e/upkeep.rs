//! Backups, restoring one, and pruning.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::behaviors::{adding, counter, totals};
use crate::harness::{Workspace, each, race, tool, until};

const ASK: &str = "- { id: ask, type: human_approval }";
const PLAIN: &str = "- { id: a, type: checkpoint }";

fn rows(workspace: &Workspace, table: &str) -> i64 {
    workspace.store().query_row(&format!("SELECT COUNT(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

fn refusal(workspace: &Workspace, line: &str) -> String {
    workspace.json(line, 1)["error"]["message"].as_str().unwrap().into()
}

#[test]
fn a_backup_under_load_restores_whole_and_halted_in_every_scope() {
    let workspace = Workspace::new();
    workspace.workflow("ask", ASK);
    let (mut server, api) = workspace.serve();
    api.release("c", &counter("c", "", ""));
    api.with_token(json!({"role": "operator", "scope": "shop"})).release("t", &tool("t", "1", ""));
    api.ok("secret_set", json!({"name": "KEY", "value": "hunter2", "hosts": ["example.com"]}));
    let (waiting, is_done) = (api.flow("ask", "x"), AtomicBool::new(false));
    api.ok("tool_call", adding("c", "k", 1));
    race(3, |thread| {
        while thread > 0 && !is_done.load(Ordering::Relaxed) {
            api.ok("tool_call", adding("c", "k", 1));
        }
        if thread == 0 {
            let status = workspace.cli("backup 备份.db").status;
            is_done.store(true, Ordering::Relaxed);
            assert_eq!(status, 0);
        }
    });
    let (backup, key) = (
        std::fs::read(workspace.path("备份.db")).unwrap(),
        std::fs::read(workspace.path(".toolwright/secret.key")).unwrap(),
    );
    assert!(
        ![b"hunter2".as_slice(), &key].iter().any(|secret| backup.windows(secret.len()).any(|found| found == *secret))
    );
    assert_eq!(workspace.path("备份.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(refusal(&workspace, "restore 备份.db --force").starts_with("another process is using"));
    api.flow("ask", "after the backup");
    server.crash();

    assert!(refusal(&workspace, "restore 备份.db").ends_with("has a store"));
    let restored = workspace.json("restore 备份.db --force", 0);
    assert_eq!(restored["haltedScopes"], json!(["default", "shop"]));
    let set_aside = workspace.json(&format!("runs list --data {}", restored["replaced"].as_str().unwrap()), 0);
    assert_eq!(set_aside["runs"].as_array().unwrap().len(), 2);

    let (_server, api) = workspace.serve();
    assert_eq!(api.refusal("tool_call", adding("c", "k", 1)), "503 HALTED");
    assert_eq!(totals(&api, "c")["k"], rows(&workspace, "instance_events"));
    api.ok("unhalt", json!({}));
    assert_eq!((api.runs_of("ask").len(), &api.confirm(&waiting)["status"]), (1, &json!("completed")));
}

#[test]
fn nothing_is_overwritten_unasked_and_a_bad_backup_changes_nothing() {
    let workspace = Workspace::new();
    assert!(refusal(&workspace, "backup b.db").ends_with("has no store"));
    workspace.workflow("a", PLAIN);
    workspace.json("run . --input x", 0);
    workspace.write("b.db", "my notes, which are long enough to be taken for a database");
    assert_eq!(refusal(&workspace, "backup b.db"), "b.db exists");
    assert!(refusal(&workspace, "backup .toolwright/store.db --force").ends_with("the data folder's files"));
    assert!(refusal(&workspace, "backup nowhere/b.db").starts_with("cannot write nowhere/b.db"));

    workspace.json("backup good.db", 0);
    let good = std::fs::read(workspace.path("good.db")).unwrap();
    workspace.write("cut.db", &good[..good.len() / 2]);
    workspace.write("empty.db", "");
    for file in ["b.db", "cut.db", "empty.db", "absent.db"] {
        let message = refusal(&workspace, &format!("restore {file} --force"));
        assert!(message.starts_with(&format!("{file} is not a whole Toolwright store")), "{message}");
    }
    assert_eq!(workspace.json("usage", 0)["halts"], json!([]));
    assert_eq!(rows(&workspace, "runs"), 1);
    assert_eq!(workspace.cli("backup b.db --server http://127.0.0.1:1").status, 2);
}

#[test]
fn pruning_takes_ended_runs_and_calls_and_leaves_all_that_is_still_needed() {
    let workspace = Workspace::new();
    let call = |callee| format!("- {{ id: call, type: workflow_call, parameters: {{ workflow: {callee} }} }}\n");
    workspace.workflow("plain", PLAIN);
    workspace.workflow("done", &call("plain"));
    workspace.workflow("waits", &(call("plain") + ASK));
    workspace.workflow("fails", "- { id: check, type: guard, parameters: { check: json_valid } }");
    let (_server, api) = workspace.serve();
    api.release("c", &counter("c", "", ""));
    api.release("t", &tool("t", "1", ""));
    api.ok("tool_call", adding("c", "k", 7));
    let pinned = api.call_with("t", 1)["callId"].take();
    api.ok("case_pin", json!({"callId": pinned}));
    let (done, waiting) = (api.flow("done", &"large ".repeat(1_000)), api.flow("waits", "x"));
    api.ok("retry_run", json!({"runId": api.flow("fails", "x")["runId"]}));
    let keyed =
        || api.ok("flow", json!({"flowName": "plain", "intent": "x", "idempotencyKey": "k"}))["run"]["runId"].take();
    let first = keyed();
    let other = api.with_token(json!({"role": "operator", "scope": "shop"}));
    other.release("t", &tool("t", "1", ""));
    other.call("t");

    assert_eq!(workspace.json("prune", 0), json!({"runs": 0, "calls": 0}));
    assert_eq!(workspace.json("prune --older-than 0", 0), json!({"runs": 5, "calls": 1}));
    assert_eq!(api.refusal("get_run", json!({"runId": done["runId"]})), "404 NOT_FOUND");
    assert_eq!([rows(&workspace, "runs"), rows(&workspace, "blobs")], [3, 0]);
    assert_eq!((keyed(), &api.confirm(&waiting)["status"]), (first, &json!("completed")));
    assert_eq!(totals(&api, "c"), json!({"k": 7}));
    assert_eq!(api.ok("script_test", json!({"scriptId": "t"}))["passed"], 1);
    assert_eq!(other.ok("call_list", json!({"name": "t"}))["calls"].as_array().unwrap().len(), 1);
    assert_eq!(api.ok("audit_list", json!({"limit": 1}))["entries"][0]["action"], "prune");
}

#[test]
fn a_server_prunes_by_its_setting_except_in_a_halted_scope() {
    let workspace = Workspace::with_settings("[retention]\nruns_days = 2");
    workspace.workflow("plain", PLAIN);
    for (scope, input) in [("archive", "old"), ("default", "old"), ("default", "new")] {
        workspace.json(&format!("run . --scope {scope} --input {input}"), 0);
    }
    workspace.json("halt --scope archive", 0);
    let age = "PRAGMA foreign_keys = OFF;
               CREATE TEMP TABLE old AS SELECT run FROM events WHERE position = 0 AND body LIKE '%\"old\"%';
               UPDATE events SET run = 'RUN-2020' || substr(run, 9) WHERE run IN old;
               UPDATE runs SET id = 'RUN-2020' || substr(id, 9), updated_at = '2020-12-31T00:00:00.000Z' WHERE id IN old";
    workspace.store().execute_batch(age).unwrap();

    let (_server, api) = workspace.serve();
    until("the pruning", || (rows(&workspace, "runs") == 2).then_some(()));
    assert_eq!(each(&Value::from(api.runs_of("plain")), "output"), json!(["new"]));
}
