//! `examples/changelog`, as its README has it.

use serde_json::json;

use crate::harness::Workspace;

#[test]
fn the_changelog_example_drafts_checks_asks_and_commits() {
    let workspace = Workspace::example("changelog");
    let tested = workspace.cli("test");
    assert_eq!(json!([tested.status, tested.stderr]), json!([0, ""]), "{}", tested.stdout);

    let (read, drafted) = (json!(["read_brief", {}]), json!(r#"{"outcome": "drafted"}"#));
    let save = |text: &str| json!(["save_entry", {"kind": "Fixed", "text": text}]);
    let model = workspace.model(&[
        json!(["load_skill", {"name": "house-style"}]),
        json!(["read_skill_asset", {"name": "examples.md"}]),
        read.clone(),
        save("Exports are now seamless"),
        drafted.clone(),
        read,
        save("Exports keep their last row; $HOME stays text."),
        drafted,
    ]);
    let run = workspace.json("run . --project project --input last-row-lost", 3)["run"].take();
    assert_eq!(run["path"], json!(["read", "draft", "check", "draft", "check", "approve"]));
    assert!(model.seen()[6].body.contains("`seamless`") && model.seen()[6].body.contains("full stop"));
    let changelog = || std::fs::read_to_string(workspace.path("project/CHANGELOG.md")).unwrap();
    assert!(!changelog().contains("Exports"));

    let id = run["runId"].as_str().unwrap();
    workspace.json(&format!("runs answer {id} --approve"), 0);
    assert!(changelog().contains("## Unreleased\n\n- Fixed: Exports keep their last row; $HOME stays text.\n- "));
    assert_eq!(workspace.json(&format!("storage record {id}"), 0)["record"]["data"]["change"], "last-row-lost");
}
