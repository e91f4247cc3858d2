//! Whether a new input schema takes all that the old one took. Where it cannot tell, it says no.

use serde_json::Value;
use toolwright_model::diagnostic::excerpt;

use super::{Walk, fields, fixed_items, has_type, item, listed_values, part, requires, types_of};

/// Each must be as it was, or else absent.
const OPAQUE: [&str; 13] = [
    "pattern",
    "format",
    "multipleOf",
    "uniqueItems",
    "contains",
    "propertyNames",
    "patternProperties",
    "dependentRequired",
    "allOf",
    "not",
    "if",
    "then",
    "else",
];

/// The first thing found that `old` takes and `new` refuses.
pub(super) fn refusal(old: &Value, new: &Value) -> Option<String> {
    if old == new { None } else { Walk::new(old, new).refusal(old, new, "input") }
}

impl<'a> Walk<'a> {
    fn refusal(&mut self, old: &'a Value, new: &'a Value, path: &str) -> Option<String> {
        self.visit(&[old], &[new], path, |walk, old, new| {
            old.iter().find_map(|old| walk.refusal_by_all(old, new, path))
        })
    }

    fn refusal_by_all(&mut self, old: &'a Value, new: &[&'a Value], path: &str) -> Option<String> {
        if let Some(values) = listed_values(old) {
            let is_taken = |value: &&Value| new.iter().any(|new| takes(new, value));
            return values
                .iter()
                .find(|value| !is_taken(value))
                .map(|value| format!("`{path}` no longer takes {}", excerpt(&value.to_string())));
        }
        types_of(old).into_iter().find_map(|kind| {
            let mut first = None;
            for new in new.iter().filter(|new| has_type(new, kind)) {
                let refusal = self.refusal_by_one(old, new, kind, path)?;
                first.get_or_insert(refusal);
            }
            first.or_else(|| {
                Some(format!(
                    "`{path}` no longer takes {}",
                    if new.is_empty() { "anything".into() } else { format!("any {kind}") }
                ))
            })
        })
    }

    /// Of the values of one type.
    fn refusal_by_one(&mut self, old: &'a Value, new: &'a Value, kind: &str, path: &str) -> Option<String> {
        if listed_values(new).is_some() && kind != "null" {
            return Some(format!("`{path}` now takes only certain values"));
        }
        if let Some(rule) = rules(new).iter().find(|rule| !rules(old).contains(rule)) {
            return Some(format!("`{path}` has the new rule {}", excerpt(&rule.to_string())));
        }
        let is_changed = |keyword: &&str| new.get(keyword).is_some_and(|rule| *rule != old[*keyword]);
        if let Some(keyword) =
            OPAQUE.into_iter().chain(["anyOf", "oneOf"]).find(is_changed).or_else(|| tighter_bound(old, new, kind))
        {
            return Some(format!("`{path}` has a new `{keyword}` of {}", excerpt(&new[keyword].to_string())));
        }
        match kind {
            "object" => self.refusal_of_fields(old, new, path),
            "array" => {
                let possible = |index: &usize| old["maxItems"].as_u64().is_none_or(|most| (*index as u64) < most);
                (0..=fixed_items(old).max(fixed_items(new)))
                    .take_while(possible)
                    .find_map(|index| self.refusal(item(old, index), item(new, index), &format!("{path}.{index}")))
            }
            _ => None,
        }
    }

    /// A new optional field breaks nobody, even though the old schema took any value under its name.
    fn refusal_of_fields(&mut self, old: &'a Value, new: &'a Value, path: &str) -> Option<String> {
        let mut required = new["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(field) = required.find(|field| !requires(old, field)) {
            return Some(format!("`{path}.{field}` is now required"));
        }
        let others = part(new, "additionalProperties");
        fields(old)
            .find_map(|(name, field)| {
                self.refusal(field, new["properties"].get(name).unwrap_or(others), &format!("{path}.{name}"))
            })
            .or_else(|| self.refusal(part(old, "additionalProperties"), others, &format!("{path}.*")))
    }
}

/// What no keyword can say, in words.
fn rules(schema: &Value) -> &[Value] {
    schema["rules"].as_array().map_or(&[], Vec::as_slice)
}

/// A schema that refers to another part of its document cannot be tried alone, and so takes nothing. Nor does one with
/// a rule or a format that the validator would pass over.
fn takes(schema: &Value, value: &Value) -> bool {
    match listed_values(schema) {
        Some(values) => values.contains(value),
        None if !rules(schema).is_empty() || schema.get("format").is_some() && schema.get("pattern").is_none() => false,
        None => jsonschema::validator_for(schema).is_ok_and(|validator| validator.is_valid(value)),
    }
}

/// The keyword with which `new` leaves a narrower range than `old` did.
fn tighter_bound(old: &Value, new: &Value, kind: &str) -> Option<&'static str> {
    let [lower, upper]: [&[&'static str]; 2] = match kind {
        "number" | "integer" => [&["minimum", "exclusiveMinimum"], &["maximum", "exclusiveMaximum"]],
        "string" => [&["minLength"], &["maxLength"]],
        "array" => [&["minItems"], &["maxItems"]],
        "object" => [&["minProperties"], &["maxProperties"]],
        _ => return None,
    };
    // Both ends are measured inwards, so the greater is the tighter.
    let tightness = |schema: &Value, keyword: &str, sign: f64| {
        let (bound, is_exclusive) = (schema[keyword].as_f64()? * sign, keyword.starts_with("exclusive"));
        Some(match (kind, is_exclusive) {
            ("integer", true) => (bound.floor() + 1.0, false),
            ("integer", false) => (bound.ceil(), false),
            _ => (bound, is_exclusive),
        })
    };
    [(lower, 1.0), (upper, -1.0)].into_iter().find_map(|(keywords, sign)| {
        let natural = (keywords.len() == 1 && sign > 0.0).then_some((0.0, false));
        let held: Vec<_> = keywords.iter().filter_map(|keyword| tightness(old, keyword, sign)).chain(natural).collect();
        let is_tighter =
            |keyword: &&str| tightness(new, keyword, sign).is_some_and(|new| held.iter().all(|old| *old < new));
        keywords.iter().copied().find(is_tighter)
    })
}
