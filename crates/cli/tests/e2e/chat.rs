//! Aevatar's HTTP API.

use serde_json::{Value, json};

use crate::events::{Events, Puppet};
use crate::harness::{Api, Upstream, Workspace, hang, saying, tool, turn, until};

const SHOUT: &str = "{ id: up, type: transform, parameters: { op: uppercase } }";
const GATE: &str = "{ id: gate, type: human_approval, parameters: { prompt: 'Ship it?' } }";
const ASKS: &str = "aevatar.human_input.request";
const TYPE: &str = "type.googleapis.com/aevatar.workflow.runs";

fn yaml(name: &str, steps: &str) -> String {
    format!("name: {name}\nsteps: [{steps}]")
}

fn chat(api: &Api, request: &Value) -> Events {
    Events::open(api.request("POST", "/api/chat").json(request))
}

fn inline(api: &Api, steps: &str) -> Events {
    chat(api, &json!({"prompt": "hi", "workflowYaml": yaml("w", steps)}))
}

fn post(api: &Api, path: &str, body: &Value) -> (u16, Value) {
    let response = api.request("POST", path).json(body).send().unwrap();
    (response.status().as_u16(), response.json().unwrap())
}

/// Sends a command about a top-level run.
fn command(api: &Api, verb: &str, run: &Value, mut body: Value) -> (u16, Value) {
    (body["actorId"], body["runId"]) = (run.clone(), run.clone());
    post(api, &format!("/api/workflows/{verb}"), &body)
}

fn actor(api: &Api, run: &Value) -> Value {
    api.request("GET", &format!("/api/actors/{}", run.as_str().unwrap())).send().unwrap().json().unwrap()
}

/// A frame's event and its fields, or a custom one's name and payload.
fn split(frame: &Value) -> (String, Value) {
    assert!(frame["timestamp"].as_str().unwrap().parse::<u64>().is_ok() && frame.as_object().unwrap().len() == 2);
    match frame.as_object().unwrap().iter().find(|(key, _)| *key != "timestamp").unwrap() {
        (key, custom) if key == "custom" => (custom["name"].as_str().unwrap().into(), custom["payload"].clone()),
        (key, fields) => (key.clone(), fields.clone()),
    }
}

#[track_caller]
fn next(frames: &mut Events, name: &str) -> Value {
    frames.map(|frame| split(&frame)).find(|(found, _)| found == name).unwrap_or_else(|| panic!("no {name}")).1
}

#[track_caller]
fn output(mut frames: Events) -> Value {
    next(&mut frames, "runFinished")["result"]["output"].take()
}

/// The frames that are not custom, each with its step if it has one.
fn outline(frames: Events) -> String {
    let named = frames.filter(|frame| frame.get("custom").is_none()).map(|frame| match split(&frame) {
        (name, fields) if name.starts_with("step") => format!("{name}:{}", fields["stepName"].as_str().unwrap()),
        (name, _) => name,
    });
    named.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_frames_follow_protobufs_mapping_in_order() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let steps = "{ id: set, type: assign, parameters: { target: x, value: é } }";
    let frames: Vec<_> = inline(&api, steps).map(|frame| split(&frame)).collect();
    let (run, inner) = (&frames[1].1["runId"], &frames[7].1["snapshot"]["snapshot"]);
    let expected = json!([
        ["aevatar.run.context", {"@type": format!("{TYPE}.WorkflowRunContextPayload"), "actorId": run, "workflowName": "w", "commandId": run}],
        ["runStarted", {"threadId": run, "runId": run}],
        ["stepStarted", {"stepName": "set"}],
        ["aevatar.step.request", {
            "@type": format!("{TYPE}.WorkflowStepRequestCustomPayload"), "runId": run, "stepId": "set", "stepType": "assign", "input": "hi",
        }],
        ["stepFinished", {"stepName": "set"}],
        ["aevatar.step.completed", {
            "@type": format!("{TYPE}.WorkflowStepCompletedCustomPayload"), "runId": run, "stepId": "set",
            "success": true, "output": "é", "assignedVariable": "x", "assignedValue": "é",
        }],
        ["runFinished", {"threadId": run, "result": {"@type": format!("{TYPE}.WorkflowRunResultPayload"), "output": "é"}}],
        ["stateSnapshot", {"snapshot": {
            "@type": format!("{TYPE}.WorkflowProjectionStateSnapshotPayload"), "actorId": run, "workflowName": "w", "commandId": run,
            "projectionCompletionStatus": "WORKFLOW_PROJECTION_COMPLETION_STATUS_PAYLOAD_COMPLETED",
            "projectionCompleted": true, "snapshotAvailable": true,
            "snapshot": {
                "actorId": run, "workflowName": "w", "lastCommandId": run, "stateVersion": "3", "lastEventId": "3",
                "lastUpdatedAtUtc": inner["lastUpdatedAtUtc"], "lastSuccess": true, "lastOutput": "é",
                "totalSteps": 1, "requestedSteps": 1, "completedSteps": 1,
            },
        }}],
    ]);
    assert_eq!(json!(frames), expected);
    let described = json!({
        "actorId": run, "workflowName": "w", "lastCommandId": run, "completionStatus": 1, "stateVersion": 3, "lastEventId": "3",
        "lastUpdatedAt": inner["lastUpdatedAtUtc"], "lastSuccess": true, "lastOutput": "é", "lastError": "",
        "totalSteps": 1, "requestedSteps": 1, "completedSteps": 1, "roleReplyCount": 0,
    });
    assert_eq!(actor(&api, run), described);
}

