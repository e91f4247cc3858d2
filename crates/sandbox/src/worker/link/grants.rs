//! The `grants` of a tool or a behaviour.

use serde_json::{Map, Value};
use toolwright_model::grants::{Grants, Slot};

use super::reader::Reader;

const KEY: &str = "grants";

pub(super) fn read(script: &mut Reader) -> Grants {
    let written: Map<String, Value> =
        script.take(KEY, "an object like `{ http: [\"api.example.com\"] }`").unwrap_or_default();
    script.refuse_unknown_keys(&[KEY], written.keys(), &Grants::KEYS);
    let mut grants = Grants::default();
    for (key, value) in &written {
        match (grants.slot(key), value) {
            (None, _) | (Some(Slot::List(..)), Value::Bool(false)) => {}
            (Some(Slot::Flag(flag)), Value::Bool(is_set)) => *flag = *is_set,
            (Some(Slot::Flag(_)), _) => script.refuse_value(&[KEY, key], kind_of(value), "true or false"),
            (Some(Slot::List(list, check)), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let path = [KEY, key, &index.to_string()];
                    match item.as_str().map(|name| check(name).map(|()| name)) {
                        Some(Ok(name)) => list.extend([name.to_owned()]),
                        Some(Err(error)) => script.refuse(&path, error.message, ""),
                        None => script.refuse_value(&path, kind_of(item), "a string"),
                    }
                }
            }
            (Some(Slot::List(..)), _) => script.refuse_value(&[KEY, key], kind_of(value), "a list that names each one"),
        }
    }
    grants
}

/// The value itself is not shown, since under `secrets` it may well be one.
fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
