//! A workflow that is a tool as well.

use insta::assert_snapshot;
use serde_json::json;

use crate::{SMALLEST_WORKFLOW, check, graph};

#[test]
fn a_schema_always_has_properties() {
    let tool = "tool: { id: greet, description: Greets, whenToUse: On arrival, inputSchema: { type: object } }";
    assert_snapshot!(json!(graph(&format!("{SMALLEST_WORKFLOW}{tool}")).tool), @r#"{"listing":{"name":"greet","description":"Greets","whenToUse":"On arrival"},"inputSchema":{"type":"object","properties":{}},"location":{"file":"workflow.yaml","line":3,"column":77}}"#);
}

#[test]
fn a_tool_must_be_one_that_a_model_can_be_offered() {
    let tools = [
        "{ id: Greet Me }",
        "{ id: t, description: d, inputSchema: { type: [object, 'null'] } }",
        "{ id: t, description: d, inputSchema: { type: object, oneOf: [] } }",
        "{ id: t, description: d, inputSchema: { type: object, properties: { default: { $ref: other.json } } } }",
        "{ id: t, description: d, inputSchema: { type: object, properties: { $ref: { $ref: '#', const: { $ref: x } } } } }",
    ];
    assert_snapshot!(tools.map(|tool| check(&format!("{SMALLEST_WORKFLOW}tool: {tool}"))).concat(), @r#"
    3:7: error[INVALID_WORKFLOW]: `tool` needs `description` (write, for example, `description: Refunds an order`)
    3:7: error[INVALID_WORKFLOW]: `tool` needs `inputSchema` (write, for example, `inputSchema: { type: object, properties: { total: { type: number } } }`)
    3:13: error[INVALID_TOOL]: "Greet Me" is not a valid tool name: use up to 40 lower-case letters, digits and `_`, starting with a letter
    3:53: error[INVALID_SCHEMA]: the root of `inputSchema` must have `type: object` (write, for example, `inputSchema: { type: object, properties: { total: { type: number } } }`)
    3:61: error[INVALID_SCHEMA]: the root of `inputSchema` cannot have `oneOf` (move it into one of the `properties`)
    3:92: error[INVALID_SCHEMA]: `other.json` is outside this schema, and is never fetched (copy it under `$defs`, and write `$ref: '#/$defs/name'`, with the quotes)
    "#);
}