#[test]
fn a_failed_step_has_no_success() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let mut frames = inline(&api, "{ id: a, type: workflow_call, parameters: { workflow: nowhere } }");
    let completed = next(&mut frames, "aevatar.step.completed");
    assert!(completed.get("success").is_none() && completed["error"].as_str().unwrap().contains("nowhere"));
    assert_eq!(next(&mut frames, "runError")["code"], "WORKFLOW_FAILED");
    let snapshot = next(&mut frames, "stateSnapshot")["snapshot"].take();
    assert_eq!(snapshot["projectionCompletionStatus"], "WORKFLOW_PROJECTION_COMPLETION_STATUS_PAYLOAD_FAILED");
    assert_eq!(snapshot["snapshot"]["lastSuccess"], false);
}

#[test]
fn a_request_chooses_its_input_and_its_workflow() {
    let workspace = Workspace::new();
    workspace.write("workflows/Loud.yaml", yaml("shouter", SHOUT));
    let (_server, api) = workspace.serve();
    let call = yaml("outer", "{ id: call, type: workflow_call, parameters: { workflow: say } }");
    let bundle = json!({"prompt": "x", "workflow": "OUTER", "workflowYamls": [call, saying("inner")]});
    let [listed, bundled] = [&json!({"prompt": "x", "workflow": "loud"}), &bundle]
        .map(|request| next(&mut chat(&api, request), "runStarted")["threadId"].take());
    let parts = json!([{"type": "text", "text": " a "}, {"type": "image"}, {"type": "Text", "text": "b"}]);
    for (request, expected) in [
        (json!({"prompt": " hi\n", "workflow": "loud", "sessionId": "s", "novel": 1, "metadata": null}), "HI"),
        (json!({"inputParts": parts, "workflow": "shouter"}), "A\nB"),
        (
            json!({"inputParts": [{"type": "image", "uri": "x"}, {"type": "audio"}], "workflow": "loud"}),
            "[IMAGE], [AUDIO]",
        ),
        (bundle, "inner"),
        (json!({"prompt": "again", "agentId": listed, "workflow": "shouter"}), "AGAIN"),
        (json!({"prompt": "again", "agentId": bundled}), "inner"),
    ] {
        assert_eq!(output(chat(&api, &request)), expected, "{request}");
    }
    assert_eq!(
        api.request("GET", "/api/workflows").send().unwrap().text().unwrap(),
        r#"["Loud","auto","auto_review","direct"]"#
    );
}

