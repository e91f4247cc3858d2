//! The steps that ask a model, wait, or call a connector.

use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::json;
use toolwright_compile::definition;
use toolwright_model::Limits;
use toolwright_model::graph::{Action, Payload, PayloadPart};

use crate::{check, outline, render, seeded, steps, with_steps};

#[test]
fn model_steps_take_their_defaults() {
    assert_snapshot!(outline("
  - { id: a }
  - { id: b, timeout_ms: 500, parameters: { prompt_prefix: 'Sum up ${a}' } }
  - { id: c, timeout_ms: 500, parameters: { llm_timeout_ms: '', timeout_ms: 900 } }
  - { id: d, type: judge, parameters: { threshold: high } }
  - { id: e, type: reflect, parameters: { max_rounds: '${a}' } }"), @r#"
    llm_call: {timeoutMs: 1800000}
    llm_call: {promptPrefix: ["Sum up " $a], timeoutMs: 500}
    llm_call: {timeoutMs: 900}
    evaluate: {criteria: "quality", scale: "1-5", threshold: "3", timeoutMs: 1800000}
    reflect: {criteria: "quality and correctness", maxRounds: interpolated: {parameter: "max_rounds", $a, bound: "reflect_rounds", default: 3}, timeoutMs: 1800000}
    "#);
}

#[test]
fn a_step_keeps_only_a_role_that_is_declared() {
    let steps = steps("[{ id: a, role: r, target_role: s }, { id: b, role: label, parameters: { agent_type: A.B } }]");
    assert_eq!([steps[0].role.as_deref(), steps[1].role.as_deref()], [Some("s"), None]);
    assert!(matches!(steps[1].action, Action::Unrunnable(_)));
}

#[test]
fn a_wait_has_a_limit_only_if_the_file_gives_one() {
    assert_snapshot!(outline("
  - { id: a, type: human_input }
  - { id: b, type: human_approval, timeout: 5, parameters: { message: Go?, approvers: [ann, bo], timeout_ms: 1 } }
  - { id: c, type: secret_input, timeout_ms: 1001, parameters: { display_value: '***' } }
  - { id: d, type: human_input, variable: v, parameters: { timeout_ms: 86400000 } }
  - { id: e, type: wait, timeout: 0 }
  - { id: f, type: wait, timeout_seconds: 9, parameters: { signal: go, timeout_ms: 0 } }
  - { id: g, type: wait, timeout_seconds: 9, timeout_ms: 200 }
  - { id: h, type: sleep, parameters: { delay_ms: 0 } }
  - { id: i, type: publish, parameters: { payload: $input } }
  - { id: j, type: emit, parameters: { event_type: done, payload: '${v}' } }"), @r#"
    human_input: {ask: {prompt: "Please enter your answer."}, variable: "user_input", onTimeout: "fail"}
    human_approval: {ask: {prompt: "Go?", limit: seconds: 5}, onReject: "fail", approvers: "[\"ann\",\"bo\"]"}
    secure_input: {ask: {prompt: "Please enter the secret.", limit: seconds: 2}, variable: "secure_input", onTimeout: "fail", allowEmpty: "false", mask: "***"}
    human_input: {ask: {prompt: "Please enter your answer.", limit: seconds: 86400}, variable: "v", onTimeout: "fail"}
    wait_signal: {name: "default"}
    wait_signal: {name: "go", limit: seconds: 9}
    wait_signal: {name: "default", limit: millis: 200}
    delay: durationMs: 0
    emit: {eventType: "custom"}
    emit: {eventType: "done", payload: $v}
    "#);
}

#[test]
fn a_connector_call_resolves_its_alias_and_its_payload() {
    assert_snapshot!(outline("
  - { id: a, type: HTTP_GET, timeout_ms: 600000, parameters: { connector_name: c, stdin: None } }
  - { id: b, type: http_put, parameters: { connector: c, method: PATCH, retry: 2 } }
  - { id: c, type: mcp_call, parameters: { connector: c, tool: t } }
  - { id: d, type: mcp_call, parameters: { connector: c, tool: t, action: o } }
  - { id: e, type: secure_connector, parameters: { connector: c } }
  - { id: f, type: cli_call, variable: key, parameters: { connector: c, stdin_mode: secret_input } }
  - id: g
    type: secure_connector_call
    parameters: { connector: c, stdin_template: 'x${a}[[secure:a.b]][[secure_json:k]] [[secure:${a}]]' }"), @r#"
    connector_call: {connector: "c", method: "GET", timeoutMs: 300000, retry: 0, payload: }
    connector_call: {connector: "c", method: "PATCH", retry: 2, payload: "input"}
    connector_call: {connector: "c", operation: "t", tool: "t", retry: 0, payload: "input"}
    connector_call: {connector: "c", operation: "o", tool: "t", retry: 0, payload: "input"}
    connector_call: {connector: "c", retry: 0, payload: "input"}
    connector_call: {connector: "c", retry: 0, payload: parts: secret: {name: "key", escaped: false}}
    connector_call: {connector: "c", retry: 0, payload: parts: [["x" $a] secret: {name: "a.b", escaped: false} secret: {name: "k", escaped: true} [" [[secure:" $a "]]"]]}
    "#);
}

#[test]
fn parameters_that_cannot_work_are_pointed_out() {
    assert_snapshot!(check(&with_steps("
  - { id: a, prompt: Hi, parameters: { llm_timeout_ms: soon } }
  - { id: b, type: evaluate, parameters: { threshold: high, on_below: a, agent_type: A.B } }
  - { id: c, type: delay, duration_ms: 300001 }
  - { id: d, type: wait, parameters: { timeout_ms: 99 } }
  - { id: e, type: human_input, parameters: { timeout_ms: 86400001 } }
  - { id: f, type: cli_call, parameters: { stdin_mode: '${a}' } }
  - { id: g, type: cli_call, parameters: { connector: c, stdin_value: x } }
  - { id: h, type: sub_workflow, lifecycle: transent }")), @r#"
    2:22: warning[IGNORED]: `llm_call` steps do not read `prompt` (write `prompt_prefix`, which is put before the step's input)
    2:56: error[INVALID_WORKFLOW]: `llm_timeout_ms` must be a whole number from 1 to 86400000, not "soon"
    3:55: warning[IGNORED]: `high` is not a number, so the threshold is 3 (write, for example, `threshold: 3.5`)
    3:71: warning[IGNORED]: `on_below` is a branch key, and there is no branch `a` (add it under `branches`, with the step to go to)
    3:74: warning[UNSUPPORTED]: this step fails if it is reached: `agent_type` names a .NET class, which is unsupported (remove it to ask a role's model)
    4:40: error[INVALID_WORKFLOW]: `duration_ms` is 300001, past the limit of 300000 (`delay_ms` under `[limits.steps]` in toolwright.toml)
    5:52: error[INVALID_WORKFLOW]: `timeout_ms` must be at least 100 (write 0 for no deadline)
    6:59: error[INVALID_WORKFLOW]: `timeout_ms / 1000` is 86401, past the limit of 86400 (`human_timeout_seconds` under `[limits.steps]` in toolwright.toml)
    7:30: error[INVALID_WORKFLOW]: this step needs the parameter `connector` (write, for example, `parameters: { connector: crm }`)
    7:56: error[INVALID_WORKFLOW]: there is no `stdin_mode` `${a}` (it is never interpolated: write one of `input`, `none`, `template`, `secure_variable`)
    8:58: warning[IGNORED]: `stdin_value` is not sent when `stdin_mode` is `input` (write `stdin_mode: template`)
    9:5: error[INVALID_WORKFLOW]: this step needs the parameter `workflow` (write, for example, `parameters: { workflow: triage }`)
    9:45: error[INVALID_WORKFLOW]: there is no lifecycle `transent` (did you mean `transient`?)
    "#);
}

#[test]
fn bounds_are_settings_and_defaults_keep_within_them() {
    let mut limits = Limits::default();
    (limits.steps.delay_ms, limits.steps.max_attempts, limits.steps.timeout_ms) = (10, 50, 1_000_000);
    let read = |step| definition(&with_steps(&format!("[{{ id: a, type: delay, {step} }}]")), &limits);
    let step =
        read("retry: { max_attempts: 50 }, timeout_ms: 1000000").output.unwrap().stages.remove(0).steps.remove(0);
    assert_eq!((step.retry.unwrap().max_attempts, step.timeout_ms), (50, Some(1_000_000)));
    assert_eq!(json!(step.action), json!({ "delay": { "durationMs": { "literal": 10 } } }));
    assert!(render(&read("duration_ms: 11").diagnostics).contains("past the limit of 10 (`delay_ms`"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn splitting_secrets_out_of_a_template_loses_nothing(template in r"x(\[\[secure|_json|:|k|\]\]|\[\[secure:k\]\]|[\[ 折]){0,16}") {
        let parameters = json!({ "connector": "c", "stdin_template": template });
        let step = steps(&json!([{ "id": "a", "type": "secure_connector", "parameters": parameters }]).to_string()).remove(0);
        let Action::ConnectorCall(call) = step.action else { panic!("{step:?}") };
        let Payload::Parts(parts) = call.payload else { panic!("{call:?}") };
        let mut printed = String::new();
        for part in &parts {
            printed += &match part {
                PayloadPart::Text(text) => {
                    prop_assert!(!text.as_literal().unwrap().contains("[[secure:k]]"));
                    text.as_literal().unwrap().into()
                }
                PayloadPart::Secret { name, escaped } => {
                    format!("[[secure{}:{}]]", if *escaped { "_json" } else { "" }, name.as_literal().unwrap())
                }
            };
        }
        prop_assert_eq!(printed, template);
    }
}
