//! Every bound on what a call, a run or a source may use: the `[limits]` table of `toolwright.toml`.

use serde::{Deserialize, Serialize};

use crate::readers::StepBounds;
use crate::{Diagnostic, DiagnosticCode, Error, ErrorCode, Location};

const KIB: u64 = 1024;
const MIB: u64 = 1024 * KIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub call_cpu_ms: u32,
    pub call_timeout_ms: u32,
    pub memory_mb: u32,
    pub value_mb: u32,
    pub host_calls: u32,
    pub log_kb: u32,
    pub source_mb: u32,
    pub source_files: u32,
    pub steps_per_run: u32,
    pub variables_mb: u32,
    pub call_depth: u32,
    pub hops: u32,
    pub steps: StepBounds,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            call_cpu_ms: 5_000,
            call_timeout_ms: 60_000,
            memory_mb: 128,
            value_mb: 4,
            host_calls: 1_000,
            log_kb: 64,
            source_mb: 2,
            source_files: 500,
            steps_per_run: 100_000,
            variables_mb: 64,
            call_depth: 16,
            hops: 64,
            steps: StepBounds::default(),
        }
    }
}

/// One of the [`Limits`]. It is displayed as the name of its setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    CallCpuMs,
    CallTimeoutMs,
    MemoryMb,
    ValueMb,
    HostCalls,
    LogKb,
    SourceMb,
    SourceFiles,
    StepsPerRun,
    VariablesMb,
    CallDepth,
    Hops,
}

impl Limits {
    /// The limit in its base unit: bytes, milliseconds or a count.
    pub fn get(&self, limit: Limit) -> usize {
        let (setting, scale, _) = self.describe(limit);
        usize::try_from(u64::from(setting) * scale).unwrap_or(usize::MAX)
    }

    /// Fails if `amount`, in the limit's base unit, is over it. `subject` starts the message: "the output".
    pub fn check(&self, limit: Limit, amount: usize, subject: &str) -> Result<(), Error> {
        if amount > self.get(limit) { Err(self.exceeded(limit, subject)) } else { Ok(()) }
    }

    pub fn exceeded(&self, limit: Limit, subject: &str) -> Error {
        Error::new(ErrorCode::LimitExceeded, self.message(limit, subject))
    }

    pub fn exceeded_at(&self, limit: Limit, subject: &str, location: Location) -> Diagnostic {
        Diagnostic::error(DiagnosticCode::LimitExceeded, location, self.message(limit, subject))
    }

    fn message(&self, limit: Limit, subject: &str) -> String {
        let (setting, _, unit) = self.describe(limit);
        format!("{subject} passed the limit of {setting} {unit} (`{limit}` under `[limits]` in toolwright.toml)")
    }

    fn describe(&self, limit: Limit) -> (u32, u64, &'static str) {
        match limit {
            Limit::CallCpuMs => (self.call_cpu_ms, 1, "ms of CPU time"),
            Limit::CallTimeoutMs => (self.call_timeout_ms, 1, "ms in all"),
            Limit::MemoryMb => (self.memory_mb, MIB, "MiB of memory"),
            Limit::ValueMb => (self.value_mb, MIB, "MiB for one value"),
            Limit::HostCalls => (self.host_calls, 1, "host calls"),
            Limit::LogKb => (self.log_kb, KIB, "KiB of logs"),
            Limit::SourceMb => (self.source_mb, MIB, "MiB of source"),
            Limit::SourceFiles => (self.source_files, 1, "source files"),
            Limit::StepsPerRun => (self.steps_per_run, 1, "steps"),
            Limit::VariablesMb => (self.variables_mb, MIB, "MiB of variables"),
            Limit::CallDepth => (self.call_depth, 1, "levels of tools and workflows calling each other"),
            Limit::Hops => (self.hops, 1, "events, messages and runs setting each other off"),
        }
    }
}
