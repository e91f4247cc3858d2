//! What grants add to `access`, in scripts and in packages.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolwright_model::call::{CallApproval, Handler};
use toolwright_model::function::{Function, StateOperation};
use toolwright_model::{Error, ErrorCode, Revision};
use toolwright_sandbox::Subject;

use crate::fixture::{Fixture, diagnostics_of, tool_with};
use crate::stage::{Staged, stage};

const EVERY_GRANT: &str = "http: ['*.example.com', '${vars.HOST}:${vars.PORT}'], secrets: ['KEY'], ai: true, \
    tools: ['look_up'], readModels: ['accounts'], publish: ['order.paid'], workflows: ['Triage'], evolve: true, \
    storage: true, project: true, commands: true";

#[tokio::test]
async fn every_grant_reaches_the_contract() {
    let source = tool_with(&format!("inputSchema: z.any(), execute() {{}}, grants: {{ {EVERY_GRANT} }}"));
    let expected = json!({
        "http": ["${vars.HOST}:${vars.PORT}", "*.example.com"], "secrets": ["KEY"], "ai": true, "tools": ["look_up"],
        "readModels": ["accounts"], "publish": ["order.paid"], "workflows": ["Triage"], "evolve": true,
        "storage": true, "project": true, "commands": true,
    });
    assert_eq!(json!(Fixture::new().contract(&source).await.grants), expected);
}

#[tokio::test]
async fn every_bad_grant_is_reported_at_its_own_line() {
    let fields = "inputSchema: z.any(), execute() {}, grants: {
http: ['https://example.com/a',
  '*',
  '${vars.HOST'],
secrets: ['sk-live 1',
  7],
tools: true,
ai: ['default'],
readmodels: ['a'],
publish: ['order.*'],
}";
    let sources = [tool_with(fields), tool_with("inputSchema: z.any(), execute() {}, grants: ['http']")];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn each_capability_is_one_host_call() {
    let body = "return [
        access.secret('KEY'),
        await access.askAI('Why?', { role: 'judge' }),
        await access.callTool('look_up', { id: 1 }),
        (await access.readModels.get('accounts', 7)) === undefined,
        await access.readModels.query('accounts', { where: { tier: 'gold' }, limit: undefined }),
        (await access.publish('order.paid', { id: 1 })) === undefined,
        await access.createAgent('triage', { id: 1 }),
        await access.upsertScript('twice', { 'index.ts': '' }),
        await access.proposeEvolution('twice', 2),
        await access.storage.getRecordById('a'), 'commit' in access.storage,
        await access.project.read('a.txt'),
    ];";
    let played = (Fixture::new().granted(EVERY_GRANT, body).await)
        .play_against(|call| {
            Ok(match call["kind"].as_str() {
                Some("ai") => json!({ "text": "Because." }),
                Some("read_model") if call["request"]["key"] == "7" => Value::Null,
                kind => json!(kind.unwrap_or("other")),
            })
        })
        .await;
    assert_eq!(
        played.output(),
        json!([
            "[KEY]",
            "Because.",
            "tool",
            true,
            "read_model",
            true,
            "start",
            "tool",
            "tool",
            "other",
            false,
            "other"
        ])
    );
    let requests: Vec<_> = played.requests().as_array().unwrap().iter().map(Value::to_string).collect();
    assert_snapshot!(requests.join("\n"));
}

