use toolwright_machine::Input;
use toolwright_model::journal::{Dispatch, Message};
use toolwright_model::{Error, ErrorCode};

use crate::{Run, failure, run_steps};

fn path(steps: &str, input: &str) -> String {
    let mut run = Run::of_steps(steps, input);
    run.finish().unwrap();
    run.path()
}

#[test]
fn an_arm_without_next_runs_on_into_the_step_below() {
    let steps = r#"
- { id: if, type: conditional, parameters: { condition: URGENT }, branches: { true: yes, false: no } }
- { id: yes, type: checkpoint }
- { id: no, type: checkpoint, next: "" }
- { id: never, type: checkpoint }"#;
    assert_eq!(path(steps, "this is urgent"), "if yes no");
    assert_eq!(path(steps, "later"), "if no");
}

#[test]
fn a_switch_prefers_an_equal_key_to_one_that_is_contained() {
    let steps = r#"
- { id: on, type: switch, branches: { 5: five, 15: fifteen, _default: other } }
- { id: five, type: checkpoint, next: "" }
- { id: fifteen, type: checkpoint, next: "" }
- { id: other, type: checkpoint }"#;
    assert_eq!([" 15 ", "25", "7"].map(|input| path(steps, input)), ["on fifteen", "on five", "on other"]);
}

#[test]
fn retries_back_off_and_keep_their_idempotency_key() {
    let mut run = Run::of_steps(
        "- { id: a, type: tool_call, parameters: { tool: boom }, retry: { max_attempts: 4, backoff: exponential, delay_ms: 20000 } }",
        "",
    );
    assert_eq!(run.finish().unwrap_err().report.step.unwrap().attempt, 4);
    assert_eq!(run.now.as_millis(), 20_000 + 40_000 + 60_000);
    assert!(run.performed.iter().all(|(name, _)| *name == run.performed[0].0));
}

#[test]
fn a_refusal_a_denial_and_an_unknown_effect_are_never_retried() {
    let mut refusal = Error::new(ErrorCode::Custom("NO".into()), "");
    refusal.report.deliberate = true;
    for error in [refusal, Error::new(ErrorCode::ApprovalDenied, ""), Error::new(ErrorCode::EffectUnknown, "")] {
        let mut run =
            Run::of_steps("- { id: a, type: tool_call, parameters: { tool: x }, retry: { delay_ms: 0 } }", "");
        let effect = run.proceed().outstanding()[0].id;
        run.feed(Input::Settled(effect, Err(error.clone())));
        assert_eq!(run.finish().unwrap_err().code, error.code);
    }
}

#[test]
fn a_composite_is_not_retried_if_any_of_its_effects_is_unknown() {
    let mut run = Run::of_steps(
        "- { id: a, type: foreach, retry: { delay_ms: 0 }, parameters: { sub_step_type: connector_call, sub_param_connector: shop } }",
        "boom --- two",
    );
    let second = run.proceed().outstanding()[1].id;
    run.feed(Input::Settled(second, Err(Error::new(ErrorCode::EffectUnknown, ""))));
    assert_eq!(failure(run.finish()), "CONNECTOR_FAILED: it went boom");
    assert_eq!(run.performed.len(), 1);
}

#[test]
fn skip_passes_a_default_and_fallback_passes_the_error() {
    let failing = |on_error| {
        format!(
            "- {{ id: a, type: tool_call, parameters: {{ tool: boom }}, on_error: {on_error} }}\n- {{ id: b, type: checkpoint }}"
        )
    };
    assert_eq!(run_steps(&failing("{ strategy: skip, default_output: none }"), "{}").unwrap(), "none");
    assert_eq!(run_steps(&failing("{ strategy: skip }"), "{}").unwrap(), "");
    assert_eq!(run_steps(&failing("{ strategy: fallback, fallback_step: b }"), "{}").unwrap(), "it went boom");
}

#[test]
fn a_timeout_fails_the_run_past_retry_and_on_error_and_a_late_result_is_ignored() {
    let mut run = Run::of_steps(
        "- { id: a, type: tool_call, timeout_ms: 500, parameters: { tool: slow }, retry: {}, on_error: { strategy: skip } }",
        "",
    );
    let effect = run.proceed().outstanding()[0].id;
    assert_eq!(failure(run.finish()), "STEP_TIMED_OUT: step `a` timed out after 500 ms");
    assert!(!run.feed(Input::Settled(effect, Ok("late".into()))));
}

#[test]
fn a_cycle_ends_at_the_step_limit() {
    let mut run = Run::of_steps("- { id: a, type: checkpoint, next: a }", "");
    run.limits.steps_per_run = 1_500;
    assert!(failure(run.finish()).contains("`steps_per_run`"));
    assert_eq!(run.state.path.len(), 1_000);
}

#[test]
fn cancelling_a_request_that_is_on_its_way_leaves_its_effect_unknown() {
    let mut run = Run::of_steps("- { id: a, type: http_post, parameters: { connector: shop } }", "");
    let effect = run.proceed().outstanding()[0].id;
    run.feed(Input::Dispatched(effect, Dispatch::Outside { repeatable: false }));
    run.feed(Input::Message(Message::Cancel { reason: "enough".into() }));
    assert_eq!(failure(run.finish()), "RUN_STOPPED: enough");
    assert!(run.state.has_unknown_effect && run.outstanding().is_empty());
}

#[test]
fn a_retried_run_repeats_only_its_failed_step() {
    let steps = r#"
- { id: a, type: tool_call, parameters: { tool: echo } }
- { id: b, type: tool_call, parameters: { tool: boom } }
- { id: c, type: assign, parameters: { value: "${a} ${b} ${run.id}" } }"#;
    let mut run = Run::of_steps(steps, "1");
    run.finish().unwrap_err();
    assert!(run.feed(Input::Retry("RUN-2".parse().unwrap())));
    let mut run = run.in_world(|_, _| Some(Ok("mended".into())));
    assert_eq!(run.finish().unwrap(), "1 mended RUN-2");
    assert_eq!(run.performed[1].0, run.performed[2].0);
}

#[test]
fn a_dynamic_workflow_takes_over_the_run_with_fresh_variables() {
    let steps =
        "- { id: old, type: checkpoint }\n- { id: go, type: dynamic_workflow, parameters: { original_input: again } }";
    let fenced = |step| format!("```yml\nname: first\n```\nBetter:\n```YAML\nname: new\nsteps: [{step}]\n```");
    assert_eq!(
        run_steps(steps, &fenced(r#"{ id: new, type: assign, parameters: { value: "${input}[${old}]" } }"#)).unwrap(),
        "again[]"
    );
    assert!(
        failure(run_steps(steps, &fenced("{ id: x, type: dynamic_workflow }")))
            .contains("may not have a `dynamic_workflow`")
    );
}

#[test]
fn an_invalid_draft_comes_back_with_what_to_mend() {
    let steps = "- { id: a, type: workflow_yaml_validate, on_error: { strategy: skip } }";
    let request = run_steps(steps, "```yaml\nname: x\nsteps: [{ id: a, type: asign }]\n```").unwrap();
    assert!(
        request.contains("type: asign") && request.contains("- line 2: ") && request.contains("did you mean `assign`?"),
        "{request}"
    );
}
