//! A part of an unchecked request, which knows its path and so can say where a mistake is.

use serde_json::Value;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Error, Result, Timestamp};

/// In UTF-16 units, as JavaScript counts.
pub(super) const LONGEST_LABEL: usize = 1_024;

pub(crate) struct Field<'a> {
    value: Option<&'a Value>,
    path: String,
}

impl<'a> Field<'a> {
    pub(crate) fn root(value: &'a Value) -> Self {
        Self { value: Some(value), path: String::new() }
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        self.child(key, self.value.and_then(|value| value.get(key)))
    }

    pub(super) fn optional<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.value.map(|_| read(self)).transpose()
    }

    /// Fails unless this is an object with no keys but these.
    pub(super) fn only(&self, keys: &[&str]) -> Result<()> {
        let fields = self.read("an object", Value::as_object)?;
        fields.keys().find(|key| !keys.contains(&key.as_str())).map_or(Ok(()), |key| {
            let advice = did_you_mean(key, keys).unwrap_or_else(|| format!("the fields are {}", listed(keys)));
            Err(self.get(&excerpt(key)).invalid(format!("unknown field; {advice}")))
        })
    }

    pub(super) fn items(&self) -> Result<impl Iterator<Item = Self>> {
        let items = self.read("an array", Value::as_array)?;
        Ok(items.iter().enumerate().map(|(index, item)| self.child(&index.to_string(), Some(item))))
    }

    pub(super) fn any(&self) -> Result<&'a Value> {
        self.read("a JSON value, such as null", Some)
    }

    pub(super) fn text(&self) -> Result<&'a str> {
        self.read("a string", Value::as_str)
    }

    /// What `choices` has for this text.
    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let written = self.value.and_then(Value::as_str);
        choices.iter().find(|(name, _)| written == Some(name)).map(|(_, chosen)| *chosen).ok_or_else(|| {
            self.expected(&format!("one of {}", listed(&choices.iter().map(|(name, _)| *name).collect::<Vec<_>>())))
        })
    }

    /// An id, a `flowName` or a `stageName`.
    pub(super) fn label(&self) -> Result<String> {
        let text = self.text()?;
        // JavaScript counts the byte order mark as white space.
        if text.chars().all(|char| char.is_whitespace() || char == '\u{feff}') {
            Err(self.invalid("must not be blank"))
        } else if text.encode_utf16().nth(LONGEST_LABEL).is_some() {
            Err(self.invalid(format!("must be at most {LONGEST_LABEL} UTF-16 units long")))
        } else if text.contains(char::is_control) {
            Err(self.invalid("must not hold a control character, such as a line break"))
        } else {
            Ok(text.into())
        }
    }

    pub(super) fn positive_integer(&self, most: u64) -> Result<u64> {
        let number = self.value.and_then(Value::as_f64);
        let number = number.filter(|number| number.fract() == 0.0 && (1.0..=most as f64).contains(number));
        number.map(|number| number as u64).ok_or_else(|| self.expected(&format!("a whole number from 1 to {most}")))
    }

    pub(super) fn timestamp(&self) -> Result<Timestamp> {
        self.read("a time in exactly the form 2026-01-31T09:00:00.000Z", |value| {
            let text = value.as_str()?;
            text.parse().ok().filter(|time: &Timestamp| time.to_string() == text)
        })
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn invalid(&self, message: impl Into<String>) -> Error {
        Error::invalid_argument(&self.path, message)
    }

    fn read<T>(&self, wanted: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        self.value.and_then(convert).ok_or_else(|| self.expected(wanted))
    }

    fn expected(&self, wanted: &str) -> Error {
        self.invalid(match self.value {
            None => format!("required: {wanted}"),
            Some(value) => format!("must be {wanted}, not {}", excerpt(&value.to_string())),
        })
    }

    fn child(&self, key: &str, value: Option<&'a Value>) -> Self {
        Self { value, path: if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) } }
    }
}

fn listed(names: &[&str]) -> String {
    format!("`{}`", names.join("`, `"))
}
