//! Reading Storage from outside a run.

use serde_json::json;

use crate::harness::{Workspace, each};

const TIME: &str = "2026-01-01T00:00:00.000Z";

fn stocked() -> Workspace {
    let workspace = Workspace::new();
    workspace.json("token create --role user", 0);
    let rows = r#"INSERT INTO storage VALUES
        ('default', 'artifact', 'plan', 'todo', 'sort', ?1, ?1, 7, 13, '{"z":1,"a":2}'),
        ('default', 'record', 'first', 'todo', 'sort', ?1, NULL, NULL, 4, 'null'),
        ('default', 'record', 'second', 'todo', 'do', ?1, NULL, NULL, 1, '2')"#;
    workspace.sql(&rows.replace("?1", &format!("'{TIME}'")));
    workspace
}

#[test]
fn a_user_reads_the_storage_of_their_own_scope() {
    let workspace = stocked();
    let (_server, operator) = workspace.serve();
    let api = operator.with_token(json!({"role": "user"}));
    let mut plan = json!({"id": "plan", "flowName": "todo", "stageName": "sort", "revision": 7, "createdAt": TIME, "updatedAt": TIME});
    assert_eq!(api.ok("list_artifacts", json!({})), json!({"artifacts": {"data": [plan]}}));
    plan["data"] = json!({"z": 1, "a": 2});
    assert_eq!(api.ok("get_artifact", json!({"artifactId": "plan"})), json!({"artifact": plan}));
    assert_eq!(api.ok("get_artifact", json!({"flowName": "todo", "stageName": "sort"})), json!({"artifact": plan}));
    assert_eq!(api.ok("get_record", json!({"recordId": "first"}))["record"].get("data"), Some(&json!(null)));
    assert_eq!(each(&api.ok("list_records", json!({"stageName": "do"}))["records"]["data"], "id"), json!(["second"]));

    for input in [json!({}), json!({"flowName": "todo"}), json!({"artifactId": "plan", "stageName": "sort"})] {
        assert_eq!(api.refusal("get_artifact", input), "400 INVALID_REQUEST");
    }
    assert_eq!(api.refusal("list_records", json!({"limit": 201})), "400 INVALID_REQUEST");
    let stranger = operator.with_token(json!({"role": "user", "scope": "other"}));
    assert_eq!(stranger.ok("get_record", json!({"recordId": "first"})), json!({"record": null}));
}

#[test]
fn the_command_line_lists_and_shows_what_is_stored() {
    let workspace = stocked();
    let page = workspace.cli("storage records --workflow todo --limit 1").stdout;
    assert!(
        page.starts_with(&format!("ID      WORKFLOW  STAGE  CREATED\nsecond  todo      do     {TIME}\n")),
        "{page}"
    );
    let next = workspace.json(&format!("storage records --workflow todo {}", page.split('`').nth(1).unwrap()), 0);
    assert_eq!(each(&next["records"]["data"], "id"), json!(["first"]));
    assert_eq!(workspace.cli("storage artifacts --stage do").stdout, "No Artifacts.\n");

    let shown = workspace.cli("storage artifact --workflow todo --stage sort").stdout;
    assert!(shown.contains("Revision  7\n") && shown.ends_with("\n\n{\n  \"z\": 1,\n  \"a\": 2\n}\n"), "{shown}");
    assert_eq!(workspace.json("storage record second", 0)["record"]["data"], 2);
    assert_eq!(workspace.json("storage artifact second", 1)["error"]["message"], "there is no Artifact `second`");
    for misuse in ["storage artifact", "storage artifact --stage sort", "storage artifact plan --workflow todo"] {
        assert_eq!(workspace.cli(misuse).status, 2, "{misuse}");
    }
}
