//! `serde_json` judges the text, and one more pass over what it has accepted builds the tree.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::template::DEEPEST_NESTING;
use toolwright_model::{Error, ErrorCode, Result};

use super::Json;
use crate::steps::step_failure;

/// `subject` starts the message of an error: "the input".
pub(crate) fn parse<'a>(text: &'a str, subject: &str) -> Result<Json<'a>> {
    let mut builder = Builder { rest: text, subject };
    serde_json::from_str::<IgnoredAny>(text).map_err(|cause| builder.refusal(&cause))?;
    builder.value(0)
}

struct Builder<'a, 'subject> {
    rest: &'a str,
    subject: &'subject str,
}

impl<'a> Builder<'a, '_> {
    fn value(&mut self, depth: usize) -> Result<Json<'a>> {
        if depth > DEEPEST_NESTING {
            let message = format!("{} passed the limit of {DEEPEST_NESTING} levels of nesting", self.subject);
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        if self.accept('[') {
            let mut items = Vec::new();
            while !self.accept(']') {
                items.push(self.value(depth + 1)?);
            }
            return Ok(Json::Array(items));
        }
        if self.accept('{') {
            let mut fields = IndexMap::new();
            while !self.accept('}') {
                let key = self.scalar()?;
                fields.insert(self.unescape(key)?, self.value(depth + 1)?);
            }
            return Ok(Json::Object(Box::new(fields)));
        }
        Ok(match self.scalar()? {
            "null" => Json::Null,
            "true" => Json::Boolean(true),
            "false" => Json::Boolean(false),
            string if string.starts_with('"') => Json::Text(self.unescape(string)?),
            number => Json::Number(number),
        })
    }

    /// Commas and colons are known to be in their places, so they are passed over like whitespace.
    fn accept(&mut self, bracket: char) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        self.rest.strip_prefix(bracket).map(|rest| self.rest = rest).is_some()
    }

    fn scalar(&mut self) -> Result<&'a str> {
        let mut deserializer = serde_json::Deserializer::from_str(self.rest);
        let raw: &RawValue =
            serde::Deserialize::deserialize(&mut deserializer).map_err(|cause| self.refusal(&cause))?;
        self.rest = &self.rest[raw.get().len()..];
        Ok(raw.get())
    }

    fn unescape(&self, string: &'a str) -> Result<Cow<'a, str>> {
        if !string.contains('\\') {
            return Ok(string[1..string.len() - 1].into());
        }
        serde_json::from_str(string)
            .map(Cow::Owned)
            .map_err(|_| step_failure(format!("{} has half of a surrogate pair in {}", self.subject, excerpt(string))))
    }

    fn refusal(&self, cause: &serde_json::Error) -> Error {
        step_failure(format!("{} is not JSON ({cause}): {:?}", self.subject, excerpt(self.rest)))
    }
}
