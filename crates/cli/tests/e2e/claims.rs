//! Agent steps that an MCP client plays.

use serde_json::{Value, json};

use crate::harness::{Api, Package, Workspace, assert_failed, each, notes, race, tool, until};

const CONFLICT: &str = "409 CONFLICT";
const INVALID: &str = "400 INVALID_REQUEST";
const BUSY: &str = "429 BUSY";

/// What a client sends with each request about its task.
#[derive(Clone)]
pub(crate) struct Client {
    api: Api,
    fields: Value,
}

impl Client {
    #[track_caller]
    pub(crate) fn of(api: &Api, run: &Value) -> Self {
        let call = run["pendingAgentCall"]["id"].as_str().unwrap_or_else(|| panic!("{run:#}"));
        Self { api: api.clone(), fields: json!({"runId": run["runId"], "callId": call}) }
    }

    #[track_caller]
    pub(crate) fn claim(&self, id: &str) -> Self {
        let token = self.ok("claim_agent_call", json!({"claimId": id}))["ownerToken"].take();
        Self { api: self.api.clone(), fields: self.with(json!({"ownerToken": token})) }
    }

    fn with(&self, more: Value) -> Value {
        let fields = [&self.fields, &more].into_iter().flat_map(|fields| fields.as_object().unwrap().clone());
        fields.collect()
    }

    #[track_caller]
    fn ok(&self, operation: &str, more: Value) -> Value {
        self.api.ok(operation, self.with(more))
    }

    fn refusal(&self, operation: &str, more: Value) -> String {
        self.api.refusal(operation, self.with(more))
    }

    /// The Tool's output, or its refusal.
    pub(crate) fn call(&self, id: &str, tool: &str, input: Value) -> Value {
        let call = json!({"toolCallId": id, "toolId": tool, "input": input});
        match self.api.post("call_agent_tool", self.with(call)) {
            (200, mut result) => result["output"].take(),
            (status, result) => json!(format!("{status} {}", result["error"]["code"].as_str().unwrap())),
        }
    }

    #[track_caller]
    pub(crate) fn complete(&self, outcome: &str) -> Value {
        self.ok("complete_agent_call", answer(outcome))["run"].take()
    }

    fn receipts(&self) -> Value {
        each(&self.ok("get_agent_call", json!({}))["agentCall"]["receipts"], "status")
    }
}

fn answer(outcome: &str) -> Value {
    json!({"result": {"outcome": outcome}})
}

fn package() -> Package {
    let held = "await project.run({ command: 'sh', args: ['-c', 'until [ -e go ]; do sleep 0.02; done'] });";
    Package::new("p")
        .tool("note", "z.string()", "await note(input); return state.value.notes.length")
        .tool("throw", "z.null()", "throw new Error('no such file')")
        .tool("hold", "z.null()", &format!("{held} await note('held'); return 'let go'"))
}

/// Starts a run over MCP, which is what makes its Agent steps a client's.
pub(crate) fn start(workspace: &Workspace, name: &str) -> Value {
    workspace.mcp("mcp").call("flow", json!({"flowName": name, "intent": "go"}))["run"].take()
}

