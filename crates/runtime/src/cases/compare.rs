//! How what a case expects is held against what happened: by JSON value, with numbers equal within 1e-9.

use serde_json::Value;
use toolwright_model::diagnostic::excerpt;

const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extras {
    /// The values must be the same.
    Refused,
    /// An object may have further fields, and a list further items between those expected.
    Allowed,
}

pub(crate) fn is_subset(expected: &Value, actual: &Value) -> bool {
    difference(expected, actual, Extras::Allowed).is_none()
}

/// Says where the two first part ways, if they do.
pub(crate) fn first_difference(subject: &str, expected: &Value, actual: &Value, extras: Extras) -> Option<String> {
    let Difference { mut path, expected, actual } = difference(expected, actual, extras)?;
    path.push(subject.into());
    path.reverse();
    let show = |value: Option<&Value>| value.map_or("nothing".into(), |value| excerpt(&value.to_string()).into_owned());
    Some(format!("{}: expected {}, got {}", path.join("."), show(expected), show(actual)))
}

struct Difference<'a> {
    /// Innermost first.
    path: Vec<String>,
    expected: Option<&'a Value>,
    actual: Option<&'a Value>,
}

fn difference<'a>(expected: &'a Value, actual: &'a Value, extras: Extras) -> Option<Difference<'a>> {
    let within = |segment: &dyn ToString, expected: Option<&'a Value>, actual: Option<&'a Value>| {
        let mut found = match expected.zip(actual) {
            Some((expected, actual)) => difference(expected, actual, extras)?,
            None => Difference { path: Vec::new(), expected, actual },
        };
        found.path.push(segment.to_string());
        Some(found)
    };
    let is_same = match (expected, actual) {
        (Value::Object(wanted), Value::Object(given)) => {
            let unwanted = given.keys().filter(|key| extras == Extras::Refused && !wanted.contains_key(*key));
            return wanted.keys().chain(unwanted).find_map(|key| within(key, wanted.get(key), given.get(key)));
        }
        (Value::Array(wanted), Value::Array(given)) if extras == Extras::Refused => {
            return (0..wanted.len().max(given.len())).find_map(|at| within(&at, wanted.get(at), given.get(at)));
        }
        (Value::Array(wanted), Value::Array(given)) => {
            let mut rest = given.iter();
            wanted.iter().all(|item| rest.any(|candidate| is_subset(item, candidate)))
        }
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE)
        }
        _ => expected == actual,
    };
    (!is_same).then(|| Difference { path: Vec::new(), expected: Some(expected), actual: Some(actual) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn exact(expected: Value, actual: Value) -> Option<String> {
        first_difference("output", &expected, &actual, Extras::Refused)
    }

    #[test]
    fn key_order_and_rounding_noise_make_no_difference() {
        assert_eq!(exact(json!({"a": 0.3, "b": 1}), json!({"b": 1.0, "a": 0.1 + 0.2})), None);
    }

    #[test]
    fn a_difference_names_its_place() {
        assert_eq!(exact(json!({"a": [1, 2]}), json!({"a": [1, "2"]})).unwrap(), r#"output.a.1: expected 2, got "2""#);
        assert_eq!(exact(json!({}), json!({"a": null})).unwrap(), "output.a: expected nothing, got null");
        assert_eq!(exact(json!([1, 2]), json!([1])).unwrap(), "output.1: expected 2, got nothing");
    }

    #[test]
    fn a_subset_may_leave_out_fields_and_items_but_not_reorder_items() {
        let actual = json!({"id": 7, "items": [{"n": 1, "x": 0}, {"n": 2}, {"n": 3}]});
        assert!(is_subset(&json!({"items": [{"n": 1}, {"n": 3}]}), &actual));
        assert!(!is_subset(&json!({"items": [{"n": 3}, {"n": 1}]}), &actual));
        assert!(!is_subset(&json!({"missing": null}), &actual));
    }
}
