//! Splits a template into text and the tokens of its tags. Comments, and the whitespace that tags remove, end here.

use toolwright_model::template::Place;

use super::{Mistake, Parsed, strings};
use crate::report::quoted;

/// The longer come first.
const SYMBOLS: &[&str] = &[
    "==", "!=", "<=", ">=", "&&", "||", "(", ")", "[", "]", "{", "}", ",", ".", ":", "?", "=", "!", "<", ">", "+", "-",
    "*", "/",
];
const TAG_ENDS: &[&str] = &["}}", "~}}", "-}}"];
const SPACES: [char; 2] = [' ', '\t'];

pub(super) struct Token<'s> {
    pub kind: Kind,
    pub spelling: &'s str,
    pub offset: usize,
    pub place: Place,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    /// What is outside the tags.
    Text,
    Name,
    Number,
    String(String),
    Symbol,
    /// `;`, a newline or the end of a tag.
    Terminator,
    EndOfTemplate,
}

/// The last token is always [`Kind::EndOfTemplate`].
pub(super) fn tokenize(source: &str) -> Parsed<Vec<Token<'_>>> {
    let mut lexer = Lexer { source, offset: 0, place: Place::START, tokens: Vec::new() };
    while let Some((text, tag)) = lexer.rest().split_once("{{") {
        let (kept, opening) = match tag.chars().next() {
            Some('~') => (text.trim_end_matches(SPACES), "{{~"),
            Some('-') => (text.trim_end(), "{{-"),
            _ => (text, "{{"),
        };
        lexer.text(kept);
        lexer.skip(text.len() - kept.len());
        lexer.tag(opening)?;
    }
    lexer.text(lexer.rest());
    lexer.emit(Kind::EndOfTemplate, 0);
    Ok(lexer.tokens)
}

struct Lexer<'s> {
    source: &'s str,
    offset: usize,
    place: Place,
    tokens: Vec<Token<'s>>,
}

impl<'s> Lexer<'s> {
    fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.emit(Kind::Text, text.len());
        }
    }

    fn tag(&mut self, opening: &str) -> Parsed<()> {
        let start = self.offset;
        self.skip(opening.len());
        let mut open_brackets = Vec::new();
        while let Some(first) = self.rest().chars().next() {
            let rest = self.rest();
            // Inside an object, `}}` closes two of them.
            if let Some(end) = tag_end(rest).filter(|_| open_brackets.last() != Some(&"{") || first != '}') {
                self.close_tag(end);
                return Ok(());
            }
            match first {
                ';' => self.emit(Kind::Terminator, 1),
                '\n' if open_brackets.is_empty() && !self.awaits_operand() => self.emit(Kind::Terminator, 1),
                '#' => self.skip(comment_length(rest)),
                '\'' | '"' => {
                    let (value, length) = strings::read(self.source, self.offset)?;
                    self.emit(Kind::String(value), length);
                }
                '0'..='9' => self.emit(Kind::Number, number_length(rest)),
                _ if first.is_whitespace() => self.skip(first.len_utf8()),
                _ if first.is_alphabetic() || first == '_' => {
                    let end = rest.find(|next: char| !next.is_alphanumeric() && next != '_');
                    self.emit(Kind::Name, end.unwrap_or(rest.len()));
                }
                _ => match self.symbol(first)? {
                    bracket @ ("(" | "[" | "{") => open_brackets.push(bracket),
                    ")" | "]" | "}" => _ = open_brackets.pop(),
                    _ => {}
                },
            }
        }
        Err(Mistake::new(start, "this `{{` is never closed", "close each `{` in the tag, and end it with `}}`"))
    }

    fn symbol(&mut self, first: char) -> Parsed<&'static str> {
        let symbol = SYMBOLS.iter().find(|symbol| self.rest().starts_with(**symbol)).ok_or_else(|| {
            let message = format!("{} means nothing in a template", quoted(&first.to_string()));
            Mistake::new(self.offset, message, "the operators are + - * / < <= > >= == != ! && || and `c ? a : b`")
        })?;
        self.emit(Kind::Symbol, symbol.len());
        Ok(symbol)
    }

    fn close_tag(&mut self, end: &str) {
        self.emit(Kind::Terminator, end.len());
        let rest = self.rest();
        let kept = match end {
            "~}}" => {
                let line = rest.trim_start_matches(SPACES);
                line.strip_prefix("\r\n").or(line.strip_prefix('\n')).unwrap_or(line)
            }
            "-}}" => rest.trim_start(),
            _ => rest,
        };
        self.skip(rest.len() - kept.len());
    }

    fn awaits_operand(&self) -> bool {
        self.tokens.last().is_some_and(|last| last.kind == Kind::Symbol && !matches!(last.spelling, ")" | "]" | "}"))
    }

    fn emit(&mut self, kind: Kind, length: usize) {
        self.tokens.push(Token { kind, spelling: &self.rest()[..length], offset: self.offset, place: self.place });
        self.skip(length);
    }

    fn skip(&mut self, length: usize) {
        self.place = self.rest()[..length].chars().fold(self.place, Place::after);
        self.offset += length;
    }

    fn rest(&self) -> &'s str {
        &self.source[self.offset..]
    }
}

fn tag_end(text: &str) -> Option<&'static str> {
    TAG_ENDS.iter().copied().find(|end| text.starts_with(end))
}

/// `#` runs to the end of the line and `##` to the next `##`, but neither past the end of the tag.
fn comment_length(text: &str) -> usize {
    let is_block = text.starts_with("##");
    let mut offsets = text.char_indices().map(|(offset, _)| offset).skip(if is_block { 2 } else { 1 });
    let end = offsets.find_map(|offset| match &text[offset..] {
        rest if is_block && rest.starts_with("##") => Some(offset + 2),
        rest if tag_end(rest).is_some() || (!is_block && rest.starts_with('\n')) => Some(offset),
        _ => None,
    });
    end.unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let extended = |length: usize, markers: &[&str]| {
        let part = markers.iter().find_map(|marker| {
            let count = digits(text[length..].strip_prefix(marker)?);
            (count > 0).then_some(marker.len() + count)
        });
        length + part.unwrap_or(0)
    };
    extended(extended(digits(text), &["."]), &["e", "E", "e+", "E+", "e-", "E-"])
}
