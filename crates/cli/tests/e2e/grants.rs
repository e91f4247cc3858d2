//! No route gives a workflow a connector, or an author's operations, that a person has not allowed it.

use serde_json::{Value, json};

use crate::harness::{Api, Upstream, Workspace, each};

const POST: &str = "{ id: post, type: http_post, parameters: { connector: shop } }";
const MOCKED: &str = "- { input: x, output: paid, mocks: { connectors: { shop: paid } } }";

fn with_shop() -> (Workspace, Upstream) {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, "paid".into())));
    workspace.connect(&shop);
    (workspace, shop)
}

fn draft(api: &Api, name: &str, step: &str, cases: &str) {
    let files = json!({"workflow.yaml": format!("name: {name}\nsteps: [{step}]"), "cases.yaml": cases});
    assert_eq!(api.ok("workflow_compile", json!({"flowName": name, "sourceFiles": files}))["diagnostics"], json!([]));
}

fn inline(api: &Api, steps: &[&str], intent: &str) -> Value {
    let yamls: Vec<String> =
        steps.iter().enumerate().map(|(index, step)| format!("name: w{index}\nsteps: [{step}]")).collect();
    api.ok("start_run", json!({"workflowYamls": yamls, "intent": intent}))["run"].take()
}

#[test]
fn an_author_can_test_a_new_connector_but_neither_run_nor_promote_it() {
    let (workspace, shop) = with_shop();
    let (_server, api) = workspace.serve();
    let (author, pay) = (api.with_token(json!({"role": "author"})), json!({"flowName": "pay"}));
    draft(&author, "pay", POST, MOCKED);
    assert_eq!(author.ok("workflow_test", pay.clone())["passed"], 1);
    let dry = author.ok("workflow_execute", json!({"flowName": "pay", "intent": "x", "dryRun": true}));
    assert_eq!(
        (&dry["run"]["lastError"]["code"], &dry["effects"][0]["kind"]),
        (&json!("UNMOCKED_EFFECT"), &json!("connector"))
    );
    assert_eq!(
        author.ok("workflow_execute", json!({"flowName": "pay", "intent": "x"}))["run"]["lastError"]["code"],
        "GRANT_DENIED"
    );
    assert_eq!(each(&author.ok("workflow_promote", pay.clone())["reasons"], "code"), json!(["NEW_GRANTS"]));
    assert!(shop.seen().is_empty());

    assert_eq!(api.ok("workflow_promote", pay.clone())["status"], "live");
    draft(&author, "pay", &POST.replace("post,", "again,").replace("http_again", "http_post"), MOCKED);
    assert_eq!(author.ok("workflow_promote", pay)["status"], "live");
    assert_eq!(author.flow("pay", "x")["output"], "paid");
}

#[test]
fn inline_yaml_gets_only_the_connectors_that_are_listed_for_it() {
    let (workspace, shop) = with_shop();
    let call = "{ id: call, type: workflow_call, parameters: { workflow: w1 } }";
    let (mut server, api) = workspace.serve();
    let user = api.with_token(json!({"role": "user"}));
    assert_eq!(inline(&user, &[call, POST], "x")["lastError"]["code"], "GRANT_DENIED");
    assert_eq!(
        inline(&user, &["{ id: a, type: tool_call, parameters: { tool: script_list } }"], "{}")["lastError"]["code"],
        "GRANT_DENIED"
    );
    assert!(shop.seen().is_empty());
    assert_eq!(inline(&api, &[call, POST], "x")["output"], "paid");

    server.terminate();
    workspace.write("toolwright.toml", "[inline]\nconnectors = ['Shop']");
    let (_server, api) = workspace.serve();
    assert_eq!(inline(&api.with_token(json!({"role": "user"})), &[call, POST], "x")["output"], "paid");
}

#[test]
fn a_dynamic_workflow_gets_no_more_than_the_run_holds() {
    let (workspace, shop) = with_shop();
    workspace.workflow("become", "- { id: go, type: dynamic_workflow }");
    let (_server, api) = workspace.serve();
    assert_eq!(
        api.flow("become", &format!("```yaml\nname: x\nsteps: [{POST}]\n```"))["lastError"]["code"],
        "GRANT_DENIED"
    );
    assert!(shop.seen().is_empty());
}

#[test]
fn inline_yaml_cannot_stand_in_for_what_an_approved_workflow_calls() {
    let (workspace, shop) = with_shop();
    workspace.workflow(
        "approved",
        &format!("- {{ id: call, type: workflow_call, next: '', parameters: {{ workflow: w1 }} }}\n- {POST}"),
    );
    let (_server, api) = workspace.serve();
    let run = inline(
        &api.with_token(json!({"role": "user"})),
        &["{ id: a, type: workflow_call, parameters: { workflow: approved } }", POST],
        "x",
    );
    assert_eq!(run["lastError"]["code"], "NOT_FOUND");
    assert!(shop.seen().is_empty());
}

#[test]
fn a_file_that_an_agent_may_have_written_cannot_grant_itself_a_connector() {
    let (workspace, shop) = with_shop();
    workspace.workflow("pay", &format!("- {POST}"));
    let (mut mcp, flow) = (workspace.mcp("mcp ."), json!({"flowName": "pay", "intent": "x"}));
    assert_eq!(mcp.call("flow", &flow)["error"]["code"], "NOT_FOUND");
    assert!(shop.seen().is_empty());
    workspace.json("promote pay@1", 0);
    assert_eq!(mcp.call("flow", &flow)["run"]["output"], "paid");
}
