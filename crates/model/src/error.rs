//! The one error shape, from a script's throw to an HTTP reply.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::Pin;
use crate::{CallId, Diagnostic, EntryId, Revision, RunId, is_default, json};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Models read these: the message says what is wrong and where, and the hint says what to do instead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    #[schemars(with = "String")]
    pub code: ErrorCode,
    pub message: String,
    /// Whether the same request may succeed later.
    #[serde(default)]
    pub retryable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(flatten)]
    pub details: Box<Details>,
    #[serde(flatten)]
    pub report: Box<Report>,
}

/// Stable codes. `docs/errors.md` gives the cause and the remedy of each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::EnumIter)]
#[serde(into = "String", from = "String")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    InvalidRequest,
    InvalidDefinition,
    Unauthorized,
    Forbidden,
    NotFound,
    Conflict,
    PayloadTooLarge,
    Busy,
    QuotaExceeded,
    Halted,
    Unavailable,
    StorageError,
    Internal,
    LimitExceeded,
    ToolExecutionFailed,
    WorkerLost,
    ReplayDiverged,
    GrantDenied,
    ApprovalDenied,
    UnmockedEffect,
    EffectUnknown,
    StepExecutionFailed,
    StepTimedOut,
    StepResultInvalid,
    StepOutcomeNotHandled,
    StepInteractionInvalid,
    ExecutionOwnershipLost,
    StageStateInvalid,
    StageStateExists,
    StageStateNotFound,
    StageStateInactive,
    AgentOutputInvalid,
    RunInitializationFailed,
    RunStopped,
    ModelNotConfigured,
    LlmRequestFailed,
    LlmResponseInvalid,
    ConnectorFailed,
    HttpFailed,
    Waiting,
    /// A code that a script chose for a `ToolError`.
    #[strum(default)]
    Custom(String),
}

/// What any caller may need in order to act on an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Details {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<Issue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// Present where time alone will cure it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
}

/// One reason why a value does not fit its schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Issue {
    /// Dotted, as in `items.0.price`. Empty for the value as a whole.
    pub path: String,
    pub message: String,
}

/// What an author needs in order to mend a failure of their code. A `user` never sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    /// The script threw a `ToolError`: a refusal, which is neither retried nor held against the revision.
    #[serde(skip_serializing_if = "is_default")]
    pub deliberate: bool,
    /// Whatever its code says, the cause lies outside the revision: a person's no, or a host that is down.
    #[serde(skip_serializing_if = "is_default")]
    pub blameless: bool,
    /// The record of the call that failed, for `trace` and `case_pin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<CallId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<StackFrame>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<FailedStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "crate::json::present")]
    pub input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logs: Option<Vec<LogLine>>,
    /// The State of the stage, or of the behaviour's instance, at that moment.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "crate::json::present")]
    pub state: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "crate::json::present")]
    pub read_model: Option<Value>,
}

/// A place in the author's own source. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StackFrame {
    pub file: String,
    pub line: u32,
    pub column: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailedStep {
    pub flow_name: EntryId,
    pub stage_name: String,
    pub step_name: String,
    pub attempt: u32,
}

/// One call of `console.log` or its siblings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LogLine {
    pub level: LogLevel,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        use ErrorCode::{Busy, Halted, StorageError, Unavailable};
        let retryable = matches!(code, Busy | Halted | Unavailable | StorageError);
        Self { code, message: message.into(), retryable, hint: None, details: Box::default(), report: Box::default() }
    }

    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    /// Arguments that do not fit their schema. The message repeats every issue, since some clients show nothing else.
    pub fn invalid_arguments(issues: Vec<Issue>) -> Self {
        let listed: Vec<String> = issues.iter().map(Issue::to_string).collect();
        let mut error = Self::invalid_request(format!("invalid arguments: {}", listed.join("; ")));
        error.details.issues = issues;
        error
    }

    pub fn invalid_argument(path: &str, message: impl Into<String>) -> Self {
        Self::invalid_arguments(vec![Issue { path: path.into(), message: message.into() }])
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Forbidden, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Conflict, message)
    }

    /// A fault of Toolwright's own, not of the request.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorCode::Internal, cause.to_string())
    }

    /// Adds what ran, on what, and what it printed.
    pub fn blame(&mut self, Pin { entry, revision }: Pin, input: Value, logs: Vec<LogLine>) {
        let report = &mut self.report;
        (report.entry, report.revision) = (Some(entry), Some(revision));
        (report.input, report.logs) = (Some(json::clipped(input)), Some(logs));
    }

    /// Whether somebody chose this ending: the script with a `ToolError`, an approver, or whoever cancelled.
    pub fn is_meant(&self) -> bool {
        self.report.deliberate || matches!(self.code, ErrorCode::ApprovalDenied | ErrorCode::RunStopped)
    }

    /// Whether it counts against the revision that gave it.
    pub fn is_fault(&self) -> bool {
        // With a place in the revision, it is about a request that the revision made, and not about its own arguments.
        let has_place = !self.report.stack.is_empty() || self.report.step.is_some();
        !self.excuses_whoever_passes_it_on() && (self.code != ErrorCode::InvalidRequest || has_place)
    }

    /// Whether code that was answered with it, and did not catch it, is free of blame.
    pub fn excuses_whoever_passes_it_on(&self) -> bool {
        use ErrorCode::{EffectUnknown, HttpFailed, QuotaExceeded, WorkerLost};
        let is_elsewhere = matches!(self.code, QuotaExceeded | WorkerLost | HttpFailed | EffectUnknown);
        is_elsewhere || self.is_meant() || self.retryable || self.report.blameless
    }

    #[must_use]
    pub fn blameless(mut self) -> Self {
        self.report.blameless = true;
        self
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Replaces the hint if there is a suggestion, such as one from [`crate::diagnostic::did_you_mean`].
    #[must_use]
    pub fn with_suggestion(mut self, suggestion: Option<String>) -> Self {
        self.hint = suggestion.or(self.hint);
        self
    }

    #[must_use]
    pub fn without_report(mut self) -> Self {
        *self.report = Report::default();
        self
    }
}

/// The last in a chain of causes, which is the one that says what went wrong.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() { self.message.fmt(f) } else { write!(f, "{}: {}", self.path, self.message) }
    }
}

impl From<String> for ErrorCode {
    fn from(code: String) -> Self {
        code.parse().unwrap_or(Self::Custom(code))
    }
}

impl From<ErrorCode> for String {
    fn from(code: ErrorCode) -> Self {
        code.to_string()
    }
}
