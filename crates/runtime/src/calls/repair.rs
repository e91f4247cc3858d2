//! Mends the two mistakes that models and clients make with arguments, and nothing else:
//!
//! - a value sent as a string of JSON, where the schema forbids a string;
//! - `null` for an optional field that forbids null, meaning that it is absent.
//!
//! Only types are read from the schema. The tool's own parser has the last word on what comes out.

use serde_json::{Map, Value};
use toolwright_model::json;

/// A schema is user input. Past these bounds it is taken to allow anything, which repairs nothing.
const MOST_EXPANSIONS: u32 = 512;
const MOST_ALTERNATIVES: usize = 256;

pub(crate) fn arguments(value: &mut Value, schema: &Value) {
    if has_suspects(value, 0) {
        let repairer = Repairer { root: schema };
        repairer.repair(value, &repairer.shape([vec![schema]]), 0);
    }
}

/// Most arguments have neither a `null` nor a string that starts as JSON does, and need no look at the schema.
fn has_suspects(value: &Value, depth: usize) -> bool {
    match value {
        _ if depth > json::DEEPEST_VALUE => true,
        Value::Null => true,
        Value::Bool(_) | Value::Number(_) => false,
        Value::String(text) => {
            matches!(text.trim(), "true" | "false" | "null")
                || text.trim_start().starts_with(|first| matches!(first, '{' | '[' | '"' | '-' | '0'..='9'))
        }
        Value::Array(items) => items.iter().any(|item| has_suspects(item, depth + 1)),
        Value::Object(fields) => fields.values().any(|field| has_suspects(field, depth + 1)),
    }
}

/// A value must fit every schema of at least one alternative. References and combinators are already expanded.
type Shape<'s> = Vec<Alternative<'s>>;
type Alternative<'s> = Vec<&'s Map<String, Value>>;

struct Repairer<'s> {
    root: &'s Value,
}

impl<'s> Repairer<'s> {
    fn repair(&self, value: &mut Value, shape: &Shape<'s>, depth: usize) {
        if let Value::String(text) = &*value
            && !allows(shape, value)
            && let Ok(parsed) = json::parse(text.as_bytes())
            && allows(shape, &parsed)
        {
            *value = parsed;
        }
        if depth > json::DEEPEST_VALUE || !(value.is_object() || value.is_array()) {
            return;
        }
        let mut fitting: Vec<&Alternative<'s>> = shape.iter().filter(|option| fits_type(option, value)).collect();
        // An alternative that says nothing allows anything, all the way down.
        if fitting.iter().any(|option| option.is_empty()) {
            return;
        }
        match value {
            Value::Object(fields) => {
                if fitting.iter().any(|option| could_be(option, fields)) {
                    fitting.retain(|option| could_be(option, fields));
                }
                fields.retain(|key, field| self.repair_field(key, field, &fitting, depth));
            }
            Value::Array(items) => self.repair_items(items, &fitting, depth),
            _ => {}
        }
    }

    /// Whether to keep the field.
    fn repair_field(&self, key: &str, field: &mut Value, options: &[&Alternative<'s>], depth: usize) -> bool {
        if field.is_number() || field.is_boolean() {
            return true;
        }
        let declared = |schema: &'s Map<String, Value>| schema.get("properties")?.get(key);
        let shape = self.shape_within(options, |schema| declared(schema).or(schema.get("additionalProperties")));
        let is_optional = |option: &&Alternative<'s>| {
            option.iter().any(|schema| declared(schema).is_some()) && required(option).all(|name| name != key)
        };
        if field.is_null() && !allows(&shape, field) && options.iter().any(is_optional) {
            return false;
        }
        self.repair(field, &shape, depth + 1);
        true
    }

