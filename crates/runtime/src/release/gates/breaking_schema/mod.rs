//! `BREAKING_SCHEMA`: what works for the live revision's callers must go on working, unless a person says otherwise.

mod input;
mod output;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde_json::Value;
use toolwright_model::bundle::Summary;

use super::{Candidate, Reason, ReasonCode};

/// The schema that takes anything.
static ANYTHING: Value = Value::Bool(true);

/// Unions within unions multiply the pairs to compare. Past this many, a person is asked.
const MOST_PAIRS: usize = 100_000;

pub(super) fn check(candidate: &Candidate<'_>) -> Option<Reason> {
    let (old, new) = (&candidate.live.summary(&candidate.revision.pin.entry)?, &candidate.revision.summary);
    let tools = old.contracts().iter().flat_map(|tool| {
        let name = tool.name().map(|name| name.as_str());
        let subject = name.map_or("it".into(), |name| format!("`{name}`"));
        let Some(next) = new.contract(name) else {
            return Vec::from_iter(name.map(|name| format!("it removes the tool `{name}`")));
        };
        let [taken, taken_next] =
            [tool, next].map(|tool| tool.exact_input_schema.as_ref().unwrap_or(&tool.input_schema));
        let [promised, promised_next] =
            [tool, next].map(|tool| tool.exact_output_schema.as_ref().or(tool.output_schema.as_ref()));
        // What is advertised has the same rules in words, so if that is unchanged, so are they.
        let refusal = (tool.input_schema != next.input_schema).then(|| input::refusal(taken, taken_next)).flatten();
        let loss = promised.and_then(|promised| output::loss(promised, promised_next.unwrap_or(&ANYTHING), "output"));
        refusal.into_iter().chain(loss).map(|change| format!("for {subject}, {change}")).collect()
    });
    let changes: Vec<String> = tools.chain(read_model_loss(old, new)).collect();
    (!changes.is_empty()).then(|| Reason::refusal(ReasonCode::BreakingSchema, changes.join("; ")))
}

fn read_model_loss(old: &Summary, new: &Summary) -> Option<String> {
    let old = old.behavior()?.read_model.as_ref()?;
    match new.behavior().and_then(|behavior| behavior.read_model.as_ref()).filter(|new| new.id == old.id) {
        Some(new) => {
            let [promised, promised_next] =
                [old, new].map(|model| model.exact_schema.as_ref().unwrap_or(&model.schema));
            output::loss(promised, promised_next, &old.id)
        }
        None => Some(format!("it removes the read model `{}`", old.id)),
    }
}

/// A comparison of two JSON Schemas, either of which may be recursive.
struct Walk<'a> {
    old_root: &'a Value,
    new_root: &'a Value,
    /// The pairs that are being compared further up. Meeting one again tells nothing new.
    open: HashSet<[Vec<*const Value>; 2]>,
    pairs: usize,
}

impl<'a> Walk<'a> {
    fn new(old_root: &'a Value, new_root: &'a Value) -> Self {
        Self { old_root, new_root, open: HashSet::new(), pairs: 0 }
    }

    /// Does `compare` with the alternatives that each side stands for.
    fn visit(
        &mut self,
        old: &[&'a Value],
        new: &[&'a Value],
        path: &str,
        compare: impl FnOnce(&mut Self, &[&'a Value], &[&'a Value]) -> Option<String>,
    ) -> Option<String> {
        let (old, new) = (alternatives(self.old_root, old), alternatives(self.new_root, new));
        let pair = [&old, &new].map(|side| side.iter().map(|schema| std::ptr::from_ref(*schema)).collect());
        self.pairs += 1;
        if self.pairs > MOST_PAIRS || self.open.len() > toolwright_model::json::DEEPEST_VALUE {
            return Some(format!("`{path}` is too intricate to compare"));
        }
        if !self.open.insert(pair.clone()) {
            return None;
        }
        let found = compare(self, &old, &new);
        self.open.remove(&pair);
        found
    }
}

/// With references followed and unions spread out. A union that has a type of its own is left whole.
fn alternatives<'a>(root: &'a Value, schemas: &[&'a Value]) -> Vec<&'a Value> {
    let (mut pending, mut seen, mut found) =
        (Vec::from_iter(schemas.iter().rev().copied()), HashSet::new(), Vec::new());
    while let Some(schema) = pending.pop() {
        let referred = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        let union = schema["anyOf"].as_array().or(schema["oneOf"].as_array()).filter(|_| schema.get("type").is_none());
        match (referred, union) {
            _ if !seen.insert(std::ptr::from_ref(schema)) || schema == false => {}
            (Some(referred), _) => pending.push(referred),
            (None, Some(branches)) => pending.extend(branches.iter().rev()),
            (None, None) => found.push(schema),
        }
    }
    found
}

/// The only values that it takes, if it lists them.
fn listed_values(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}

fn types_of(schema: &Value) -> Vec<&str> {
    let type_of = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    match (&schema["type"], listed_values(schema)) {
        (Value::String(one), _) => vec![one],
        (Value::Array(several), _) => several.iter().filter_map(Value::as_str).collect(),
        (_, Some(values)) => values.iter().map(type_of).collect(),
        _ => vec!["string", "number", "boolean", "null", "array", "object"],
    }
}

fn has_type(schema: &Value, kind: &str) -> bool {
    types_of(schema).iter().any(|own| *own == kind || (*own, kind) == ("number", "integer"))
}

/// A keyword that holds a schema, and takes anything if it is absent.
fn part<'a>(schema: &'a Value, keyword: &str) -> &'a Value {
    schema.get(keyword).unwrap_or(&ANYTHING)
}

/// Of a list, or of a tuple.
fn item(schema: &Value, index: usize) -> &Value {
    schema["prefixItems"].get(index).unwrap_or(part(schema, "items"))
}

fn fixed_items(schema: &Value) -> usize {
    schema["prefixItems"].as_array().map_or(0, Vec::len)
}

fn requires(schema: &Value, field: &str) -> bool {
    schema["required"].as_array().is_some_and(|fields| fields.iter().any(|one| one == field))
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}
