//! `pull`, and `push` with `--plan` and `--prune`.

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, each, saying, tool, until};

const CALLS_T: &str = "- { id: a, type: tool_call, parameters: { tool: t } }";

fn read(workspace: &Workspace, file: &str) -> String {
    std::fs::read_to_string(workspace.path(file)).unwrap()
}

fn files(workspace: &Workspace) -> Vec<String> {
    let found =
        ["scripts", "workflows"].map(|folder| walkdir::WalkDir::new(workspace.path(folder)).sort_by_file_name());
    let paths = found.into_iter().flatten().flatten().filter(|found| found.file_type().is_file());
    paths.map(|found| found.path().strip_prefix(workspace.path("")).unwrap().display().to_string()).collect()
}

fn ship(api: &Api, kind: &str, id: &str, files: Value) {
    let key = if kind == "script" { "scriptId" } else { "flowName" };
    assert_eq!(api.ok(&format!("{kind}_compile"), json!({key: id, "sourceFiles": files}))["success"], true);
    assert_eq!(api.ok(&format!("{kind}_promote"), json!({key: id}))["status"], "live");
}

/// Every row of every table.
fn contents(workspace: &Workspace) -> Vec<String> {
    let store = workspace.store();
    let mut tables =
        store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'daily_spending'").unwrap();
    let rows_of = |table: rusqlite::Result<String>| {
        let mut query = store.prepare(&format!("SELECT * FROM {}", table.unwrap())).unwrap();
        query.query_map([], |row| Ok(format!("{row:?}"))).unwrap().map(Result::unwrap).collect::<Vec<_>>()
    };
    tables.query_map([], |row| row.get(0)).unwrap().flat_map(rows_of).collect()
}

#[test]
fn what_is_pulled_is_pushed_as_the_same_revisions() {
    let (source, copy) = (Workspace::example("changelog"), Workspace::new());
    source.write("workflows/changelog/skills/house-style/logo.png", [0x89, 0xff, 0, b'\r', b'\n']);
    let (_server, api) = source.serve();
    ship(&api, "script", "t", json!({"index.ts": tool("t", "1", ""), "lib/数.json": "1", "cases.yaml": "- output: 1"}));
    ship(&api, "script", "u", json!({"u.ts": tool("u", "1", "")}));
    ship(&api, "workflow", "Grüße", json!({"workflow.yaml": saying("hi"), "cases.yaml": "- output: hi"}));
    let there = copy.path("").display().to_string();
    source.json(&format!("pull {there}"), 0);

    let (package, others): (Vec<_>, Vec<_>) = files(&copy).into_iter().partition(|file| file.contains("changelog"));
    assert_eq!(package, files(&source));
    assert_eq!(
        others,
        [
            "scripts/t/cases.yaml",
            "scripts/t/index.ts",
            "scripts/t/lib/数.json",
            "scripts/u.ts",
            "workflows/Grüße.cases.yaml",
            "workflows/Grüße.yaml"
        ]
    );
    let same = json!(["unchanged", "unchanged", "unchanged", "unchanged"]);
    assert_eq!(each(&source.json(&format!("pull {there}"), 0)["entries"], "outcome"), same);
    let data = source.path(".toolwright").display().to_string();
    assert_eq!(each(&copy.json(&format!("push --plan --data {data}"), 0)["entries"], "outcome"), same);
}

