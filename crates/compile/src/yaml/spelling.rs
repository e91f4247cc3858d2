//! Finds a place in a template's text in the file, past the quotes, escapes, indentation and folding between the two.

use granit_parser::{ScalarStyle, Span};
use toolwright_model::template::Place;

use super::Node;
use crate::report::Position;

/// A scalar as the file has it.
#[derive(Debug)]
pub(super) struct Spelling {
    source: String,
    start: Position,
    quote: Option<char>,
}

impl Node {
    /// The place of the first visible character from `offset` on in this template, or failing that of the node.
    pub(crate) fn position_in_template(&self, offset: usize) -> Position {
        let found = self.as_scalar().and_then(|scalar| {
            let before = scalar.text.get(..offset)?.chars().filter(|character| !character.is_whitespace());
            scalar.spelling.as_ref()?.position_of_visible(before.count())
        });
        found.unwrap_or(self.position)
    }
}

impl Spelling {
    /// Nothing is kept of a scalar that has no tag in it.
    pub(super) fn of_template(text: &str, style: ScalarStyle, span: Span, source: &str) -> Option<Box<Self>> {
        let source = span.slice(source).filter(|_| text.contains("{{"))?;
        let quote = source
            .chars()
            .next()
            .filter(|_| matches!(style, ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }));
        Some(Box::new(Self { source: source.into(), start: span.start.into(), quote }))
    }

    /// Folding and indentation only change whitespace, so the other characters of the text and the source pair up.
    fn position_of_visible(&self, index: usize) -> Option<Position> {
        let start = Place { line: self.start.line, column: self.start.column };
        let mut characters = self
            .source
            .chars()
            .scan(start, |next, character| Some((std::mem::replace(next, next.after(character)), character)))
            .skip(self.quote.iter().len());
        let mut seen = 0;
        loop {
            let (Place { line, column }, character) = characters.next()?;
            let (is_visible, rest_of_escape) = match (self.quote, character) {
                (Some('\''), '\'') => (true, 1),
                (Some('"'), '\\') => match characters.next()?.1 {
                    'x' => (true, 2),
                    'u' => (true, 4),
                    'U' => (true, 8),
                    escaped => (!escaped.is_whitespace() && !"nrtvfN_LP".contains(escaped), 0),
                },
                _ => (!character.is_whitespace(), 0),
            };
            if is_visible && seen == index {
                return Some(Position { line, column });
            }
            seen += usize::from(is_visible);
            characters.by_ref().take(rest_of_escape).for_each(drop);
        }
    }
}
