use proptest::prelude::*;

use super::{assert_fails, compile, render, seeded, with_template};

const DATA: &str = r#"{"price": 1.50, "zero": 0.00, "nil": null, "rows": [{"n": 1}, {"n": 2}], "tiny": 1e-40}"#;

#[track_caller]
fn assert_prints(cases: &[(&str, &str)]) {
    for (code, output) in cases {
        assert_eq!(render(&format!("{{{{ {code} }}}}"), DATA).as_deref(), Ok(*output), "{code}");
    }
}

#[test]
fn tags_remove_the_whitespace_that_they_ask_to() {
    assert_eq!(render("a\n \t{{~ 1 ~}} \r\n\n b ${x} }}", "0").unwrap(), "a\n1\n b ${x} }}");
    assert_eq!(render("a\n {{- 1 -}} \n\n b", "0").unwrap(), "a1b");
    assert_eq!(render("{{ for r in data.rows }}<{{ r.n # it's }}>{{ end }}", DATA).unwrap(), "<1><2>");
}

#[test]
fn operators_bind_and_convert_as_in_scriban() {
    assert_prints(&[
        ("1 + 2 * 3 - 4 - -1", "4"),
        ("true || false && false; 1 < 2 == true; !1 == false", "truetruetrue"),
        ("false ? 1 : null ? 2 : 3", "3"),
        ("0 && '' && []; null || 'a'; false && missing", "truetruefalse"),
        ("1 + 2 + 'a' + 1 + null + true", "3a1true"),
        (
            "[5 == '5', null == '', null != 0, [1] == [1.0], {} == 1, 0 == false]",
            "[true, false, true, true, false, true]",
        ),
        ("[null < 1, null + 1, '10' < '9']", "[false, null, true]"),
    ]);
}

#[test]
fn numbers_are_exact_and_keep_the_scale_of_the_data() {
    assert_prints(&[
        ("[0.1 + 0.2, 7 / 2, 1.50, 0.5 * 2, 1e3]", "[0.3, 3.5, 1.5, 1, 1000]"),
        (
            "[data.price * 2, data.price / 3, data.zero + 1, -data.zero, data.tiny == 0]",
            "[3.00, 0.50, 1.00, 0.00, true]",
        ),
        ("round(number(1200) / 1000 * 100, 1)", "120.0"),
        ("number(2) / 3", "0.6666666666666666666666666667"),
        ("[round(2.5, 0), round(-0.125, 2), round(3, 2), round(-0.01, 1)]", "[3, -0.13, 3, 0.0]"),
        ("[number(' -1,234.50 '), number('1.5e2'), number('.5')]", "[-1234.50, 150, 0.5]"),
    ]);
}

#[test]
fn statements_and_literals_span_lines() {
    assert_prints(&[
        ("x = 2\nif x == 1; 'a'; else if x == 2\n'b'\nelse; 'c'; end", "b"),
        ("if false; else\nif true; 'a'; end; 'b'; end", "ab"),
        ("x = {\n a: [1,\n 2,], # note\n 'b c': {end:{}}}\n## a\nb ##\njson(x)", r#"{"a":[1,2],"b c":{"end":{}}}"#),
        ("1 +\n2", "3"),
        (r#"'\'\x41\u00e9\ud83d\ude00\t' + "}}\"""#, "'Aé😀\t}}\""),
        ("x = 1; for x in [2]; y = x; end; for z in null; z; end; x; y", "12"),
    ]);
}

#[test]
fn collections_are_shared_and_can_change() {
    assert_prints(&[
        ("a = []; b = a; c = append(a, 1); b[2] = 3; [c, a.size, a[-1], a[9]]", "[[1, null, 3], 3, 3, null]"),
        ("o = { z: {} }; o[1] = 'x'; o.z.k = 2; o; keys(o)", r#"{z: {k: 2}, "1": "x"}["1", "z"]"#),
        ("[get(data, 'nil', 1), get(data, 'no', 1), '😀'.size, { size: 7 }.size]", "[null, 1, 2, 7]"),
        ("json(['é\"', data.price])", r#"["\u00E9\u0022",1.50]"#),
    ]);
}

#[test]
fn dates_are_read_in_each_form() {
    for date in ["1785801600000", "'1785801600000'", "'2026-08-04'", "'2026/8/4'", "'4/8/2026'", "'04/8/26'"] {
        assert_prints(&[(&format!("date({date})"), "2026-08-04")]);
    }
}

#[test]
fn an_error_names_its_cause_and_its_line() {
    for (code, cause) in [
        ("x = 1\ny = [x,\n  z]", "template line 3, column 3: there is no variable `z`"),
        ("data.rows[0].m", r#"there is no member "m" in an object"#),
        ("data.nil.size", "in null"),
        ("data.price = 1", "read-only"),
        ("append(data.rows, 1)", "read-only"),
        ("number('no total')", r#"`number` needs a number, not "no total""#),
        ("get([], 'a', 1)", "`get` needs an object"),
        ("round(1, 29)", "from 0 to 28 digits"),
        ("date('30/2/2026')", "`date` needs"),
        ("1 / data.zero", "divided by zero"),
        ("1e28 * 10", "too large"),
        ("'2' * 2", "`*` does not work"),
        ("for x in data; end", "`for` needs an array"),
    ] {
        assert_fails(render(&format!("{{{{ {code} }}}}"), DATA), cause);
    }
    assert_fails(render("text", "run"), "the template's input is not JSON");
}

/// An expression with only the parentheses that it needs, its precedence and its value.
fn any_arithmetic() -> impl Strategy<Value = (String, u8, i128)> {
    (-9..10_i128).prop_map(|number| (number.to_string(), 3, number)).prop_recursive(4, 16, 2, |inner| {
        (inner.clone(), 0..3_usize, inner).prop_map(|(left, choice, right)| {
            let (sign, level, value) =
                [('+', 1, left.2 + right.2), ('-', 1, left.2 - right.2), ('*', 2, left.2 * right.2)][choice];
            let wrap = |text: String, needed| if needed { format!("({text})") } else { text };
            (format!("{}{sign}{}", wrap(left.0, left.1 < level), wrap(right.0, right.1 <= level)), level, value)
        })
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn arithmetic_agrees_with_rust((code, _, value) in any_arithmetic()) {
        prop_assert_eq!(render(&format!("{{{{ {code} }}}}"), "0").unwrap(), value.to_string());
    }

    #[test]
    fn any_tokens_run_or_are_reported_inside_the_template(
        code in r#"(\{\{|~?\}\}|if |else|end|for x in |data|json\(|[-!?:=.,;#'"\\(){}\[\] \n1xé]){0,12}"#,
    ) {
        let yaml = with_template(&format!("{{{{ {code} }}}}"));
        match compile(&yaml).diagnostics.as_slice() {
            [] => prop_assert!(crate::run(&yaml, "[]").err().is_none_or(|error| error.message.starts_with("template line"))),
            [only] => prop_assert!(only.location.line == 2 && only.location.column > 59, "{only}"),
            several => prop_assert!(false, "{several:?}"),
        }
    }
}