#[test]
fn a_bad_request_gets_a_code_before_any_stream() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let (one, user) = (yaml("w", SHOUT), api.with_token(json!({"role": "user"})));
    let agent = next(&mut inline(&api, SHOUT), "runStarted")["threadId"].take();
    api.ok("workflow_compile", json!({"flowName": "draft", "sourceFiles": {"workflow.yaml": one}}));
    let draft = api.ok("workflow_execute", json!({"flowName": "draft", "intent": "x"}))["run"]["runId"].take();
    for (mut request, expected) in [
        (json!({"prompt": " ", "inputParts": [{"type": "smell"}]}), "400 PROMPT_REQUIRED"),
        (json!({"prompt": 1}), "400 INVALID_REQUEST `prompt` in the body must be a string"),
        (
            json!({"workflowYamls": [one, "name: v\nstepz: []"]}),
            "400 INVALID_WORKFLOW_YAML the YAML is not valid:\nworkflowYamls[1]",
        ),
        (json!({"workflowYamls": [one, yaml("W", SHOUT)]}), "400 INVALID_WORKFLOW_YAML"),
        (json!({"workflowYamls": [""]}), "400 INVALID_WORKFLOW_YAML"),
        (json!({"workflowYamls": [one], "workflowYaml": one}), "400 INVALID_WORKFLOW_YAML"),
        (json!({"workflowYaml": one, "workflow": "v"}), "400 WORKFLOW_NAME_MISMATCH"),
        (json!({"scopeId": "default", "metadata": {"scope_id": "other"}}), "400 CONFLICTING_SCOPE_ID"),
        (json!({"scopeId": "other"}), "403 FORBIDDEN"),
        (json!({"workflow": "autumn"}), "404 WORKFLOW_NOT_FOUND"),
        (json!({"agentId": "nobody"}), "404 AGENT_NOT_FOUND"),
        (json!({"agentId": agent, "workflow": "v"}), "409 WORKFLOW_BINDING_MISMATCH"),
        (json!({"agentId": agent, "workflowYaml": yaml("v", SHOUT)}), "409 WORKFLOW_BINDING_MISMATCH"),
        (json!({"agentId": draft}), "409 AGENT_WORKFLOW_NOT_CONFIGURED"),
    ] {
        request.as_object_mut().unwrap().entry("prompt").or_insert(json!("x"));
        let (status, error) = post(&user, "/api/chat", &request);
        let seen = format!("{status} {} {}", error["code"].as_str().unwrap(), error["message"].as_str().unwrap());
        assert!(seen.starts_with(expected), "{request}: {seen}");
    }
    let (status, error) = post(&user, "/api/scopes/default/workflow/draft-run", &json!({"prompt": "x"}));
    assert_eq!((status, &error["code"]), (400, &json!("INVALID_WORKFLOW_YAML")));
    let mut stranger = user;
    stranger.token = "none".into();
    assert_eq!(post(&stranger, "/api/chat", &json!({"prompt": "x"})).0, 401);
}

#[test]
fn direct_streams_a_reply_as_it_is_written() {
    let workspace = Workspace::new();
    let model = Puppet::new(&workspace);
    let (_server, api) = workspace.serve();
    let (mut frames, mut turn) = (chat(&api, &json!({"prompt": "Hi."})), model.turn());
    turn.say("reasoning_content", "Hm.");
    assert_eq!(next(&mut frames, "aevatar.llm.reasoning")["delta"], "Hm.");
    turn.say("content", "你好, ");
    let id = next(&mut frames, "textMessageStart")["messageId"].take();
    assert_eq!(next(&mut frames, "textMessageContent"), json!({"messageId": id, "delta": "你好, "}));
    turn.say("content", "you.");
    assert_eq!(next(&mut frames, "textMessageContent")["delta"], "you.");
    turn.finish();
    assert_eq!(outline(frames), "textMessageEnd stepFinished:reply runFinished stateSnapshot");
}

