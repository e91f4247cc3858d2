//! No route gives a script a grant, or a way to a tool, that no person has approved.

use serde_json::{Value, json};

use crate::harness::{Api, Upstream, Workspace, each, script, tool};

const CALL: &str = "{ id: a, type: tool_call, parameters: { tool: pay, arguments: {} } }";

fn shop() -> Upstream {
    Upstream::new(|_| (200, "paid".into()))
}

fn paying(id: &str, shop: &Upstream, fields: &str) -> String {
    let body = format!("return (await fetch('{}/pay')).text();", shop.url);
    script(id, &body, &format!("grants: {{ http: ['{}'] }}, {fields}", shop.host()))
}

fn author(api: &Api) -> Api {
    api.with_token(json!({"role": "author"}))
}

/// A status, or else an error's code.
fn execute(api: &Api, id: &str) -> Value {
    let (_, mut reply) = api.post("script_execute", json!({"scriptId": id}));
    let found = [reply["run"]["status"].take(), reply["error"]["code"].take(), reply["output"].take()];
    found.into_iter().find(|found| !found.is_null()).unwrap()
}

#[test]
fn a_draft_waits_for_a_person_unless_all_of_its_grants_have_been_approved() {
    let (shop, other, (_server, api)) = (shop(), shop(), Workspace::new().into_server());
    let author = author(&api);
    author.compile("pay", &paying("pay", &shop, "approval: { sandbox: 'never' }"));
    assert_eq!(execute(&author, "pay"), "waiting");
    assert!(shop.seen().is_empty());

    api.release("pay", &paying("pay", &shop, ""));
    author.compile("pay", &paying("pay", &shop, "whenToUse: 'Now.'"));
    assert_eq!(execute(&author, "pay"), "paid");
    author.compile("pay", &paying("pay", &other, ""));
    assert_eq!(execute(&author, "pay"), "waiting");
    author.compile("copy", &paying("copy", &shop, ""));
    assert_eq!(execute(&author, "copy"), "waiting");
    assert_eq!((shop.seen().len(), other.seen().len()), (1, 0));
}

#[test]
fn a_draft_keeps_the_oversight_of_its_live_revision() {
    let (shop, (_server, api)) = (shop(), Workspace::new().into_server());
    let author = author(&api);
    let overseen = ["destructive: true", "approval: { live: 'always' }", "approval: { sandbox: 'always' }"];
    for (index, fields) in overseen.into_iter().enumerate() {
        let id = format!("pay{index}");
        api.release(&id, &paying(&id, &shop, fields));
        author.compile(&id, &paying("renamed", &shop, "approval: { live: 'never', sandbox: 'auto' }"));
        assert_eq!(execute(&author, &id), "waiting", "{fields}");
    }
    api.release("pay", &paying("pay", &shop, "callers: ['refund']"));
    author.compile("pay", &paying("pay", &shop, ""));
    assert_eq!(execute(&author, "pay"), "FORBIDDEN");
    assert!(shop.seen().is_empty());
}

#[test]
fn a_case_reaches_nothing_even_through_a_live_tool() {
    let (shop, (_server, api)) = (shop(), Workspace::new().into_server());
    api.release("pay", &paying("pay", &shop, ""));
    let example = "examples: [{ input: {}, output: 'paid' }]";
    api.compile("own", &paying("own", &shop, example));
    api.compile(
        "via",
        &script("via", "return access.callTool('pay');", &format!("grants: {{ tools: ['pay'] }}, {example}")),
    );
    for id in ["own", "via"] {
        let report = author(&api).ok("script_test", json!({"scriptId": id}));
        assert_eq!(report["cases"][0]["error"]["code"], "UNMOCKED_EFFECT");
    }
    assert!(shop.seen().is_empty());
}

#[test]
fn a_nested_call_has_its_own_grants_and_not_its_callers() {
    let (shop, (_server, api)) = (shop(), Workspace::new().into_server());
    api.release("inner", &script("inner", &format!("await fetch('{}');", shop.url), "grants: { publish: ['x'] }"));
    let grants = format!("grants: {{ http: ['{}'], tools: ['inner', 'script_list'] }}", shop.host());
    let body =
        "return Promise.all(['inner', 'script_list'].map((name) => access.callTool(name).catch((e) => e.code)));";
    api.release("outer", &script("outer", body, &grants));
    assert_eq!(api.call("outer"), json!(["GRANT_DENIED", "GRANT_DENIED"]));
    assert!(shop.seen().is_empty());
}

