//! Questions, confirmations, signals and secrets, over the operations.

use serde_json::{Value, json};

use crate::harness::{Upstream, Workspace, each, race, until};

fn answer(run: &Value, action: &Value, answer: Value) -> Value {
    json!({"runId": run["runId"], "actionId": action["id"], "answer": answer})
}

fn says(action: &Value, text: &str) -> Value {
    json!([{"questionId": action["request"][0]["id"], "isSkipped": false, "answer": text}])
}

#[test]
fn a_question_takes_only_a_valid_answer_and_only_the_first() {
    let workspace = Workspace::new();
    workspace.workflow("ask", "- { id: q, type: human_input, parameters: { prompt: 'Name?', variable: name } }");
    let (_server, api) = workspace.serve();
    let run = api.flow("ask", "hello");
    let action = &run["pendingAction"];
    assert_eq!((&run["status"], &action["kind"]), (&json!("waiting"), &json!("user_ask_questions")));
    assert_eq!(
        action["request"],
        json!([{"id": "name", "question": "Name?", "isSkippable": false, "description": "hello"}])
    );

    for bad in
        [says(action, " "), json!({"isConfirmed": true}), json!([{"questionId": "name", "isSkipped": true}]), json!([])]
    {
        assert_eq!(api.refusal("answer_ask", answer(&run, action, bad)), "400 INVALID_REQUEST");
    }
    let statuses = race(8, |index| api.post("answer_ask", answer(&run, action, says(action, &index.to_string()))).0);
    let winner = statuses.iter().position(|status| *status == 200).unwrap();
    assert_eq!(statuses.iter().filter(|status| **status == 409).count(), 7);
    assert_eq!(api.ended(&run)["output"], winner.to_string());
}

#[test]
fn the_waits_of_called_workflows_are_answered_through_the_top_run_in_any_order() {
    let workspace = Workspace::new();
    workspace.workflow(
        "top",
        "- { id: each, type: foreach, parameters: { sub_step_type: workflow_call, sub_param_workflow: ask } }",
    );
    workspace.workflow("ask", "- { id: q, type: human_input, parameters: { prompt: '${input}' } }");
    let (_server, api) = workspace.serve();
    let mut run = api.flow("top", "a --- b --- c");
    for left in [2, 1, 0] {
        let action = run["pendingActions"][left].clone();
        let text = action["request"][0]["question"].as_str().unwrap().to_uppercase();
        run = api.ok("answer_ask", answer(&run, &action, says(&action, &text)))["run"].take();
        assert_eq!(run["pendingActions"].as_array().unwrap().len(), left);
    }
    assert_eq!(run["output"], "A\n---\nB\n---\nC");
}

#[test]
fn an_agent_never_confirms_for_a_person() {
    let workspace = Workspace::new();
    workspace.workflow("gate", "- { id: g, type: human_approval }");
    let (_server, api) = workspace.serve();
    let run = api.flow("gate", "ship");
    let yes = answer(&run, &run["pendingAction"], json!({"isConfirmed": true}));
    let author = api.with_token(json!({"role": "author"}));

    assert_eq!(author.refusal("answer_ask", &yes), "403 FORBIDDEN");
    assert_eq!(
        author.refusal("resume_run", json!({"runId": run["runId"], "stepId": "g", "approved": true})),
        "403 FORBIDDEN"
    );
    let posing = author
        .request("POST", "/api/v1/answer_ask")
        .header("Toolwright-Role", "user")
        .header("Toolwright-Source", "cli");
    assert_eq!(posing.body(yes.to_string()).send().unwrap().status(), 403);
    assert!(api.mcp_call("answer_ask", &yes.to_string()).contains("FORBIDDEN"));
    assert_eq!(workspace.mcp("mcp --role user").call("answer_ask", &yes)["error"]["code"], "FORBIDDEN");
    assert_eq!(api.with_token(json!({"role": "user"})).ok("answer_ask", yes)["run"]["output"], "ship");
}

#[test]
fn an_operator_may_trust_an_agent_to_relay_confirmations() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[mcp]\nrelay_confirmations = true");
    workspace.workflow("gate", "- { id: g, type: human_approval }");
    let mut mcp = workspace.mcp("mcp .");
    let run = mcp.call("flow", json!({"flowName": "gate", "intent": "ship"}))["run"].take();
    assert_eq!(
        mcp.call("answer_ask", answer(&run, &run["pendingAction"], json!({"isConfirmed": true})))["run"]["status"],
        "completed"
    );
}

#[test]
fn only_a_named_approver_may_answer_and_is_recorded() {
    let workspace = Workspace::new();
    workspace.workflow("gate", "- { id: g, type: human_approval, parameters: { approvers: [finance] } }");
    let (_server, api) = workspace.serve();
    let run = api.flow("gate", "pay");
    let no = answer(&run, &run["pendingAction"], json!({"isConfirmed": false, "feedback": "too much"}));
    assert_eq!(api.with_token(json!({"role": "user", "label": "sales"})).refusal("answer_ask", &no), "403 FORBIDDEN");
    let rejected = api.with_token(json!({"role": "user", "label": "finance"})).ok("answer_ask", no);
    assert_eq!(rejected["run"]["lastError"]["message"], "step `g` was rejected by user finance: too much");
}