#[test]
fn tool_calls_are_told_with_their_results() {
    let workspace = Workspace::new();
    let model = workspace.model(&[json!(["twice", {"n": 2}]), json!("Four.")]);
    workspace.write("scripts/twice.ts", tool("twice", "n * 2", ""));
    let (_server, api) = workspace.serve();
    let steps = "{ id: call, type: tool_call, parameters: { tool: twice, arguments: { n: 1 } } }, { id: ask }";
    let request =
        json!({"prompt": "x", "workflowYaml": yaml("w", steps), "metadata": {"aevatar.model_override": "larger"}});
    let mut frames = chat(&api, &request);
    assert_eq!(next(&mut frames, "toolCallStart"), json!({"toolCallId": "call", "toolName": "twice"}));
    assert_eq!(next(&mut frames, "toolCallEnd"), json!({"toolCallId": "call", "result": "2"}));
    let id = next(&mut frames, "toolCallStart")["toolCallId"].take();
    assert_eq!(next(&mut frames, "toolCallEnd"), json!({"toolCallId": id, "result": "4"}));
    assert_eq!((output(frames), &model.seen()[0].json()["model"]), (json!("Four."), &json!("larger")));
}

#[test]
fn a_step_that_is_abandoned_still_finishes() {
    let workspace = Workspace::new();
    let _model =
        workspace.model_with(|request| if request.body.contains("Dawdle") { hang() } else { turn(&json!("Won.")) });
    let (_server, api) = workspace.serve();
    let race = yaml("w", "{ id: r, type: race, parameters: { workers: 'slow,fast' } }");
    let race = format!("{race}\nroles: [{{ id: slow, system_prompt: Dawdle }}, {{ id: fast }}]");
    assert_eq!(
        outline(chat(&api, &json!({"prompt": "x", "workflowYaml": race}))),
        "runStarted stepStarted:r stepStarted:r_race_0 stepStarted:r_race_1 textMessageStart textMessageContent \
         textMessageEnd stepFinished:r_race_1 stepFinished:r_race_0 stepFinished:r runFinished stateSnapshot"
    );
    let prompt = format!("```yaml\n{}\n```", yaml("v", SHOUT));
    assert_eq!(
        outline(chat(
            &api,
            &json!({"prompt": prompt, "workflowYaml": yaml("w", "{ id: go, type: dynamic_workflow }")})
        )),
        "runStarted stepStarted:go stepFinished:go stepStarted:up stepFinished:up runFinished stateSnapshot"
    );
}

#[test]
fn only_a_person_resumes_an_approval_and_only_once() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let mut frames = inline(&api, GATE);
    let asked = next(&mut frames, ASKS);
    let run = &asked["runId"];
    let expected = json!({
        "@type": format!("{TYPE}.WorkflowHumanInputRequestCustomPayload"), "runId": run, "stepId": "gate",
        "suspensionType": "human_approval", "prompt": "Ship it?", "timeoutSeconds": 3600, "content": "hi",
    });
    assert_eq!(asked, expected);
    let waiting = actor(&api, run);
    assert_eq!((&waiting["completionStatus"], &waiting["lastSuccess"]), (&json!(0), &Value::Null));

    let yes = json!({"stepId": "gate", "approved": true, "editedContent": "edited", "commandId": "c", "metadata": {}});
    let refusals = [
        command(&api.with_token(json!({"role": "author"})), "resume", run, yes.clone()),
        command(&api, "resume", run, json!({})),
        command(&api, "resume", run, json!({"stepId": "other"})),
        command(&api, "resume", &json!("nobody"), yes.clone()),
        post(&api, "/api/workflows/resume", &json!({"actorId": run, "runId": "other", "stepId": "gate"})),
        post(&api, "/api/workflows/stop", &json!({"runId": run})),
    ];
    assert!(refusals.iter().all(|(_, body)| body["error"].is_string()));
    assert_eq!(refusals.map(|(status, _)| status), [403, 400, 409, 404, 409, 400]);
    let accepted = json!({"accepted": true, "actorId": run, "runId": run, "commandId": "c", "correlationId": "c", "stepId": "gate"});
    assert_eq!(command(&api, "resume", run, yes.clone()), (200, accepted));
    assert_eq!(command(&api, "resume", run, yes).0, 409);
    assert_eq!(output(frames), "edited");
}

