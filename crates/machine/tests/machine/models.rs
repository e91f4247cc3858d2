use serde_json::{Value, json};
use toolwright_model::Result;
use toolwright_model::conversation::ChatMessage;
use toolwright_model::effect::EffectRequest;

use crate::{Run, failure, obliging, run_steps};

fn says(text: impl Into<String>) -> Option<Result<Value>> {
    Some(Ok(json!({"text": text.into()})))
}

/// Replies with one letter for each message that it was shown.
fn counting(_: &EffectRequest, messages: &[ChatMessage]) -> Option<Result<Value>> {
    says(
        messages
            .iter()
            .map(|message| if matches!(message, ChatMessage::User(_)) { 'u' } else { 'a' })
            .collect::<String>(),
    )
}

#[test]
fn a_role_remembers_whole_exchanges_and_nothing_of_other_roles() {
    let yaml = "name: t\nroles: [{ id: a, max_history_messages: 3 }, { id: b }]\nsteps:
        - { id: one, role: a }
        - { id: two, role: b }
        - { id: three, role: a }
        - { id: four, role: a }
        - { id: all, type: assign, parameters: { value: '${one} ${two} ${three} ${four}' } }";
    assert_eq!(Run::new(yaml, "x").in_world(counting).finish().unwrap(), "u u uau uau");
}

#[test]
fn a_tools_result_goes_back_to_the_model() {
    assert_eq!(run_steps("- { id: ask }", "use a tool").unwrap(), r#"it said {"n":1}"#);
}

#[test]
fn every_call_gets_exactly_one_result_even_if_it_fails_or_was_never_offered() {
    let world = |request: &EffectRequest, messages: &[ChatMessage]| match request {
        EffectRequest::Ai { prompt: Some(_), .. } => Some(Ok(json!({"toolCalls": [
            {"id": "1", "name": "made_up"}, {"id": "2", "name": "boom", "tool": "boom"}, {"id": "3", "name": "echo", "tool": "echo", "arguments": 3},
        ]}))),
        EffectRequest::Ai { .. } => says(json!(messages[2..]).to_string()),
        other => obliging(other, messages),
    };
    let results: Value =
        serde_json::from_str(&Run::of_steps("- { id: ask }", "x").in_world(world).finish().unwrap()).unwrap();
    let contents: Vec<String> = results
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["tool_result"]["callId"], it["tool_result"]["content"].as_str().unwrap()))
        .collect();
    assert_eq!(
        contents,
        [
            r#""1" {"error":{"code":"NOT_FOUND","message":"you were offered no tool `made_up`","retryable":false}}"#,
            r#""2" {"error":{"code":"TOOL_EXECUTION_FAILED","message":"it went boom","retryable":false}}"#,
            r#""3" 3"#,
        ]
    );
}

#[test]
fn a_model_that_never_stops_calling_tools_hits_its_limit() {
    let world = |_: &EffectRequest, _: &[ChatMessage]| {
        Some(Ok(json!({"toolCalls": [{"id": "1", "name": "echo", "tool": "echo"}]})))
    };
    let mut run =
        Run::new("name: t\nroles: [{ id: a, max_tool_rounds: 2 }]\nsteps: [{ id: ask, role: a }]", "x").in_world(world);
    assert!(failure(run.finish()).contains("2 rounds of tool calls (`max_tool_rounds` of the role `a`)"));
    assert_eq!(run.performed.len(), 5);
}

#[test]
fn a_silent_model_is_a_timeout() {
    let mut run =
        Run::of_steps("- { id: ask, retry: {}, parameters: { llm_timeout_ms: 900 } }", "x").in_world(|_, _| None);
    assert_eq!(failure(run.finish()), "STEP_TIMED_OUT: step `ask` timed out after 900 ms");
}

#[test]
fn a_score_is_the_first_number_and_a_low_one_branches() {
    let steps = "- { id: e, type: evaluate, parameters: { on_below: weak }, branches: { weak: low }, next: high }
- { id: low, type: assign, next: '', parameters: { value: 'low ${steps.e.annotations.evaluate.score}' } }
- { id: high, type: assign, parameters: { value: 'high ${steps.e.annotations.evaluate.score}' } }";
    // The model replies with the text that it was to score.
    let echo = |request: &EffectRequest, _: &[ChatMessage]| {
        says(json!(request)["request"]["prompt"].as_str()?.rsplit("Text:\n").next()?)
    };
    let endings = ["Score: 4/5", "**4**", "2,5", " 3.25 "]
        .map(|reply| Run::of_steps(steps, reply).in_world(echo).finish().unwrap());
    assert_eq!(endings, ["high 4.0", "low 0.0", "low 2.0", "high 3.2"]);
}

#[test]
fn reflection_rewrites_until_the_critique_begins_with_pass() {
    let world = |request: &EffectRequest, _: &[ChatMessage]| {
        let prompt = json!(request)["request"]["prompt"].as_str()?.to_owned();
        let draft = prompt.rsplit("Text:\n").next()?;
        says(if prompt.starts_with("Rewrite") {
            format!("{draft}+")
        } else if draft.len() == 3 {
            "**Pass**.".into()
        } else {
            "does not pass".into()
        })
    };
    let steps = "- { id: r, type: reflect, parameters: { max_rounds: 3 } }\n- { id: z, type: assign, parameters: { value: '${r} ${steps.r.annotations.reflect.passed}' } }";
    assert_eq!(
        ["ab", "long"].map(|draft| Run::of_steps(steps, draft).in_world(world).finish().unwrap()),
        ["ab+ True", "long++ False"]
    );
}
