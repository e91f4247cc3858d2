use super::{assert_fails, compile, render, step, transform, with_template};

fn numbers(count: usize) -> String {
    format!("{:?}", Vec::from_iter(0..count))
}

#[test]
fn a_template_that_runs_away_is_stopped() {
    const LARGE: &str = "s = 'x'; for i in data; if i < 21; s = s + s; end; end";
    for (code, cause) in [
        ("s = 'x'; for i in data; s = s + s; end", "a string passed the limit of 4 MiB"),
        ("a = []; json(append(a, a))", "a value contains itself"),
        ("a = []; append(a, a) == a", "a value contains itself"),
        ("a = []; for i in data; a = [a]; end; a", "64 levels deep"),
        ("a = 'wide enough'; for i in data; if i < 60; a = [a, a]; end; end; json(a)", "a printed value passed"),
        ("a = 1; for i in data; if i < 60; a = [a, a]; end; end; a == a", "the limit on its work"),
        ("for i in data; for j in data; end; end", "10000 loop passes"),
        ("a = []; a[1e18] = 1", "MiB of memory"),
        (&format!("{LARGE}; a = []; for i in data; a = append(a, s + i); end"), "MiB of memory"),
        (&format!("{LARGE}; for i in data; t = s + i; end"), "the limit on its work"),
        (&format!("{LARGE}; for i in data; s; end"), "the output passed"),
    ] {
        let ending = render(&format!("{{{{ {code} }}}}"), &numbers(4_000));
        assert_fails(ending.clone(), "LIMIT_EXCEEDED");
        assert_fails(ending, cause);
    }
}

#[test]
fn text_can_be_built_up_over_all_the_loop_passes() {
    let template = "{{ s = ''; for i in data; s = s + 'twenty characters...'; end; s.size }}";
    assert_eq!(render(template, &numbers(10_000)).unwrap(), "200000");
}

#[test]
fn nesting_is_bounded_and_length_is_not() {
    for (opening, closing) in [("(", ")"), ("json([", "].size)"), ("{a:", "}.a*1+0"), ("!", ""), ("if 1;", ";end")] {
        let nested = |depth| format!("{{{{ {}1{} }}}}", opening.repeat(depth), closing.repeat(depth));
        let deepest = (1..).take_while(|depth| compile(&with_template(&nested(*depth))).output.is_some()).count();
        assert!((31..64).contains(&deepest) && render(&nested(deepest), "0").is_ok(), "{opening}");
        assert!(compile(&with_template(&nested(10_000))).diagnostics[0].message.contains("64 levels"));

        let graph = compile(&with_template(&nested(deepest))).output.unwrap().graph;
        assert_eq!(serde_json::from_str(&serde_json::to_string(&graph).unwrap()).ok(), Some(graph));
    }
    assert_eq!(render(&format!("{{{{ 0{} }}}}", "+1".repeat(50_000)), "0").unwrap(), "50000");
    assert!(compile(&with_template(&"x".repeat(257 << 10))).diagnostics[0].message.contains("256 KiB"));
}

#[test]
fn deep_json_is_refused() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_fails(transform("op: json_extract", &deep), "64 levels of nesting");
    assert_fails(render("x", &deep), "64 levels of nesting");
    assert!(step("guard", "check: json_valid", &deep).is_ok());
}

#[test]
fn an_output_is_refused_as_it_grows() {
    assert_fails(transform("op: join, separator: 'x${input}'", &"a\n---\n".repeat(100_000)), "the output passed");
}

#[test]
fn large_inputs_are_ranked_and_sorted() {
    let lines: String = (0..50_000).map(|number| format!("<{number}>\n")).collect();
    assert_eq!(step("retrieve_facts", "query: '${input} 49999', k: 2", &lines).unwrap(), "<49999>\n<0>");
    assert_eq!(transform("op: distinct", &lines.repeat(2)).unwrap(), lines);
    let rows = format!("{:?}", Vec::from_iter((0..50_000).map(|number| [number])));
    assert!(transform("op: json_extract, sort_by: '0', order: desc, n: 1", &rows).unwrap().contains("49999"));
}

#[test]
fn a_pattern_that_backtracks_without_end_is_stopped() {
    assert_fails(step("guard", r"check: regex, pattern: '^(a|aa)+\1(?=b)'", &"a".repeat(60)), "LIMIT_EXCEEDED");
    assert!(step("guard", r"check: regex, pattern: '\bend\b'", &("word ".repeat(100_000) + "end")).is_ok());
}