#[test]
fn a_pull_replaces_what_was_live_and_keeps_what_never_was() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", format!("\u{feff}{}", tool("t", "1", "").replace('\n', "\r\n")));
    workspace.write("workflows/say.yml", saying("one"));
    workspace.write("workflows/old/workflow.yaml", saying("old"));
    let (_server, api) = workspace.serve();
    api.release("t", &tool("t", "2", ""));
    ship(&api, "workflow", "say", json!({"workflow.yaml": saying("two")}));
    api.ok("retire", json!({"name": "old"}));
    api.release("u", &tool("u", "1", ""));
    workspace.write("workflows/say.yml", saying("mine"));
    workspace.write("scripts/u/index.ts", [0xff]);
    workspace.json("push workflows/say.yml", 0);

    let pulled = workspace.json("pull", 1)["entries"].take();
    assert_eq!(each(&pulled, "outcome"), json!(["written", "refused", "removed", "refused"]));
    assert_eq!(files(&workspace), ["scripts/t/index.ts", "scripts/u/index.ts", "workflows/say.yml"]);
    assert!(!workspace.path("workflows/old").exists());
    assert_eq!(read(&workspace, "workflows/say.yml"), saying("mine"));
    workspace.json("pull --force", 0);
    assert_eq!(read(&workspace, "workflows/say.yml"), saying("two"));
}

#[test]
fn a_restart_after_a_pull_undoes_no_later_revision() {
    let workspace = Workspace::new();
    let (server, api) = workspace.serve();
    api.release("t", &tool("t", "1", ""));
    workspace.json("pull", 0);
    api.release("t", &tool("t", "2", ""));
    drop(server);
    let (_server, api) = workspace.serve();
    assert_eq!(api.call("t"), 2);
    assert_eq!(each(&workspace.json("push --plan", 1)["entries"][0]["reasons"], "code"), json!(["DRIFT"]));
}

#[test]
fn an_agents_names_reach_nothing_but_its_own_sources() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    ship(&api, "script", "t", json!({"index.ts": tool("t", "1", ""), ".git/config": "[core]", "Makefile": "all:"}));
    for id in ["../../out", "..", ".hidden", "x.cases"] {
        ship(&api, "workflow", id, json!({"workflow.yaml": saying("hi")}));
    }
    let pulled = workspace.json("pull", 1)["entries"].take();
    assert_eq!(pulled[0]["leftOut"], json!([".git/config", "Makefile"]));
    assert_eq!(each(&pulled, "outcome"), json!(["written", "refused", "refused", "refused", "written"]));
    assert_eq!(files(&workspace), ["scripts/t/index.ts", "workflows/x.cases/workflow.yaml"]);
}

#[test]
fn a_plan_says_what_the_push_then_does_and_stores_nothing() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "1", "examples: [{ input: {}, output: 1 }]"));
    workspace.write("scripts/same.ts", tool("same", "1", ""));
    workspace.json("push --plan", 0);
    assert!(!workspace.path(".toolwright").exists());
    workspace.json("push --promote", 0);

    workspace.write(
        "scripts/t.ts",
        tool("t", "2", "grants: { http: ['example.com'] }, examples: [{ input: {}, output: 2 }]"),
    );
    for (name, expected) in [("fits", 2), ("stale", 1)] {
        workspace.workflow(name, CALLS_T);
        workspace.write(format!("workflows/{name}.cases.yaml"), format!("- output: {expected}"));
    }
    let before = contents(&workspace);
    let (shown, planned) = (workspace.cli("push --plan").stdout, workspace.json("push --plan", 1)["entries"].take());
    assert_eq!(contents(&workspace), before);
    for part in
        ["Promote script t, revision 2 over revision 1", "REGRESSION", "+http: example.com", "Refuse workflow stale"]
    {
        assert!(shown.contains(part), "{part}\n{shown}");
    }
    assert!(shown.ends_with("Plan: 2 to promote, 0 to retire, 1 refused, 1 unchanged\n"), "{shown}");
    let pushed = workspace.json("push --promote", 1)["entries"].take();
    for (position, field) in
        (1..4).flat_map(|position| ["status", "revision", "reasons"].map(|field| (position, field)))
    {
        assert_eq!(planned[position][field], pushed[position][field]);
    }
}

