//! What each kind of package function is given, and what it may end with.

use serde_json::{Value, json};
use toolwright_model::function::Function;
use toolwright_model::{Error, ErrorCode};

use crate::fixture::Fixture;
use crate::stage::export;

/// A host that fails every call with the code that it was given as an id or a path.
fn refuse(request: &Value) -> Result<Value, Error> {
    let code = request["id"].as_str().or(request["path"].as_str()).expect("the call names a code");
    Err(Error::new(ErrorCode::from(code.to_owned()), "the host says no"))
}

#[tokio::test]
async fn an_initializer_gets_a_frozen_context_and_its_result_is_parsed() {
    let source = "export const schema = z.looseObject({ tries: z.number().default(0) });
        export const subject = async (...all) => ({ ...all[0], frozen: Object.isFrozen(all[0]), given: all.length });";
    let played = Fixture::new().staged(Function::Initializer(export("subject")), source).await.play().await;
    let state = json!({
        "runId": "RUN-1", "flowName": "triage", "stageName": "sort", "intent": " Sort it ",
        "frozen": true, "given": 1, "tries": 0,
    });
    assert_eq!((played.result, played.writes), (Ok(Value::Null), vec![Some(state)]));
}

#[tokio::test]
async fn any_failure_of_an_initializer_has_one_code_and_shows_its_cause() {
    let (fixture, mut report) = (Fixture::new(), String::new());
    for body in
        ["return { n: 'one' };", "", "throw new LoomError('RUN_STOPPED', 'no');", "throw new ToolError('NO', 'no');"]
    {
        let source =
            format!("export const schema = z.object({{ n: z.number() }});\nexport function subject() {{ {body} }}");
        let played = fixture.staged(Function::Initializer(export("subject")), &source).await.play().await;
        report += &format!("{body}\n=> {}\n\n", played.error());
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn code_is_given_null_and_no_this_and_is_never_recovered() {
    let prologue = "subject.recover = () => ({ outcome: 'recovered' });";
    let code = Fixture::new().code(prologue, "await sleep(1); return { outcome: ` ${input} ${this} ` };").await;
    assert_eq!(code.play().await.result, Ok(json!(" null undefined ")));
}

#[tokio::test]
async fn code_that_fails_shows_why_and_keeps_only_some_codes() {
    let (fixture, mut report) = (Fixture::new(), String::new());
    for body in [
        "return;",
        "return 'done';",
        "return { outcome: '' };",
        "return { outcome: 'done', extra: undefined };",
        "input.title;",
        "z.number().parse('one');",
        "throw new LoomError('RUN_STOPPED', 'enough');",
        "throw new LoomError('MY_OWN', 'outer', { cause: new LoomError('STAGE_STATE_INVALID', 'inner') });",
        "throw new LoomError('BUSY', 'made up', { retryable: true });",
        "throw new LoomError('EFFECT_UNKNOWN', 'made up');",
        "throw Object.assign(new Error('not a LoomError'), { code: 'RUN_STOPPED' });",
        "await storage.getRecordById('STORAGE_ERROR');",
        "await storage.getRecordById('UNMOCKED_EFFECT');",
        "await project.remove('EFFECT_UNKNOWN');",
        "await project.read('NOT_FOUND');",
        "await state.create({});",
        "await new Promise(() => {});",
    ] {
        let played = fixture.code("", body).await.play_against(refuse).await;
        assert!(played.result.as_ref().is_err_and(|error| !error.retryable && !error.report.deliberate));
        report += &format!("{body}\n=> {}\n\n", played.error());
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn a_tool_error_is_deliberate() {
    let error = Fixture::new().code("", "throw new ToolError('BUSY', 'later');").await.play().await.result.unwrap_err();
    assert_eq!((error.code, error.retryable, error.report.deliberate), (ErrorCode::Busy, false, true));
}

#[tokio::test]
async fn each_of_a_tools_parsers_runs_once() {
    let fields = "inputSchema: z.string().transform(async (it) => it + ' in'),
        outputSchema: z.string().transform(async (it) => [it + ' out']),
        execute(input) { return `${input} ${this.id}`; }";
    let played = Fixture::new().package_tool(fields, json!("raw")).await.play().await;
    assert_eq!(played.result, Ok(json!(["raw in tool out"])));
}

#[tokio::test]
async fn a_tools_rejected_input_lists_its_issues() {
    let fields = "inputSchema: z.object({ n: z.number() }), execute: (_, { state }) => state.clear()";
    for input in [json!({ "n": "one" }), json!({ "n": 9_007_199_254_740_993_u64 })] {
        let played = Fixture::new().package_tool(fields, input).await.play().await;
        let error = played.result.unwrap_err();
        assert_eq!((error.code, &*error.details.issues[0].path), (ErrorCode::InvalidRequest, "n"));
        assert_eq!(played.writes, [None]);
    }
}

#[tokio::test]
async fn a_tool_fails_with_a_run_code_among_its_causes_and_cannot_catch_a_capabilitys_failure() {
    let (fixture, mut report) = (Fixture::new(), String::new());
    let wrapped = |times| {
        format!(
            "execute() {{ let cause = new LoomError('STAGE_STATE_INVALID', 'root'); \
             for (let i = 0; i < {times}; i++) cause = new Error(i, {{ cause }}); throw cause; }}"
        )
    };
    for fields in [
        &wrapped(7),
        &wrapped(8),
        "execute() {}",
        "execute: () => ({ absent: undefined })",
        "outputSchema: z.number(), execute: () => 'one'",
        "inputSchema: z.any().refine(() => null.field), execute: () => 1",
        "execute() { throw new LoomError('INVALID_REQUEST', 'not about the input'); }",
        "execute: (_, { storage }) => codeOf(() => storage.getRecordById('INVALID_REQUEST'))",
        "execute: (_, { project }) => codeOf(() => project.read('NOT_FOUND'))",
        "execute: (_, { state }) => state.create({}).catch(() => { throw new Error('another'); })",
        "execute: (_, { state }) => state.create({}).catch((cause) => { throw new Error('around', { cause }); })",
    ] {
        let played = fixture.package_tool(fields, Value::Null).await.play_against(refuse).await;
        report += &format!("{fields}\n=> {}\n\n", played.error());
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn an_answer_is_parsed_down_to_its_outcome() {
    let fixture = Fixture::new();
    let source = "export const subject = z.object({ score: z.number() })
        .transform(async ({ score }) => (score > 0 ? { outcome: `scored ${score}` } : { score }));";
    let judge = async |answer| fixture.staged(Function::Answer { schema: export("subject"), answer }, source).await;
    assert_eq!(judge(json!({ "score": 2 })).await.play().await.result, Ok(json!("scored 2")));
    assert_eq!(judge(json!({ "score": 0 })).await.play().await.code(), "STEP_RESULT_INVALID");
    let error = judge(json!({})).await.play().await.error();
    assert!(error.starts_with("AGENT_OUTPUT_INVALID: the answer does not fit `outputSchema`: score: "), "{error}");
}

#[tokio::test]
async fn an_output_is_saved_as_json_if_the_schema_takes_that_and_else_as_text() {
    let fixture = Fixture::new();
    let save = async |schema: &str, field: &str, output: &str| {
        let function = Function::Save { field: field.into(), output: output.into() };
        fixture.staged(function, &format!("export const schema = {schema};")).await.play().await
    };
    for (schema, field, output, saved) in [
        ("z.any()", "it", " [1, 2] ", json!([1, 2])),
        ("z.any()", "it", "plain", json!("plain")),
        ("z.any()", "it", "[12345678901234567890]", json!("[12345678901234567890]")),
        ("z.any()", "__proto__", r#"{"a":1}"#, json!({ "a": 1 })),
        ("z.looseObject({ it: z.string() })", "it", "42", json!("42")),
    ] {
        let played = save(schema, field, output).await;
        assert_eq!((played.result, played.writes), (Ok(Value::Null), vec![Some(json!({ "n": 0, field: saved }))]));
    }
    let refused = save("z.object({ it: z.object({ id: z.string() }) })", "it", "{}").await.error();
    assert!(refused.starts_with("STAGE_STATE_INVALID: ") && refused.contains("it.id: "), "{refused}");
}
