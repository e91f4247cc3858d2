//! The `tool` key, which lists a workflow as a tool.

use serde_json::{Value, json};
use toolwright_model::contract::Listing;
use toolwright_model::graph::WorkflowTool;
use toolwright_model::{DiagnosticCode, ToolName};

use crate::report::{Report, quoted};
use crate::yaml::{Content, Entry, Fields, Node, Written};

const EXAMPLE_SCHEMA: &str = "inputSchema: { type: object, properties: { total: { type: number } } }";

/// Keywords whose values are data, and those whose keys are names. In neither is `$ref` a keyword.
const DATA_KEYWORDS: &[&str] = &["const", "default", "enum", "examples"];
const NAMING_KEYWORDS: &[&str] = &["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

pub(crate) fn read(node: &Node, report: &mut Report) -> Option<WorkflowTool> {
    let fields = Fields::read(node, "`tool`", &["id", "description", "whenToUse", "inputSchema"], report)?;
    let name = fields.required(&["id"], "id: refund_order", report).and_then(|id| read_name(id, report));
    let description = fields.required(&["description"], "description: Refunds an order", report);
    let when_to_use = fields.non_blank(&["whenToUse"], report).map(|advice| advice.text.trim().into());
    let schema = fields.required_node("inputSchema", EXAMPLE_SCHEMA, report)?;
    Some(WorkflowTool {
        input_schema: read_schema(schema, report)?,
        listing: Listing { name: name?, description: description?.text.trim().into(), when_to_use },
        location: report.locate(schema.position),
    })
}

fn read_name(id: Written<'_>, report: &mut Report) -> Option<ToolName> {
    id.text
        .parse::<ToolName>()
        .map_err(|error| report.error(DiagnosticCode::InvalidTool, id.position, error.message))
        .ok()
}

fn read_schema(node: &Node, report: &mut Report) -> Option<Value> {
    node.expect_map("`inputSchema`", report)?;
    let mut schema = node.to_json(report);
    // Model providers refuse a tool whose schema has one of these at its root.
    if let Some(union) = ["anyOf", "oneOf", "allOf"].into_iter().find_map(|keyword| node.entry(keyword)) {
        let message = format!("the root of `inputSchema` cannot have `{}`", union.key);
        report
            .error(DiagnosticCode::InvalidSchema, union.position, message)
            .hint("move it into one of the `properties`");
    } else if schema["type"] != "object" {
        let position = node.entry("type").map_or(node.position, |written| written.value.position);
        report
            .error(DiagnosticCode::InvalidSchema, position, "the root of `inputSchema` must have `type: object`")
            .hint(format_args!("write, for example, `{EXAMPLE_SCHEMA}`"));
    }
    check_references(node, report);
    schema.as_object_mut()?.entry("properties").or_insert_with(|| json!({}));
    Some(schema)
}

fn check_references(schema: &Node, report: &mut Report) {
    match schema.content() {
        Content::Scalar(_) => {}
        Content::List(schemas) => schemas.iter().for_each(|schema| check_references(schema, report)),
        Content::Map(keywords) => keywords.iter().for_each(|keyword| check_keyword(keyword, report)),
    }
}

fn check_keyword(Entry { key, value, .. }: &Entry, report: &mut Report) {
    match (key.as_str(), value.content()) {
        ("$ref" | "$dynamicRef", Content::Scalar(target)) if !target.text.starts_with('#') => {
            let message = format!("{} is outside this schema, and is never fetched", quoted(&target.text));
            let hint = "copy it under `$defs`, and write `$ref: '#/$defs/name'`, with the quotes";
            report.error(DiagnosticCode::InvalidSchema, value.position, message).hint(hint);
        }
        (keyword, _) if DATA_KEYWORDS.contains(&keyword) => {}
        (keyword, Content::Map(named)) if NAMING_KEYWORDS.contains(&keyword) => {
            named.iter().for_each(|schema| check_references(&schema.value, report));
        }
        _ => check_references(value, report),
    }
}
