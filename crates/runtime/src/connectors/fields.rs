//! Reading the fields of an entry: keys in any case, and `${NAME}` in any string. No problem quotes a value.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::Path;

use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use url::Url;

use super::AllowList;

/// What the objects of one entry share.
pub(super) struct Reading<'a> {
    pub folder: &'a Path,
    environment: &'a dyn Fn(&str) -> Option<String>,
    pub secrets: RefCell<Vec<String>>,
    /// Each with its hint.
    pub unknown_keys: RefCell<Vec<(String, String)>>,
}

pub(super) struct Fields<'a> {
    pub reading: &'a Reading<'a>,
    /// Such as `http.auth.`.
    prefix: String,
    unread: Map<String, Value>,
    known: Vec<&'static str>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(folder: &'a Path, environment: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { folder, environment, secrets: RefCell::default(), unknown_keys: RefCell::default() }
    }

    pub(super) fn keep_secret(&self, secret: &str) {
        self.secrets.borrow_mut().push(secret.into());
    }

    fn substitute(&self, text: &str) -> String {
        let mut pieces = text.split("${");
        let mut result = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let reference = piece.split_once('}').filter(|(name, _)| !name.is_empty() && !name.contains(['=', '\0']));
            match reference.and_then(|(name, rest)| Some(((self.environment)(name)?, rest))) {
                Some((value, rest)) => {
                    self.keep_secret(&value);
                    result.extend([&value, rest]);
                }
                None => result.extend(["${", piece]),
            }
        }
        result
    }
}

impl<'a> Fields<'a> {
    pub(super) fn of_entry(json: &str, reading: &'a Reading<'a>) -> Result<Self, String> {
        match serde_json::from_str(json) {
            Ok(Value::Object(unread)) => Ok(Self { reading, prefix: String::new(), unread, known: Vec::new() }),
            Ok(_) => Err("an entry must be an object".into()),
            Err(error) => Err(format!("{error} of the entry")),
        }
    }

    pub(super) fn object(&mut self, key: &'static str) -> Result<Option<Self>, String> {
        let (reading, prefix) = (self.reading, format!("{}{key}.", self.prefix));
        self.read(key, "must be an object", |value| {
            Some(Self { reading, prefix, unread: value.as_object()?.clone(), known: Vec::new() })
        })
    }

    /// Trimmed. Blank counts as absent.
    pub(super) fn text(&mut self, key: &'static str) -> Result<Option<String>, String> {
        let text = self.scalar(key, "must be a string", |text| Some(text.to_owned()))?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    pub(super) fn required(&mut self, key: &'static str) -> Result<String, String> {
        self.text(key)?.ok_or_else(|| self.problem(key, "is missing"))
    }

    pub(super) fn flag(&mut self, key: &'static str) -> Result<Option<bool>, String> {
        self.scalar(key, "must be true or false", |text| text.to_lowercase().parse().ok())
    }

    pub(super) fn number(&mut self, key: &'static str, range: RangeInclusive<u64>) -> Result<Option<u64>, String> {
        let expected = format!("must be a whole number from {} to {}", range.start(), range.end());
        self.scalar(key, &expected, |text| text.parse().ok().filter(|number| range.contains(number)))
    }

    pub(super) fn url(&mut self, key: &'static str) -> Result<Option<Url>, String> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            let cause = if text.contains("${") { ", and names an environment variable that is not set" } else { "" };
            self.problem(key, &format!("must be an http:// or https:// URL{cause}"))
        })?;
        for credential in [url.username(), url.password().unwrap_or_default()] {
            self.reading.keep_secret(credential);
            self.reading.keep_secret(&percent_decode_str(credential).decode_utf8_lossy());
        }
        url.query_pairs().for_each(|(_, value)| self.reading.keep_secret(&value));
        Ok(Some(url))
    }

    pub(super) fn list(&mut self, key: &'static str) -> Result<Vec<String>, String> {
        let reading = self.reading;
        let items = |value: &Value| value.as_array()?.iter().map(|item| scalar_text(item, reading)).collect();
        Ok(self.read(key, "must be an array of strings", items)?.unwrap_or_default())
    }

    pub(super) fn allow_list(&mut self, key: &'static str) -> Result<AllowList, String> {
        Ok(AllowList { field: key, items: self.list(key)?.iter().map(|item| item.trim().into()).collect() })
    }

    pub(super) fn pairs(&mut self, key: &'static str) -> Result<Vec<(String, String)>, String> {
        let reading = self.reading;
        let pair = |(name, value): (&String, &Value)| Some((name.clone(), scalar_text(value, reading)?));
        let pairs = |value: &Value| value.as_object()?.iter().map(pair).collect();
        Ok(self.read(key, "must be an object whose values are strings", pairs)?.unwrap_or_default())
    }

    pub(super) fn headers(&mut self, key: &'static str) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        for (name, value) in self.pairs(key)? {
            self.reading.keep_secret(&value);
            let Ok(name) = HeaderName::try_from(name) else {
                return Err(self.problem(key, "has a key that is not a header name, such as `X-Api-Key`"));
            };
            let Ok(mut value) = HeaderValue::try_from(value.trim()) else {
                return Err(self.problem(key, &format!("has a line break or control character in `{name}`")));
            };
            value.set_sensitive(true);
            headers.try_insert(name, value).map_err(|_| self.problem(key, "has too many headers"))?;
        }
        Ok(headers)
    }

    /// For keys that are valid and have no effect.
    pub(super) fn ignore(&mut self, keys: &[&'static str]) {
        for key in keys {
            self.take(key);
        }
    }

    /// Notes every key that nobody asked for.
    pub(super) fn finish(self) {
        for key in self.unread.keys() {
            let hint = did_you_mean(key, &self.known);
            let hint = hint.unwrap_or_else(|| format!("the keys here are {}", self.known.join(", ")));
            self.reading.unknown_keys.borrow_mut().push((format!("{}{}", self.prefix, excerpt(key)), hint));
        }
    }

    pub(super) fn problem(&self, key: &str, problem: &str) -> String {
        format!("`{}{key}` {problem}", self.prefix)
    }

    fn scalar<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let reading = self.reading;
        self.read(key, expected, |value| parse(scalar_text(value, reading)?.trim()))
    }

    fn read<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.take(key).map(|value| convert(&value).ok_or_else(|| self.problem(key, expected))).transpose()
    }

    fn take(&mut self, key: &'static str) -> Option<Value> {
        if !self.known.contains(&key) {
            self.known.push(key);
        }
        let written = self.unread.keys().find(|written| written.eq_ignore_ascii_case(key))?.clone();
        self.unread.shift_remove(&written).filter(|value| !value.is_null())
    }
}

fn scalar_text(value: &Value, reading: &Reading) -> Option<String> {
    match value {
        Value::String(text) => Some(reading.substitute(text)),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
