//! The terminal. Results go to standard output, as text for people or as one JSON value. All else goes to standard error.

pub(crate) mod diffs;
pub(crate) mod history;
pub(crate) mod reports;
mod snippets;
mod table;
pub(crate) mod waits;

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::json;
use toolwright_model::Severity;

pub(crate) use self::snippets::{diagnostics, explain};
pub(crate) use self::table::{fields, table};
use crate::exit::{Exit, Failure};

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub json: bool,
}

// A reader that has gone away, as `head` does, is no reason to fail, so errors of writing are dropped throughout.
impl Output {
    pub(crate) fn result(self, result: &impl Serialize, for_people: impl FnOnce() -> String) {
        if self.json {
            return print_json(result);
        }
        let text = for_people();
        if !text.is_empty() {
            _ = writeln!(anstream::stdout(), "{}", text.trim_end());
        }
    }

    /// As [`Self::result`], for a user's own text, which a pipe gets exactly as it is.
    pub(crate) fn verbatim(self, result: &impl Serialize, text: &str) {
        if self.json {
            return print_json(result);
        }
        let text = if std::io::stdout().is_terminal() { plain(text) } else { text.into() };
        _ = write!(std::io::stdout(), "{text}{}", if text.ends_with('\n') { "" } else { "\n" });
    }

    pub(crate) fn failure(self, failure: &Failure) -> Exit {
        let (error, exit) = match failure {
            Failure::Work(error) => (error, Exit::Failed),
            Failure::Usage(error) => (error, Exit::Invalid),
            Failure::Reported(error, exit) => (error, *exit),
        };
        if !matches!(failure, Failure::Reported(..)) {
            diagnostics(&error.details.diagnostics);
            aside(explain(error, None));
        }
        self.result(&json!({"error": error}), String::new);
        exit
    }
}

/// A line of progress, with its verb set off as Cargo's are.
pub(crate) fn progress(style: Style, verb: &str, what: impl Display) {
    aside(status_line(style, verb, what));
}

pub(crate) fn status_line(style: Style, verb: &str, what: impl Display) -> String {
    format!("{style}{verb:>11}{style:#} {}", plain(what))
}

pub(crate) fn aside(text: impl Display) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub(crate) fn style_of(severity: Severity) -> Style {
    if severity == Severity::Error { BAD } else { CAUTION }
}

/// Text that an agent wrote, with whatever could steer the terminal or reorder a line made visible instead.
pub(crate) fn plain(text: impl Display) -> String {
    let shown = |char: char| match char {
        '\n' | '\t' => String::from(char),
        _ if steers(char) => char.escape_default().collect(),
        _ => String::from(char),
    };
    text.to_string().replace("\r\n", "\n").chars().map(shown).collect()
}

fn steers(char: char) -> bool {
    char.is_control() || matches!(char, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The start of the first line.
pub(crate) fn brief(text: &str) -> String {
    let start: String = text.chars().take_while(|char| *char != '\n').take(100).collect();
    if start.len() < text.len() { start + "…" } else { start }
}

pub(crate) fn pretty(value: &impl Serialize) -> String {
    format!("{:#}", json!(value))
}

pub(crate) fn indent(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{:spaces$}{line}", "").trim_end().to_owned() + "\n").collect()
}

pub(crate) fn section(heading: &str, body: &str) -> String {
    format!("{HEADING}{}{HEADING:#}\n{}\n", plain(heading), indent(&plain(body), 2))
}

/// As one word of a shell's command line.
pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.escape_default().to_string(), String::from)
}

/// "1 case", "2 cases".
pub(crate) fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// JSON itself escapes only the controls below a space.
fn print_json(result: &impl Serialize) {
    let mut text = String::new();
    for char in pretty(result).chars() {
        match char != '\n' && steers(char) {
            true => text += &format!("\\u{:04x}", u32::from(char)),
            false => text.push(char),
        }
    }
    _ = writeln!(std::io::stdout(), "{text}");
}
