//! A staged package goes the same way from draft to live as any other entry, whoever plays its Agents.

use serde_json::{Value, json};

use crate::claims::{Client, start};
use crate::harness::{Api, Package, Workspace, notes, turn, until};

/// It reads Storage and the project, has an Agent call a Tool, asks a person, and commits.
fn package(noted: &str) -> Package {
    Package::new("p")
        .with("grants: { project: true }")
        .code("look", "await note([(await storage.listRecords({})).data.length, await project.read('a.txt')])")
        .tool("note", "z.object({ text: z.string() })", &format!("await note({noted})"))
        .agent("judge")
        .code("keep", "await interaction.confirm('Keep it?'); await commit(crypto.randomUUID(), state.value.notes)")
}

fn workspace(package: &Package) -> Workspace {
    let workspace = package.workspace();
    workspace.write("project/a.txt", "a");
    workspace
}

fn draft(api: &Api, package: &Package) {
    let compiled = api.ok("workflow_compile", json!({"flowName": "p", "sourceFiles": package.sources()}));
    assert_eq!(compiled["diagnostics"], json!([]));
}

fn promote(api: &Api, mode: &str) -> Value {
    let percent = (mode == "canary").then_some(100);
    api.ok("workflow_promote", json!({"flowName": "p", "mode": mode, "percent": percent}))["status"].take()
}

/// `play` takes a new run as far as its question.
fn replay_shadow_and_pin(api: &Api, play: impl Fn() -> Value) {
    let runs = [(); 2].map(|()| api.confirm(&play()));
    assert_eq!(notes(&runs[1]), json!([[1, "a"], "hi"]));
    let replay = |noted: &str| {
        draft(api, &package(noted));
        let report = api.ok("workflow_test", json!({"flowName": "p", "replay": 10}))["replay"].take();
        json!([report["same"], report["different"], report["skipped"]])
    };
    assert_eq!(replay("`${input.text}`"), json!([2, 0, 0]));
    assert_eq!(replay("input.text + '!'"), json!([0, 2, 0]));

    assert_eq!(promote(api, "shadow"), "shadow");
    api.confirm(&play());
    let shadow = || api.ok("workflow_status", json!({"flowName": "p"}))["shadow"].take();
    until("the difference", || (shadow()["different"] == 1).then_some(()));

    assert_eq!(api.ok("case_pin", json!({"callId": runs[1]["runId"]}))["live"]["ok"], true);
    assert_eq!(promote(api, "live"), "refused");
    draft(api, &package("String(input.text)"));
    assert_eq!(promote(api, "live"), "live");
    assert_eq!(api.records().as_array().unwrap().len(), 3);
}

#[test]
fn a_run_that_the_model_played_is_made_again_without_it() {
    let workspace = workspace(&package("input.text"));
    let replies = [json!(["note", {"text": "hi"}]), json!(r#"{"outcome": "done"}"#)];
    let model = workspace.model_with(move |request| turn(&replies[request.number % 2]));
    let (_server, api) = workspace.serve_project();
    replay_shadow_and_pin(&api, || api.flow("p", "go"));
    assert_eq!(model.seen().len(), 6);
}

#[test]
fn a_run_that_a_client_played_is_made_again_from_its_moves() {
    let workspace = workspace(&package("input.text"));
    let (_server, api) = workspace.serve_project();
    replay_shadow_and_pin(&api, || {
        let client = Client::of(&api, &start(&workspace, "p")).claim("me");
        client.call("1", "note", json!({"text": "hi"}));
        client.complete("done")
    });
}

#[test]
fn a_failing_canary_starts_over_with_a_new_state_unless_it_has_committed() {
    let (_server, api) = Package::new("p").code("work", "await note('old')").workspace().into_server();
    let canary = |body: &str| {
        draft(&api, &Package::new("p").code("first", "await note('new')").code("work", body));
        assert_eq!(promote(&api, "canary"), "canary");
        api.flow("p", "go")
    };
    let hidden = canary("await note('more'); null.a");
    assert_eq!(json!([hidden["revision"], notes(&hidden)]), json!([1, ["old"]]));
    let seen = canary("await commit('r'); null.a");
    assert_eq!(json!([seen["revision"], seen["status"], api.records()]), json!([3, "failed", ["r"]]));
}

#[test]
fn halted_code_goes_on_from_where_it_was() {
    let waiting = "await commit('before'); await interaction.confirm('Go on?'); await commit('after')";
    let (_server, api) = Package::new("p").code("work", waiting).workspace().into_server();
    let run = api.flow("p", "go");
    api.ok("halt", json!({"name": "p"}));
    assert_eq!(json!([api.confirm(&run)["halted"], api.records()]), json!([true, ["before"]]));
    api.ok("unhalt", json!({"name": "p"}));
    assert_eq!(json!([api.ended(&run)["status"], api.records()]), json!(["completed", ["after", "before"]]));
}
