//! A package's run, with scripted slices in place of its JavaScript.

use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_machine::{Effect, Input, RunState};
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::{Asked, Function, HostCall, Slice};
use toolwright_model::graph::Graph;
use toolwright_model::identity::AgentExecutor;
use toolwright_model::journal::{Event, Message, Record};
use toolwright_model::package::Export;
use toolwright_model::wait::{Subject, Wait};
use toolwright_model::{ContentHash, Error, ErrorCode, Limits, Result};

use crate::Run;
use crate::resuming::through_json;

const WORKFLOW: &str = "workflow: { name: test, entry: first, stages: {
    first: { stage: '@stages/first', on: { done: { target: second } } },
    second: { stage: '@stages/second', on: { success: { end: true } } } } }";
const FIRST: &str = "stage: { name: first, state: { schema: '@schemas/a', initialize: '@initializers/a' }, entry: judge, steps: {
    judge: { type: agent, agent: '@agents/a', llm: review, outputSchema: '@schemas/a', tools: ['@tools/a'], on: { done: { target: work } } },
    work: { type: code, code: '@codes/a', on: { done: { end: true } } } } }";
const SECOND: &str =
    "stage: { name: second, state: { schema: '@schemas/a', initialize: '@initializers/a' }, entry: work, steps: {
    work: { type: code, code: '@codes/a', on: { done: { target: say } } },
    say: { type: assign, parameters: { value: '${state.told}' }, save: said, on: { success: { end: true } } } } }";

fn graph() -> Graph {
    let documents = [
        ("workflow.yaml", WORKFLOW),
        ("stages/first.yaml", FIRST),
        ("stages/second.yaml", SECOND),
        ("agents/a.md", "---\nname: a\ndescription: A.\n---\nWork."),
    ];
    let modules = ["schemas/a.ts", "initializers/a.ts", "tools/a.ts", "codes/a.ts"].map(|module| (module, ""));
    let files = documents.into_iter().chain(modules).map(|(name, text)| (name.into(), text.into())).collect();
    let compiled = toolwright_compile::workflow(&files, &Limits::default());
    let graph = compiled.output.unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics)).graph;
    let tool = json!({"id": "look", "description": "", "inputSchema": {"type": "object"}, "outputSchema": {}});
    let program = json!({"hash": ContentHash::of(""), "entry": "", "modules": {}});
    let linked = json!({"program": program, "tools": {"tools/a.ts:default": tool}, "outputSchemas": {}});
    Graph { package: Some(Arc::new(serde_json::from_value(linked).unwrap())), ..graph }
}

fn blank() -> Run {
    Run::of_steps("- { id: unused }", "go")
}

fn started(executor: AgentExecutor) -> Run {
    let mut start = blank().state.start;
    (start.heritage.agent_executor, start.grants.project) = (executor, true);
    resumed(&[Record { at: Default::default(), event: Event::RunStarted(Box::new(start)) }])
}

fn resumed(prefix: &[Record]) -> Run {
    let state = RunState::restore(None, prefix.iter().map(through_json)).unwrap();
    Run { graph: graph(), now: state.updated_at, state, journal: prefix.to_vec(), ..blank() }
}

fn storage(operation: &str) -> EffectRequest {
    EffectRequest::Storage(json!({"operation": operation}))
}

fn project(operation: &str) -> EffectRequest {
    EffectRequest::Project(json!({"operation": operation}))
}

fn question() -> EffectRequest {
    EffectRequest::Answer(Box::new(Wait::of(Subject::Confirmation)))
}

fn asking(requests: impl IntoIterator<Item = EffectRequest>) -> Slice {
    let calls = requests.into_iter().map(|request| HostCall { request, deadline: None }).collect();
    Slice { state: None, asked: Asked { calls, dropped: Vec::new() }, result: None }
}

fn ending(result: Result<Value>) -> Slice {
    Slice { result: Some(result), ..asking([]) }
}

/// A function's next slice follows from its history alone, as a replay's does.
fn next_slice(state: &RunState, effect: &Effect, function: &Function) -> Slice {
    let (first_state, turns) = state.history(effect.id).unwrap();
    let writing = |field: &str, value: Value, slice: Slice| {
        let mut state: Value = serde_json::from_str(first_state.as_deref().unwrap_or("{}")).unwrap();
        state[field] = value;
        Slice { state: Some(Some(state.to_string().into())), ..slice }
    };
    let told = Value::from_iter(turns.iter().map(|turn| turn.answer.call));
    match (function, turns.len()) {
        (Function::Initializer(_), _) => writing("long", "折".repeat(300).into(), ending(Ok(Value::Null))),
        (Function::Save { field, output }, _) => writing(field, (**output).into(), ending(Ok(Value::Null))),
        (Function::Answer { answer, .. }, _) if answer == "done" => ending(Ok(answer.clone())),
        (Function::Answer { .. }, _) => ending(Err(Error::new(ErrorCode::AgentOutputInvalid, "no"))),
        (Function::Tool { .. }, 0) => asking([project("read")]),
        (Function::Tool { .. }, _) => writing("looked", told, ending(Ok(json!("seen")))),
        (Function::Code(_), 0) => writing("told", told, asking([storage("commit"), project("write"), project("run")])),
        (Function::Code(_), 1 | 2) => asking([]),
        (Function::Code(_), 3) => asking([question()]),
        (Function::Code(_), _) => writing("told", told, ending(Ok(json!("done")))),
        (Function::Write(_), _) => unreachable!("only a script asks for that"),
    }
}