#[test]
fn a_plan_folds_the_stored_events_and_an_author_may_ask_for_it() {
    let behavior = |most: u32| {
        format!(
            "import {{ defineBehavior }} from 'toolwright'; import * as z from 'zod';
            export default defineBehavior({{ stateSchema: z.int().max({most}), initial: 0, events: {{ up: z.null() }}, apply: (n) => n + 1,
              commands: [{{ id: 'up', description: 'Up.', inputSchema: z.object({{ n: z.int() }}), key: ({{ n }}) => n,
                handle: ({{ n }}) => Array(n).fill({{ type: 'up' }}) }}] }});"
        )
    };
    let workspace = Workspace::new();
    workspace.write("scripts/up.ts", behavior(9_999));
    let (_server, api) = workspace.serve();
    [600, 700, 700, 800].iter().for_each(|n| assert!(api.call_with("up", *n)["output"].is_number()));
    let author = api.with_token(json!({"role": "author"}));
    for (most, status) in [(1_400, 0), (1_399, 1)] {
        workspace.write("scripts/up.ts", behavior(most));
        let mut plan = workspace.command(&format!("push --plan --server {}", api.url));
        let ran = plan.env("TOOLWRIGHT_TOKEN", &author.token).output().unwrap();
        let is_refused = String::from_utf8_lossy(&ran.stdout).contains("STORED_EVENTS");
        assert_eq!((ran.status.code(), is_refused), (Some(status), status == 1), "{ran:?}");
    }
}

#[test]
fn pruning_retires_what_nothing_needs_once_all_else_has_loaded() {
    let workspace = Workspace::new();
    let remove = |file: &str| std::fs::remove_file(workspace.path(file)).unwrap();
    let live = || {
        let entries = workspace.json("status", 0)["entries"].as_array().unwrap().clone();
        each(&entries.into_iter().filter(|entry| entry["liveRevision"].is_number()).collect(), "id")
    };
    ["t", "u", "v"].iter().for_each(|id| workspace.write(format!("scripts/{id}.ts"), tool(id, "1", "")));
    workspace.workflow("stays", CALLS_T);
    workspace.workflow("goes", &CALLS_T.replace("tool: t", "tool: u"));
    workspace.json("push --promote", 0);
    ["scripts/t.ts", "scripts/u.ts", "workflows/goes.yaml"].into_iter().for_each(remove);

    assert_eq!(workspace.cli("push scripts/v.ts --prune").status, 2);
    for broken in [&b"name: ["[..], &[0xff]] {
        workspace.write("workflows/broken.yaml", broken);
        assert_eq!(workspace.json("push --promote --prune", 2).get("pruned"), None);
    }
    remove("workflows/broken.yaml");
    std::fs::rename(workspace.path("scripts/v.ts"), workspace.path("scripts/renamed.ts")).unwrap();
    let planned = workspace.json("push --plan --prune", 1)["pruned"].take();
    assert_eq!(live(), json!(["t", "u", "v", "goes", "stays"]));
    assert_eq!(
        json!([each(&planned, "id"), each(&planned, "usedBy")]),
        json!([["goes", "t", "u"], [[], ["stays"], []]])
    );
    assert_eq!(workspace.json("push --promote --prune", 1)["pruned"], planned);
    assert_eq!(live(), json!(["renamed", "t", "stays"]));
}

#[test]
fn what_was_pulled_can_be_edited_and_pulled_again_even_with_a_file_left_out() {
    let workspace = Workspace::new();
    let (server, api) = workspace.serve();
    let release = |result| ship(&api, "script", "t", json!({"index.ts": tool("t", result, ""), "README.md": result}));
    for result in ["1", "2"] {
        release(result);
        assert_eq!(workspace.json("pull", 0)["entries"][0]["leftOut"], json!(["README.md"]));
    }
    release("3");
    drop(server);
    let (_server, api) = workspace.serve();
    assert_eq!(api.call("t"), 3);

    workspace.json("pull", 0);
    workspace.write("scripts/t/index.ts", tool("t", "4", ""));
    workspace.json("push --promote", 0);
    assert_eq!(api.call("t"), 4);
}

