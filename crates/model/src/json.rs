//! JSON as it crosses into JavaScript, where an integer beyond 2^53 would be rounded without a word.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::Issue;

/// Every integer up to this magnitude is exact as a 64-bit float.
pub const LARGEST_EXACT_INTEGER: u64 = 1 << 53;

/// Parses JSON so that an integer stays one, however long, for [`inexact_integers`] to find.
pub fn parse(text: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(&saturate_integers(text))
}

/// Replaces each integer literal that does not fit in 64 bits by one that does and is still beyond 2^53.
///
/// `serde_json` would read such a literal as a float, and so hide that it has been rounded.
pub fn saturate_integers(text: &[u8]) -> Cow<'_, [u8]> {
    const STAND_IN: &[u8] = b"9223372036854775807";
    let mut saturated = Cow::Borrowed(text);
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let rest = &text[at..];
        let length = match byte {
            b'"' => string_length(rest),
            b'0'..=b'9' => rest.iter().take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)).count(),
            _ => 1,
        };
        let token = &rest[..length];
        if (token.len(), token) > (STAND_IN.len(), STAND_IN) && token.iter().all(u8::is_ascii_digit) {
            // Padding keeps the columns in a later syntax error true.
            let (digits, padding) = saturated.to_mut()[at..at + length].split_at_mut(STAND_IN.len());
            digits.copy_from_slice(STAND_IN);
            padding.fill(b' ');
        }
        at += length;
    }
    saturated
}

/// Refuses a request that is within its size, but would take a hundred times that to hold once it was parsed.
pub fn check_node_count(text: &[u8]) -> crate::Result<()> {
    const MOST_NODES: usize = 500_000;
    let (mut at, mut nodes) = (0, 0);
    while let Some(byte) = text.get(at).filter(|_| text.len() > MOST_NODES) {
        // One of these comes before every value but the outermost.
        nodes += usize::from(b",[{".contains(byte));
        if nodes > MOST_NODES {
            let message = format!("the request passed the limit of {MOST_NODES} JSON values");
            return Err(
                crate::Error::new(crate::ErrorCode::PayloadTooLarge, message).with_hint("send it in parts, or as text")
            );
        }
        at += if *byte == b'"' { string_length(&text[at..]) } else { 1 };
    }
    Ok(())
}

/// The length of the string literal that `text` starts with, or of all of `text` if it is never closed.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

/// The first few integers in `value` that JavaScript cannot hold exactly.
pub fn inexact_integers(value: &Value) -> Vec<Issue> {
    const MOST: usize = 20;

    fn search(value: &Value, path: &dyn Fn() -> String, found: &mut Vec<Issue>) {
        match value {
            Value::Number(number) => {
                let magnitude = number.as_u64().or_else(|| number.as_i64().map(i64::unsigned_abs));
                if magnitude.is_some_and(|magnitude| magnitude > LARGEST_EXACT_INTEGER) && found.len() < MOST {
                    let message = "an integer beyond 2^53 would be rounded; pass it in a field of type string".into();
                    found.push(Issue { path: path().trim_start_matches('.').into(), message });
                }
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(i, item)| search(item, &|| format!("{}.{i}", path()), found));
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| search(field, &|| format!("{}.{key}", path()), found));
            }
            _ => {}
        }
    }

    let mut found = Vec::new();
    search(value, &String::new, &mut found);
    found
}

/// A value as a workflow sees it: a string as it is, and anything else as compact JSON.
pub fn to_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// The length of `value` as compact JSON, without building the text.
pub fn encoded_length(value: &impl serde::Serialize) -> usize {
    struct Counter(usize);

    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// `value` itself or, if it is too large to put before a model, a string that says so and gives its start.
pub fn clipped(value: Value) -> Value {
    const LARGEST: usize = 64 << 10;
    if encoded_length(&value) <= LARGEST {
        return value;
    }
    let text = to_text(&value);
    format!("({} bytes, starting) {}…", text.len(), &text[..text.floor_char_boundary(1_000)]).into()
}

/// The deepest nesting of a tool's input or output. It leaves room for the envelopes that a value travels and is
/// stored in, below the 128 levels that `serde_json` reads.
pub const DEEPEST_VALUE: usize = 100;

/// Fails if `value` is nested past [`DEEPEST_VALUE`]. `subject` starts the message: "the arguments".
pub fn check_depth(value: &Value, subject: &str) -> crate::Result<()> {
    if depth(value) > DEEPEST_VALUE {
        let message = format!("{subject} passed the limit of {DEEPEST_VALUE} levels of nesting");
        return Err(crate::Error::new(crate::ErrorCode::LimitExceeded, message));
    }
    Ok(())
}

/// How many arrays and objects deep `value` goes.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The schema of an object whose one field, `key`, has the given schema.
pub fn wrap_schema(mut schema: Value, key: &str) -> Value {
    /// A recursive schema refers to places under its root, and the root is about to move.
    fn move_references(schema: &mut Value, key: &str) {
        match schema {
            Value::Object(keywords) => {
                if let Some(Value::String(target)) = keywords.get_mut("$ref")
                    && target.starts_with('#')
                {
                    target.insert_str(1, &format!("/properties/{key}"));
                }
                keywords.values_mut().for_each(|inner| move_references(inner, key));
            }
            Value::Array(schemas) => schemas.iter_mut().for_each(|inner| move_references(inner, key)),
            _ => {}
        }
    }

    move_references(&mut schema, key);
    serde_json::json!({"type": "object", "properties": {key: schema}, "required": [key]})
}

/// For `deserialize_with` on an `Option<Value>` whose `null` differs from its absence.
pub fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn inexact_paths(text: &str) -> Vec<String> {
        inexact_integers(&parse(text.as_bytes()).unwrap()).into_iter().map(|issue| issue.path).collect()
    }

    #[test]
    fn integers_beyond_two_to_the_53_are_found_however_long() {
        let text = r#"{"a": [9007199254740992, -9007199254740993], "b": {"c": -123456789012345678901234567890}}"#;
        assert_eq!(inexact_paths(text), ["a.1", "b.c"]);
    }

    #[test]
    fn floats_and_strings_are_left_alone() {
        let text = r#"[1e300, 0.123456789012345678901234567890, "\" 123456789012345678901234567890"]"#;
        assert_eq!(saturate_integers(text.as_bytes()), text.as_bytes());
        assert!(inexact_paths(text).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_integer_is_either_exact_or_reported(number: i128, shift in 0..127u32, label: String) {
            let number = number >> shift;
            let value = parse(format!("[{}, {number}]", Value::from(label.as_str())).as_bytes()).unwrap();
            prop_assert_eq!(value[0].as_str(), Some(label.as_str()));
            if number.unsigned_abs() > 1 << 53 {
                prop_assert_eq!(inexact_integers(&value).len(), 1);
            } else {
                prop_assert_eq!(value[1].as_i64().map(i128::from), Some(number));
            }
        }
    }
}