/// Either executor calls the Tool, gives a wrong answer, and mends it. Of several host calls, the last is answered first.
fn next_input(state: &RunState) -> Input {
    let effect = state.outstanding_effects().filter(|effect| !effect.is_blocked()).last().unwrap();
    let result = match (&effect.request, effect.id.sequence) {
        (EffectRequest::Function(function), _) => {
            return Input::Ran(effect.id, next_slice(state, effect, function), Vec::new());
        }
        _ if effect.id.host_call.is_some() => json!(effect.id.to_string()),
        (EffectRequest::Ai { .. }, 0) => {
            json!({"toolCalls": [{"id": "1", "name": "look", "tool": "look", "arguments": {}}]})
        }
        (EffectRequest::Ai { .. }, turn) => json!({"text": if turn == 2 { "wrong" } else { "done" }}),
        (_, 0) => json!({"claimId": "me", "move": "claim"}),
        (_, 1) => json!({"claimId": "me", "move": "call_tool", "toolCallId": "1", "toolId": "look", "input": {}}),
        (_, turn) => json!({"claimId": "me", "move": "complete", "result": if turn == 3 { "wrong" } else { "done" }}),
    };
    Input::Settled(effect.id, Ok(result))
}

fn play_until(run: &mut Run, has_arrived: impl Fn(&RunState) -> bool) {
    while !has_arrived(&run.proceed().state) {
        assert!(run.feed(next_input(&run.state)));
    }
}

/// A run whose one outstanding effect is such a function, which has not begun.
fn at(is_wanted: fn(&Function) -> bool) -> (Run, Effect) {
    let mut run = started(AgentExecutor::Service);
    let is_it = |effect: &Effect| matches!(&effect.request, EffectRequest::Function(function) if is_wanted(function));
    play_until(&mut run, |state| state.outstanding_effects().any(is_it));
    let effect = run.outstanding().remove(0);
    (run, effect)
}

fn is_code(function: &Function) -> bool {
    *function == Function::Code(Export::new("codes/a.ts", "default"))
}

#[test]
fn a_journal_cut_after_any_event_resumes_to_the_same_journal() {
    for executor in [AgentExecutor::Service, AgentExecutor::McpClient] {
        let mut whole = started(executor);
        play_until(&mut whole, |state| state.ending.is_some());
        let output = json!({"long": "折".repeat(300), "told": [2, 1, 0, 3], "said": "[2,1,0,3]"}).to_string();
        assert_eq!((whole.finish(), whole.path()), (Ok(output), "judge work work say".into()));
        for cut in 1..=whole.journal.len() {
            let mut rest = resumed(&whole.journal[..cut]);
            assert_eq!(through_json(&rest.state), rest.state, "a snapshot after event {cut}");
            play_until(&mut rest, |state| state.ending.is_some());
            assert_eq!((&rest.journal, &rest.state), (&whole.journal, &whole.state), "after event {cut}");
        }
    }
}

#[test]
fn a_function_gets_only_what_its_kind_may_have_whatever_its_worker_asks() {
    let verdicts = |is_wanted| {
        let (mut run, effect) = at(is_wanted);
        let tool = EffectRequest::Tool { name: "any".into(), input: Value::Null };
        let requests = [
            storage("listRecords"),
            project("write"),
            project("run"),
            storage("commit"),
            question(),
            question(),
            storage("commit"),
            tool,
        ];
        run.feed(Input::Ran(effect.id, asking(requests), Vec::new()));
        let Event::FunctionRan { slice, .. } = &run.journal.last().unwrap().event else { panic!("no slice") };
        let refusal = |index| slice.refusals.iter().find(|(refused, _)| *refused == index);
        assert_eq!(run.outstanding().len(), 9 - slice.refusals.len());
        [0, 1, 2, 3, 4, 5, 6, 7]
            .map(|index| refusal(index).map_or("ok".into(), |(_, error)| error.code.to_string()))
            .join(" ")
    };
    assert_eq!(
        verdicts(is_code),
        "ok ok GRANT_DENIED ok ok STEP_INTERACTION_INVALID EXECUTION_OWNERSHIP_LOST GRANT_DENIED"
    );
    let forbidden = |count| vec!["FORBIDDEN"; count].join(" ");
    assert_eq!(
        verdicts(|function| matches!(function, Function::Tool { .. })),
        format!("ok ok GRANT_DENIED {} GRANT_DENIED", forbidden(4))
    );
    assert_eq!(verdicts(|function| matches!(function, Function::Initializer(_))), forbidden(8));
    assert_eq!(verdicts(|function| matches!(function, Function::Answer { .. })), forbidden(8));
}

#[test]
fn a_write_under_an_open_question_fails_the_step_and_leaves_the_state() {
    let (mut run, effect) = at(is_code);
    run.feed(Input::Ran(effect.id, asking([question(), storage("listRecords")]), Vec::new()));
    run.feed(next_input(&run.state));
    run.feed(Input::Ran(effect.id, Slice { state: Some(Some("{}".into())), ..asking([]) }, Vec::new()));
    let error = run.finish().unwrap_err();
    assert_eq!(
        (&error.code, &error.report.state.as_ref().unwrap()["looked"]),
        (&ErrorCode::StageStateInactive, &json!([0]))
    );
}

#[test]
fn a_slice_that_comes_after_a_return_or_a_cancellation_is_ignored() {
    let (_, effect) = at(is_code);
    let returned = Input::Ran(effect.id, ending(Ok(json!("done"))), Vec::new());
    for end in [returned, Input::Message(Message::Cancel { reason: "stop".into() })] {
        let (mut run, _) = at(is_code);
        assert!(run.feed(end));
        assert!(!run.proceed().feed(Input::Ran(effect.id, asking([storage("commit")]), Vec::new())));
    }
}
