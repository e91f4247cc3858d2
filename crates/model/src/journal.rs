//! A run's events. They record what was decided, never how, so an old run means the same under a newer machine.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::{EffectId, EffectRequest, Pin};
use crate::identity::Source;
use crate::{ContentHash, EntryId, Error, Revision, RunId, Text, Timestamp, is_default};

/// The version of the stored form of an [`Event`].
pub const JOURNAL_FORMAT: u32 = 1;

/// An event, and when it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Event {
    RunStarted(RunStart),
    StepStarted {
        visit: VisitId,
        step: Cursor,
        /// Absent when it is the output of the step before, as it nearly always is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<Text>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    EffectRequested {
        effect: EffectId,
        request: EffectRequest,
    },
    EffectPinned {
        effect: EffectId,
        pin: Pin,
    },
    EffectSettled {
        effect: EffectId,
        result: Result<Value, Error>,
    },
    /// Ends an attempt. Effects that it still had in flight are abandoned.
    StepFinished {
        visit: VisitId,
        outcome: Outcome,
    },
    RetryScheduled {
        visit: VisitId,
        due: Timestamp,
    },
    StepRetried {
        visit: VisitId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    RunCompleted {
        /// Absent when it is the output of the last step.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        output: Option<Text>,
    },
    RunFailed {
        error: Error,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunStart {
    pub run_id: RunId,
    pub flow_name: EntryId,
    pub revision: Revision,
    /// Whether the revision was live at the start. A draft may not call what only its released revisions may.
    pub released: bool,
    pub source: Source,
    /// All of the run's randomness derives from it.
    pub seed: ContentHash,
    pub input: Text,
}

/// Counts a run's visits to steps, from 1. A step in a loop has many; a retry is a further attempt of the same visit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct VisitId(pub u32);

/// A step of the graph: by index for the machine, and by name for whoever reads the journal without the graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cursor {
    pub stage: usize,
    pub index: usize,
    pub stage_name: String,
    pub step_name: String,
}

/// What one attempt of a step came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    /// Absent when the step passed its input on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch_key: Option<String>,
    /// Where the run goes next, whatever the step's routes say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step_id: Option<String>,
    /// A variable that takes the output, besides the one named after the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assigned_variable: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: std::collections::BTreeMap<String, String>,
}

/// What reaches a run from outside, through its stored inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    Cancel { by: String },
}