#[test]
fn the_task_has_all_that_its_client_needs() {
    let package = package()
        .catalog_tool("twice")
        .file("skills/a/SKILL.md", "---\nname: style\ndescription: Our manner.\n---\nShort words.")
        .file("skills/a/large.txt", &"x".repeat((1 << 20) + 1))
        .file("skills/b/SKILL.md", "---\nname: brand\ndescription: Our look.\n---\nBlue.");
    let workspace = package.agent("judge").workspace();
    workspace.write("workflows/p/skills/b/logo.png", [0xff]);
    workspace.write("scripts/twice.ts", tool("twice", "n * 2", ""));
    let (_server, api) = workspace.serve();
    let run = start(&workspace, "p");
    assert_eq!(run["execution"], json!({"source": "agent_ide", "agentExecutor": "mcp_client"}));
    assert_eq!(
        json!([run["status"], run["pendingAgentCall"]["phase"], run["pendingAction"]]),
        json!(["waiting", "available", null])
    );

    let client = Client::of(&api, &run);
    let task = client.ok("get_agent_call", json!({}))["agentCall"]["task"].take();
    assert_eq!(json!([task["instructions"], task["outputSchema"]["required"]]), json!(["Be thorough.", ["outcome"]]));
    assert_eq!(each(&task["tools"], "id"), json!(["note", "throw", "hold", "twice"]));
    assert_eq!(task["tools"][0]["inputSchema"]["type"], "string");
    assert_eq!(each(&task["skills"], "content"), json!(["Short words.", "Blue."]));
    assert_eq!(task["skills"][1]["assets"][0], json!({"id": "asset_2", "name": "skills/b/logo.png"}));

    let (owner, asset) = (client.claim("me"), |id: &str| json!({"assetId": id}));
    assert_eq!(owner.ok("read_agent_asset", asset("asset_2")), json!({"content": "/w==", "encoding": "base64"}));
    assert_eq!(owner.ok("read_agent_asset", asset("asset_3"))["encoding"], "utf8");
    assert_eq!(owner.refusal("read_agent_asset", asset("asset_0")), INVALID);
    assert_eq!(owner.refusal("read_agent_asset", asset("skills/b/logo.png")), "404 NOT_FOUND");
    assert_eq!(owner.call("1", "twice", json!({"n": 21})), 42);
}

#[test]
fn the_first_claim_wins_and_only_its_token_counts() {
    let workspace = package().agent("judge").workspace();
    let (_server, api) = workspace.serve();
    let run = start(&workspace, "p");
    let client = Client::of(&api, &run);
    let claims = race(6, |number| client.refusal("claim_agent_call", json!({"claimId": number.to_string()})));
    assert_eq!(claims.iter().filter(|claim| *claim == CONFLICT).count(), 5, "{claims:?}");
    let winner = claims.iter().position(|claim| claim != CONFLICT).unwrap().to_string();
    let owner = client.claim(&winner);
    assert_eq!(owner.fields, client.claim(&winner).fields);
    assert_eq!(api.ok("get_run", json!({"runId": run["runId"]}))["run"]["pendingAgentCall"]["phase"], "claimed");

    for (field, value, refusal) in [
        ("ownerToken", "guess", CONFLICT),
        ("ownerToken", " ", INVALID),
        ("callId", "CALL-old", CONFLICT),
        ("runId", "RUN-20260101T000000000Z-aaaaaaaaaaaaaaaaaaaaa", "404 NOT_FOUND"),
    ] {
        let other = Client { api: api.clone(), fields: owner.with(json!({field: value})) };
        assert_eq!(other.call("1", "note", json!("a")), refusal, "{field}");
        assert_eq!(other.refusal("read_agent_asset", json!({"assetId": "asset_0"})), refusal, "{field}");
        assert_eq!(other.refusal("complete_agent_call", answer("done")), refusal, "{field}");
    }
    api.ok("cancel_run", json!({"runId": run["runId"]}));
    assert_eq!(owner.call("1", "note", json!("a")), CONFLICT);
    assert_eq!(owner.refusal("complete_agent_call", answer("done")), CONFLICT);
}

#[test]
fn a_tool_call_runs_once_and_a_task_outlasts_any_crash() {
    let workspace = package().agent("judge").workspace();
    let (mut server, api) = workspace.serve();
    let mut client = Client::of(&api, &start(&workspace, "p"));
    let mut restarted = |client: &Client| {
        server.crash();
        let api;
        (server, api) = workspace.serve();
        Client { api, ..client.clone() }
    };
    client = restarted(&client);
    let mut owner = restarted(&client.claim("me"));
    assert_eq!(race(4, |_| owner.call("1", "note", json!("a"))), [1, 1, 1, 1]);
    assert_eq!(owner.call("2", "note", json!(7)), INVALID);
    assert_eq!(owner.call("3", "absent", json!(7)), INVALID);

    owner = restarted(&owner);
    client.api = owner.api.clone();
    assert_eq!(client.refusal("claim_agent_call", json!({"claimId": "other"})), CONFLICT);
    assert_eq!(client.receipts(), json!(["completed", "failed"]));
    assert_eq!([owner.call("1", "note", json!("a")), owner.call("2", "note", json!(7))], [json!(1), json!(INVALID)]);
    assert_eq!([owner.call("2", "note", json!("b")), owner.call("1", "throw", json!("a"))], [CONFLICT, CONFLICT]);
    assert_eq!(owner.call("3", "note", json!("b")), 2);
    let run = owner.complete("done");
    assert_eq!(notes(&run), json!(["a", "b"]));

    owner = restarted(&owner);
    assert_eq!(owner.complete("done"), run);
    assert_eq!(owner.refusal("complete_agent_call", answer("again")), CONFLICT);
    assert_eq!(owner.refusal("fail_agent_call", json!({"message": "No."})), CONFLICT);
}

