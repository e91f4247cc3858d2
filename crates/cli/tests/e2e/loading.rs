//! From files to the catalog.

use serde_json::json;

use crate::harness::{Workspace, each, saying, tool};

#[test]
fn unchanged_files_undo_no_rollback_and_a_broken_file_never_falls_back() {
    let workspace = Workspace::new();
    workspace.write("scripts/broken.ts", "export default (");
    for text in ["one", "two"] {
        workspace.write("workflows/say.yaml", saying(text));
        assert_eq!(workspace.json("run", 0)["run"]["output"], text);
    }
    workspace.json("rollback say", 0);
    assert_eq!(workspace.cli("run workflows/say.yaml").stdout, "one\n");
    workspace.write("workflows/say.yaml", "name: say");
    assert_eq!(workspace.json("run", 2)["error"]["code"], "INVALID_DEFINITION");
    workspace.write("workflows/say.yaml", saying("three"));
    workspace.write("workflows/say.cases.yaml", "- output: four");
    assert_eq!(workspace.json("run", 1)["error"]["code"], "CONFLICT");
}

#[test]
fn a_push_over_an_agents_revision_needs_force() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    api.release("t", &tool("t", "1", ""));
    workspace.write("scripts/t.ts", tool("t", "2", ""));
    assert_eq!(each(&workspace.json("push --promote", 1)["entries"][0]["reasons"], "code"), json!(["DRIFT"]));
    workspace.json("push --promote --force", 0);
    assert_eq!(api.call("t"), 2);
}

#[test]
fn a_file_may_be_saved_in_any_common_way_but_its_id_is_unique() {
    let workspace = Workspace::new();
    for text in [saying("你好"), format!("\u{feff}{}", saying("你好").replace('\n', "\r\n"))] {
        workspace.write("workflows/Grüße.yml", text);
        let run = workspace.json("run workflows/Grüße.yml", 0)["run"].take();
        assert_eq!(json!([run["output"], run["revision"]]), json!(["你好", 1]));
    }
    workspace.write("workflows/grüße.yaml", saying("hi"));
    assert_eq!(each(&workspace.json("check", 2)["diagnostics"], "code"), json!(["INVALID_SOURCE_FILES"]));
}
