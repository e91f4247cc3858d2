use proptest::prelude::*;
use serde_json::{Value, json};

use super::{input, output};

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn with_n(schema: Value) -> Value {
    object(json!({"n": schema}), &["n"])
}

#[test]
fn an_input_that_takes_less_is_named() {
    let (number, text) = (json!({"type": "number"}), json!({"type": "string"}));
    for (wide, narrow, expected) in [
        (&number, json!({"type": "number", "maximum": 5}), "`input.n` has a new `maximum` of 5"),
        (&number, json!({"type": "integer"}), "`input.n` no longer takes any number"),
        (&text, json!({"type": "string", "enum": ["a"]}), "`input.n` now takes only certain values"),
        (&text, json!({"type": "string", "pattern": "^a"}), "`input.n` has a new `pattern` of \"^a\""),
        (&json!({"enum": ["a", "b"]}), json!({"enum": ["a"]}), "`input.n` no longer takes \"b\""),
        (&json!({"anyOf": [text, {"type": "null"}]}), text.clone(), "`input.n` no longer takes any null"),
        (&json!({"type": "array"}), json!({"type": "array", "items": text}), "`input.n.0` no longer takes any number"),
        (&object(json!({"a": text}), &[]), object(json!({"a": text}), &["a"]), "`input.n.a` is now required"),
        (
            &json!({"type": "object"}),
            json!({"type": "object", "additionalProperties": false}),
            "`input.n.*` no longer takes anything",
        ),
    ] {
        let (wide, narrow) = (with_n(wide.clone()), with_n(narrow));
        assert_eq!(input::refusal(&wide, &narrow).as_deref(), Some(expected));
        assert_eq!(input::refusal(&narrow, &wide), None, "{expected}");
    }
}

#[test]
fn a_new_optional_field_or_another_way_to_say_a_bound_breaks_nothing() {
    let positive = with_n(json!({"type": "integer", "exclusiveMinimum": 0}));
    let reworded = object(
        json!({"n": {"type": "integer", "minimum": 1, "description": "How many"}, "note": {"type": "string"}}),
        &["n"],
    );
    assert_eq!([input::refusal(&positive, &reworded), output::loss(&positive, &reworded, "output")], [None, None]);
}

#[test]
fn an_output_that_promises_less_is_named() {
    let old = with_n(json!({"type": "array", "items": object(json!({"id": {"type": "number"}}), &["id"])}));
    let loss = |item| output::loss(&old, &with_n(json!({"type": "array", "items": item})), "output");
    assert_eq!(loss(object(json!({}), &[])).unwrap(), "`output.n.*.id` is gone");
    assert_eq!(loss(object(json!({"id": {"type": "number"}}), &[])).unwrap(), "`output.n.*.id` may now be absent");
    assert_eq!(
        loss(object(json!({"id": {"type": "string"}}), &["id"])).unwrap(),
        "`output.n.*.id` may now be of the type string"
    );
    assert_eq!(loss(object(json!({"id": {"type": "integer"}}), &["id"])), None);
}

#[test]
fn a_recursive_schema_is_followed_to_its_change() {
    let tree = |label: Value| {
        let node =
            object(json!({"children": {"type": "array", "items": {"$ref": "#/$defs/node"}}, "label": label}), &[]);
        json!({"type": "object", "properties": {"root": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}})
    };
    let (text, either) = (tree(json!({"type": "string"})), tree(json!({"type": ["string", "number"]})));
    assert_eq!([input::refusal(&text, &either), output::loss(&either, &text, "output")], [None, None]);
    assert_eq!(input::refusal(&either, &text).unwrap(), "`input.root.label` no longer takes any number");
    assert_eq!(output::loss(&text, &either, "output").unwrap(), "`output.root.label` may now be of the type number");
}

fn any_schema() -> impl Strategy<Value = Value> {
    let bound = prop::sample::select(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]);
    let leaf = prop_oneof![
        (prop::sample::select(&["number", "integer"]), bound, 0..3)
            .prop_map(|(kind, bound, at)| json!({"type": kind, bound: at})),
        (prop::sample::select(&["minLength", "maxLength"]), 0..3)
            .prop_map(|(bound, at)| json!({"type": "string", bound: at})),
        prop::sample::select(vec![
            json!({}),
            json!({"type": "null"}),
            json!({"enum": [1, "a"]}),
            json!({"const": "a"})
        ]),
    ];
    leaf.prop_recursive(2, 6, 2, |inner| {
        prop_oneof![
            (inner.clone(), inner.clone()).prop_map(|(one, other)| json!({"anyOf": [one, other]})),
            inner.clone().prop_map(|item| json!({"type": "array", "items": item})),
            (inner, any::<bool>())
                .prop_map(|(field, is_required)| object(json!({"n": field}), &["n"][..is_required.into()])),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_passes_the_gate_takes_every_value_that_was_taken(old in any_schema(), new in any_schema()) {
        if input::refusal(&old, &new).is_none() {
            let plain = json!([null, true, -1, 0, 0.5, 1, 1.5, 2, 3, "", "a", "ab", "abc", [], {}]);
            let values = plain.as_array().unwrap().iter().flat_map(|value| [value.clone(), json!([value]), json!({"n": value})]);
            let [before, after] = [&old, &new].map(|schema| jsonschema::validator_for(schema).unwrap());
            for value in values {
                prop_assert!(!before.is_valid(&value) || after.is_valid(&value), "{value}");
            }
        }
    }
}
