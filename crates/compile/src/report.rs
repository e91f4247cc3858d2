//! Collects the diagnostics of one file or package, and bounds how many there are and what their suggestions cost.

use std::fmt::Display;

use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

/// Errors and warnings are counted apart, so that a flood of warnings cannot hide an error.
pub(crate) const MOST_OF_EACH_SEVERITY: usize = 100;

/// How many pairs of characters the suggestions of one report may compare.
const SUGGESTION_BUDGET: usize = 4_000_000;

pub(crate) struct Report {
    file: String,
    /// The code of a mistake that has none more specific.
    general_code: DiagnosticCode,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    first_left_out: Option<Diagnostic>,
    left_out: usize,
    suggestion_budget: usize,
}

/// A place in the file that is being read. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: u32,
    pub column: u32,
}

/// A diagnostic that has just been reported, to which advice may be added. Advice on one that was left out is free.
pub(crate) struct Reported<'r> {
    diagnostic: Option<&'r mut Diagnostic>,
    suggestion_budget: &'r mut usize,
}

impl Report {
    pub(crate) fn new(file: &str, general_code: DiagnosticCode) -> Self {
        Self {
            file: file.into(),
            general_code,
            errors: Vec::new(),
            warnings: Vec::new(),
            first_left_out: None,
            left_out: 0,
            suggestion_budget: SUGGESTION_BUDGET,
        }
    }

    pub(crate) fn invalid(&mut self, at: Position, message: impl Into<String>) -> Reported<'_> {
        self.error(self.general_code, at, message)
    }

    pub(crate) fn error(&mut self, code: DiagnosticCode, at: Position, message: impl Into<String>) -> Reported<'_> {
        self.add(Diagnostic::error(code, self.locate(at), message))
    }

    pub(crate) fn warning(&mut self, code: DiagnosticCode, at: Position, message: impl Into<String>) -> Reported<'_> {
        self.add(Diagnostic::warning(code, self.locate(at), message))
    }

    /// Warns of something that is allowed and has no effect.
    pub(crate) fn ignored(&mut self, at: Position, message: impl Into<String>) -> Reported<'_> {
        self.warning(DiagnosticCode::Ignored, at, message)
    }

    /// Positions are in `file` for as long as `read` runs.
    pub(crate) fn in_file<T>(&mut self, file: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.file, file.into());
        let result = read(self);
        self.file = outer;
        result
    }

    pub(crate) fn locate(&self, at: Position) -> Location {
        Location { file: self.file.clone(), line: at.line, column: at.column }
    }

    pub(crate) fn finish(self) -> Vec<Diagnostic> {
        let summary = self.first_left_out.map(|first| {
            let message = format!("{} more diagnostics are left out, starting with one here", self.left_out);
            Diagnostic::warning(DiagnosticCode::LimitExceeded, first.location, message)
                .with_hint("mend the ones that are shown, and compile again")
        });
        self.errors.into_iter().chain(self.warnings).chain(summary).collect()
    }

    fn add(&mut self, diagnostic: Diagnostic) -> Reported<'_> {
        let kept = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        let diagnostic = if kept.len() < MOST_OF_EACH_SEVERITY {
            Some(kept.push_mut(diagnostic))
        } else {
            self.left_out += 1;
            self.first_left_out.get_or_insert(diagnostic);
            None
        };
        Reported { diagnostic, suggestion_budget: &mut self.suggestion_budget }
    }
}

impl Position {
    pub(crate) const START: Self = Self { line: 1, column: 1 };
}

impl Reported<'_> {
    pub(crate) fn hint(mut self, hint: impl Display) -> Self {
        if let Some(diagnostic) = &mut self.diagnostic {
            diagnostic.hint = Some(hint.to_string());
        }
        self
    }

    /// Replaces the hint with "did you mean", if one of the candidates is close to what was written.
    pub(crate) fn suggest<S: AsRef<str>>(self, written: &str, candidates: impl IntoIterator<Item = S>) {
        let Some(diagnostic) = self.diagnostic else { return };
        let budget = self.suggestion_budget;
        let affordable = candidates.into_iter().take_while(|candidate| {
            *budget = budget.saturating_sub((written.len().min(128) + 1) * (candidate.as_ref().len().min(256) + 1));
            *budget > 0
        });
        // The best of only some candidates could send the author the wrong way.
        if let Some(suggestion) = did_you_mean(written, affordable).filter(|_| *budget > 0) {
            diagnostic.hint = Some(suggestion);
        }
    }
}

/// A user's text in backticks, cut short and kept on one line.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", toolwright_model::diagnostic::excerpt(text).replace(char::is_control, "\u{fffd}"))
}

/// "`a`, `b`, `c`".
pub(crate) fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    names.into_iter().map(|name| quoted(name.as_ref())).collect::<Vec<_>>().join(", ")
}
