//! What a script can do with each of its grants, for real and in a case.

use serde_json::{Value, json};

use crate::harness::{Api, Upstream, Workspace, each, hang, script, tool, until};

const COUNTER: &str = "import { defineBehavior } from 'toolwright';\nimport * as z from 'zod';
    export default defineBehavior({ stateSchema: z.number(), initial: 0, events: { seen: z.number() },
      apply: (sum, event) => sum + event.data,
      readModel: { id: 'sums', description: 'Sums.', schema: z.object({ sum: z.number() }), project: (sum) => ({ sum }) },
      commands: [{ id: 'add', description: 'Add.', inputSchema: z.object({ n: z.number() }), key: () => 'all',
        handle: ({ n }) => [{ type: 'seen', data: n }] }],
      subscriptions: { counted: { key: () => 'all', handle: ({ n }) => [{ type: 'seen', data: n }] } } });";

fn sum(api: &Api) -> Value {
    api.ok("readmodel_query", json!({"id": "sums", "key": "all"}))["rows"][0]["data"]["sum"].clone()
}

fn failure(api: &Api, name: &str) -> Value {
    api.post("tool_call", json!({"name": name})).1["error"].take()
}

fn posting(shop: &Upstream, fields: &str) -> String {
    let body = format!("return (await fetch('{}/pay', {{ method: 'POST' }})).text();", shop.url);
    script("pay", &body, &format!("grants: {{ http: ['{}'] }}, {fields}", shop.host()))
}

#[test]
fn each_capability_names_the_grant_that_it_lacks() {
    let (_server, api) = Workspace::new().into_server();
    let uses = [
        ("fetch('https://example.com/')", "http"),
        ("access.secret('KEY')", "secrets"),
        ("access.askAI('Hi')", "ai"),
        ("access.callTool('other')", "tools"),
        ("access.readModels.get('sums', 'all')", "readModels"),
        ("access.publish('counted', 1)", "publish"),
        ("access.createAgent('say', 'x')", "workflows"),
        ("access.upsertScript('x', {})", "evolve"),
        ("access.storage.getRecord('x')", "storage"),
        ("access.project.read('x')", "project"),
    ];
    for held in ["", "grants: { tools: ['else'], publish: ['else'] }"] {
        for (expression, grant) in uses {
            api.release("try", &script("try", &format!("return await {expression};"), held));
            let error = failure(&api, "try");
            assert_eq!(error["code"], "GRANT_DENIED", "{expression}: {error}");
            assert!(format!("{}{}", error["message"], error["hint"]).contains(grant), "{error}");
        }
    }
}

#[test]
fn a_script_asks_a_model_for_text_or_for_a_value() {
    let workspace = Workspace::new();
    let model = workspace.model(&[json!("Hello"), json!("```json\n{\"score\": 4}\n```"), json!("no idea")]);
    let (_server, api) = workspace.serve();
    let rate = "access.askAI('Rate it', { schema: z.object({ score: z.int() }) })";
    let body = format!("return [await access.askAI('Greet'), await {rate}, await {rate}.catch(() => 'unfit')];");
    api.release("ask", &script("ask", &body, "grants: { ai: true }"));
    assert_eq!(api.call("ask"), json!(["Hello", {"score": 4}, "unfit"]));
    assert_eq!(model.seen()[0].json()["messages"], json!([{"role": "user", "content": "Greet"}]));
    assert_eq!(model.seen()[0].json().get("tools"), None);
}

