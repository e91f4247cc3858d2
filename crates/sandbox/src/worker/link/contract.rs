//! Makes a contract of a tool, or of a behaviour's command.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolwright_model::contract::{Approval, ApprovalMode, Example, Listing, ToolContract};
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::grants::Grants;
use toolwright_model::{DiagnosticCode, ToolName, json};

use super::grants;
use super::reader::Reader;

/// Those that tools and commands share.
pub(super) const FIELDS: &[&str] = &[
    "id",
    "description",
    "whenToUse",
    "inputSchema",
    "outputSchema",
    "examples",
    "approval",
    "destructive",
    "idempotent",
    "callers",
];

pub(super) fn read_tool(mut tool: Reader) -> Option<ToolContract> {
    tool.allow_only(&[FIELDS, &["grants", "execute"]].concat());
    tool.require_function("execute", "execute(input, access) { return ...; }");
    let both_or_neither = "give both to list the tool, or neither to keep the script hidden";
    match [tool.has("id"), tool.has("description")] {
        [true, false] => tool.refuse(&["id"], "the tool has an `id` but no `description`", both_or_neither),
        [false, true] => tool.refuse(&["description"], "the tool has a `description` but no `id`", both_or_neither),
        _ => {}
    }
    let grants = grants::read(&mut tool);
    Some(ToolContract { grants, ..read(&mut tool)? })
}

/// Reads [`FIELDS`].
pub(super) fn read(tool: &mut Reader) -> Option<ToolContract> {
    let is_listed = tool.has("id") || tool.has("description");
    let listing = listing(tool);
    let [exact_input_schema, exact_output_schema] = ["inputSchema", "outputSchema"].map(|key| tool.exact_schema(key));
    let input_schema = input_schema(tool, is_listed);
    Some(ToolContract {
        listing,
        exact_input_schema,
        exact_output_schema,
        output_schema: tool.schema("outputSchema"),
        examples: examples(tool),
        approval: approval(tool),
        destructive: tool.take("destructive", "true or false").unwrap_or_default(),
        idempotent: tool.take("idempotent", "true or false").unwrap_or_default(),
        callers: tool.take("callers", "a list of the ids of scripts and workflows"),
        grants: Grants::default(),
        input_schema: input_schema?,
    })
}

fn listing(tool: &mut Reader) -> Option<Listing> {
    let (description, when_to_use) = (tool.description(), tool.prose("whenToUse"));
    let name = tool.take::<String>("id", "a string")?.parse::<ToolName>();
    let name = name.map_err(|error| tool.refuse(&["id"], error.message, "write it like `calculate_discount`"));
    Some(Listing { name: name.ok()?, description: description?, when_to_use })
}

fn input_schema(tool: &mut Reader, is_listed: bool) -> Option<Value> {
    const KEY: &str = "inputSchema";
    if !tool.has(KEY) {
        let message = format!("the {} has no `inputSchema`", tool.noun);
        tool.refuse(&[], message, "for no input, write `inputSchema: z.object({})`");
    }
    let mut schema = tool.schema(KEY)?;
    let mut refuse = |message, hint| tool.report(DiagnosticCode::InvalidSchema, &[KEY], message, hint);
    if schema["type"] == "object" {
        schema.as_object_mut()?.entry("properties").or_insert_with(|| json!({}));
    } else if is_listed && (schema["anyOf"].is_array() || schema["type"].is_array()) {
        let hint = "wrap it in an object: `z.object({ request: z.union([...]) })`";
        refuse("`inputSchema` is a union at its root, which many clients refuse", hint);
    } else if is_listed {
        let hint = "wrap it in an object: `z.object({ value: ... })`";
        refuse("a listed tool's `inputSchema` must be an object at its root", hint);
    }
    Some(schema)
}

fn examples(tool: &mut Reader) -> Vec<Example> {
    const SHAPE: &str = "write `{ input: { ... }, output: ... }`, with `output` if it is to be a test too";
    let written: Vec<Value> = tool.take("examples", "a list of `{ input, output }`").unwrap_or_default();
    let mut examples = Vec::new();
    for (index, example) in written.iter().enumerate() {
        let path = ["examples", &index.to_string()];
        let Some(fields) = example.as_object() else {
            tool.refuse(&path, format!("`{}` is not an object", tool.name(&path)), SHAPE);
            continue;
        };
        match fields.get("input") {
            Some(input) => examples.push(Example { input: input.clone(), output: fields.get("output").cloned() }),
            None => tool.refuse(&path, format!("`{}` has no `input`", tool.name(&path)), SHAPE),
        }
        tool.refuse_unknown_keys(&path, fields.keys(), &["input", "output"]);
    }
    examples
}

fn approval(tool: &mut Reader) -> Approval {
    let modes: Map<String, Value> = tool.take("approval", "an object like `{ live: \"always\" }`").unwrap_or_default();
    tool.refuse_unknown_keys(&["approval"], modes.keys(), &["sandbox", "live"]);
    let [sandbox, live] = ["sandbox", "live"].map(|key| {
        let Some(written) = modes.get(key) else { return ApprovalMode::default() };
        ApprovalMode::deserialize(written).unwrap_or_else(|_| {
            let path = ["approval", key];
            let hint = did_you_mean(&json::to_text(written), ["never", "auto", "always"]);
            let message = format!("`{}` cannot be {}", tool.name(&path), excerpt(&written.to_string()));
            tool.refuse(&path, message, hint.as_deref().unwrap_or("use `never`, `auto` or `always`"));
            ApprovalMode::default()
        })
    });
    Approval { sandbox, live }
}
