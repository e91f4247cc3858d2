//! JSON as a tree that keeps the order of keys and the spelling of numbers.

mod parse;
mod print;

use std::borrow::Cow;

use indexmap::IndexMap;
pub(crate) use parse::parse;
pub(crate) use print::{print, push_string};

#[derive(Clone)]
pub(crate) enum Json<'a> {
    Null,
    Boolean(bool),
    Number(&'a str),
    Text(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    /// Boxed, or every number in a long array would be as large as a map.
    Object(Box<IndexMap<Cow<'a, str>, Json<'a>>>),
}

/// The names and indexes between the dots of a path.
pub(crate) fn segments(path: &str) -> Vec<&str> {
    path.split('.').map(str::trim).filter(|segment| !segment.is_empty()).collect()
}

impl Json<'_> {
    pub(crate) fn at(&self, segments: &[&str]) -> Option<&Self> {
        segments.iter().try_fold(self, |parent, segment| match parent {
            Self::Array(items) => items.get(segment.parse::<usize>().ok()?),
            Self::Object(fields) => fields.get(*segment),
            _ => None,
        })
    }

    /// For a message.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(_) => "an object",
        }
    }
}
