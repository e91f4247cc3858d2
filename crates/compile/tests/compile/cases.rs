use insta::assert_snapshot;
use serde_json::json;
use toolwright_compile::{UnlinkedScript, mocks};
use toolwright_model::case::Case;
use toolwright_model::{ErrorCode, Limits};

use crate::{SMALLEST_WORKFLOW, compile, render, sources};

fn script(cases: &str) -> UnlinkedScript {
    toolwright_compile::script(&sources(&[("index.ts", ""), ("cases.yaml", cases)]), &Limits::default())
}

fn show(cases: &[Case]) -> String {
    cases.iter().map(|case| format!("{}\n", json!(case))).collect()
}

#[test]
fn an_empty_file_is_no_cases() {
    for text in ["", "# none yet\n", "[]"] {
        assert_eq!(script(text), UnlinkedScript { entry: Some("index.ts".into()), cases: vec![], diagnostics: vec![] });
    }
}

#[test]
fn the_values_of_a_script_are_typed() {
    assert_snapshot!(show(&script("
- { name: typed, input: [no, 007, 0x10, 0o17, 1.50, .5, inf, '5', TRUE, ~], output: null }
- { error: NOT_ENOUGH, now: 2026-01-01T08:00:00+08:00, effects: [] }").cases), @r#"
    {"name":"typed","input":["no",7,16,15,1.5,0.5,"inf","5",true,null],"output":null}
    {"name":"case 2","input":{},"now":"2026-01-01T00:00:00.000Z","error":"NOT_ENOUGH","effects":[]}
    "#);
}

#[test]
fn the_scalars_of_a_workflow_keep_their_spelling() {
    let cases = "[{ input: 007, output: 1.50 }, { contains: { n: 1.50 }, path: [a, 5] }]";
    let workflow = compile(&[("workflow.yaml", SMALLEST_WORKFLOW), ("cases.yaml", cases)]).output.unwrap();
    assert_snapshot!(show(&workflow.cases), @r#"
    {"name":"case 1","input":"007","output":"1.50"}
    {"name":"case 2","input":"","contains":{"n":1.5},"path":["a","5"]}
    "#);
}

#[test]
fn a_case_must_make_sense() {
    assert_snapshot!(render(&script("- { name: a, input: 1 }
- { name: a, ouptut: 1 }
- { output: 1, error: X, path: [a], now: today }
- { output: [9007199254740993, .nan], command: add }
- { effects: [{ kind: http }, { name: t }], mocks: { http: [] } }
- { output: 1, mocks: { effects: [{ kind: tool }, { kind: tool, result: 1, error: X }, { error: {} }] } }").diagnostics), @"
    cases.yaml:1:3: error[INVALID_CASE]: a case needs one of `output`, `contains`, `error`, `path`, `effects` (write, for example, `output: { discount: 30 }`)
    cases.yaml:2:11: error[INVALID_CASE]: the case on line 1 is already named `a` (give each case a `name` of its own)
    cases.yaml:2:14: error[UNKNOWN_KEY]: unknown key `ouptut` in a case (did you mean `output`?)
    cases.yaml:3:5: error[INVALID_CASE]: a case cannot expect both `error` and `output` (a call that fails has no output: remove one of them)
    cases.yaml:3:26: error[INVALID_CASE]: `path` lists the steps of a workflow, and a script has none (expect an `output`, or use `effects` for the calls that it makes)
    cases.yaml:3:42: error[INVALID_CASE]: `now` must be a time with an offset, such as 2026-01-31T09:00:00Z, but it is `today`
    cases.yaml:4:14: error[INVALID_CASE]: `9007199254740993` is an integer beyond 2^53, which would be rounded (put it in quotes, as text)
    cases.yaml:4:32: error[INVALID_CASE]: `.nan` is not a number that JSON can hold (put it in quotes, as text)
    cases.yaml:5:33: error[UNKNOWN_KEY]: unknown key `name` in an expected effect (the keys are `kind`, `request`)
    cases.yaml:6:35: error[INVALID_CASE]: a mock needs one of `result`, `error` (write, for example, `result: { discount: 30 }`)
    cases.yaml:6:65: error[INVALID_CASE]: a mock cannot have both `result` and `error` (remove one of them)
    cases.yaml:6:88: error[INVALID_CASE]: a mock needs `kind` (write, for example, `kind: tool`)
    cases.yaml:6:97: error[INVALID_CASE]: the `error` of a mock needs `code` (write, for example, `code: UNAVAILABLE`)
    ");
}

#[test]
fn mocks_read_alike_from_a_case_and_from_a_request() {
    let written = json!({
        "tools": { "lookup": { "total": 200, "code": "007" } },
        "effects": [
            { "kind": "tool", "request": { "name": "lookup" }, "error": "UNAVAILABLE" },
            { "kind": "tool", "error": { "code": "NO_STOCK", "message": "sold out" } },
            { "kind": "tool", "result": null },
        ],
    });
    let mocks = mocks(&written).unwrap();
    assert_eq!(script(&format!("- {{ output: 1, mocks: {written} }}")).cases[0].mocks, mocks);
    assert_snapshot!(mocks.iter().map(|mock| format!("{}\n", json!(mock))).collect::<String>(), @r#"
    {"kind":"tool","request":{"name":"lookup"},"reply":{"Err":{"code":"UNAVAILABLE","message":"a mock failed with UNAVAILABLE","retryable":true}},"repeats":false}
    {"kind":"tool","reply":{"Err":{"code":"NO_STOCK","message":"sold out","retryable":false,"deliberate":true}},"repeats":false}
    {"kind":"tool","reply":{"Ok":null},"repeats":false}
    {"kind":"tool","request":{"name":"lookup"},"reply":{"Ok":{"total":200,"code":"007"}},"repeats":true}
    "#);
}

#[test]
fn bad_mocks_in_a_request_are_refused() {
    let error = mocks(&json!({ "tool": {}, "effects": 5 })).unwrap_err();
    assert_eq!((error.code, error.hint.as_deref()), (ErrorCode::InvalidRequest, Some("did you mean `tools`?")));
    assert_snapshot!(error.message, @"invalid mocks: unknown key `tool` in `mocks`; `effects` must be a list, but it is `5`");
}

#[test]
fn a_shorthand_becomes_what_its_effect_answers() {
    let cases = script(
        "- output: 1
  mocks:
    tools: { LookUp: 1 }
    connectors: { CRM: { id: 7 } }
    ai: [4.50, { tool: lookup, arguments: { id: 7 } }, { outcome: true, score: 4 }]
    answers: [blue, { isConfirmed: false, feedback: shorter }, [{ questionId: q, isSkipped: true }], [{ answer: 007 }],
      [{ questionId: size, answer: 12 }, { questionId: note, isSkipped: true }]]
    effects:
      - { kind: ai, request: { role: R }, result: { tool: lookup } }
      - { kind: connector, request: { connector: CRM }, result: ok }
      - { kind: workflow, result: { n: 1 } }
      - { kind: project, request: { operation: read }, result: text }
      - { kind: answer, result: { isConfirmed: true, editedContent: new } }",
    )
    .cases;
    assert_snapshot!(cases[0].mocks.iter().map(|mock| format!("{}\n", json!(mock))).collect::<String>(), @r#"
    {"kind":"ai","request":{"role":"R"},"reply":{"Ok":{"text":"","toolCalls":[{"id":"call_1","name":"lookup","arguments":{},"tool":"lookup"}]}},"repeats":false}
    {"kind":"connector","request":{"connector":"crm"},"reply":{"Ok":{"output":"ok","annotations":{}}},"repeats":false}
    {"kind":"workflow","reply":{"Ok":"{\"n\":1}"},"repeats":false}
    {"kind":"project","request":{"operation":"read"},"reply":{"Ok":"text"},"repeats":false}
    {"kind":"answer","reply":{"Ok":{"approved":true,"editedContent":"new","answer":{"isConfirmed":true,"editedContent":"new"},"by":"a mock"}},"repeats":false}
    {"kind":"tool","request":{"name":"lookup"},"reply":{"Ok":1},"repeats":true}
    {"kind":"connector","request":{"connector":"crm"},"reply":{"Ok":{"output":"{\"id\":7}","annotations":{}}},"repeats":true}
    {"kind":"ai","reply":{"Ok":{"text":"4.50"}},"repeats":false}
    {"kind":"ai","reply":{"Ok":{"text":"","toolCalls":[{"id":"call_2","name":"lookup","arguments":{"id":7},"tool":"lookup"}]}},"repeats":false}
    {"kind":"ai","reply":{"Ok":{"text":"{\"outcome\":\"true\",\"score\":4}"}},"repeats":false}
    {"kind":"answer","reply":{"Ok":{"approved":true,"text":"blue","by":"a mock"}},"repeats":false}
    {"kind":"answer","reply":{"Ok":{"approved":false,"feedback":"shorter","answer":{"isConfirmed":false,"feedback":"shorter"},"by":"a mock"}},"repeats":false}
    {"kind":"answer","reply":{"Ok":{"approved":false,"answer":[{"questionId":"q","isSkipped":true}],"by":"a mock"}},"repeats":false}
    {"kind":"answer","reply":{"Ok":{"approved":true,"text":"007","answer":[{"answer":"007","isSkipped":false}],"by":"a mock"}},"repeats":false}
    {"kind":"answer","reply":{"Ok":{"approved":true,"text":"12","answer":[{"questionId":"size","answer":"12","isSkipped":false},{"questionId":"note","isSkipped":true}],"by":"a mock"}},"repeats":false}
    "#);
}

#[test]
fn a_reply_that_could_be_misread_is_refused() {
    assert_snapshot!(render(&script("- output: 1
  mocks:
    ai: [{ score: 4 }]
    answers: [false, { feedback: x }, [], [{ questionId: q }], [{ answer: a }, { questionId: q, answer: b }]]
    effects: [{ kind: timer, result: 1 }, { kind: storage, result: 1 }]
  effects: [{ kind: storage }, { kind: project }, { kind: function }]").diagnostics), @"
    cases.yaml:3:10: error[INVALID_CASE]: a model's turn is text, `{ tool, arguments }` or an Agent's `{ outcome }` (put a reply that is JSON in quotes)
    cases.yaml:4:15: error[INVALID_CASE]: `false` could be a confirmation or the text of an answer (write `{ isConfirmed: false }`, or put it in quotes)
    cases.yaml:4:22: error[INVALID_CASE]: a confirmation needs `isConfirmed` (write, for example, `isConfirmed: true`)
    cases.yaml:4:39: error[INVALID_CASE]: this list has no answers (write `[{ questionId: user_input, answer: blue }]`, or just the text)
    cases.yaml:4:44: error[INVALID_CASE]: an answer needs `answer` (write, for example, `answer: blue`)
    cases.yaml:4:65: error[INVALID_CASE]: an answer needs `questionId` (write, for example, `questionId: colour`)
    cases.yaml:5:23: error[UNSUPPORTED]: a timer cannot be mocked: a case skips it (remove this mock; the case's own `effects` may expect `timer`)
    cases.yaml:5:51: error[UNSUPPORTED]: Storage cannot be mocked: a case has one of its own (remove this mock; the case's own `effects` may expect `storage`)
    cases.yaml:6:59: error[UNSUPPORTED]: a case has no effects of kind `function` (the kinds are `tool`, `ai`, `connector`, `workflow`, `answer`, `timer`, `storage`, `project`, `http`, `read_model`, `publish`, `start`)
    ");
}

#[test]
fn an_expected_call_names_its_tool_in_lower_case() {
    let cases = script("- effects: [{ kind: tool, request: { name: LookUp } }]").cases;
    assert_eq!(json!(cases[0].effects), json!([{ "kind": "tool", "request": { "name": "lookup" } }]));
}

#[test]
fn a_case_calls_one_handler() {
    let text = "- { command: a, signal: b, events: [] }\n- { subscription: c, key: d, events: [] }";
    assert_snapshot!(render(&script(text).diagnostics), @"
    cases.yaml:1:17: error[INVALID_CASE]: a case cannot have both `command` and `signal` (write a case for each, with the earlier events as `given`)
    cases.yaml:2:22: error[INVALID_CASE]: `key` is only for a `signal` (any other handler finds it in its `input`)
    ");
}

#[test]
fn a_behaviours_case_names_its_command_and_its_events() {
    let text = "- { command: spend, given: [{ type: earned, data: { points: 5 } }, { type: closed }], events: [] }";
    let case = json!(script(text).cases[0]);
    let given = json!([{ "type": "earned", "data": { "points": 5 } }, { "type": "closed", "data": null }]);
    assert_eq!([&case["command"], &case["given"], &case["events"]], [&json!("spend"), &given, &json!([])]);

    let text = "- { command: Spend, given: [{ type: a, points: 1 }, { data: 1 }], error: X, events: [{ type: a }] }";
    assert_snapshot!(render(&script(text).diagnostics), @"
    cases.yaml:1:14: error[INVALID_CASE]: `command` must be the `id` of a command, but it is `Spend`
    cases.yaml:1:40: error[UNKNOWN_KEY]: unknown key `points` in an event (the keys are `type`, `data`)
    cases.yaml:1:53: error[INVALID_CASE]: an event needs `type` (write, for example, `type: earned`)
    cases.yaml:1:77: error[INVALID_CASE]: a case cannot expect both `error` and `events` (a command that fails commits nothing: remove one of them)
    ");
}
