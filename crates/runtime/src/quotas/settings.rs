//! `[quota]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each is displayed as the name of its setting.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "snake_case")]
pub enum Quota {
    Scripts,
    RevisionsPerHour,
    CallsPerMinute,
    RunsPerMinute,
    ActiveRuns,
    CpuSecondsPerDay,
    TokensPerDay,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct QuotaConfig {
    scripts: Option<u64>,
    revisions_per_hour: Option<u64>,
    calls_per_minute: Option<u64>,
    runs_per_minute: Option<u64>,
    active_runs: Option<u64>,
    cpu_seconds_per_day: Option<u64>,
    tokens_per_day: Option<u64>,
}

impl Quota {
    /// Of one that is for a minute or an hour.
    pub(super) fn span_ms(self) -> u64 {
        if self == Self::RevisionsPerHour { 60 * 60_000 } else { 60_000 }
    }

    pub(crate) fn default_limit(self) -> u64 {
        match self {
            Self::Scripts | Self::RevisionsPerHour => 20_000,
            Self::CallsPerMinute => 3_000_000,
            Self::RunsPerMinute | Self::ActiveRuns => 200_000,
            Self::CpuSecondsPerDay => 500_000,
            Self::TokensPerDay => 100_000_000,
        }
    }
}

impl QuotaConfig {
    pub(crate) fn get(&self, quota: Quota) -> Option<u64> {
        match quota {
            Quota::Scripts => self.scripts,
            Quota::RevisionsPerHour => self.revisions_per_hour,
            Quota::CallsPerMinute => self.calls_per_minute,
            Quota::RunsPerMinute => self.runs_per_minute,
            Quota::ActiveRuns => self.active_runs,
            Quota::CpuSecondsPerDay => self.cpu_seconds_per_day,
            Quota::TokensPerDay => self.tokens_per_day,
        }
    }
}
