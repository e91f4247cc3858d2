//! What only a person may let through.

use serde_json::{Value, json};

use crate::harness::{Api, Process, Workspace, each, tool};

/// The tool `one`, with a case that it passes. `result` tells its revisions apart, given an `n`.
fn one(result: u32, fields: &str) -> String {
    tool("one", &format!("n ? {result} : 1"), &format!("examples: [{{ input: {{}}, output: 1 }}], {fields}"))
}

fn with_author(workspace: &Workspace) -> (Process, Api, Api) {
    let (server, operator) = workspace.serve();
    let author = operator.with_token(json!({"role": "author"}));
    (server, operator, author)
}

/// As in "pending_approval NEW_GRANTS", with only the reasons that stand in its way.
fn outcome(promotion: &Value) -> String {
    let reasons = promotion["reasons"].as_array().unwrap().iter().filter(|reason| reason["severity"] == "error");
    let words = [&promotion["status"]].into_iter().chain(reasons.map(|reason| &reason["code"]));
    words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn decision(pending: &Value, approved: bool) -> Value {
    json!({"id": pending["approvalId"], "approved": approved, "reason": "my reason"})
}

fn live_revision(api: &Api) -> Value {
    api.ok("script_status", json!({"scriptId": "s"}))["liveRevision"].take()
}

#[test]
fn each_risky_change_is_left_to_a_person() {
    let workspace = Workspace::new();
    let (_server, operator, author) = with_author(&workspace);
    let always = "approval: { live: 'always' }";
    for (live, next, expected) in [
        ("", always, "live"),
        (always, "", "pending_approval LOOSER_APPROVAL"),
        (always, "id: 'renamed'", "pending_approval LOOSER_APPROVAL BREAKING_SCHEMA"),
        ("approval: { sandbox: 'always' }", always, "pending_approval LOOSER_APPROVAL"),
        ("callers: ['a', 'b']", "callers: ['A']", "live"),
        ("callers: ['a']", "callers: ['a', 'b']", "pending_approval LOOSER_APPROVAL"),
        ("callers: ['a']", "", "pending_approval LOOSER_APPROVAL"),
        ("destructive: true", "destructive: true", "pending_approval SENSITIVE_CHANGE"),
        ("destructive: true", always, "pending_approval LOOSER_APPROVAL SENSITIVE_CHANGE"),
        ("", "destructive: true, examples: []", "refused NO_CASES SENSITIVE_CHANGE"),
    ] {
        assert_eq!(outcome(&operator.release("s", &one(1, live))), "live");
        assert_eq!(outcome(&author.release("s", &one(2, next))), expected, "from {{{live}}} to {{{next}}}");
    }
}

#[test]
fn an_author_cannot_become_one_of_a_tools_callers_unseen() {
    let workspace = Workspace::new();
    let (_server, operator, author) = with_author(&workspace);
    operator.release("refund", &tool("refund", "1", "callers: ['S']"));
    assert_eq!(outcome(&author.release("s", &one(1, ""))), "pending_approval SENSITIVE_CHANGE");
}

#[test]
fn a_pending_promotion_outlives_a_crash_and_is_decided_once_by_an_operator_of_its_scope() {
    let workspace = Workspace::new();
    let (mut server, _, author) = with_author(&workspace);
    let pending = author.release("s", &one(1, "destructive: true"));
    assert_eq!(author.release("s", &one(1, "destructive: true")), pending);
    server.crash();

    let (_server, operator, author) = with_author(&workspace);
    let stranger = operator.with_token(json!({"role": "operator", "scope": "other"}));
    assert_eq!(author.refusal("approval_decide", decision(&pending, true)), "403 FORBIDDEN");
    assert_eq!(stranger.refusal("approval_decide", decision(&pending, true)), "404 NOT_FOUND");
    assert!(operator.mcp_call("approval_decide", &decision(&pending, true).to_string()).contains("FORBIDDEN"));
    assert_eq!(each(&workspace.json("approvals list", 0)["approvals"], "kind"), json!(["promotion"]));
    let id = pending["approvalId"].as_str().unwrap();
    let shown = workspace.cli(&format!("approvals show {id}")).stdout;
    assert!(shown.contains("SENSITIVE_CHANGE") && shown.contains("defineTool("), "{shown}");
    assert_eq!(live_revision(&author), Value::Null);

    let command = pending["hint"].as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(workspace.json(command.strip_prefix("toolwright ").unwrap(), 0)["promotion"]["status"], "live");
    assert_eq!(operator.refusal("approval_decide", decision(&pending, false)), "409 CONFLICT");
    let history = author.ok("script_status", json!({"scriptId": "s"}))["history"].take();
    assert_eq!(each(&history, "action"), json!(["promote", "approve", "propose", "compile"]));
}

#[test]
fn an_author_can_read_why_a_promotion_was_rejected() {
    let workspace = Workspace::new();
    let (_server, operator, author) = with_author(&workspace);
    let pending = author.release("s", &one(1, "destructive: true"));
    let rejected = operator.ok("approval_decide", decision(&pending, false));
    assert_eq!(outcome(&rejected["promotion"]), "refused SENSITIVE_CHANGE REJECTED");
    assert_eq!(author.ok("script_status", json!({"scriptId": "s"}))["history"][0]["reason"], "my reason");
    assert_eq!(operator.refusal("approval_decide", decision(&pending, true)), "409 CONFLICT");
    assert_eq!(live_revision(&author), Value::Null);
}

#[test]
fn an_approval_lapses_with_any_release_and_holds_only_for_what_was_shown() {
    let workspace = Workspace::new();
    let (_server, operator, author) = with_author(&workspace);
    author.release("s", &one(1, "approval: { live: 'always' }"));
    let lapsed = author.release("s", &one(2, ""));
    author.release("s", &one(3, "approval: { live: 'always' }"));
    author.ok("script_rollback", json!({"scriptId": "s"}));
    assert_eq!(operator.ok("approval_list", json!({}))["approvals"], json!([]));
    assert_eq!(operator.refusal("approval_decide", decision(&lapsed, true)), "409 CONFLICT");

    let pending = author.release("s", &one(2, ""));
    operator.release("refund", &tool("refund", "1", "callers: ['s']"));
    assert_eq!(operator.refusal("approval_decide", decision(&pending, true)), "409 CONFLICT");
    assert_eq!(live_revision(&author), 1);
    assert_eq!(author.release("s", &one(2, ""))["approvalId"], pending["approvalId"]);
    operator.ok("approval_decide", decision(&pending, true));
    assert_eq!(live_revision(&author), 2);
}

#[test]
fn the_review_setting_says_how_much_a_person_sees() {
    for (review, expected) in [
        (
            "always",
            [
                "pending_approval REVIEW",
                "pending_approval SENSITIVE_CHANGE REVIEW",
                "pending_approval NEW_GRANTS REVIEW",
            ],
        ),
        ("never", ["live", "live", "pending_approval NEW_GRANTS"]),
    ] {
        let workspace = Workspace::new();
        workspace.write("toolwright.toml", format!("[release]\nreview = '{review}'"));
        let (_server, operator, author) = with_author(&workspace);
        let [plain, destructive] =
            ["", "destructive: true"].map(|fields| outcome(&author.release("s", &one(1, fields))));
        let workflow = "{ name: w, steps: [{ id: a, type: connector_call, parameters: { connector: shop } }] }";
        let files = json!({"workflow.yaml": workflow, "cases.yaml": "- { input: x, output: y, mocks: { connectors: { shop: y } } }"});
        author.ok("workflow_compile", json!({"flowName": "w", "sourceFiles": files}));
        assert_eq!([plain, destructive, outcome(&author.ok("workflow_promote", json!({"flowName": "w"})))], expected);
        assert_eq!(outcome(&operator.ok("workflow_promote", json!({"flowName": "w"}))), "live");
    }
}

#[test]
fn a_file_that_loosens_approval_unseen_waits_and_counts_as_loaded_once_approved() {
    let workspace = Workspace::new();
    workspace.write("scripts/s.ts", one(1, "approval: { live: 'always' }"));
    workspace.json("push --promote", 0);
    workspace.write("scripts/s.ts", one(2, ""));
    let mut agent = workspace.mcp("mcp .");
    let waiting = workspace.json("approvals list", 0)["approvals"][0].take();
    assert_eq!(each(&waiting["reasons"], "code"), json!(["LOOSER_APPROVAL"]));
    workspace.json(&format!("approvals approve {}", waiting["id"].as_str().unwrap()), 0);
    agent.call("script_compile", json!({"scriptId": "s", "sourceFiles": {"index.ts": one(3, "")}}));
    agent.call("script_promote", json!({"scriptId": "s"}));
    drop(agent);
    assert_eq!(workspace.mcp("mcp .").call("one", r#"{"n": 1}"#), json!({"result": 3}));
}

#[test]
fn a_waiting_call_is_decided_by_an_operator_and_by_no_other_route() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[mcp]\nrelay_confirmations = true");
    let (_server, operator, author) = with_author(&workspace);
    operator.release("s", &one(2, "destructive: true"));
    let run = author.ok("tool_call", json!({"name": "one", "input": {"n": "7"}}))["run"].take();
    let (run_id, id) = (&run["runId"], &run["pendingAction"]["id"]);
    for api in [&author, &operator] {
        let answer = json!({"runId": run_id, "actionId": id, "answer": {"isConfirmed": true}});
        assert_eq!(api.refusal("answer_ask", answer), "403 FORBIDDEN");
        assert_eq!(
            api.refusal("resume_run", json!({"runId": run_id, "stepId": "call", "approved": true})),
            "403 FORBIDDEN"
        );
        api.post("signal_run", json!({"runId": run_id, "signalName": "default", "stepId": "call", "waitMs": 0}));
    }
    let (yes, no) = (json!({"id": id, "approved": true}), json!({"id": id, "approved": false, "reason": "not today"}));
    assert_eq!(author.refusal("approval_decide", &yes), "403 FORBIDDEN");
    assert_eq!(
        operator.with_token(json!({"role": "operator", "scope": "other"})).refusal("approval_decide", &yes),
        "404 NOT_FOUND"
    );
    let listed = operator.ok("approval_list", json!({}))["approvals"][0].take();
    assert_eq!(
        json!(["id", "kind", "tool", "revision", "input"].map(|key| &listed[key])),
        json!([id, "call", "one", 1, {"n": 7}])
    );

    let error = operator.ok("approval_decide", no)["run"]["lastError"].take();
    assert!(error["code"] == "APPROVAL_DENIED" && error["message"].as_str().unwrap().ends_with("not today"), "{error}");
    assert_eq!(operator.refusal("approval_decide", &yes), "404 NOT_FOUND");
    let retried = author.ok("retry_run", json!({"runId": run_id}))["run"].take();
    assert_eq!(retried["pendingAction"]["kind"], "approval");
    author.ok("cancel_run", json!({"runId": retried["runId"]}));
    assert_eq!(operator.ok("approval_list", json!({}))["approvals"], json!([]));
}

#[test]
fn deciding_a_call_at_the_command_line_carries_on_the_run_at_the_top() {
    let workspace = Workspace::new();
    workspace.write("scripts/s.ts", one(2, "destructive: true"));
    workspace.workflow("inner", "- { id: a, type: tool_call, parameters: { tool: one, arguments: { n: 7 } } }");
    workspace.workflow("outer", "- { id: a, type: workflow_call, parameters: { workflow: inner } }");
    for (verb, status) in [("reject", "failed"), ("approve", "completed")] {
        let left = workspace.cli("run . --workflow outer");
        let command = left.stderr.lines().find(|line| line.contains(&format!("approvals {verb}"))).unwrap();
        let id = command.split_whitespace().nth(3).unwrap();
        assert!(workspace.cli(&format!("approvals show {id}")).stdout.contains(r#""n": 7"#));
        let run = workspace.json(&format!("approvals {verb} {id}"), 0)["run"].take();
        assert_eq!(json!([left.status, run["flowName"], run["status"]]), json!([3, "outer", status]));
    }
}