#[test]
fn a_task_is_busy_while_its_tool_runs() {
    let workspace = package().agent("judge").workspace();
    let (_server, api) = workspace.serve_project();
    let client = Client::of(&api, &start(&workspace, "p"));
    let owner = client.claim("me");
    std::thread::scope(|scope| {
        let calls = [(); 2].map(|()| scope.spawn(|| owner.call("1", "hold", Value::Null)));
        until("the Tool", || (client.receipts() == json!(["running"])).then_some(()));
        assert_eq!([owner.call("2", "absent", json!("a")), owner.call("2", "note", json!("a"))], [INVALID, BUSY]);
        assert_eq!(owner.refusal("complete_agent_call", answer("done")), BUSY);
        assert_eq!(owner.refusal("fail_agent_call", json!({"message": "No."})), BUSY);
        workspace.write("project/go", "");
        assert_eq!(calls.map(|call| call.join().unwrap()), ["let go", "let go"]);
    });
    assert_eq!((client.receipts(), notes(&owner.complete("done"))), (json!(["completed"]), json!(["held"])));
}

#[test]
fn a_task_makes_at_most_256_tool_calls() {
    let workspace = package().agent("judge").workspace();
    let (_server, api) = workspace.serve();
    let owner = Client::of(&api, &start(&workspace, "p")).claim("me");
    (1..=256).for_each(|number| assert_eq!(owner.call(&number.to_string(), "note", json!("")), number));
    assert_eq!([owner.call("more", "note", json!("")), owner.call("1", "note", json!(""))], [json!(BUSY), json!(1)]);
    assert_eq!(owner.complete("done")["status"], "completed");
}

#[test]
fn failures_go_back_to_the_client_until_the_third() {
    let workspace = package().agent("judge").workspace();
    let (_server, api) = workspace.serve();
    let twice_failed = || {
        let run = start(&workspace, "p");
        let owner = Client::of(&api, &run).claim("me");
        assert_eq!(owner.call("1", "throw", Value::Null), "422 TOOL_EXECUTION_FAILED");
        assert_eq!(owner.refusal("complete_agent_call", json!({"result": {}})), "422 AGENT_OUTPUT_INVALID");
        (owner, run)
    };
    assert_eq!(twice_failed().0.complete("done")["status"], "completed");
    let completed = twice_failed().0.ok("complete_agent_call", json!({"result": 1}));
    assert_failed(&completed["run"], "AGENT_OUTPUT_INVALID", "does not fit");
    let (owner, run) = twice_failed();
    assert_eq!(owner.call("2", "throw", Value::Null), "422 TOOL_EXECUTION_FAILED");
    assert_failed(&api.ended(&run), "TOOL_EXECUTION_FAILED", "no such file");
}

#[test]
fn each_visit_and_each_retry_is_a_new_task() {
    let workspace = package().agent("judge").workspace();
    let (_server, api) = workspace.serve();
    let first = Client::of(&api, &start(&workspace, "p")).claim("me");
    first.call("1", "note", json!("kept"));
    let second = Client::of(&api, &first.complete("again")).claim("me");
    assert_eq!(first.refusal("complete_agent_call", answer("again")), CONFLICT);
    assert_eq!(second.call("1", "note", json!("undone")), 2);
    let failed = second.ok("fail_agent_call", json!({"message": "It is beyond me."}));
    assert_failed(&failed["run"], "STEP_EXECUTION_FAILED", "It is beyond me.");
    assert_eq!(second.ok("fail_agent_call", json!({"message": "It is beyond me."})), failed);

    let retried = api.ok("retry_run", json!({"runId": failed["run"]["runId"]}));
    assert_eq!(notes(&Client::of(&api, &retried["run"]).claim("other").complete("done")), json!(["kept"]));
}