#[test]
fn a_signal_needs_one_waiting_step_unless_it_names_its_step() {
    let workspace = Workspace::new();
    workspace.workflow("two", "- { id: p, type: parallel, parameters: { parallel_count: 2, sub_step_type: wait_signal, sub_param_signal_name: go } }\n- { id: last, type: wait_signal, signal_name: done }");
    let (_server, api) = workspace.serve();
    let run = api.flow("two", "x");
    let signal = |name: &str, step: Option<&str>| json!({"runId": run["runId"], "signalName": name, "stepId": step, "payload": {"from": step}});
    assert_eq!(each(&run["pendingActions"], "kind"), json!(["signal", "signal"]));
    assert_eq!(
        [api.refusal("signal_run", signal("go", None)), api.refusal("signal_run", signal("done", None))],
        ["409 CONFLICT"; 2]
    );
    api.ok("signal_run", signal("done", Some("last")));
    api.ok("signal_run", signal("GO", Some("p_sub_1")));
    assert_eq!(api.ok("signal_run", signal("go", None))["run"]["output"], r#"{"from":"last"}"#);
}

#[test]
fn a_secret_reaches_the_connector_and_nothing_else() {
    const SECRET: &str = "hunter2\"-correct-horse";
    let (workspace, shop) = (Workspace::new(), Upstream::new(|request| (200, request.body.clone())));
    workspace.connect(&shop);
    workspace.workflow(
        "login",
        r#"- { id: key, type: secure_input, variable: key }
- { id: pause, type: wait_signal }
- { id: send, type: secure_connector_call, parameters: { connector: shop, stdin_template: '{"key": "[[secure_json:key]]"}' } }"#,
    );
    let (mut server, api) = workspace.serve();
    let run = api.flow("login", "x");
    api.ok("answer_ask", answer(&run, &run["pendingAction"], says(&run["pendingAction"], SECRET)));
    server.crash();

    let (_server, api) = workspace.serve();
    assert_eq!(
        api.ok("signal_run", json!({"runId": run["runId"], "signalName": "default"}))["run"]["output"],
        r#"{"key": "[redacted]"}"#
    );
    assert_eq!(shop.seen()[0].json(), json!({"key": SECRET}));
    for file in std::fs::read_dir(workspace.path(".toolwright")).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!bytes.windows(13).any(|window| window == b"correct-horse"));
    }
}

#[test]
fn a_workflow_with_a_tool_key_is_listed_checked_and_called_as_a_tool() {
    let workspace = Workspace::new();
    workspace.workflow(
        "refund",
        "- { id: big, type: conditional, parameters: { condition: '${gt(run.json.amount, 100)}' }, branches: { true: gate, false: say } }
- { id: gate, type: human_approval }
- { id: say, type: assign, parameters: { value: 'Refunded ${run.json.amount}' } }
tool: { id: refund_order, description: Refund an order., inputSchema: { type: object, properties: { amount: { type: number } }, required: [amount] } }",
    );
    workspace.workflow(
        "caller",
        "- { id: call, type: tool_call, parameters: { tool: refund_order, arguments: { amount: '${input}' } } }",
    );
    let (_server, api) = workspace.serve();
    let call = |amount: Value| json!({"name": "refund_order", "input": {"amount": amount}});
    assert_eq!(each(&api.ok("tool_search", json!({"query": "refund"}))["tools"], "name"), json!(["refund_order"]));
    assert_eq!(api.ok("tool_call", call(json!("5")))["output"], "Refunded 5");
    assert_eq!(api.post("tool_call", call(json!("five"))).1["error"]["issues"][0]["path"], "amount");
    assert_eq!(api.ok("tool_call", call(json!(500)))["run"]["status"], "waiting");

    let waiting = workspace.mcp("mcp").call("refund_order", json!({"amount": 500}))["error"].take();
    assert_eq!((&waiting["code"], waiting["runId"].is_string()), (&json!("WAITING"), true));
    let run = api.flow("caller", "700");
    assert_eq!(
        api.ok("answer_ask", answer(&run, &run["pendingAction"], json!({"isConfirmed": true})))["run"]["output"],
        "Refunded 700"
    );
}

#[test]
fn a_wait_two_levels_down_shows_while_its_sibling_sleeps() {
    let workspace = Workspace::new();
    workspace.workflow("top", "- { id: call, type: workflow_call, parameters: { workflow: middle } }");
    workspace.workflow(
        "middle",
        "- { id: each, type: foreach, parameters: { sub_step_type: workflow_call, sub_param_workflow: '${input}' } }",
    );
    workspace.workflow("ask", "- { id: gate, type: human_approval }");
    workspace.workflow("slow", "- { id: nap, type: delay, duration_ms: 200000 }");
    let (_server, api) = workspace.serve();
    let run = api.flow("top", "ask --- slow");
    assert_eq!((&run["status"], each(&run["pendingActions"], "flowName")), (&json!("waiting"), json!(["ask"])));
}

#[test]
fn an_early_signal_reaches_a_step_of_a_called_workflow() {
    let workspace = Workspace::new();
    workspace.workflow(
        "top",
        "- { id: first, type: wait_signal }\n- { id: call, type: workflow_call, parameters: { workflow: child } }",
    );
    workspace.workflow("child", "- { id: later, type: wait_signal, signal_name: go }");
    let (_server, api) = workspace.serve();
    let run = api.flow("top", "x");
    api.ok("signal_run", json!({"runId": run["runId"], "signalName": "go", "stepId": "later", "payload": "early"}));
    assert_eq!(api.ok("signal_run", json!({"runId": run["runId"], "signalName": "default"}))["run"]["output"], "early");
}

#[test]
fn a_deadline_that_passes_with_no_server_takes_effect_when_the_run_is_next_waited_for() {
    let workspace = Workspace::new();
    workspace.workflow("ask", "- { id: q, type: human_input, timeout: 3, on_timeout: skip }");
    let (mut server, api) = workspace.serve();
    let wait = format!("api get_run {}", json!({"runId": api.launch("ask", "unanswered")["runId"], "waitMs": 30_000}));
    server.crash();
    assert_eq!(until("the deadline", || workspace.json(&wait, 0)["run"].get("output").cloned()), "unanswered");
}
