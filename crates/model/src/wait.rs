//! What a run waits to be told by a person or a signal, and what it is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::effect::EffectId;
use crate::{EntryId, RunId, Text, Timestamp, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    #[serde(flatten)]
    pub subject: Subject,
    pub prompt: String,
    /// As it is reported. It is enforced only if the effect has a deadline.
    pub timeout_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub delivery_target_id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "for", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Subject {
    /// `content` is the step's input, which the question is about.
    Input {
        variable: String,
        content: Text,
    },
    /// With no `approvers`, any person may answer.
    Approval {
        content: Text,
        approvers: Vec<String>,
    },
    Secret {
        variable: String,
        mask: String,
    },
    /// The name is in lower case.
    Signal {
        name: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Reply {
    /// False for a rejection, and for a question that was skipped.
    pub approved: bool,
    /// The answer, or the signal's payload. Never a secret.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub edited_content: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub feedback: Text,
    /// The answer was a secret and was not empty. It is stored apart from the journal.
    #[serde(skip_serializing_if = "is_default")]
    pub is_withheld: bool,
    /// Who gave it.
    pub by: String,
}

/// A wait, and where it is: in the run that shows it, or in one that this run has called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenWait {
    pub run_id: RunId,
    pub effect: EffectId,
    pub flow_name: EntryId,
    pub stage_name: String,
    pub step_name: String,
    pub wait: Wait,
    pub created_at: Timestamp,
    pub deadline: Option<Timestamp>,
}

impl Subject {
    pub fn signal(name: &str) -> Self {
        Self::Signal { name: signal_name(name) }
    }
}

impl OpenWait {
    /// Unique among all waits of all runs, so an answer can reach no other.
    pub fn id(&self) -> String {
        let EffectId { visit, attempt, sequence } = self.effect;
        let hash = crate::ContentHash::of(format!("{} {} {attempt} {sequence}", self.run_id, visit.0));
        format!("ASK-{}", &hash.as_str()[..24])
    }
}

/// A signal's name ignores case and the space around it, and is `default` if there is none.
pub fn signal_name(written: &str) -> String {
    Some(written.trim()).filter(|name| !name.is_empty()).unwrap_or("default").to_lowercase()
}
