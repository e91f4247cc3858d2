//! Protobuf's JSON mapping, as far as the frames need it.

use serde_json::{Value, json};

/// Leaves out the fields that are empty, zero or false. What is inside a field, such as a map, stays as it is.
pub(super) fn message(mut fields: Value) -> Value {
    if let Value::Object(fields) = &mut fields {
        fields.retain(|_, value| match value {
            Value::Null => false,
            Value::Bool(flag) => *flag,
            Value::Number(number) => number.as_u64() != Some(0),
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(entries) => !entries.is_empty(),
        });
    }
    fields
}

/// A message that names its type. Some parsers need the name to come first.
pub(super) fn any(type_name: &str, fields: Value) -> Value {
    let mut typed = json!({"@type": format!("type.googleapis.com/aevatar.workflow.runs.{type_name}")});
    if let (Value::Object(typed), Value::Object(fields)) = (&mut typed, message(fields)) {
        typed.extend(fields);
    }
    typed
}
