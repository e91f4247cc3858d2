//! The steps that run other steps.

use insta::assert_snapshot;

use crate::{check, outline, with_steps};

#[test]
fn composites_take_their_defaults() {
    assert_snapshot!(outline("
  - { id: a, type: fan_out, role: r, count: 9 }
  - { id: b, type: select, parameters: { worker_roles: [r, s] } }
  - { id: c, type: for_each, role: r }
  - { id: d, type: foreach_llm, parameters: { separator: \"\\n\", sub_role: s, step: assign } }
  - { id: e, type: mapreduce, parameters: { map_type: checkpoint, reduce_step_type: '' } }
  - { id: f, type: map_reduce_llm, reduce_target_role: s, parameters: { reduce_prefix: Merge } }
  - { id: g, type: loop, parameters: { max_iterations: 2 } }
  - { id: h, type: cache }
  - { id: i, type: sub_workflow, workflow: other, lifecycle: Scope }"), @r#"
    parallel: {workers: {count: 3, action: llm_call: {timeoutMs: 1800000}}, concurrency: 20}
    race: {roles: "[\"r\",\"s\"]", count: 2, action: llm_call: {timeoutMs: 1800000}}
    foreach: {source: {}, concurrency: 20, each: {action: parallel: {workers: {count: 3, action: llm_call: {timeoutMs: 1800000}}, concurrency: 20}}}
    foreach: {source: {delimiter: "\n"}, concurrency: 20, each: {action: llm_call: {timeoutMs: 1800000}, role: "s"}}
    map_reduce: {source: {}, concurrency: 20, map: {action: "checkpoint"}}
    map_reduce: {source: {}, concurrency: 20, map: {action: llm_call: {timeoutMs: 1800000}}, reduce: {action: llm_call: {timeoutMs: 1800000}, role: "s"}, reducePromptPrefix: "Merge"}
    while: {action: llm_call: {timeoutMs: 1800000}, condition: "true", maxIterations: 2}
    cache: {ttlSeconds: 3600, child: {action: llm_call: {timeoutMs: 1800000}}}
    workflow_call: {workflow: "other", lifecycle: "scope"}
    "#);
}

#[test]
fn a_sub_step_gets_the_parameters_with_its_prefix() {
    assert_snapshot!(outline("
  - id: a
    type: parallel
    parameters: { sub_step_type: assign, count: 2, sub_param_value: '${index}', vote_step_type: sleep, vote_param_duration: 5 }
  - { id: b, type: foreach, sub_step_type: http_get, parameters: { sub_param_connector: c } }
  - id: c
    type: while
    parameters: { condition: 'lt(iteration, 3)', step: race, sub_param_sub_step_type: assign, sub_param_sub_param_value: x }"), @r#"
    parallel: {workers: {count: 2, action: assign: {value: $index}}, concurrency: 20, vote: delay: durationMs: 5}
    foreach: {source: {}, concurrency: 20, each: {action: connector_call: {connector: "c", retry: 0, payload: "input"}}}
    while: {action: race: {count: 2, action: assign: {value: "x"}}, condition: call: ["lt" [$iteration $3]], writtenCondition: "lt(iteration, 3)", maxIterations: 10}
    "#);
}

#[test]
fn what_only_fails_when_it_is_reached_still_loads() {
    let list = "
  - { id: a, type: map_reduce, map_step_type: tool_call, parameters: { reduce_type: '' } }
  - { id: b, type: foreach }
  - { id: c, type: race }
  - { id: d, type: foreach_llm, parameters: { items_source: input_file_refs } }";
    assert_snapshot!(check(&with_steps(list)), @"
    2:47: warning[INVALID_WORKFLOW]: this step fails if it is reached: its `tool_call` sub-step has no parameters, and this step needs the parameter `tool` (choose another `map_step_type`, or use a `foreach`, whose sub-steps take parameters)
    3:5: warning[INVALID_WORKFLOW]: this step fails if it is reached: there are no workers to run (set `sub_step_type`, or give the sub-step its parameters as `sub_param_<name>`)
    4:5: warning[INVALID_WORKFLOW]: this step fails if it is reached: there are no workers to run (give the step a `role`, `workers` or a `sub_step_type`)
    5:61: warning[UNSUPPORTED]: this step fails if it is reached: file attachments are unsupported (remove `items_source`, and pass the items as text)
    ");
    assert_eq!(outline(list).matches("unrunnable").count(), 4);
}

#[test]
fn sub_steps_are_checked_like_steps() {
    assert_snapshot!(check(&with_steps("
  - { id: a, type: parallel, workers: 'r, t', parallel_count: 0 }
  - { id: b, type: foreach, sub_step_type: tool_call, sub_target_role: R, parameters: { sub_param_tol: t } }
  - { id: c, type: cache, parameters: { child_step_type: dynamic_workflow, sub_param_x: 1 } }
  - { id: d, type: map_reduce, map_step_type: asign, parameters: { reduce_type: asign } }
  - { id: e, type: while, parameters: { step: '' } }
  - { id: f, type: while, parameters: { max_iterations: '${a}', condition: iteration < 3 } }")), @r#"
    2:39: error[UNKNOWN_ROLE]: there is no role `t` (did you mean `r`?)
    2:63: error[INVALID_WORKFLOW]: `parallel_count` must be a whole number from 1 to 10000, not "0"
    3:72: error[UNKNOWN_ROLE]: there is no role `R` (did you mean `r`?)
    3:89: error[INVALID_WORKFLOW]: this step needs the parameter `tool` (write, for example, `parameters: { sub_param_tool: calculate_discount }`)
    3:89: warning[IGNORED]: `tool_call` steps have no parameter `tol` (did you mean `tool`?)
    4:58: error[INVALID_WORKFLOW]: a `dynamic_workflow` replaces the whole run, so it cannot be a sub-step (move it to a workflow of its own, and use `workflow_call`)
    4:76: warning[IGNORED]: `cache` steps have no parameter `sub_param_x` (only `foreach`, `parallel`, `race` and `while` pass parameters to a sub-step)
    5:47: error[UNKNOWN_STEP_TYPE]: there is no step type `asign` (did you mean `assign`?)
    5:81: error[UNKNOWN_STEP_TYPE]: there is no step type `asign` (did you mean `assign`?)
    6:27: error[INVALID_WORKFLOW]: a `while` step needs a `condition` or `max_iterations` (write, for example, `parameters: { max_iterations: 3 }`)
    6:47: error[INVALID_WORKFLOW]: `step` is blank (name a step type, or leave it out for `llm_call`)
    7:57: error[INVALID_WORKFLOW]: `max_iterations` must be a whole number from 1 to 1000000, not "${a}"
    7:76: warning[INVALID_EXPRESSION]: `iteration < 3` is read as the name of one variable (there are no operators: call a function, such as `add(a, b)`, `gt(a, b)`, `eq(a, b)` or `if(c, a, b)`)
    "#);
}

#[test]
fn a_closed_world_is_closed_to_sub_steps() {
    let list = "
  - { id: a, type: foreach, role: r }
  - { id: b, type: parallel, sub_step_type: assign, vote_step_type: emit }
  - { id: c, type: cache, parameters: { child_step_type: delay } }";
    assert_snapshot!(check(&(with_steps(list) + "configuration: { closed_world_mode: true }")), @"
    2:20: error[INVALID_WORKFLOW]: `closed_world_mode` forbids `llm_call` steps and sub-steps (remove the step, or turn `configuration.closed_world_mode` off)
    3:20: error[INVALID_WORKFLOW]: `closed_world_mode` forbids `emit` steps and sub-steps (remove the step, or turn `configuration.closed_world_mode` off)
    ");
}

#[test]
fn a_sub_steps_variables_are_known_where_they_are_set() {
    assert_snapshot!(check(&with_steps("
  - { id: a, type: race, sub_step_type: assign, parameters: { sub_param_value: '${index} ${iteration}' } }
  - { id: b, type: while, parameters: { condition: '${lt(iteration, max_iterations)}', sub_param_prompt_prefix: '${output}' } }
  - { id: c, type: foreach, role: r }
  - { id: d, type: human_input, prompt: '${a_race_0} ${steps.b_iter_10.json.x} ${c_item_0_sub_2} ${user_input}' }
  - { id: e, type: secure_input, prompt: '${index} ${a_item_0} ${secure_input}' }")), @"
    2:90: warning[UNSET_VARIABLE]: nothing sets `iteration`, so it is empty (set it with an `assign` step, or put it in quotes if it is meant as text)
    6:43: warning[UNSET_VARIABLE]: nothing sets `index`, so it is empty (set it with an `assign` step, or put it in quotes if it is meant as text)
    6:52: warning[UNSET_VARIABLE]: nothing sets `a_item_0`, so it is empty (set it with an `assign` step, or put it in quotes if it is meant as text)
    6:64: warning[UNSET_VARIABLE]: nothing sets `secure_input`, so it is empty (did you mean `user_input`?)
    ");
}