#[test]
fn a_script_calls_tools_and_workflows_to_a_limited_depth() {
    let workspace = Workspace::new();
    workspace.write(
        "workflows/say.yaml",
        "name: say\ntool: { id: say, description: Say., inputSchema: { type: object } }\n\
         steps: [{ id: a, type: assign, parameters: { value: said } }]",
    );
    let (_server, api) = workspace.serve();
    api.release("double", &tool("double", "2 * n", ""));
    let body = "return Promise.all([access.callTool('double', { n: '4' }), access.callTool('say'),
        access.callTool('double', { n: 'x' }).catch((error) => error.code)]);";
    api.release("outer", &script("outer", body, "grants: { tools: ['double', 'say'] }"));
    assert_eq!(api.call("outer"), json!([8, "said", "INVALID_REQUEST"]));

    api.release("again", &script("again", "return access.callTool('again');", "grants: { tools: ['again'] }"));
    let error = failure(&api, "again");
    assert_eq!(error["code"], "LIMIT_EXCEEDED");
    assert!(error["message"].as_str().unwrap().contains("call_depth"), "{error}");
}

#[test]
fn scripts_and_emit_steps_share_one_stream_of_events() {
    let workspace = Workspace::new();
    workspace.workflow("tell", "- { id: a, type: emit, parameters: { event_type: counted } }");
    let (_server, api) = workspace.serve();
    api.release("counter", COUNTER);
    api.release(
        "tell_too",
        &script("tell_too", "access.publish('counted', { n: 1 });", "grants: { publish: ['counted'] }"),
    );
    api.call("tell_too");
    assert_eq!(api.flow("tell", r#"{"n": 10}"#)["status"], "completed");
    until("both events", || (sum(&api) == 11).then_some(()));

    let body =
        "await access.callTool('add', { n: 100 }); return access.readModels.query('sums', { where: { sum: 111 } });";
    api.release("peek", &script("peek", body, "grants: { tools: ['add'], readModels: ['sums'] }"));
    assert_eq!(api.call("peek"), json!({"rows": [{"key": "all", "stateVersion": 3, "data": {"sum": 111}}]}));
}

#[test]
fn runs_that_start_each_other_end_at_the_hop_limit() {
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[limits]\nhops = 3");
    workspace.write(
        "scripts/spawn.ts",
        script("spawn", "return access.createAgent('again', {});", "grants: { workflows: ['again'] }"),
    );
    workspace.workflow("again", "- { id: a, type: tool_call, parameters: { tool: spawn } }");
    let (_server, api) = workspace.serve();
    let second = api.ended(&json!({"runId": api.call("spawn")}))["output"].take();
    let third = api.ended(&json!({"runId": second}))["output"].take();
    assert_eq!(api.ended(&json!({"runId": third}))["lastError"]["code"], "LIMIT_EXCEEDED");
    assert_eq!(each(&api.ok("list_runs", json!({}))["runs"], "flowName"), json!(["again", "again", "again"]));
}

#[test]
fn a_script_that_writes_scripts_goes_through_every_gate() {
    let (_server, api) = Workspace::new().into_server();
    let sources = json!([
        tool("made", "7", "examples: [{ input: {}, output: 7 }]"),
        tool("made", "8", "examples: [{ input: {}, output: 7 }]"),
        tool("made", "7", "examples: [{ input: {}, output: 7 }], grants: { http: ['example.com'] }"),
    ]);
    let body = format!(
        "const statuses = []; for (const source of {sources}) {{
           const {{ revision }} = await access.upsertScript('made', {{ 'index.ts': source }});
           statuses.push((await access.proposeEvolution('made', revision)).status);
         }} return statuses;"
    );
    api.release("maker", &script("maker", &body, "grants: { evolve: true }"));
    assert_eq!(api.call("maker"), json!(["live", "refused", "pending_approval"]));
    assert_eq!(api.ok("tool_call", json!({"name": "made"}))["revision"], 1);
}

