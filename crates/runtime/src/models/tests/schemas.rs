use serde_json::{Map, Value, json};

use crate::models::config::Provider;
use crate::models::schema::lower;

fn tree() -> Value {
    json!({
        "type": "object",
        "properties": {
            "root": {"$ref": "#/$defs/node", "description": "The top"},
            "$ref": {"default": {"$ref": "data"}},
        },
        "$defs": {"node": {"type": "object", "properties": {"kind": {"const": "a"}, "next": {"$ref": "#/$defs/node"}}}},
    })
}

#[test]
fn references_stay_for_those_who_read_them() {
    assert_eq!(lower(&tree(), Provider::Openai), tree());
    assert_eq!(lower(&tree(), Provider::Anthropic), tree());
}

#[test]
fn references_are_inlined_for_the_rest_and_data_is_left_alone() {
    let node = json!({"kind": {"enum": ["a"]}, "next": {"type": "object"}});
    let properties = json!({
        "root": {"type": "object", "properties": node, "description": "The top"},
        "$ref": {"default": {"$ref": "data"}},
    });
    assert_eq!(lower(&tree(), Provider::Gemini), json!({"type": "object", "properties": properties}));
}

#[test]
fn what_providers_insist_on_is_filled_in() {
    assert_eq!(lower(&json!({"$schema": "x"}), Provider::Openai), json!({"type": "object", "properties": {}}));
    let lowered = lower(&json!({"properties": {"list": {"type": "array"}, "any": true}}), Provider::Openai);
    assert_eq!(lowered["properties"], json!({"list": {"type": "array", "items": {}}, "any": {}}));
}

#[test]
fn a_union_at_the_top_becomes_one_object() {
    let branch = |kind: &str| json!({"properties": {"kind": {"const": kind}, kind: {}}, "required": ["kind", kind]});
    let schema = json!({"oneOf": [branch("a"), {"$ref": "#/$defs/b"}], "$defs": {"b": branch("b")}});
    let properties = json!({"kind": {"anyOf": [{"const": "a"}, {"const": "b"}]}, "a": {}, "b": {}});
    let expected = json!({"type": "object", "properties": properties, "required": ["kind"]});
    assert_eq!(lower(&schema, Provider::Anthropic), expected);
}

#[test]
fn inlining_is_bounded() {
    let level = |level: u32| {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        (level.to_string(), json!({"type": "object", "properties": {"left": next, "right": next}}))
    };
    let schema = json!({"$ref": "#/$defs/0", "$defs": (0..10_000).map(level).collect::<Map<_, _>>()});
    let lowered = lower(&schema, Provider::Ollama).to_string();
    assert!(lowered.len() < 200_000 && !lowered.contains("$ref"));
}