    fn repair_items(&self, items: &mut [Value], options: &[&Alternative<'s>], depth: usize) {
        // The positions of a tuple, as 2020-12 and as draft-07 write them.
        let leading = |schema: &'s Map<String, Value>| schema.get("prefixItems").or(schema.get("items"))?.as_array();
        let rest = |schema: &'s Map<String, Value>| schema.get("items").filter(|items| !items.is_array());
        let positions = options.iter().copied().flatten().filter_map(|schema| leading(schema)).map(Vec::len).max();
        let rest_shape = self.shape_within(options, rest);
        for (index, item) in items.iter_mut().enumerate() {
            if positions.is_some_and(|positions| index < positions) {
                let at_index = |schema| leading(schema).and_then(|leading| leading.get(index)).or(rest(schema));
                self.repair(item, &self.shape_within(options, at_index), depth + 1);
            } else {
                self.repair(item, &rest_shape, depth + 1);
            }
        }
    }

    fn shape_within(
        &self,
        options: &[&Alternative<'s>],
        part: impl Fn(&'s Map<String, Value>) -> Option<&'s Value>,
    ) -> Shape<'s> {
        self.shape(options.iter().map(|option| option.iter().copied().filter_map(&part).collect()))
    }

    fn shape(&self, alternatives: impl IntoIterator<Item = Vec<&'s Value>>) -> Shape<'s> {
        let mut fuel = MOST_EXPANSIONS;
        let expanded: Option<Vec<Shape<'s>>> =
            alternatives.into_iter().map(|schemas| self.all_of(anything(), schemas, &mut fuel)).collect();
        expanded.map_or_else(anything, |shapes| shapes.concat())
    }

    fn all_of(
        &self,
        start: Shape<'s>,
        schemas: impl IntoIterator<Item = &'s Value>,
        fuel: &mut u32,
    ) -> Option<Shape<'s>> {
        schemas.into_iter().try_fold(start, |shape, schema| intersect(&shape, &self.expand(schema, fuel)?))
    }

    fn expand(&self, schema: &'s Value, fuel: &mut u32) -> Option<Shape<'s>> {
        *fuel = fuel.checked_sub(1)?;
        let Value::Object(keywords) = schema else {
            return Some(if *schema == false { Vec::new() } else { anything() });
        };
        let list = |keyword| keywords.get(keyword).and_then(Value::as_array);
        let referred = keywords.get("$ref").and_then(|to| self.root.pointer(to.as_str()?.strip_prefix('#')?));
        let mut shape = self.all_of(vec![vec![keywords]], list("allOf").into_iter().flatten().chain(referred), fuel)?;
        for choices in list("anyOf").into_iter().chain(list("oneOf")) {
            let choices: Option<Vec<Shape<'s>>> = choices.iter().map(|choice| self.expand(choice, fuel)).collect();
            shape = intersect(&shape, &choices?.concat())?;
        }
        Some(shape)
    }
}

fn anything<'s>() -> Shape<'s> {
    vec![Vec::new()]
}

fn intersect<'s>(a: &Shape<'s>, b: &Shape<'s>) -> Option<Shape<'s>> {
    let pairs = a.iter().flat_map(|a| b.iter().map(move |b| [a.as_slice(), b].concat()));
    (a.len() * b.len() <= MOST_ALTERNATIVES).then(|| pairs.collect())
}

fn allows(shape: &Shape<'_>, value: &Value) -> bool {
    shape.iter().any(|option| fits_type(option, value))
}

fn fits_type(option: &Alternative<'_>, value: &Value) -> bool {
    let is_type = |name: &Value| match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number" || name == "integer" && number.as_f64().is_some_and(|n| n.fract() == 0.0)
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    };
    let is_alike = |other: &Value| std::mem::discriminant(other) == std::mem::discriminant(value);
    option.iter().all(|schema| {
        schema
            .get("type")
            .is_none_or(|names| names.as_array().map_or(is_type(names), |names| names.iter().any(is_type)))
            && schema.get("const").is_none_or(is_alike)
            && schema.get("enum").and_then(Value::as_array).is_none_or(|values| values.iter().any(is_alike))
    })
}

/// Tells the members of a union apart, by their required fields and their tags.
fn could_be(option: &Alternative<'_>, fields: &Map<String, Value>) -> bool {
    let mut properties = option.iter().filter_map(|schema| schema.get("properties")?.as_object()).flatten();
    required(option).all(|name| fields.contains_key(name))
        && properties.all(|(name, schema)| match (schema.get("const"), fields.get(name)) {
            (Some(tag @ Value::String(_)), Some(given)) => tag == given,
            _ => true,
        })
}

fn required<'a>(option: &'a Alternative<'_>) -> impl Iterator<Item = &'a str> {
    option.iter().filter_map(|schema| schema.get("required")?.as_array()).flatten().filter_map(Value::as_str)
}

#[cfg(test)]
mod tests;
