//! A new user's first commands.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Workspace, npm_project, tool};

fn read(workspace: &Workspace, file: &str) -> String {
    std::fs::read_to_string(workspace.path(file)).unwrap()
}

#[test]
fn a_new_workspace_passes_its_cases_and_the_type_checker() {
    let workspace = Workspace::new();
    workspace.json("init 新", 0);
    let tested = workspace.json("test 新", 0);
    assert_eq!(json!([tested["passed"], tested["diagnostics"]]), json!([5, []]));
    assert_eq!(workspace.json("init 新", 0), json!({"written": [], "kept": []}));

    let installed = npm_project("crates/sandbox/js").join("node_modules");
    let zod: Value = serde_json::from_slice(&std::fs::read(installed.join("zod/package.json")).unwrap()).unwrap();
    assert!(read(&workspace, "新/package.json").contains(&format!("\"zod\": {}", zod["version"])));
    std::os::unix::fs::symlink(installed, workspace.path("新/node_modules")).unwrap();
    let complaints = |folder: &str| {
        let mut checker = Command::new(npm_project(".").join("node_modules/.bin/tsc"));
        String::from_utf8(checker.arg("--project").arg(workspace.path(folder)).output().unwrap().stdout).unwrap()
    };
    assert_eq!([complaints("新/scripts"), complaints("新/workflows")], ["", ""]);
    workspace.write(
        "新/scripts/slip.ts",
        read(&workspace, "新/scripts/reading_time.ts").replace("({ words })", "({ wrods })"),
    );
    assert!(complaints("新/scripts").contains("'wrods' does not exist"));
}

#[test]
fn init_replaces_nothing_of_the_users() {
    let workspace = Workspace::with_settings("# mine");
    workspace.write("scripts/t.ts", tool("t", "1", ""));
    workspace.write("types/toolwright.d.ts", "// old");
    workspace.write(".mcp.json", "{\r\n  \"mcpServers\": oops");
    assert!(workspace.cli("init").stderr.contains("cannot add to .mcp.json: expected value at line 2"));
    assert!(!workspace.path("package.json").exists());

    workspace.write(".mcp.json", "\u{feff}{\"z\": 1, \"mcpServers\": {\"other\": {\"command\": \"x\"}}}");
    assert_eq!(workspace.json("init", 0)["kept"], json!(["toolwright.toml", "types/toolwright.d.ts"]));
    let merged =
        r#"{"z":1,"mcpServers":{"other":{"command":"x"},"toolwright":{"command":"toolwright","args":["mcp","."]}}}"#;
    let servers = || serde_json::from_str::<Value>(&read(&workspace, ".mcp.json")).unwrap().to_string();
    assert_eq!(servers(), merged);
    assert!(!workspace.path("scripts/reading_time.ts").exists());

    workspace.write(".mcp.json", merged.replace("\".\"", "\"--role=user\""));
    assert_eq!(workspace.json("init", 0)["written"], json!([]));
    assert_eq!(workspace.json("init --force", 0)["written"], json!(["types/toolwright.d.ts", ".mcp.json"]));
    assert_eq!([read(&workspace, "toolwright.toml"), servers()], ["# mine", merged]);
}

#[test]
fn bash_completes_commands_and_options() {
    let workspace = Workspace::new();
    let ask = "COMP_WORDS=(toolwright push --pl); COMP_CWORD=2; _toolwright toolwright --pl push; echo ${COMPREPLY[*]}";
    workspace.write("ask.sh", workspace.cli("completions bash").stdout + ask);
    assert_eq!(Command::new("bash").arg(workspace.path("ask.sh")).output().unwrap().stdout, b"--plan\n");
    assert!(
        workspace.cli("runs answer --help").stdout.contains("Examples:\n  toolwright runs answer RUN-ID --approve")
    );
}