#[test]
fn a_request_that_a_crash_cut_short_is_sent_again_only_if_that_is_safe() {
    for (fields, requests, ending) in [("idempotent: true", 2, "completed"), ("", 1, "failed")] {
        let shop = Upstream::new(|request| if request.number == 0 { hang() } else { (200, "paid".into()) });
        let workspace = Workspace::new();
        workspace.write("scripts/pay.ts", posting(&shop, fields));
        workspace
            .workflow("buy", "- { id: a, type: tool_call, parameters: { tool: pay }, retry: { max_attempts: 3 } }");
        let (mut server, api) = workspace.serve();
        let run = api.launch("buy", "{}");
        until("the request", || shop.seen().pop());
        server.crash();

        let (_server, api) = workspace.serve();
        let (run, seen) = (api.ended(&run), shop.seen());
        assert_eq!(json!([seen.len(), run["status"]]), json!([requests, ending]), "{run}");
        assert!(seen.iter().all(|request| request.header("idempotency-key") == seen[0].header("idempotency-key")));
        assert!(run["output"] == "paid" || run["lastError"]["code"] == "EFFECT_UNKNOWN");
    }
}

#[test]
fn a_call_with_an_idempotency_key_happens_once() {
    let shop = Upstream::new(|request| (200, format!("paid {}", request.number)));
    let workspace = Workspace::new();
    workspace.write("scripts/pay.ts", posting(&shop, ""));
    workspace.write("scripts/dice.ts", tool("dice", "Math.random()", ""));
    let (mut server, api) = workspace.serve();
    let calls = ["pay", "dice"].map(|name| json!({"name": name, "input": {"n": 1}, "idempotencyKey": "k"}));
    let first = calls.clone().map(|call| crate::harness::race(4, |_| api.ok("tool_call", call.clone())));
    server.crash();

    let (_server, api) = workspace.serve();
    assert_eq!(calls.map(|call| vec![api.ok("tool_call", call); 4]), first);
    assert_eq!(
        api.refusal("tool_call", json!({"name": "pay", "input": {"n": 2}, "idempotencyKey": "k"})),
        "409 CONFLICT"
    );
    assert_eq!(api.ok("tool_call", json!({"name": "pay", "idempotencyKey": "other"}))["output"], "paid 1");
    assert_eq!(api.ok("list_runs", json!({}))["runs"], json!([]));
}

#[test]
fn a_failure_after_a_request_has_its_report_and_is_counted_once() {
    let shop = Upstream::new(|_| (200, "not json".into()));
    let (_server, api) = Workspace::new().into_server();
    let body = format!(
        "console.log('asking');\nconst text = await (await fetch('{}')).text();\nthrow new Error(text);",
        shop.url
    );
    api.release("get", &script("get", &body, &format!("grants: {{ http: ['{}'] }}", shop.host())));
    let error = failure(&api, "get");
    assert_eq!(
        json!([
            error["code"],
            error["entry"],
            error["revision"],
            error["stack"][0]["line"],
            error["logs"][0]["message"]
        ]),
        json!(["TOOL_EXECUTION_FAILED", "get", 1, 6, "asking"])
    );
    let status = api.ok("script_status", json!({"scriptId": "get"}));
    assert_eq!(json!([status["revisions"][0]["calls"], status["revisions"][0]["failures"]]), json!([1, 1]));
    assert_eq!(status["recentFailures"][0]["error"]["code"], "TOOL_EXECUTION_FAILED");
}

#[test]
fn a_dry_run_lists_its_effects_and_stops_at_the_first_with_no_mock() {
    let shop = Upstream::new(|_| (200, "paid".into()));
    let (_server, api) = Workspace::new().into_server();
    api.compile("pay", &posting(&shop, "approval: { sandbox: 'always' }"));
    let url = format!("{}/pay", shop.url);
    let stopped = api.ok("script_execute", json!({"scriptId": "pay", "dryRun": true}));
    assert_eq!(
        json!([stopped["stopped"]["code"], stopped["effects"][0]["request"]["url"]]),
        json!(["UNMOCKED_EFFECT", url])
    );
    let mocks = json!({"http": [{"url": url, "body": "mocked"}]});
    assert_eq!(
        api.ok("script_execute", json!({"scriptId": "pay", "dryRun": true, "mocks": mocks}))["output"],
        "mocked"
    );
    assert!(shop.seen().is_empty());
}