#[test]
fn a_secret_asked_for_by_a_child_run_is_in_no_frame() {
    let workspace = Workspace::new();
    workspace.workflow("login", "- { id: key, type: secure_input, parameters: { variable: pin } }");
    let (_server, api) = workspace.serve();
    let mut frames = inline(&api, "{ id: call, type: workflow_call, parameters: { workflow: login } }");
    let (actor, asked) = (next(&mut frames, "runStarted")["threadId"].take(), next(&mut frames, ASKS));
    let metadata = json!({"variable": "pin", "secure": "true", "input_mode": "password", "redacted_output": "[secure input captured]"});
    assert_eq!(
        (&asked["suspensionType"], &asked["metadata"], asked.get("content")),
        (&json!("secure_input"), &metadata, None)
    );
    let answer = json!({"actorId": actor, "runId": asked["runId"], "stepId": "key", "userInput": "hunter2"});
    assert_eq!(post(&api, "/api/workflows/resume", &answer).0, 200);
    let rest = frames.collect::<Value>().to_string();
    assert!(rest.contains("runFinished") && !rest.contains("hunter2"), "{rest}");
}

#[test]
fn the_scoped_routes_run_signal_and_stop() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    let steps = format!(
        "{{ id: one, type: wait_signal, parameters: {{ signal_name: go, timeout_ms: 600000 }} }}, {{ id: two, type: wait_signal }}, {GATE}"
    );
    let draft = json!({"prompt": "x", "workflowYamls": [yaml("w", &steps)]});
    let mut frames = Events::open(api.request("POST", "/api/scopes/acme/workflow/draft-run").json(&draft));
    let waiting = next(&mut frames, "aevatar.workflow.waiting_signal");
    assert_eq!((&waiting["signalName"], &waiting["timeoutMs"]), (&json!("go"), &json!(600_000)));
    let run = waiting["runId"].as_str().unwrap();
    let send =
        |prefix: &str, verb: &str, body: Value| post(&api, &format!("/api/scopes/{prefix}/runs/{run}:{verb}"), &body);

    assert_eq!([send("default", "stop", json!({})).0, send("acme", "pause", json!({})).0], [404, 404]);
    assert_eq!(
        send("acme", "signal", json!({"signalName": "default", "stepId": "two", "payload": "early"})).1["stepId"],
        "two"
    );
    let held = next(&mut frames, "aevatar.workflow.signal.buffered");
    assert!(held["payload"] == "early" && held["receivedAtUnixTimeMs"].is_string(), "{held}");
    assert_eq!(send("acme/services/any", "signal", json!({"signalName": "go"})).1["signalName"], "go");
    assert_eq!(next(&mut frames, ASKS)["content"], "early");
    assert_eq!(send("acme", "stop", json!({"reason": "enough"})).1["reason"], "enough");
    assert_eq!(next(&mut frames, "stepFinished")["stepName"], "gate");
    assert_eq!(next(&mut frames, "runStopped"), json!({"runId": run, "reason": "enough"}));
    assert_eq!((outline(frames), send("acme", "stop", json!({})).0), ("stateSnapshot".into(), 200));
}

#[test]
fn a_run_outlives_its_client_and_its_server() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, "paid".into())));
    workspace.connect(&shop);
    let (mut server, api) = workspace.serve();
    let steps = format!("{GATE}, {{ id: pay, type: http_post, parameters: {{ connector: shop }} }}");
    let request = json!({"prompt": "x", "workflowYaml": yaml("w", &steps), "metadata": {"connector.http.authorization": "Bearer mine"}});
    let run = next(&mut chat(&api, &request), ASKS)["runId"].take();
    let mut other = inline(&api, GATE);
    next(&mut other, ASKS);
    server.terminate();
    assert_eq!(next(&mut other, "runError")["code"], "EXECUTION_FAILED");

    let (_server, api) = workspace.serve();
    assert_eq!(command(&api, "resume", &run, json!({"stepId": "gate", "approved": true})).0, 200);
    until("the run's end", || (actor(&api, &run)["completionStatus"] == 1).then_some(()));
    assert_eq!(shop.seen()[0].header("authorization"), Some("Bearer mine"));

    // Whoever runs it again has their own grants, and not those of the operator who sent it.
    let user = api.with_token(json!({"role": "user"}));
    let mut again = chat(&user, &json!({"prompt": "x", "agentId": run}));
    command(&user, "resume", &next(&mut again, ASKS)["runId"], json!({"stepId": "gate", "approved": true}));
    assert_eq!((&next(&mut again, "runError")["code"], shop.seen().len()), (&json!("WORKFLOW_FAILED"), 1));
}
