//! The fields of a read model, as a query names them.

use serde_json::Value;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_store::read_models::FieldPath;

/// How many references and unions are followed to reach one field's schema.
const MOST_SHAPES: usize = 64;

/// Past this a path can name nothing, since no stored value is so deep.
const LONGEST_PATH: usize = 128;

pub(super) struct Field<'a> {
    pub path: FieldPath,
    /// Empty where the schema says nothing.
    pub shapes: Vec<&'a Value>,
}

/// A field's own name or, failing that, names joined by dots. The error says what to write instead.
pub(super) fn find<'a>(root: &'a Value, written: &str) -> Result<Field<'a>, String> {
    let mut field = Field { path: Vec::new(), shapes: shapes(root, vec![root]) };
    let is_own_name = field.names().contains(&written);
    for name in written.splitn(if is_own_name { 1 } else { LONGEST_PATH }, '.') {
        let declared = field.shapes.iter().filter_map(|shape| shape["properties"].get(name));
        let of_maps = field.shapes.iter().map(|shape| &shape["additionalProperties"]).filter(|shape| shape.is_object());
        let mut inner: Vec<_> = declared.collect();
        if inner.is_empty() {
            inner.extend(of_maps);
        }
        if inner.is_empty() && field.shapes.iter().any(|shape| shape.get("type").is_some()) && !field.is_open() {
            let names = field.names();
            let advice = did_you_mean(name, &names).unwrap_or_else(|| match names.as_slice() {
                [] => format!("`{}` has no fields", field.path.join(".")),
                names => format!("the fields are `{}`", names.join("`, `")),
            });
            return Err(format!("unknown field `{}`; {advice}", excerpt(written)));
        }
        field.path.push(name.into());
        field.shapes = shapes(root, inner);
    }
    Ok(field)
}

/// Null if it is absent.
pub(super) fn value_at<'a>(data: &'a Value, path: &FieldPath) -> &'a Value {
    path.iter().fold(data, |outer, name| &outer[name])
}

impl<'a> Field<'a> {
    /// Whether it is a 64-bit integer of a proto message.
    pub(super) fn is_decimal_text(&self) -> bool {
        self.shapes.iter().any(|shape| shape["format"].as_str().is_some_and(|format| format.ends_with("int64")))
    }

    fn names(&self) -> Vec<&'a str> {
        let properties = self.shapes.iter().filter_map(|shape| shape["properties"].as_object());
        properties.flat_map(|fields| fields.keys().map(String::as_str)).collect()
    }

    /// Whether it may be an object with any fields at all.
    fn is_open(&self) -> bool {
        self.shapes.iter().any(|shape| shape["type"] == "object" && shape.get("properties").is_none())
    }
}

/// The schemas, with those that they refer to or are a union of.
fn shapes<'a>(root: &'a Value, mut found: Vec<&'a Value>) -> Vec<&'a Value> {
    for index in 0..MOST_SHAPES {
        let Some(&shape) = found.get(index) else { break };
        found.extend(shape["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)));
        found.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|union| shape[union].as_array()).flatten());
    }
    found
}
