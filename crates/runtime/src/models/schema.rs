//! Rewrites a tool's JSON Schema into what a provider accepts.
//!
//! The result may allow more than the original, since arguments are checked against that one when the tool is called.
//! No provider's strict mode is used: it refuses open objects and defaults, and makes every optional field `null`.

use serde_json::{Map, Value, json};

use super::config::Provider;

/// Inlining can double a schema at each level. Past these bounds a reference keeps only its type.
const MOST_INLINED_NODES: usize = 2_000;
const DEEPEST_INLINING: usize = 32;
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

pub(super) fn lower(schema: &Value, provider: Provider) -> Value {
    let reads_references = matches!(provider, Provider::Openai | Provider::Anthropic);
    let has_plain_root = COMBINATORS.iter().chain(&["$ref"]).all(|keyword| schema.get(keyword).is_none());
    let mut lowering = Lowering {
        root: schema,
        inlines: !(reads_references && has_plain_root),
        simplifies: matches!(provider, Provider::Gemini | Provider::Ollama),
        open_references: vec!["#"],
        nodes: 0,
    };
    let mut root = lowering.schema(schema, 0);
    flatten(&mut root);
    root.insert("type".into(), "object".into());
    root.entry("properties").or_insert_with(|| json!({}));
    root.into()
}

struct Lowering<'a> {
    root: &'a Value,
    inlines: bool,
    /// The provider knows `enum` and `anyOf`, but not `const` and `oneOf`.
    simplifies: bool,
    open_references: Vec<&'a str>,
    nodes: usize,
}

impl<'a> Lowering<'a> {
    /// The schemas `true` and `false` become `{}`, since several servers expect an object.
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Map<String, Value> {
        self.nodes += usize::from(self.open_references.len() > 1);
        let reference = schema["$ref"].as_str().filter(|_| self.inlines);
        let mut lowered = reference.map(|reference| self.inline(reference, depth)).unwrap_or_default();
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            if self.inlines && matches!(keyword.as_str(), "$ref" | "$defs" | "definitions") {
                continue;
            }
            let mut nested = |schema| Value::Object(self.schema(schema, depth + 1));
            let value = match (keyword.as_str(), value) {
                ("$schema" | "$id" | "$comment", _) => continue,
                (
                    "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                    Value::Object(map),
                ) => map.iter().map(|(name, schema)| (name.clone(), nested(schema))).collect(),
                ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(list)) => {
                    list.iter().map(nested).collect()
                }
                ("items", _)
                | (
                    "additionalProperties" | "propertyNames" | "contains" | "not" | "if" | "then" | "else",
                    Value::Object(_),
                ) => nested(value),
                _ => value.clone(),
            };
            lowered.insert(keyword.clone(), value);
        }
        if self.simplifies {
            simplify(&mut lowered);
        }
        // OpenAI and Gemini refuse an array that does not describe its items.
        let is_array =
            |kind: &Value| kind == "array" || kind.as_array().is_some_and(|all| all.contains(&"array".into()));
        if lowered.get("type").is_some_and(is_array) {
            lowered.entry("items").or_insert_with(|| json!({}));
        }
        lowered
    }

    fn inline(&mut self, reference: &'a str, depth: usize) -> Map<String, Value> {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer)).unwrap_or(&Value::Null);
        if self.open_references.contains(&reference) || self.nodes > MOST_INLINED_NODES || depth > DEEPEST_INLINING {
            return target.get("type").map(|kind| ("type".to_owned(), kind.clone())).into_iter().collect();
        }
        self.open_references.push(reference);
        let inlined = self.schema(target, depth + 1);
        self.open_references.pop();
        inlined
    }
}

fn simplify(schema: &mut Map<String, Value>) {
    if let Some(constant) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([constant]));
    }
    if let Some(branches) = schema.shift_remove("oneOf") {
        schema.entry("anyOf").or_insert(branches);
    }
}

/// Providers refuse a union or an intersection at the top, so it becomes one object with every branch's properties.
fn flatten(schema: &mut Map<String, Value>) {
    for keyword in COMBINATORS {
        let Some(Value::Array(branches)) = schema.shift_remove(keyword) else { continue };
        let mut branches: Vec<_> = branches.iter().filter_map(Value::as_object).cloned().collect();
        branches.iter_mut().for_each(flatten);

        let mut properties: Map<String, Value> = Map::new();
        let mut required: Vec<Value> = required_by(schema).to_vec();
        for part in std::iter::once(&*schema).chain(&branches) {
            for (name, property) in part.get("properties").and_then(Value::as_object).into_iter().flatten() {
                let choices = properties.entry(name).or_insert_with(|| json!([]));
                if let Some(choices) = choices.as_array_mut().filter(|choices| !choices.contains(property)) {
                    choices.push(property.clone());
                }
            }
            for name in required_by(part) {
                let is_always = keyword == "allOf" || branches.iter().all(|other| required_by(other).contains(name));
                if is_always && !required.contains(name) {
                    required.push(name.clone());
                }
            }
        }
        for choices in properties.values_mut() {
            *choices = if choices.get(1).is_none() { choices[0].take() } else { json!({"anyOf": choices}) };
        }
        schema.insert("properties".into(), properties.into());
        schema.insert("required".into(), required.into());
    }
}

fn required_by(schema: &Map<String, Value>) -> &[Value] {
    schema.get("required").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
