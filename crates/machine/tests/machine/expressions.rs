use serde_json::json;

use crate::{Run, failure, run_steps};

fn evaluate(text: &str, input: &str) -> toolwright_model::Result<String> {
    run_steps(&format!("- {{ id: a, type: assign, parameters: {{ value: {} }} }}", json!(text)), input)
}

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_eq!(
        evaluate(text, r#"{"n": 1.50, "s": "a\"b", "list": [{"x": null}, 7], "a.b": 2}"#).unwrap(),
        expected,
        "{text}"
    );
}

#[test]
fn arithmetic_is_on_floats() {
    check(
        "${add(1, 2, 0.5)} ${sub(5)} ${sub(5, 1, 1)} ${mul(1e9, 1e8)} ${div(1, 10)}",
        "3.5 -5 3 1E+17 0.10000000000000001",
    );
}

#[test]
fn truth_is_anything_but_blank_false_and_zero() {
    check("${not(' ')} ${not(FALSE)} ${not(1e-10)} ${not('no')} ${not('null')}", "true true true false false");
    check("${and(1, 1, 0)} ${or(0, 0, 1)} ${eq(1.0, 1)} ${eq('a', 'A')} ${lte(2, 2)}", "false true true false true");
}

#[test]
fn only_the_chosen_arm_is_evaluated() {
    check("${if(0, div(1, 0), 'b')} ${or(1, div(1, 0))}", "b true");
}

#[test]
fn text_functions_follow_dot_net() {
    check("${length('a😀')} ${upper('straße')} ${json(run.json.s)} [${trim(' a ')}]", r#"3 STRAßE a\"b [a]"#);
}

#[test]
fn json_paths_keep_spelling_and_read_missing_as_empty() {
    check(
        "${run.json.n} ${run.json.list.1} [${run.json.list.0.x}] [${run.json.nope}] ${run.json.a.b}",
        "1.50 7 [] [] 2",
    );
    check("${run.json.list} ${run.id} ${vars.region}", r#"[{"x": null}, 7] RUN-1 eu"#);
}

#[test]
fn a_value_is_never_read_as_an_expression() {
    assert_eq!(evaluate("${input}", "${run.id} $5").unwrap(), "${run.id} $5");
}

#[test]
fn a_bad_operand_fails_the_step_and_names_itself() {
    assert_eq!(
        failure(evaluate("${add(input, 1)}", "x")),
        r#"STEP_EXECUTION_FAILED: `add` needs a number, but `input` is "x""#
    );
    assert_eq!(failure(evaluate("${div(1, 0)}", "")), "STEP_EXECUTION_FAILED: `div` divided by zero");
}

#[test]
fn steps_leave_their_results_behind() {
    let steps = r#"
- { id: a.b, type: assign, parameters: { target: saved, value: '{"k": [1]}' } }
- { id: bad, type: tool_call, parameters: { tool: boom }, on_error: { strategy: skip } }
- { id: c, type: assign, parameters: { value: "${saved} ${steps.a.b.json.k.0} ${steps.bad.success} ${steps.bad.error}" } }"#;
    assert_eq!(run_steps(steps, "").unwrap(), r#"{"k": [1]} 1 false it went boom"#);
}

#[test]
fn a_growing_value_and_growing_variables_hit_their_limits() {
    let doubling = r#"- { id: a, type: assign, next: a, parameters: { value: "${input}${input}" } }"#;
    assert!(failure(run_steps(doubling, "x")).contains("`value_mb`"));

    let mut hoarding = Run::of_steps(
        r#"- { id: a, type: assign, next: a, parameters: { target: "v${length(input)}", value: "${input}x" } }"#,
        &"x".repeat(100_000),
    );
    hoarding.limits.variables_mb = 1;
    assert!(failure(hoarding.finish()).contains("`variables_mb`"));
}

#[test]
fn arguments_are_filled_leaf_by_leaf_so_that_quotes_stay_text() {
    let step = r#"- { id: a, type: tool_call, parameters: { tool: echo, arguments: { text: "${input}", n: 1 } } }"#;
    assert_eq!(run_steps(step, r#"", "n": 2, "x": ""#).unwrap(), r#"{"text":"\", \"n\": 2, \"x\": \"","n":1}"#);
}