#[tokio::test]
async fn a_capability_without_its_grant_names_the_grant_and_asks_for_nothing() {
    let fixture = Fixture::new();
    for (grants, using, needed) in [
        ("", "access.secret('KEY')", r#"secrets: ["NAME"]"#),
        ("secrets: ['A']", "access.secret('toString')", r#"secrets: ["toString"]"#),
        ("", "access.askAI('Why?')", "ai: true"),
        ("tools: ['a']", "access.callTool('b')", r#"tools: ["b"]"#),
        ("readModels: ['a']", "access.readModels.get('b', 'k')", r#"readModels: ["b"]"#),
        ("readModels: ['a']", "access.readModels.query('b')", r#"readModels: ["b"]"#),
        ("publish: ['a']", "access.publish('b')", r#"publish: ["b"]"#),
        ("workflows: ['a']", "access.createAgent('b', '')", r#"workflows: ["b"]"#),
        ("", "access.upsertScript('a', {})", "evolve: true"),
        ("", "access.proposeEvolution('a', 1)", "evolve: true"),
        ("", "access.storage.listRecords({})", "storage: true"),
        ("", "access.project.read('a')", "project: true"),
        ("commands: true", "access.project.read('a')", "project: true"),
        ("project: true", "access.project.run({ command: 'ls' })", "commands: true"),
        ("", "await fetch('http://127.0.0.1:8080/a')", r#"http: ["127.0.0.1:8080"]"#),
    ] {
        let played = fixture.granted(grants, &format!("{using};")).await.play().await;
        let error = played.failure();
        assert_eq!((&error.code, played.requests()), (&ErrorCode::GrantDenied, json!([])), "{using}");
        assert!(error.message.contains(needed) && error.report.stack[0].line == 6, "{}", played.error());
    }
}

#[tokio::test]
async fn an_uncaught_error_from_a_capability_keeps_its_code_and_any_other_does_not() {
    let fixture = Fixture::new();
    let mut refusal = Error::new("SOLD_OUT".to_owned().into(), "None are left.");
    refusal.report.deliberate = true;
    let mut busy = Error::new(ErrorCode::Busy, "too many calls").with_hint("wait");
    busy.report.input = Some(json!("not the caller's"));

    let mut shown = Vec::new();
    for (body, answer) in [
        ("await access.callTool('a');", &refusal),
        ("await sleep(1); await access.callTool('a');", &busy),
        ("await access.callTool('a').catch((cause) => { throw new Error('no luck', { cause }); });", &busy),
        ("throw Object.assign(new Error('made up'), { code: 'BUSY' });", &busy),
        ("await access.callTool('a', { when: new Date(0) });", &busy),
        ("await access.sendTo('a', {});", &busy),
    ] {
        let script = fixture.granted("tools: ['a']", body).await;
        let played = script.play_against(|_| Err(answer.clone())).await;
        let Error { retryable, report, .. } = played.failure();
        assert_eq!(report.input, None);
        shown.push(format!(
            "{body}\n=> {}\n  retryable: {retryable}, deliberate: {}\n",
            played.error(),
            report.deliberate
        ));
    }
    assert_snapshot!(shown.join("\n"));
}

#[tokio::test]
async fn a_models_reply_is_found_in_its_text_and_checked_against_the_schema() {
    let body = "return access.askAI('Rate it.', { schema: z.object({ stars: z.int().transform((n) => n * 2) }) });";
    let script = Fixture::new().granted("ai: true", body).await;
    let reply = async |text: &str| script.play_against(|_| Ok(json!({ "text": text }))).await;
    for text in [r#" {"stars": 2} "#, "Sure:\n```json\n{\"stars\": 2}\n```\nDone."] {
        assert_eq!(reply(text).await.output(), json!({ "stars": 4 }));
    }
    for text in ["Four.", r#"{"stars": "many"}"#] {
        let played = reply(text).await;
        assert_eq!((played.code().as_str(), played.failure().retryable), ("LLM_RESPONSE_INVALID", true));
        let prompt = played.requests()[0]["request"]["prompt"].clone();
        assert!(prompt.as_str().is_some_and(|it| it.starts_with("Rate it.") && it.contains(r#""required":["stars"]"#)));
    }
}

#[tokio::test]
async fn an_event_or_a_run_that_nothing_awaits_still_goes_out() {
    let body = "access.publish('a'); access.createAgent('b'); access.callTool('c'); return 1;";
    let played = Fixture::new().granted("publish: ['a'], workflows: ['b'], tools: ['c']", body).await.play().await;
    let answered: Vec<_> = played.history.iter().map(|turn| turn.answer.call).collect();
    assert_eq!((played.output(), answered, &played.history[0].asked.dropped), (json!(1), vec![0, 1], &vec![2]));
}

#[tokio::test]
async fn a_call_waits_for_approval_once_its_input_has_parsed() {
    let source = tool_with("inputSchema: z.object({ n: z.int() }), execute({ n }) { console.log('ran'); return n; }");
    let fixture = Fixture::new();
    let needing_approval = async |input: Value| -> Staged {
        let mut script = fixture.script(&source, Handler::Tool(None), Value::Null).await;
        let (entry, reasons) = ("wipe".parse().unwrap(), vec!["it is destructive".into()]);
        let approval = CallApproval { entry, revision: Revision(1), tool: None, input: input.clone(), reasons };
        script.invocation.subject =
            Subject::Script { handler: Handler::Tool(None), input, approval: Some(approval.into()) };
        script
    };
    let script = needing_approval(json!({ "n": 3 })).await;
    let approved = script.play_against(|_| Ok(json!({ "approved": true }))).await;
    assert_eq!(approved.output(), 3);
    assert!(approved.requests().to_string().contains("it is destructive"));
    let refused = script.play_against(|_| Ok(json!({ "approved": false }))).await;
    assert_eq!((refused.code().as_str(), refused.logs), ("APPROVAL_DENIED", vec![]));

    for input in [json!({ "n": "x" }), json!({ "n": 9_007_199_254_740_993_u64 })] {
        let played = needing_approval(input).await.play().await;
        assert_eq!((played.code().as_str(), played.requests()), ("INVALID_REQUEST", json!([])));
    }
}

#[tokio::test]
async fn a_script_that_an_agent_calls_writes_the_state_through_the_package() {
    let fixture = Fixture::new();
    let body = "const before = access.state?.value ?? null;
        await access.state?.update({ n: 1 });
        return [before, access.state?.value ?? null];";
    let mut script = fixture.granted("", body).await;
    assert_eq!(script.play().await.output(), json!([null, null]));

    script.invocation.stage = Some(stage(Some(r#"{"n":0}"#)));
    let played = script.play_against(|_| Ok(json!({ "value": { "n": 2 } }))).await;
    assert_eq!((played.output(), &played.writes), (json!([{ "n": 0 }, { "n": 2 }]), &vec![None, None]));
    assert_eq!(played.requests(), json!([{ "kind": "function", "request": { "write": { "update": { "n": 1 } } } }]));

    let schema = "export const schema = z.object({ n: z.int().transform((n) => n * 2) });";
    let write = async |operation| fixture.staged(Function::Write(operation), schema).await.play().await;
    let updated = write(StateOperation::Update(json!({ "n": 1 }))).await;
    assert_eq!((updated.output(), updated.writes), (json!({ "value": { "n": 2 } }), vec![Some(json!({ "n": 2 }))]));
    assert_eq!(write(StateOperation::Clear).await.output(), json!({}));
    assert_eq!(write(StateOperation::Update(json!({}))).await.code(), "STAGE_STATE_INVALID");
    assert_eq!(write(StateOperation::Create(json!({ "n": 1 }))).await.code(), "STAGE_STATE_EXISTS");
}

#[tokio::test]
async fn a_script_cannot_sleep_past_its_time_limit_but_may_wait_on_the_host() {
    let fixture = Fixture::new();
    let sleeper = fixture.granted("", "await sleep(40_000); await sleep(40_000);").await.play().await;
    assert_eq!((sleeper.code().as_str(), sleeper.history.len()), ("LIMIT_EXCEEDED", 1));
    let racer = fixture.granted("tools: ['a']", "return Promise.race([access.callTool('a'), sleep(1e9)]);").await;
    assert_eq!(racer.play_against(|_| Ok(json!("first"))).await.output(), "first");
}

#[tokio::test]
async fn code_and_tools_have_the_grants_of_their_package_and_may_catch_their_errors() {
    let fixture = Fixture::new();
    let work = "[await codeOf(() => access.callTool('a')), await codeOf(() => fetch('https://example.com'))]";
    let mut code = fixture.probe("", &format!("return {work};")).await;
    let mut tool = fixture.package_tool(&format!("execute: async (_, access) => {work}"), json!({})).await;
    assert_eq!(code.play().await.seen(), json!(["GRANT_DENIED", "GRANT_DENIED"]));

    let grants = json!({ "tools": ["a"], "http": ["example.com"] });
    code.invocation.grants = serde_json::from_value(grants).unwrap();
    tool.invocation.grants = code.invocation.grants.clone();
    let busy = |_: &Value| Err(Error::new(ErrorCode::Busy, "not now"));
    assert_eq!(code.play_against(busy).await.seen(), json!(["BUSY", "BUSY"]));
    assert_eq!(tool.play_against(busy).await.output(), json!(["BUSY", "BUSY"]));
}