#[test]
fn a_call_waits_for_its_approval_however_it_is_reached() {
    let (shop, workspace) = (shop(), Workspace::new());
    workspace.write("scripts/pay.ts", paying("pay", &shop, "destructive: true"));
    workspace.write("scripts/via.ts", script("via", "return access.callTool('pay');", "grants: { tools: ['pay'] }"));
    workspace.workflow("step", &format!("- {CALL}"));
    workspace.workflow("talk", "- { id: a, type: llm_call }");
    let _model = workspace.model(&[json!(["pay", {}]), json!("Done")]);
    let (mut server, api) = workspace.serve();
    let inline = json!({"workflowYamls": [format!("name: x\nsteps: [{CALL}]")], "intent": "x"});
    let runs = [
        api.ok("tool_call", json!({"name": "via"}))["run"].take(),
        api.ok("start_run", inline)["run"].take(),
        api.flow("step", "x"),
        api.flow("talk", "x"),
    ];
    assert_eq!(json!(runs.clone().map(|run| run["pendingAction"]["kind"].clone())), json!(vec!["approval"; 4]));
    server.crash();

    let (_server, api) = workspace.serve();
    assert!(shop.seen().is_empty());
    for (run, approved) in runs.iter().zip([true, false, true, true]) {
        api.ok("approval_decide", json!({"id": run["pendingAction"]["id"], "approved": approved}));
    }
    let ended = json!(runs.map(|run| api.ended(&run)));
    assert_eq!(each(&ended, "output"), json!(["paid", null, "paid", "Done"]));
    assert_eq!((&ended[1]["lastError"]["code"], shop.seen().len()), (&json!("APPROVAL_DENIED"), 3));
}

#[test]
fn only_the_released_steps_of_a_caller_reach_a_guarded_tool() {
    let (shop, workspace) = (shop(), Workspace::new());
    workspace.write("scripts/pay.ts", paying("pay", &shop, "callers: ['direct', 'dynamic', 'talk', 'via']"));
    workspace.write("scripts/via.ts", script("via", "return access.callTool('pay');", "grants: { tools: ['pay'] }"));
    workspace
        .write("scripts/other.ts", script("other", "return access.callTool('pay');", "grants: { tools: ['pay'] }"));
    workspace.workflow("direct", &format!("- {CALL}"));
    workspace.workflow("dynamic", "- { id: a, type: dynamic_workflow }");
    workspace.workflow("talk", "- { id: a, type: llm_call, role: clerk }\nroles: [{ id: clerk, tools: [tool_call] }]");
    let model = workspace.model(&[json!(["tool_call", {"name": "pay"}]), json!("Done")]);
    let (_server, api) = workspace.serve();
    let (author, yaml) = (author(&api), format!("name: direct\nsteps: [{CALL}]"));

    assert_eq!(author.refusal("tool_call", json!({"name": "other"})), "403 FORBIDDEN");
    author.ok("workflow_compile", json!({"flowName": "direct", "sourceFiles": {"workflow.yaml": yaml}}));
    let refused = json!([
        author.ok("workflow_execute", json!({"flowName": "direct", "intent": "x"}))["run"],
        author.ok("start_run", json!({"workflowYamls": [yaml], "intent": "x"}))["run"],
        author.flow("dynamic", &format!("```yaml\n{yaml}\n```")),
    ]);
    assert_eq!(each(&each(&refused, "lastError"), "code"), json!(vec!["FORBIDDEN"; 3]));
    author.flow("talk", "x");
    assert!(model.seen()[1].body.contains("FORBIDDEN"));
    author.compile("via", &tool("via", "0", "grants: { tools: ['pay'] }"));
    assert_eq!(execute(&author, "via"), "waiting");
    assert!(shop.seen().is_empty());

    assert_eq!(json!([author.flow("direct", "x")["output"], author.call("via")]), json!(["paid", "paid"]));
}
