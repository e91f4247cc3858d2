use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

fn repaired(schema: &Value, mut value: Value) -> Value {
    super::arguments(&mut value, schema);
    value
}

#[track_caller]
fn check_field(schema: Value, given: Value, expected: Value) {
    let schema = json!({"type": "object", "properties": {"x": schema}, "required": ["x"]});
    assert_eq!(repaired(&schema, json!({"x": given})), json!({"x": expected}));
}

#[test]
fn a_string_is_parsed_only_where_a_string_is_forbidden() {
    check_field(json!({"type": "number"}), json!("3"), json!(3));
    check_field(json!({"type": "boolean"}), json!("true"), json!(true));
    check_field(json!({"enum": [1, 2]}), json!("2"), json!(2));
    check_field(json!({"type": "string"}), json!("3"), json!("3"));
    check_field(json!({"anyOf": [{"type": "number"}, {"type": "string"}]}), json!("3"), json!("3"));
    check_field(json!({}), json!("3"), json!("3"));
}

#[test]
fn nothing_else_is_coerced() {
    check_field(json!({"type": "string"}), json!(3), json!(3));
    check_field(json!({"type": "number"}), json!("007"), json!("007"));
    check_field(json!({"type": "number"}), json!("[3]"), json!("[3]"));
    check_field(json!({"type": "integer"}), json!("3.5"), json!("3.5"));
    check_field(json!({"type": "number"}), json!(null), json!(null));
}

#[test]
fn null_means_absent_only_for_an_optional_field_that_forbids_it() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": ["string", "null"]}}});
    assert_eq!(repaired(&schema, json!({"a": null, "b": null, "c": null})), json!({"b": null, "c": null}));
}

#[test]
fn tuples_records_and_intersections_are_followed() {
    let (number, string) = (json!({"type": "number"}), json!({"type": "string"}));
    check_field(json!({"type": "array", "prefixItems": [string], "items": number}), json!(["1", "2"]), json!(["1", 2]));
    check_field(json!({"type": "object", "additionalProperties": number}), json!(r#"{"k":"1"}"#), json!({"k": 1}));
    let both = json!({"allOf": [{"properties": {"a": number}}, {"properties": {"b": number}}]});
    check_field(both, json!({"a": "1", "b": "2"}), json!({"a": 1, "b": 2}));
}

#[test]
fn a_tag_picks_the_member_of_a_union() {
    let member = |tag, kind| json!({"type": "object", "properties": {"tag": {"const": tag}, "v": {"type": kind}}});
    let union = json!({"oneOf": [member("n", "number"), member("s", "string")]});
    check_field(union.clone(), json!({"tag": "n", "v": "1"}), json!({"tag": "n", "v": 1}));
    check_field(union, json!({"tag": "s", "v": "1"}), json!({"tag": "s", "v": "1"}));
}

#[test]
fn recursive_schemas_are_followed_and_endless_ones_change_nothing() {
    let tree = json!({"type": "object", "properties": {"n": {"type": "number"}, "next": {"$ref": "#"}}});
    assert_eq!(repaired(&tree, json!({"next": {"next": r#"{"n":"1"}"#}})), json!({"next": {"next": {"n": 1}}}));
    assert_eq!(repaired(&json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}), json!("1")), json!("1"));
}

/// A schema, a value that fits it, and that value as a careless client might send it.
fn schema_and_values() -> impl Strategy<Value = (Value, Value, Value)> {
    let typed = |kind: &str, value: Value| (json!({"type": kind}), value.clone(), value);
    let leaf = prop_oneof![
        any::<i32>().prop_map(move |number| typed("integer", number.into())),
        any::<bool>().prop_map(move |flag| typed("boolean", flag.into())),
        r#"[0-9]{1,3}|true|null|\{\}|"a""#.prop_map(move |text| typed("string", text.into())),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let part = (inner, any::<bool>()).prop_map(|((schema, value, sent), stringify)| {
            let sent = if stringify && !value.is_string() { sent.to_string().into() } else { sent };
            (schema, value, sent)
        });
        let array = part.clone().prop_map(|(schema, value, sent)| {
            (json!({"type": "array", "items": schema}), json!([value]), json!([sent]))
        });
        let object = prop::collection::btree_map("[a-c]", part, 0..3).prop_map(|fields| {
            let column = |pick: fn(&(Value, Value, Value)) -> &Value| -> Map<String, Value> {
                fields.iter().map(|(key, field)| (key.clone(), pick(field).clone())).collect()
            };
            (
                json!({"type": "object", "properties": column(|f| &f.0)}),
                column(|f| &f.1).into(),
                column(|f| &f.2).into(),
            )
        });
        prop_oneof![array, object]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn valid_arguments_are_untouched_and_stringified_ones_restored((schema, value, sent) in schema_and_values()) {
        prop_assert_eq!(&repaired(&schema, value.clone()), &value);
        prop_assert_eq!(&repaired(&schema, sent), &value);
    }
}
