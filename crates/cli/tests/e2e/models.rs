//! Models that call tools: a scripted one on loopback and, on request, a real one.

use serde_json::{Value, json};

use crate::harness::{Upstream, Workspace, hang, npm_project, tool, turn, until};

const ASK: &str = "- { id: ask }";

fn offered(model: &Upstream, number: usize) -> Vec<String> {
    let tools = model.seen()[number].json()["tools"].take();
    tools.as_array().into_iter().flatten().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
}

fn last_said_to(model: &Upstream, number: usize) -> Value {
    model.seen()[number].json()["messages"].as_array().unwrap().last().unwrap()["content"].clone()
}

#[test]
fn a_crash_in_the_tool_loop_repeats_only_the_turn_in_flight() {
    let workspace = Workspace::new();
    let model = workspace.model_with(|request| match request.number {
        0 => turn(&json!(["roll", {}])),
        1 => hang(),
        _ => turn(&json!("Done.")),
    });
    workspace.write("scripts/roll.ts", tool("roll", "Math.random()", ""));
    workspace.workflow("ask", ASK);
    let (mut server, api) = workspace.serve();
    let run = api.launch("ask", "Roll.");
    until("the second turn", || (model.seen().len() == 2).then_some(()));
    server.crash();

    let (_server, api) = workspace.serve();
    assert_eq!(api.ended(&run)["output"], "Done.");
    let seen = model.seen();
    assert_eq!((seen.len(), &seen[1].body), (3, &seen[2].body));
    assert_eq!(seen[1].header("idempotency-key"), seen[2].header("idempotency-key"));
}

#[test]
fn a_model_writes_a_tool_and_sees_it_on_its_next_turn() {
    let workspace = Workspace::new();
    let source = tool("twice", "n * 2", "examples: [{ input: { n: 1 }, output: 2 }]");
    let model = workspace.model(&[
        json!(["script_compile", {"scriptId": "twice", "sourceFiles": {"index.ts": source}}]),
        json!(["script_promote", {"scriptId": "twice"}]),
        json!(["twice", {"n": "21"}]),
        json!("It is 42."),
    ]);
    workspace.workflow(
        "build",
        "- { id: ask, role: maker }\nroles: [{ id: maker, tools: [script_compile, script_promote, twice] }]",
    );
    let (_server, api) = workspace.serve();
    assert_eq!(api.flow("build", "Double 21.")["output"], "It is 42.");
    assert_eq!((offered(&model, 1).len(), offered(&model, 2).pop().unwrap()), (2, "twice".into()));
    assert_eq!(last_said_to(&model, 3), "42");
}

#[test]
fn a_model_cannot_call_what_its_role_was_not_given() {
    let workspace = Workspace::shop();
    let model = workspace.model(&[json!(["calculate_discount", {}]), json!("Sorry.")]);
    workspace.workflow("ask", "- { id: ask, role: none }\nroles: [{ id: none, tools: [] }]");
    assert_eq!(workspace.json("run . --workflow ask --input hi", 0)["run"]["output"], "Sorry.");
    assert!(offered(&model, 0).is_empty() && last_said_to(&model, 1).as_str().unwrap().contains("offered no tool"));
}

#[test]
fn past_forty_tools_a_model_searches_and_calls() {
    let workspace = Workspace::new();
    let model = workspace.model(&[
        json!(["tool_search", {"query": "t40"}]),
        json!(["tool_call", {"name": "t40", "input": "{}"}]),
        json!("ok"),
    ]);
    (0..=40).for_each(|n| workspace.write(format!("scripts/t{n}.ts"), tool(&format!("t{n}"), &n.to_string(), "")));
    workspace.workflow("ask", ASK);
    workspace.json("run . --input hi", 0);
    assert_eq!(offered(&model, 0), ["tool_search", "tool_call"]);
    assert!(last_said_to(&model, 1).as_str().unwrap().contains(r#""name":"t40""#));
    assert_eq!(last_said_to(&model, 2), "40");
}

#[test]
fn a_role_can_be_given_the_tools_of_an_mcp_connector() {
    let workspace = Workspace::new();
    let model = workspace.model(&[json!(["crm__echo", {"id": 7}]), json!("ok")]);
    let server = npm_project("tests/mcp-server").join("server.mjs");
    let environment = json!({"PATH": std::env::var("PATH").unwrap()});
    let mcp = json!({"command": "node", "arguments": [server, "sdk1", "stdio"], "environment": environment, "allowedTools": ["echo", "fail"]});
    workspace.write("connectors.json", json!({"crm": {"type": "mcp", "mcp": mcp}}).to_string());
    workspace.workflow("ask", "- { id: ask, role: clerk }\nroles: [{ id: clerk, tools: [crm.*] }]");
    workspace.json("run . --input hi", 0);
    assert_eq!(offered(&model, 0), ["crm__echo", "crm__fail"]);
    assert_eq!(last_said_to(&model, 1), "you said\n{\"id\":7}");
}

#[test]
fn a_missing_a_failing_and_a_malformed_model_each_say_what_is_wrong() {
    let workspace = Workspace::new();
    workspace.workflow("ask", ASK);
    let failure = |code: &str, part: &str| {
        let error = workspace.json("run . --input hi", 1)["run"]["lastError"].take();
        assert!(error["code"] == code && error.to_string().contains(part), "{error:#}");
    };
    failure("MODEL_NOT_CONFIGURED", "[models.default]");
    workspace.model_with(|_| (503, r#"{"error": {"message": "overloaded"}}"#.into()));
    failure("LLM_REQUEST_FAILED", "overloaded");
    workspace.model_with(|_| (200, "data: not json\n\n".into()));
    failure("LLM_RESPONSE_INVALID", "not json");
}

/// Set `TOOLWRIGHT_TEST_MODEL_URL` to an OpenAI-style base URL, `TOOLWRIGHT_TEST_MODEL` to a model that it serves,
/// and `TOOLWRIGHT_TEST_MODEL_KEY` if it needs a key.
#[test]
#[ignore = "needs a real model"]
fn a_real_model_picks_and_calls_a_script() {
    let [url, name] = ["TOOLWRIGHT_TEST_MODEL_URL", "TOOLWRIGHT_TEST_MODEL"]
        .map(|variable| json!(std::env::var(variable).expect(variable)));
    let key = std::env::var("TOOLWRIGHT_TEST_MODEL_KEY").unwrap_or("none".into());
    let workspace = Workspace::shop();
    workspace.use_model(&format!("base_url = {url}\nmodel = {name}\napi_key_env = 'KEY'\ntemperature = 0"));
    workspace.write("scripts/dice.ts", tool("roll_dice", "4", "description: 'Roll a die.'"));
    workspace.workflow("ask", ASK);
    let question = "What discount does a gold customer get on a $200 order?";
    let ran = workspace.command("run . --workflow ask --input").arg(question).env("KEY", key).output().unwrap();
    let reply = String::from_utf8_lossy(&ran.stdout);
    println!("{}{reply}", String::from_utf8_lossy(&ran.stderr));
    assert!(ran.status.success() && reply.contains("30"));
    assert_ne!(workspace.json("status discount", 0)["revisions"][0]["calls"], 0);
}
