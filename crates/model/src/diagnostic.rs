//! What is wrong with a source file, and where.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: DiagnosticCode,
    pub message: String,
    #[serde(flatten)]
    pub location: Location,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Stable codes. `docs/errors.md` gives the cause and the remedy of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumIter)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum DiagnosticCode {
    // Any file.
    SourceReadFailed,
    SourceParseFailed,
    InvalidSourceFiles,
    LimitExceeded,
    UnknownKey,
    Unsupported,
    // Scripts.
    ForbiddenImport,
    UnresolvedImport,
    UnknownExport,
    UnknownGlobal,
    ScriptLoadFailed,
    InvalidTool,
    InvalidSchema,
    // Workflows.
    InvalidWorkflow,
    InvalidExpression,
    UnknownStep,
    UnknownStepType,
    UnknownRole,
    UnknownTool,
    UnsetVariable,
    Ignored,
    // Staged packages.
    InvalidReference,
    InvalidOutput,
    InvalidWorkflowPackage,
    UnsupportedWorkflowProtocol,
    WorkflowLoadFailed,
    WorkflowConflict,
    // Cases and settings.
    InvalidCase,
    InvalidConfig,
}

/// Lines and columns count from 1, and a column counts characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Diagnostic {
    pub fn error(code: DiagnosticCode, location: Location, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, message: message.into(), location, hint: None }
    }

    pub fn warning(code: DiagnosticCode, location: Location, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, location, message) }
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Replaces the hint if there is a suggestion, such as one from [`did_you_mean`].
    #[must_use]
    pub fn with_suggestion(mut self, suggestion: Option<String>) -> Self {
        self.hint = suggestion.or(self.hint);
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}[{}]: {}", self.location, self.severity, self.code, self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl Location {
    /// For what concerns a file as a whole.
    pub fn start_of(file: impl Into<String>) -> Self {
        Self { file: file.into(), line: 1, column: 1 }
    }

    /// The place of a byte offset into `source`.
    pub fn of_offset(file: impl Into<String>, source: &str, offset: usize) -> Self {
        let before = &source[..source.floor_char_boundary(offset)];
        let start_of_line = before.rfind('\n').map_or(0, |newline| newline + 1);
        let from_one = |count: usize| u32::try_from(count + 1).unwrap_or(u32::MAX);
        Self {
            file: file.into(),
            line: from_one(before.matches('\n').count()),
            column: from_one(before[start_of_line..].chars().count()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The result of a stage of compilation. There is an output exactly when no diagnostic is an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosed<T> {
    pub output: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Diagnosed<T> {
    /// Puts the diagnostics in reading order, and drops the output if one of them is an error.
    pub fn new(output: Option<T>, mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by(|a, b| a.location.cmp(&b.location));
        diagnostics.dedup();
        Self { output: output.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)), diagnostics }
    }

    pub fn failed(diagnostic: Diagnostic) -> Self {
        Self { output: None, diagnostics: vec![diagnostic] }
    }
}

/// "did you mean `x`?", if one of the candidates is a likely slip of the hand away from `written`.
pub fn did_you_mean<S: AsRef<str>>(written: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    // Edit distance is quadratic, and nobody misspells a name this long.
    const LONGEST: usize = 128;
    let length = written.chars().take(LONGEST + 1).count();
    if length > LONGEST {
        return None;
    }
    let (written, tolerance) = (written.to_lowercase(), (length / 3).max(1));
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().chars().take(2 * LONGEST).count().abs_diff(length) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&written, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| format!("did you mean `{}`?", candidate.as_ref()))
}

/// The start of a user's text, short enough to quote in a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        let keys = ["parameters", "next", "branches"];
        assert_eq!(did_you_mean("paramters", keys).unwrap(), "did you mean `parameters`?");
        assert_eq!(did_you_mean("NXET", keys).unwrap(), "did you mean `next`?");
        assert_eq!(did_you_mean("colour", keys), None);
    }

    #[test]
    fn columns_count_characters() {
        let source = "a\n折扣 x";
        assert_eq!(Location::of_offset("f", source, source.len() - 1).to_string(), "f:2:4");
    }
}
