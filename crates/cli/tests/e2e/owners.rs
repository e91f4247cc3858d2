//! One owner for each data folder, and what is left when it goes.

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, race, saying, tool, until};

/// Starts a run that goes round until the tool `ready` gives true, and then promotes another revision of it.
fn start_patient_run(api: &Api) -> Value {
    let release = |source: &str| {
        api.ok("workflow_compile", json!({"flowName": "w", "sourceFiles": {"workflow.yaml": source}}));
        api.ok("workflow_promote", json!({"flowName": "w"}));
    };
    api.release("ready", &tool("ready", "new Promise((done) => setTimeout(done, 50, false))", ""));
    release(
        "name: w\nsteps:
  - { id: ask, type: tool_call, parameters: { tool: ready, arguments: {} } }
  - { id: check, type: conditional, parameters: { condition: '${ask}' }, branches: { true: say, false: ask } }
  - { id: say, type: assign, parameters: { value: first } }",
    );
    let run = api.ok("flow", json!({"flowName": "w", "intent": "{}", "waitMs": 0}));
    release(&saying("second"));
    json!({"runId": run["run"]["runId"], "waitMs": 45_000})
}

#[test]
fn tokens_and_a_run_in_flight_outlive_their_owner() {
    for is_killed in [true, false] {
        let workspace = Workspace::new();
        let (mut server, api) = workspace.serve();
        let (mut user, run) = (api.with_token(json!({"role": "user"})), start_patient_run(&api));
        if is_killed {
            server.crash();
        } else {
            server.terminate();
        }
        assert_eq!(workspace.path(".toolwright/server.json").exists(), is_killed);

        let (_server, api) = workspace.serve();
        api.release("ready", &tool("ready", "true", ""));
        user.url = api.url;
        assert_eq!(user.ok("get_run", run)["run"]["output"], "first");
    }
}

#[test]
fn sigterm_answers_a_request_that_waits_for_its_run() {
    let workspace = Workspace::new();
    let (mut server, api) = workspace.serve();
    start_patient_run(&api);
    std::thread::scope(|scope| {
        let request = json!({"flowName": "w", "revision": 1, "intent": "{}"});
        let waiting = scope.spawn(|| api.ok("workflow_execute", request));
        until("the second run", || api.ok("list_runs", json!({}))["runs"].get(1).map(drop));
        server.terminate();
        assert_eq!(waiting.join().unwrap()["run"]["status"], "running");
    });
}

#[test]
fn a_second_server_and_another_config_are_refused() {
    let workspace = Workspace::new();
    workspace.write("other.toml", "");
    let _server = workspace.serve();
    for line in ["serve --listen 127.0.0.1:0", "status --config other.toml"] {
        assert_eq!(workspace.json(line, 2)["error"]["code"], "CONFLICT");
    }
    workspace.json("status --config toolwright.toml", 0);
}

#[test]
fn short_commands_share_a_folder_and_each_takes_effect_once() {
    let workspace = Workspace::new();
    workspace.write("workflows/say.yaml", saying("hello"));
    race(8, |_| (0..6).for_each(|_| assert_eq!(workspace.json("run", 0)["run"]["output"], "hello")));
    assert_eq!(workspace.json("runs list --limit 100", 0)["runs"].as_array().unwrap().len(), 48);
}

#[test]
fn mcp_takes_over_from_an_owner_that_goes_and_still_tells_of_changes() {
    for is_killed in [true, false] {
        let workspace = Workspace::new();
        let ((mut server, _), mut agent) = (workspace.serve(), workspace.mcp("mcp"));
        if is_killed {
            server.crash();
        } else {
            server.terminate();
        }
        workspace.announcement_of(&agent.process);
        // The change of owner is itself news.
        agent.await_list_changed();
        workspace.write("scripts/t.ts", tool("t", "1", ""));
        workspace.json("push --promote", 0);
        agent.await_list_changed();
        assert_eq!(agent.call("t", "{}"), json!({"result": 1}));
    }
}

#[test]
#[cfg(not(feature = "cluster"))]
fn a_build_without_the_feature_refuses_a_cluster_and_does_not_make_a_store_of_its_own() {
    let workspace = Workspace::with_settings("[cluster]\ndatabase_url = 'postgres://x'\ntemporal_url = 'http://x'");
    let ran = workspace.cli("serve --listen 127.0.0.1:0");
    assert!(ran.status == 2 && ran.stderr.contains("--features cluster"), "{ran:?}");
    assert!(!workspace.path(".toolwright/store.db").exists());
}
