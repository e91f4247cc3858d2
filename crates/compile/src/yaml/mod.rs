//! YAML as a tree that remembers where each value is, and how each scalar was spelt.
//!
//! A scalar has no type here: `007` is a number to a case and text to a step, so whoever reads a node decides.

mod fields;
mod json;
mod reader;
mod spelling;
mod syntax_error;

use std::rc::Rc;

pub(crate) use fields::Fields;
pub(crate) use reader::{RESERVED_KEYS, read, read_strictly};

use crate::report::{Position, Report};

/// Cloning is cheap, which is what an alias does.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub position: Position,
    content: Rc<Content>,
}

#[derive(Debug)]
pub(crate) enum Content {
    Scalar(Scalar),
    List(Vec<Node>),
    /// In file order. No key occurs twice.
    Map(Vec<Entry>),
}

#[derive(Debug)]
pub(crate) struct Scalar {
    pub text: String,
    /// It has no quotes, block indicator or tag, so it may stand for something other than text.
    pub plain: bool,
    /// Where each `${` is in the file, by its offset in `text`. Escapes and folding keep that from being computed.
    openings: Vec<(usize, Position)>,
    spelling: Option<Box<spelling::Spelling>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: String,
    /// Of the key.
    pub position: Position,
    pub value: Node,
}

/// The text of a scalar, and where it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written<'n> {
    pub text: &'n str,
    pub position: Position,
}

impl Node {
    fn new(position: Position, content: Content) -> Self {
        Self { position, content: Rc::new(content) }
    }

    pub(crate) fn content(&self) -> &Content {
        &self.content
    }

    pub(crate) fn as_scalar(&self) -> Option<&Scalar> {
        match self.content() {
            Content::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_null)
    }

    /// Null, or nothing but whitespace.
    pub(crate) fn is_blank(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.is_null() || scalar.text.trim().is_empty())
    }

    /// The entry for `key`, if this is a mapping that has one.
    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        match self.content() {
            Content::Map(entries) => entries.iter().find(|entry| entry.key == key),
            _ => None,
        }
    }

    /// The place of the `${` at `offset` in this scalar's text, or failing that of the node.
    pub(crate) fn position_of_opening(&self, offset: usize) -> Position {
        let openings = self.as_scalar().map_or(&[][..], |scalar| &scalar.openings);
        openings.binary_search_by_key(&offset, |(at, _)| *at).map_or(self.position, |found| openings[found].1)
    }

    /// Any scalar, as it is spelt. Here and below, `subject` names the node in a diagnostic: "a step".
    pub(crate) fn expect_text(&self, subject: &str, report: &mut Report) -> Option<Written<'_>> {
        match self.content() {
            Content::Scalar(scalar) => Some(Written { text: &scalar.text, position: self.position }),
            _ => self.mismatch(subject, "text", "put it in quotes if it is meant as text", report),
        }
    }

    pub(crate) fn expect_list(&self, subject: &str, report: &mut Report) -> Option<&[Node]> {
        match self.content() {
            Content::List(items) => Some(items),
            _ => self.mismatch(subject, "a list", "start each item with `- `", report),
        }
    }

    pub(crate) fn expect_map(&self, subject: &str, report: &mut Report) -> Option<&[Entry]> {
        match self.content() {
            Content::Map(entries) => Some(entries),
            _ => self.mismatch(subject, "a mapping", "write `key: value` pairs, with a space after each colon", report),
        }
    }

    fn mismatch<T>(&self, subject: &str, expected: &str, hint: &str, report: &mut Report) -> Option<T> {
        let found = match self.content() {
            Content::Scalar(scalar) if scalar.is_null() => "empty".into(),
            Content::Scalar(scalar) => crate::report::quoted(&scalar.text),
            Content::List(_) => "a list".into(),
            Content::Map(_) => "a mapping".into(),
        };
        report.invalid(self.position, format!("{subject} must be {expected}, but it is {found}")).hint(hint);
        None
    }
}

impl Scalar {
    fn is_null(&self) -> bool {
        self.plain && matches!(self.text.as_str(), "" | "~" | "null" | "Null" | "NULL")
    }
}

impl Written<'_> {
    /// Reports the value of a key, which is never interpolated, as unreadable.
    pub(crate) fn refuse(self, message: String, report: &mut Report) {
        let reported = report.invalid(self.position, message);
        if self.text.contains("${") {
            reported.hint("`${...}` works only in the values of `parameters`");
        }
    }
}

impl Entry {
    pub(crate) fn written_key(&self) -> Written<'_> {
        Written { text: &self.key, position: self.position }
    }
}