#[test]
fn a_pull_keeps_a_revert() {
    let workspace = Workspace::new();
    for text in ["one", "two"] {
        workspace.write("workflows/say.yaml", saying(text));
        workspace.json("push --promote", 0);
    }
    workspace.write("workflows/say.yaml", saying("one"));
    assert_eq!(workspace.json("pull", 1)["entries"][0]["outcome"], "refused");
    assert_eq!(read(&workspace, "workflows/say.yaml"), saying("one"));
}

#[test]
fn a_rename_leaves_no_tool_out_of_service_and_no_caller_stranded() {
    let workspace = Workspace::new();
    let child = |name: &str| {
        let tool = "tool: { id: kid, description: A tool., inputSchema: { type: object } }";
        workspace.workflow(name, &format!("- {{ id: a, type: checkpoint }}\n{tool}"));
    };
    let parent = |callee| {
        workspace.workflow("top", &format!("- {{ id: a, type: workflow_call, parameters: {{ workflow: {callee} }} }}"));
    };
    child("old");
    parent("old");
    workspace.json("push --promote", 0);
    std::fs::remove_file(workspace.path("workflows/old.yaml")).unwrap();
    child("new");
    assert_eq!(
        each(&workspace.json("push --promote --prune", 1)["entries"][0]["reasons"], "code"),
        json!(["NO_CASES", "NAME_TAKEN"])
    );
    assert_eq!(workspace.json("run top --input x", 0)["run"]["output"], "x");

    std::fs::remove_file(workspace.path("workflows/top.yaml")).unwrap();
    assert_eq!(each(&workspace.json("push --prune", 1)["pruned"], "usedBy"), json!([["new"], []]));
    workspace.write("workflows/broken.yaml", "name: [");
    workspace.json("push --promote --prune", 2);
    assert_eq!(workspace.json("status old", 0)["liveRevision"], 1);

    std::fs::remove_file(workspace.path("workflows/broken.yaml")).unwrap();
    parent("new");
    workspace.json("push --promote --prune", 0);
    assert_eq!(workspace.json("run top --input x", 0)["run"]["output"], "x");
}

#[test]
fn a_name_moves_between_files_in_one_push_and_two_files_cannot_force_the_same() {
    let workspace = Workspace::new();
    let name = |names: [&str; 2]| {
        ["a", "b"]
            .iter()
            .zip(names)
            .for_each(|(file, id)| workspace.write(format!("scripts/{file}.ts"), tool(id, "1", "")));
    };
    let live = || each(&workspace.json("tool list", 0)["tools"], "name");
    for names in [["y", "x"], ["x", "z"]] {
        name(names);
        workspace.json("push --plan", 0);
        workspace.json("push --promote", 0);
    }
    assert_eq!(live(), json!(["x", "z"]));
    name(["x", "x"]);
    workspace.json("push --promote --force", 1);
    assert_eq!(live(), json!(["x", "z"]));
}

#[test]
fn a_start_promotes_no_rejected_file_and_warns_when_it_replaces_an_agents_work() {
    let workspace = Workspace::new();
    let (server, api) = workspace.serve_as(workspace.command("serve . --watch --listen 127.0.0.1:0"));
    api.release("u", &tool("u", "1", ""));
    workspace.write("scripts/t.ts", tool("t", "1", "grants: { http: ['example.com'] }"));
    let pending = until("the proposal", || api.ok("approval_list", json!({}))["approvals"].get(0).cloned());
    api.ok("approval_decide", json!({"id": pending["id"], "approved": false}));
    drop(server);

    workspace.write("scripts/u.ts", tool("u", "2", ""));
    workspace.write("workflows/say.yaml", saying("hi"));
    let ran = workspace.cli("run . --input x");
    assert!(ran.stderr.contains("REJECTED") && ran.stderr.contains("DRIFT"), "{ran:#?}");
    assert_eq!(each(&workspace.json("tool list", 0)["tools"], "name"), json!(["u"]));
    workspace.json("push --promote", 0);
    assert_eq!(each(&workspace.json("tool list", 0)["tools"], "name"), json!(["t", "u"]));
}
