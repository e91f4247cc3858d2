//! Reads a mapping whose keys are fixed. A key whose value is null counts as absent.

use std::fmt::Display;
use std::ops::RangeInclusive;

use toolwright_model::DiagnosticCode;
use toolwright_model::diagnostic::did_you_mean;

use super::{Entry, Node, Written};
use crate::report::{Position, Report, listed, quoted};

/// An accessor returns nothing both for a key that is absent and for a value that it has reported.
pub(crate) struct Fields<'n> {
    pub position: Position,
    subject: &'static str,
    entries: &'n [Entry],
    unknown_keys: Vec<&'n str>,
}

impl<'n> Fields<'n> {
    /// Reports each key that is not one of `keys`. `subject` names the mapping: "a step".
    pub(crate) fn read(node: &'n Node, subject: &'static str, keys: &[&str], report: &mut Report) -> Option<Self> {
        Self::read_tolerating(node, subject, keys, &[], report)
    }

    /// The `tolerated` keys are not advertised, and are left for the caller to deal with.
    pub(crate) fn read_tolerating(
        node: &'n Node,
        subject: &'static str,
        keys: &[&str],
        tolerated: &[&[&str]],
        report: &mut Report,
    ) -> Option<Self> {
        let entries = node.expect_map(subject, report)?;
        let known = || keys.iter().chain(tolerated.iter().copied().flatten());
        let mut unknown_keys = Vec::new();
        for Entry { key, position, .. } in entries.iter().filter(|entry| known().all(|key| *key != entry.key)) {
            unknown_keys.push(key.as_str());
            report
                .error(DiagnosticCode::UnknownKey, *position, format!("unknown key {} in {subject}", quoted(key)))
                .hint(std::fmt::from_fn(|f| write!(f, "the keys are {}", listed(keys))))
                .suggest(key, known());
        }
        Some(Self { position: node.position, subject, entries, unknown_keys })
    }

    /// The entry, even if its value is null.
    pub(crate) fn entry(&self, key: &str) -> Option<&'n Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&'n Node> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    pub(crate) fn text(&self, key: &str, report: &mut Report) -> Option<Written<'n>> {
        self.get(key)?.expect_text(&quoted(key), report)
    }

    /// The text of the first of `keys` that is not blank.
    pub(crate) fn non_blank(&self, keys: &[&str], report: &mut Report) -> Option<Written<'n>> {
        self.text(self.first_non_blank(keys)?, report)
    }

    /// Like [`Self::non_blank`], but it is an error if there is none.
    pub(crate) fn required(&self, keys: &[&str], example: &str, report: &mut Report) -> Option<Written<'n>> {
        if self.first_non_blank(keys).is_none() {
            self.report_missing(keys, example, report);
        }
        self.non_blank(keys, report)
    }

    /// Like [`Self::get`], but it is an error if there is none.
    pub(crate) fn required_node(&self, key: &str, example: &str, report: &mut Report) -> Option<&'n Node> {
        if self.get(key).is_none() {
            self.report_missing(&[key], example, report);
        }
        self.get(key)
    }

    /// Reports that one of `keys` is needed, unless a misspelling of one has been reported already.
    pub(crate) fn report_missing(&self, keys: &[&str], example: &str, report: &mut Report) {
        if self.has_misspelt(keys) {
            return;
        }
        let position = keys.iter().find_map(|key| self.entry(key)).map_or(self.position, |blank| blank.position);
        let choice = if keys.len() > 1 { "one of " } else { "" };
        report
            .invalid(position, format!("{} needs {choice}{}", self.subject, listed(keys)))
            .hint(format_args!("write, for example, `{example}`"));
    }

    /// Whether a key that was reported as unknown is probably meant as one of `keys`.
    pub(crate) fn has_misspelt(&self, keys: &[&str]) -> bool {
        self.unknown_keys.iter().any(|unknown| did_you_mean(unknown, keys).is_some())
    }

    pub(crate) fn list(&self, key: &str, report: &mut Report) -> Option<&'n [Node]> {
        self.get(key)?.expect_list(&quoted(key), report)
    }

    pub(crate) fn map(&self, key: &str, report: &mut Report) -> Option<&'n [Entry]> {
        self.get(key)?.expect_map(&quoted(key), report)
    }

    pub(crate) fn texts(&self, key: &str, report: &mut Report) -> Option<Vec<String>> {
        let subject = format!("an item of `{key}`");
        let items = self.list(key, report)?;
        Some(items.iter().filter_map(|item| Some(item.expect_text(&subject, report)?.text.to_owned())).collect())
    }

    /// The text, trimmed and parsed, whether or not it has quotes. `expected` completes "must be".
    pub(crate) fn parsed<T>(
        &self,
        key: &str,
        expected: impl Display,
        parse: impl FnOnce(&str) -> Option<T>,
        report: &mut Report,
    ) -> Option<T> {
        let written = self.non_blank(&[key], report)?;
        let value = parse(written.text.trim());
        if value.is_none() {
            written.refuse(format!("`{key}` must be {expected}, but it is {}", quoted(written.text)), report);
        }
        value
    }

    pub(crate) fn boolean(&self, key: &str, report: &mut Report) -> Option<bool> {
        self.parsed(key, "`true` or `false`", |text| text.to_lowercase().parse().ok(), report)
    }

    pub(crate) fn integer(&self, key: &str, range: RangeInclusive<u32>, report: &mut Report) -> Option<u32> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.parsed(key, expected, |text| text.parse().ok().filter(|number| range.contains(number)), report)
    }

    /// An integer for which zero or less is the same as leaving it out.
    pub(crate) fn positive_integer(&self, key: &str, range: RangeInclusive<u32>, report: &mut Report) -> Option<u32> {
        if self.is_zero_or_less(key) { None } else { self.integer(key, range, report) }
    }

    pub(crate) fn is_zero_or_less(&self, key: &str) -> bool {
        let scalar = self.get(key).and_then(Node::as_scalar);
        scalar.is_some_and(|scalar| scalar.text.trim().parse::<i64>().is_ok_and(|number| number <= 0))
    }

    fn first_non_blank<'k>(&self, keys: &[&'k str]) -> Option<&'k str> {
        keys.iter().copied().find(|key| self.get(key).is_some_and(|value| !value.is_blank()))
    }
}
