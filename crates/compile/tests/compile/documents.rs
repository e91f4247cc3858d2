use insta::assert_snapshot;
use toolwright_compile::definition;
use toolwright_model::Limits;

use crate::{SMALLEST_WORKFLOW, check, graph, render};

#[test]
fn every_mistake_is_reported_at_once() {
    assert_snapshot!(check("nmae: checkout
configuration: { closed_world_mode: maybe }
roles:
  - { id: writer, temperature: warm, extensions: { event_modules: x } }
  - { name: writer }
  - { model: small }
steps:
  - { id: a, type: asign, role: writter }
  - { id: a, type: assign, paramters: {}, colour: red }
  - { type: tool_call, tool: x }
  - just text
"), @"
    1:1: error[UNKNOWN_KEY]: unknown key `nmae` in a workflow (did you mean `name`?)
    2:37: error[INVALID_WORKFLOW]: `closed_world_mode` must be `true` or `false`, but it is `maybe`
    4:32: error[INVALID_WORKFLOW]: `temperature` must be a number, but it is `warm`
    4:52: warning[IGNORED]: `event_modules` has no effect: there are no plug-ins, so the model answers (remove it)
    5:5: error[INVALID_WORKFLOW]: there is already a role `writer` (give each role an `id` of its own)
    6:5: error[INVALID_WORKFLOW]: a role needs one of `id`, `name` (write, for example, `id: reviewer`)
    8:20: error[UNKNOWN_STEP_TYPE]: there is no step type `asign` (did you mean `assign`?)
    8:33: error[UNKNOWN_ROLE]: there is no role `writter` (did you mean `writer`?)
    9:11: error[INVALID_WORKFLOW]: the step on line 8 already has the id `a` (give each step an `id` of its own)
    9:28: error[UNKNOWN_KEY]: unknown key `paramters` in a step (did you mean `parameters`?)
    9:43: error[UNKNOWN_KEY]: unknown key `colour` in a step (the keys are `id`, `type`, `role`, `parameters`, `next`, `branches`, `retry`, `on_error`, `timeout_ms`)
    10:5: error[INVALID_WORKFLOW]: a step needs `id` (write, for example, `id: price`)
    10:24: error[UNKNOWN_KEY]: `tool` is a parameter, not a key of the step (move it under `parameters`)
    11:5: error[INVALID_WORKFLOW]: a step must be a mapping, but it is `just text` (write `key: value` pairs, with a space after each colon)
    ");
}

#[test]
fn a_workflow_needs_a_name_and_steps() {
    assert_snapshot!(["name: ' '\nsteps: []", "name: w\nsteps: { id: a }"].map(check).concat(), @"
    1:1: error[INVALID_WORKFLOW]: a workflow needs `name` (write, for example, `name: checkout`)
    2:1: error[INVALID_WORKFLOW]: a workflow needs `steps` (write, for example, `steps: [{ id: greet, type: assign, parameters: { value: hello } }]`)
    2:8: error[INVALID_WORKFLOW]: `steps` must be a list, but it is a mapping (start each item with `- `)
    ");
}

#[test]
fn a_package_cannot_come_as_one_text() {
    assert_snapshot!(crate::render(&definition("workflow: { name: w }", &Limits::default()).diagnostics), @"
    1:1: error[UNSUPPORTED]: a top-level `workflow` starts a staged package, whose other files cannot come with this text (write a flat workflow, with a `name` and `steps`, or give all the files to `workflow_compile`)
    ");
}

#[test]
fn a_closed_world_calls_no_tools() {
    let closed = "configuration: { closed_world_mode: true }\n";
    assert!(graph(&format!("{closed}{SMALLEST_WORKFLOW}")).closed_world);
    assert_snapshot!(check(&format!("{closed}name: w\nsteps: [{{ id: a, type: tool_call, parameters: {{ tool: t }} }}]")), @"3:24: error[INVALID_WORKFLOW]: `closed_world_mode` forbids `tool_call` steps and sub-steps (remove the step, or turn `configuration.closed_world_mode` off)");
}

#[test]
fn roles_take_their_defaults() {
    let roles = "roles:
  - { name: Writer, temperature: '0.5', max_tokens: 100, max_tool_rounds: 0, model: '', stream_buffer_capacity: 1 }
  - { id: b, system_prompt: '${kept}', max_history_messages: 7, connectors: [crm], tools: [] }";
    let roles = graph(&format!("{SMALLEST_WORKFLOW}{roles}")).roles;
    assert_snapshot!(roles.iter().map(|role| format!("{role:?}\n")).collect::<String>(), @r#"
    ModelRole { id: "Writer", name: "Writer", system_prompt: "", provider: None, model: None, temperature: Some(0.5), max_tokens: Some(100), max_tool_rounds: 40, max_history_messages: 100, connectors: [], tools: None }
    ModelRole { id: "b", name: "b", system_prompt: "${kept}", provider: None, model: None, temperature: None, max_tokens: None, max_tool_rounds: 40, max_history_messages: 7, connectors: ["crm"], tools: Some([]) }
    "#);
}

#[test]
fn a_definition_is_one_text_as_it_was_sent() {
    let read = |text: &str| definition(text, &Limits::default());
    let from_windows = format!("\u{feff}{}", SMALLEST_WORKFLOW.replace('\n', "\r\n"));
    assert_eq!(read(&from_windows).output, Some(graph(SMALLEST_WORKFLOW)));
    assert_snapshot!(render(&read(&"#".repeat((2 << 20) + 1)).diagnostics), @"1:1: error[LIMIT_EXCEEDED]: the workflow passed the limit of 2 MiB of source (`source_mb` under `[limits]` in toolwright.toml)");
}
