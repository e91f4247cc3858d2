use insta::assert_snapshot;
use serde_json::json;
use toolwright_model::graph::{Action, ArgumentTree, Arguments, OnError, Retry, Target, ToolCall};

use crate::{check, steps, with_steps};

fn actions(list: &str) -> String {
    steps(list).iter().map(|step| format!("{}\n", json!(step.action))).collect()
}

#[test]
fn a_step_leads_to_its_next_or_to_the_one_below() {
    let steps = steps(
        "
  - { id: a, type: checkpoint, next: }
  - { id: b, type: checkpoint, next: '' }
  - { id: c, type: checkpoint, next: a, capability: { any: thing }, count: 3 }
  - { id: d, type: ' CheckPoint ' }",
    );
    let targets: Vec<_> = steps.iter().map(|step| step.routes.next.unwrap()).collect();
    assert_eq!(targets, [Target::Step(1), Target::End, Target::Step(0), Target::End]);
}

#[test]
fn the_three_forms_of_branches_agree() {
    for branches in [
        "{ true: a, false: b }",
        "{ true: { next: a }, false: { TO: b, next: a } }",
        "[{ when: true, target: a }, { Case: false, if: other, step: b }]",
    ] {
        let list = format!("[{{ id: a, type: conditional, branches: {branches} }}, {{ id: b, type: checkpoint }}]");
        assert_eq!(json!(steps(&list)[0].routes.branches), json!({ "true": { "step": 0 }, "false": { "step": 1 } }));
    }
}

