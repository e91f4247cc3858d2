use toolwright_machine::Input;
use toolwright_model::effect::EffectRequest;
use toolwright_model::json;

use crate::{Run, failure, run_steps};

#[test]
fn results_join_in_index_order_whichever_finishes_first() {
    let mut run = Run::of_steps("- { id: p, type: parallel, parameters: { workers: 'a, b, a' } }", "x");
    assert_eq!(run.finish_choosing(|count| count - 1).unwrap(), "a(x)\n---\nb(x)\n---\na(x)");
}

#[test]
fn no_more_sub_steps_run_at_once_than_the_step_allows() {
    let mut run = Run::of_steps(
        "- { id: f, type: foreach_llm, parameters: { delimiter: ',', max_concurrent_workers: 2 } }",
        "1,2,3,4,5",
    );
    assert_eq!(run.proceed().outstanding().len(), 2);
    assert_eq!(run.finish().unwrap().matches("assistant(").count(), 5);
}

#[test]
fn a_failed_item_fails_the_step_after_the_others_and_keeps_their_output() {
    let steps = "- { id: f, type: foreach_llm, role: a, on_error: { strategy: skip } }\n- { id: z, type: assign, parameters: { value: '${f}|${steps.f.error}|${f_item_2}' } }";
    assert_eq!(run_steps(steps, r#"["1", "boom", "3"]"#).unwrap(), "a(1)\n---\n\n---\na(3)|it went boom|a(3)");
}

#[test]
fn composites_nest() {
    let step = "- { id: f, type: foreach, parameters: { delimiter: ';', sub_step_type: parallel, sub_param_parallel_count: 2, \
                sub_param_sub_step_type: assign, sub_param_sub_param_value: '${input}${index}' } }";
    assert_eq!(run_steps(step, "a;b").unwrap().replace("\n---\n", " "), "a0 a1 b0 b1");
}

#[test]
fn the_first_success_wins_a_race_and_the_rest_are_abandoned() {
    let mut run = Run::of_steps(
        "- { id: r, type: race, parameters: { workers: 'a,b,a' } }\n- { id: z, type: assign, parameters: { value: '${steps.r.annotations.race.winner} ${input}' } }",
        "x",
    );
    let effects = run.proceed().outstanding();
    run.feed(Input::Settled(effects[0].id, Err(toolwright_model::Error::internal("down"))));
    assert_eq!(run.finish().unwrap(), "r_race_1 b(x)");
    assert_eq!(run.performed.len(), 1);
    assert_eq!(failure(run_steps("- { id: r, type: race, role: a }", "boom")), "TOOL_EXECUTION_FAILED: it went boom");
}

#[test]
fn map_reduce_reduces_the_joined_results() {
    let step =
        "- { id: m, type: map_reduce, role: a, parameters: { reduce_target_role: b, reduce_prompt_prefix: 'Sum: ' } }";
    assert_eq!(run_steps(step, "1\n---\n2").unwrap(), "b(Sum:\n\na(1)\n---\na(2))");
    assert_eq!(run_steps(step, "[]").unwrap(), "");
}

#[test]
fn a_while_runs_at_least_once_on_its_own_output() {
    let step = |condition| {
        format!(
            "- {{ id: w, type: while, parameters: {{ step: assign, max_iterations: 4, condition: \"{condition}\", sub_param_value: '${{input}}${{iteration}}' }} }}"
        )
    };
    assert_eq!(
        ["false", "lt(length(output), 3)", "true"].map(|condition| run_steps(&step(condition), ">").unwrap()),
        [">0", ">01", ">0123"]
    );
}

#[test]
fn a_large_value_is_held_and_journaled_once_however_often_it_goes_round() {
    let value = "x".repeat(200_000);
    let mut run =
        Run::of_steps("- { id: w, type: while, parameters: { step: checkpoint, max_iterations: 10000 } }", &value);
    assert_eq!(run.finish().unwrap(), value);
    assert_eq!(run.journal.iter().filter(|record| json::encoded_length(record) > 1_000).count(), 1);
    assert!(json::encoded_length(&run.state) < 3_000_000);
}

#[test]
fn misses_on_one_key_share_one_sub_step_until_the_entry_expires() {
    let cached = |id| {
        format!(
            "- {{ id: {id}, type: foreach, parameters: {{ items: 'k,k,j', sub_step_type: cache, sub_param_ttl_seconds: 5 }} }}\n"
        )
    };
    let pause = |id, ms| {
        format!(
            "- {{ id: {id}, type: delay, parameters: {{ duration_ms: {ms} }} }}\n- {{ id: {id}_clear, type: assign }}\n"
        )
    };
    let mut run = Run::of_steps(
        &[cached("one"), pause("short", 4_000), cached("two"), pause("long", 1_000), cached("three")].concat(),
        "",
    );
    assert_eq!(run.finish().unwrap().replace("\n---\n", " "), "assistant(k) assistant(k) assistant(j)");
    assert_eq!(run.performed.len(), 4);
}

#[test]
fn a_cache_inside_a_cache_does_not_wait_for_itself() {
    assert_eq!(
        run_steps("- { id: c, type: cache, parameters: { child_step_type: cache } }", "k").unwrap(),
        "assistant(k)"
    );
}

#[test]
fn a_sub_step_that_times_out_is_a_timeout_of_its_parent() {
    let step = "- { id: f, type: foreach, on_error: { strategy: skip }, parameters: { sub_step_type: wait_signal, sub_param_timeout_ms: 200 } }";
    let mut run = Run::of_steps(step, "x").in_world(|_, _| None);
    assert_eq!(failure(run.finish()), "STEP_TIMED_OUT: step `f_item_0` timed out after 200 ms");
}

#[test]
fn a_called_workflow_is_told_who_called_it() {
    let mut run = Run::of_steps("- { id: c, type: workflow_call, parameters: { workflow: child } }", "x");
    assert_eq!(run.finish().unwrap(), "child(x)");
    let EffectRequest::Workflow { variables, .. } = &run.performed[0].1 else { panic!() };
    assert_eq!(
        (&*variables["workflow_call.parent_run_id"], &*variables["workflow_call.parent_step_id"]),
        ("RUN-1", "c")
    );
}

#[test]
fn a_closed_world_reaches_the_workflows_that_it_calls() {
    let mut run = Run::of_steps("- { id: a, type: llm_call }", "x");
    run.state.start.heritage.closed_world = true;
    assert!(failure(run.finish()).starts_with("FORBIDDEN"));
}

#[test]
fn a_foreach_does_not_hide_a_variable_named_index() {
    let steps = "- { id: a, type: assign, parameters: { target: index, value: x } }
- { id: f, type: foreach, parameters: { sub_step_type: assign, sub_param_value: '${index}' } }";
    assert_eq!(run_steps(steps, "").unwrap(), "x");
}
