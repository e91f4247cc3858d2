//! Sources at and beyond the limits. Quadratic work on these would take minutes, and unbounded recursion would abort.

use serde_json::json;
use toolwright_model::DiagnosticCode;
use toolwright_model::graph::Graph;

use crate::{check, compile, graph, steps, with_steps};

fn call_with(arguments: &str) -> String {
    with_steps(&format!(
        "\n  - id: a\n    type: tool_call\n    parameters:\n      tool: t\n      arguments: {arguments}"
    ))
}

/// `levels` sub-steps inside each other, the innermost of which calls a tool.
fn call_in_sub_steps(levels: usize, arguments: &str) -> String {
    let prefix = |level| "sub_param_".repeat(level);
    let types: String = (0..levels)
        .map(|level| {
            format!("{}sub_step_type: {}, ", prefix(level), if level + 1 < levels { "parallel" } else { "tool_call" })
        })
        .collect();
    let call = format!("{0}tool: t, {0}arguments: {arguments}", prefix(levels));
    with_steps(&format!("[{{ id: a, type: parallel, parameters: {{ {types}{call} }} }}]"))
}

fn nest(open: &str, inner: &str, close: &str, levels: usize) -> String {
    format!("{}{inner}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn what_is_too_deep_or_expands_too_far_is_refused() {
    let bomb: String = (1..30).map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9))).collect();
    let tower: String = (1..100).map(|n| format!("l{n}: &l{n} [*l{}]\n", n - 1)).collect();
    for source in [
        format!("l0: &l0 x\n{bomb}"),
        format!("l0: &l0 x\n{tower}"),
        format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(100)),
        "[".repeat(1_000_000),
        "- ".repeat(500_000),
        call_in_sub_steps(9, "{}"),
        call_with(&nest("[", "1", "]", 61)),
        call_with(&nest("[", "'${a}'", "]", 17)),
        call_with(&format!("${{{}}}", nest("not(", "a", ")", 10_000))),
    ] {
        let codes: Vec<_> = compile(&[("workflow.yaml", &source)]).diagnostics.iter().map(|found| found.code).collect();
        assert_eq!(codes, [DiagnosticCode::LimitExceeded], "{source:.60}");
    }
}

#[test]
fn the_deepest_graphs_can_be_stored_and_read_back() {
    let call = format!("'${{{}}}'", nest("not(", "a", ")", 24));
    let constant = format!("['${{a}}', {}]", nest("[", "1", "]", 44));
    for arguments in [nest("[", &call, "]", 16), nest("[", &constant, "]", 15)] {
        let graph = graph(&call_in_sub_steps(8, &arguments));
        let stored = json!(graph).to_string();
        let mut reader = serde_json::Deserializer::from_str(&stored);
        reader.disable_recursion_limit();
        assert_eq!(reader.into_iter::<Graph>().next().unwrap().unwrap(), graph);
    }
}

#[test]
fn ten_thousand_steps_compile() {
    let step =
        |n| format!("\n- {{ id: s{n}, type: assign, parameters: {{ value: '${{steps.s{n}.output}}' }}, next: s0 }}");
    assert_eq!(steps(&(0..10_000).map(step).collect::<String>()).len(), 10_000);
}

#[test]
fn thousands_of_mistakes_are_cut_short() {
    let step =
        |n| format!("\n- {{ id: step_{n}, type: assign, parameters: {{ value: '${{stpe_{n}}}' }}, next: setp_{n} }}");
    let diagnostics = check(&with_steps(&(0..10_000).map(step).collect::<String>()));
    assert_eq!(diagnostics.lines().count(), 201);
    assert!(diagnostics.contains("did you mean `step_0`?") && diagnostics.contains("19800 more diagnostics"));
}

#[test]
fn long_values_are_read_in_one_pass() {
    for (value, diagnostics) in [("${a}".repeat(100_000), 0), (format!("${{steps.{}}}", ".json.".repeat(100_000)), 1)] {
        assert_eq!(check(&call_with(&value)).lines().count(), diagnostics);
    }
    assert_eq!(check(&call_with(&format!("['{}']", "${".repeat(200_000)))).lines().count(), 1);
}