#[test]
fn routes_must_lead_to_a_step_that_runs() {
    assert_snapshot!(check(&with_steps("
  - { id: start, type: conditional, branches: { true: strat }, next: inner }
  - { id: b, type: switch, branches: [{ next: b }, { when: x }] }
  - { id: c, type: switch, next: '${input}' }
  - { id: d, type: assign, branches: { x: d }, children: [{ id: inner, type: assign }, { id: b, type: assign }] }")), @r#"
    2:37: error[INVALID_WORKFLOW]: a `conditional` step needs a `false` branch (add `false: <step id>` under `branches`)
    2:55: error[UNKNOWN_STEP]: there is no step `strat` (did you mean `start`?)
    2:70: error[UNKNOWN_STEP]: the step `inner` is one of `children`, which never run (move it into `steps`)
    3:39: error[INVALID_WORKFLOW]: this branch has no key (write `{ when: <key>, next: <step id> }`)
    3:60: error[INVALID_WORKFLOW]: the branch `x` has no target (name a step; to end the run, name one that has `next: ""`)
    4:5: error[INVALID_WORKFLOW]: a `switch` step needs a `_default` branch (add `_default: <step id>` under `branches`)
    4:34: error[UNKNOWN_STEP]: there is no step `${input}` (a target is never interpolated: choose between steps with a `switch`)
    5:28: warning[IGNORED]: `assign` steps never take a branch (use `next`, or follow the step with a `conditional` or a `switch`)
    5:48: warning[IGNORED]: `children` are checked, but never run (move them into `steps`)
    5:94: error[INVALID_WORKFLOW]: the step on line 3 already has the id `b` (give each step an `id` of its own)
    "#);
}

#[test]
fn failure_policies_take_their_defaults() {
    let steps = steps(
        "
  - { id: a, type: checkpoint, retry: {}, on_error: { strategy: SKIP, default_output: 007 }, timeout_ms: -1 }
  - id: b
    type: checkpoint
    retry: { max_attempts: '10', backoff: Exponential, delay_ms: 0 }
    on_error: { strategy: fallback, fallback: a }
    timeout_ms: 100",
    );
    let policies: Vec<_> =
        steps.into_iter().map(|step| (step.retry.unwrap(), step.on_error, step.timeout_ms)).collect();
    let skip = OnError::Skip { default_output: Some("007".into()) };
    assert_eq!(
        policies,
        [
            (Retry { max_attempts: 3, delay_ms: 1000, exponential: false }, skip, None),
            (Retry { max_attempts: 10, delay_ms: 0, exponential: true }, OnError::Fallback { step: 0 }, Some(100)),
        ]
    );
}

#[test]
fn failure_policies_are_never_clamped_or_guessed() {
    assert_snapshot!(check(&with_steps("
  - { id: a, type: checkpoint, retry: { max_attempts: 11, delay_ms: 1s, backoff: linear }, timeout_ms: 99 }
  - { id: b, type: checkpoint, on_error: { strategy: skipp }, timeout_ms: '${input}' }
  - { id: c, type: checkpoint, on_error: { strategy: fallback } }
  - { id: d, type: checkpoint, on_error: { fallback_step: a } }")), @r#"
    2:55: error[INVALID_WORKFLOW]: `max_attempts` is 11, past the limit of 10 (`max_attempts` under `[limits.steps]` in toolwright.toml)
    2:69: error[INVALID_WORKFLOW]: `delay_ms` must be a whole number from 0 to 4294967295, but it is `1s`
    2:82: warning[IGNORED]: there is no backoff `linear`, so the delay is fixed (write `fixed` or `exponential`)
    2:104: error[INVALID_WORKFLOW]: `timeout_ms` must be a whole number from 100 to 600000, not "99"
    3:54: error[INVALID_WORKFLOW]: there is no strategy `skipp` (did you mean `skip`?)
    3:75: error[INVALID_WORKFLOW]: `timeout_ms` must be a whole number from 100 to 600000, not "${input}" (`${...}` works only in the values of `parameters`)
    4:42: error[INVALID_WORKFLOW]: `on_error` needs one of `fallback_step`, `fallback` (write, for example, `fallback_step: apologise`)
    5:44: warning[IGNORED]: `fallback_step` has no effect when the strategy is `fail` (write `strategy: fallback`, or remove it)
    "#);
}

#[test]
fn every_parameter_is_text_as_it_is_spelt() {
    assert_snapshot!(actions("
  - { id: a, type: assign, parameters: { target: yes, value: 1.50 } }
  - { id: b, type: assign, parameters: { value: ~ } }
  - { id: c, type: assign, parameters: { value: [007, { on: true }, null] } }
  - { id: d, type: assign, parameters: { value: $input } }
  - { id: e, type: conditional, branches: { true: a, false: a } }
  - { id: f, type: conditional, parameters: { condition: '' }, branches: { true: a, false: a } }
  - { id: g, type: switch, parameters: { on: 5, branch.y: unused }, branches: { x: a, y: a, _default: a } }
  - { id: h, type: tool_call, parameters: { tool: t } }
  - { id: i, type: tool_call, parameters: { tool: t, arguments: '{\"n\": ${a}}' } }
  - { id: j, type: tool_call, parameters: { tool: t, arguments: { n: ['${a}', 1], fixed: { m: 2 } } } }"), @r#"
    {"assign":{"target":[{"text":"yes"}],"value":[{"text":"1.50"}]}}
    {"assign":{"target":[],"value":[]}}
    {"assign":{"target":[],"value":[{"text":"[\"007\",{\"on\":\"true\"},null]"}]}}
    {"assign":{"target":[],"value":null}}
    {"conditional":{"condition":[{"text":"default"}]}}
    {"conditional":{"condition":[]}}
    {"switch":{"on":[{"text":"5"}],"keys":["y","x","_default"]}}
    {"tool_call":{"tool":[{"text":"t"}],"arguments":"input"}}
    {"tool_call":{"tool":[{"text":"t"}],"arguments":{"text":[{"text":"{\"n\": "},{"atom":"a"},{"text":"}"}]}}}
    {"tool_call":{"tool":[{"text":"t"}],"arguments":{"tree":{"map":{"n":{"list":[{"text":[{"atom":"a"}]},{"constant":1}]},"fixed":{"constant":{"m":2}}}}}}}
    "#);
}

#[test]
fn arguments_are_typed_only_where_json_keeps_the_spelling() {
    let typed = "[1.50, 1e3, -5, 9007199254740992, True, ~]";
    let text = "[007, 0x10, 1_000, +5, .5, 9007199254740993, 1e999, .inf, no, '5', !!str 5]";
    let arguments = format!("{{ typed: {typed}, text: {text} }}");
    let step =
        steps(&format!("[{{ id: a, type: tool_call, parameters: {{ tool: t, arguments: {arguments} }} }}]")).remove(0);
    let Action::ToolCall(ToolCall { arguments, .. }) = step.action else { panic!("{step:?}") };
    let expected = json!({
        "typed": [1.5, 1000.0, -5, 1_u64 << 53, true, null],
        "text": ["007", "0x10", "1_000", "+5", ".5", "9007199254740993", "1e999", ".inf", "no", "5", "5"],
    });
    assert_eq!(arguments, Arguments::Tree(ArgumentTree::Constant(expected)));
}

#[test]
fn slips_in_parameters_are_pointed_out() {
    assert_snapshot!(check(&with_steps("
  - { id: a, type: assign, parameters: { vaule: x, next: b, note: anything } }
  - { id: b, type: assign, parameters: { value: $total } }
  - { id: c, type: conditional, parameters: { condition: '${a} > 5' }, branches: { true: a, false: b } }
  - { id: d, type: tool_call, parameters: { arguments: '{n: 1}' } }
  - { id: e, type: tool_call, parameters: [t] }
  - { id: f, type: assign, sub_step_type: nope, role: anyone, parameters: { agent_type: 'a b', agent_id: '' } }")), @"
    2:42: warning[IGNORED]: `assign` steps have no parameter `vaule` (did you mean `value`?)
    2:52: warning[IGNORED]: `assign` steps have no parameter `next` (move it out of `parameters`, to the step itself)
    3:49: warning[INVALID_EXPRESSION]: `$total` starts with `$`, so it stands for the step's input (write `${name}` for a variable, or `${'$'}` for a dollar sign at the start)
    4:58: warning[INVALID_EXPRESSION]: this condition compares nothing: it is a keyword to look for in the step's input (compare with a function, as in `${gt(total, 100)}` or `${eq(tier, 'gold')}`)
    5:31: error[INVALID_WORKFLOW]: this step needs the parameter `tool` (write, for example, `parameters: { tool: calculate_discount }`)
    5:56: error[INVALID_WORKFLOW]: the text of `arguments` is not JSON: key must be a string at line 1 column 2 (write a mapping, such as `arguments: { total: 200 }`, or leave it out to pass the step's input)
    6:43: error[INVALID_WORKFLOW]: `parameters` must be a mapping, but it is a list (write `key: value` pairs, with a space after each colon)
    7:43: error[UNKNOWN_STEP_TYPE]: there is no step type `nope` (the types are `assign`, `cache`, `checkpoint`, `conditional`, `connector_call`, `delay`, `dynamic_workflow`, `emit`, `evaluate`, `foreach`, `guard`, `human_approval`, `human_input`, `llm_call`, `map_reduce`, `parallel`, `race`, `reflect`, `retrieve_facts`, `secure_connector_call`, `secure_input`, `switch`, `tool_call`, `transform`, `vote`, `wait_signal`, `while`, `workflow_call`, `workflow_yaml_validate`)
    7:89: error[INVALID_WORKFLOW]: `agent_type` must be the name of a .NET type (remove it)
    7:106: error[INVALID_WORKFLOW]: `agent_id` is blank (remove it)
    ");
}

#[test]
fn a_misspelt_key_is_one_mistake() {
    let list = "
  - { id: a, type: tool_call, paramters: { tool: t } }
  - { id: b, type: switch, branchs: { _default: a } }";
    assert_snapshot!(check(&with_steps(list)), @"
    2:31: error[UNKNOWN_KEY]: unknown key `paramters` in a step (did you mean `parameters`?)
    3:28: error[UNKNOWN_KEY]: unknown key `branchs` in a step (did you mean `branches`?)
    ");
}
