use proptest::prelude::*;
use serde_json::{Value, json};

use super::{assert_fails, render, seeded, transform};

/// Without its whitespace.
fn extract(parameters: &str, input: &str) -> String {
    transform(&format!("op: json_extract, {parameters}"), input).unwrap().split_whitespace().collect()
}

#[test]
fn extraction_keeps_order_and_spelling_and_escapes_as_dotnet_does() {
    let input = r#"{"a": [{"z": 1.50, "b": [1E+400, {}, []], "s": "é😀\"'<>&+`\\/\n\u0001"}]}"#;
    let printed = r#"{
  "z": 1.50,
  "b": [
    1E+400,
    {},
    []
  ],
  "s": "\u00E9\uD83D\uDE00\u0022\u0027\u003C\u003E\u0026\u002B\u0060\\/\n\u0001"
}"#;
    assert_eq!(transform("op: json_extract, json_path: ' a ..0'", input).unwrap(), printed);
}

#[test]
fn an_array_is_sorted_then_cut_then_projected() {
    assert_eq!(extract("", "[1,2,3,4,5,6]"), "[1,2,3,4,5]");
    let rows = r#"[{"k": "9", "u": {"a": 1, "b": 2, "c": 3}}, {"i": 0}, {"k": 10, "i": 1}, {"k": 10.0, "i": 2}]"#;
    let top = extract("sort_by: k, order: DESC, n: 3, fields: [u.c, i, u.a]", rows);
    assert_eq!(top, r#"[{"i":1},{"i":2},{"u":{"c":3,"a":1}}]"#);
    assert_eq!(extract("sort_by: k, n: 1", rows), r#"[{"i":0}]"#);
}

#[test]
fn sorting_compares_by_the_first_rule_that_fits() {
    for [low, high] in [
        ["9007199254740992", "9007199254740993"],
        [r#""2026-01-01T09:00:00+09:00""#, r#""2026-01-01T01:00:00Z""#],
        ["false", "true"],
        [r#""z""#, "true"],
        [r#""a""#, r#""B""#],
    ] {
        assert_eq!(extract("sort_by: '0', n: 1", &format!("[[{high}], [{low}]]")), extract("", &format!("[[{low}]]")));
    }
}

#[test]
fn embedded_json_is_parsed_and_not_cut() {
    let output = transform("op: json_parse, path: p", r#"{"p": "[1,2,3,4,5,6]"}"#).unwrap();
    assert_eq!(output.lines().count(), 8);
    assert_fails(transform("op: json_parse, path: p", r#"{"p": {}}"#), "is an object, not a string");
    assert_fails(transform("op: json_parse, path: p", r#"{"p": "{"}"#), "the value at `p` is not JSON");
}

#[test]
fn a_failure_to_extract_fails_the_step() {
    assert_fails(transform("op: json_extract", "[1,]"), "the input is not JSON");
    assert_fails(transform("op: json_extract", r#""\ud800""#), "half of a surrogate pair");
    assert_fails(transform("op: json_extract, path: a.B", r#"{"a": {"b": 1}}"#), "there is no `B` in an object");
    assert_fails(transform("op: json_extract, field: a", "[1]"), "picks from objects");
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn printed_json_is_ascii_and_reads_back_in_order(value in any_json()) {
        let input = format!("{value:#}");
        for printed in [transform("op: json_extract", &input).unwrap(), render("{{ json(data) }}", &input).unwrap()] {
            prop_assert!(printed.is_ascii());
            prop_assert_eq!(serde_json::from_str::<Value>(&printed).unwrap().to_string(), value.to_string());
        }
    }

    #[test]
    fn values_that_compare_in_circles_are_all_kept(keys in prop::collection::vec("[0-9]{1,2}a?", 0..100)) {
        let rows: Value = keys.iter().map(|key| json!([key])).collect();
        let sorted: Vec<[String; 1]> = serde_json::from_str(&extract("sort_by: '0', n: 100", &rows.to_string())).unwrap();
        let (mut found, mut keys) = (sorted.concat(), keys);
        found.sort();
        keys.sort();
        prop_assert_eq!(found, keys);
    }
}