#[test]
fn an_idle_claim_is_taken_over_with_its_receipts() {
    let workspace = package().agent("judge").workspace();
    workspace.write("toolwright.toml", "[mcp]\nclaim_idle_ms = 50");
    let (_server, api) = workspace.serve();
    let client = Client::of(&api, &start(&workspace, "p"));
    let vanished = client.claim("first");
    vanished.call("1", "note", json!("a"));
    until("the lapse", || (client.refusal("claim_agent_call", json!({"claimId": "second"})) != CONFLICT).then_some(()));
    assert_eq!(vanished.call("2", "note", json!("late")), CONFLICT);
    let heir = client.claim("second");
    assert_eq!(heir.call("1", "note", json!("a")), 1);
    assert_eq!(notes(&heir.complete("done")), json!(["a"]));
}

#[test]
fn the_task_of_a_called_workflow_is_played_through_the_run_that_was_started() {
    let workspace = package().agent("judge").workspace();
    let call = "- { id: call, type: workflow_call, parameters: { workflow: p } }";
    workspace.workflow("outer", &format!("{call}\n- {{ id: gate, type: human_approval }}"));
    let (mut server, api) = workspace.serve();
    let run = start(&workspace, "outer");
    assert_ne!(run["pendingAgentCall"]["runId"], run["runId"]);
    let mut owner = Client::of(&api, &run).claim("me");
    server.crash();

    let (_server, api) = workspace.serve();
    owner.api = api.clone();
    assert_eq!(owner.call("1", "note", json!("a")), 1);
    let run = owner.complete("done");
    assert_eq!(run["cursor"]["stepName"], "gate");
    assert_eq!(owner.refusal("complete_agent_call", answer("done")), CONFLICT);
    assert_eq!(notes(&api.confirm(&run)), json!(["a"]));
}

#[test]
fn the_command_line_says_that_a_run_waits_for_a_client() {
    let workspace = Package::new("p").code("ask", "await interaction.confirm('Go?')").agent("judge").workspace();
    workspace.json("push --promote", 0);
    let run = start(&workspace, "p")["runId"].take();
    for (verb, options, status) in [("answer", " --approve", 3), ("show", "", 0)] {
        let ran = workspace.cli(&format!("runs {verb} {}{options}", run.as_str().unwrap()));
        assert!(ran.status == status && format!("{ran:?}").contains("for an MCP client"), "{ran:#?}");
    }
}

#[test]
fn the_model_plays_if_clients_are_not_to() {
    let workspace = package().agent("judge").workspace();
    workspace.write("toolwright.toml", "[mcp]\nclient_agents = false");
    workspace.model(&[json!(r#"{"outcome": "done"}"#)]);
    let (_server, _) = workspace.serve();
    let run = start(&workspace, "p");
    assert_eq!(json!([run["status"], run["execution"]["agentExecutor"]]), json!(["completed", "service"]));
}

#[test]
fn operations_are_listed_once_the_catalog_has_a_package_that_they_apply_to() {
    let workspace = Workspace::new();
    let mut mcp = workspace.mcp("mcp .");
    let mut listed_after = |package: Option<Package>| {
        if let Some(package) = package {
            mcp.call("workflow_compile", json!({"flowName": "p", "sourceFiles": package.sources()}));
            mcp.await_list_changed();
        }
        let names = each(&mcp.request("tools/list", "{}")["result"]["tools"], "name");
        ["get_record", "claim_agent_call"].map(|name| names.as_array().unwrap().contains(&json!(name)))
    };
    assert_eq!(listed_after(None), [false, false]);
    assert_eq!(listed_after(Some(Package::new("p").code("work", ""))), [true, false]);
    assert_eq!(listed_after(Some(Package::new("p").agent("judge"))), [true, true]);
}
