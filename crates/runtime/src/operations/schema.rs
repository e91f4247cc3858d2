//! An operation's input: its JSON Schema, and reading a request against it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::error::Issue;
use toolwright_model::{Error, Result};

use crate::calls::repair;

pub(super) struct Described {
    pub description: String,
    pub input_schema: Value,
}

pub(super) fn describe<T: JsonSchema>() -> Described {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let mut schema = settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>();
    let description = schema.remove("description").and_then(|text| text.as_str().map(String::from)).unwrap_or_default();
    schema.ensure_object().entry("properties").or_insert(json!({}));
    Described { description, input_schema: schema.to_value() }
}

/// Leaves out what some model providers refuse and none needs: formats, titles, and `null` for an optional field.
fn simplify(schema: &mut Schema) {
    for keyword in ["format", "title", "default"] {
        schema.remove(keyword);
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".into(), only);
    }
}

/// Repairs the input as a tool's is repaired, and reports every unknown and missing field at once.
pub(super) fn prepare(input: Value, schema: &Value) -> Result<Value> {
    let mut input = if input.is_null() { Map::new().into() } else { input };
    repair::arguments(&mut input, schema);
    let issue = |path: &str, message: String| Issue { path: excerpt(path).into(), message };
    let issues = match (input.as_object(), schema["properties"].as_object()) {
        (Some(fields), Some(known)) => {
            let unknown = fields.keys().filter(|key| !known.contains_key(*key)).take(20).map(|key| {
                let suggestion = did_you_mean(key, known.keys()).map(|text| format!("; {text}")).unwrap_or_default();
                issue(key, format!("unknown field{suggestion}"))
            });
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            unknown
                .chain(required.filter(|key| !fields.contains_key(*key)).map(|key| issue(key, "required".into())))
                .collect()
        }
        _ => vec![issue("", "the input must be a JSON object".into())],
    };
    if issues.is_empty() { Ok(input) } else { Err(refusal(issues, schema.clone())) }
}

pub(super) fn parse<T: DeserializeOwned + JsonSchema>(input: Value) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let message = error.inner().to_string().replace("u32", "a whole number").replace("u64", "a whole number");
        let message = message[..message.floor_char_boundary(400)].to_owned();
        refusal(vec![Issue { path: error.path().to_string(), message }], describe::<T>().input_schema)
    })
}

fn refusal(issues: Vec<Issue>, schema: Value) -> Error {
    let mut error = Error::invalid_arguments(issues);
    error.details.input_schema = Some(schema);
    error
}
