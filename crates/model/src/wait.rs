//! What a run waits to be told by a person or a signal, and what it is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::CallApproval;
use crate::effect::EffectId;
use crate::task::OpenTask;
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
    /// From Code.
    Questions {
        questions: Vec<Question>,
    },
    /// From Code. The prompt is its context.
    Confirmation,
    /// The next move of the MCP client that plays an Agent step. The result is a [`crate::task::Move`].
    AgentTask(OpenTask),
    /// An operator's approval of a call. With a refusal, `feedback` is the reason.
    Call(Box<CallApproval>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: String,
    pub question: String,
    pub is_skippable: bool,
    /// What the question is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Text>,
    /// Only suggestions: an answer is any text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<Suggestion>>,
    /// Present if the answer is a secret: this is what the run shows in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mask: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    pub id: String,
    pub label: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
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
    /// For Code, which gets the answer in the shape that `answer_ask` takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<serde_json::Value>,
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

impl Wait {
    /// With no prompt and no time limit.
    pub fn of(subject: Subject) -> Self {
        Self { subject, prompt: String::new(), timeout_ms: None, delivery_target_id: String::new() }
    }
}

impl Subject {
    pub fn signal(name: &str) -> Self {
        Self::Signal { name: signal_name(name) }
    }
}

impl OpenWait {
    /// Unique among all waits of all runs, so an answer can reach no other. The store finds approvals by their prefix.
    pub fn id(&self) -> String {
        let hash = crate::ContentHash::of(format!("{} {}", self.run_id, self.effect.to_string().replace('-', " ")));
        let prefix = if matches!(self.wait.subject, Subject::Call(_)) { "APPROVAL" } else { "ASK" };
        format!("{prefix}-{}", &hash.as_str()[..24])
    }
}

/// A signal's name ignores case and the space around it, and is `default` if there is none.
pub fn signal_name(written: &str) -> String {
    Some(written.trim()).filter(|name| !name.is_empty()).unwrap_or("default").to_lowercase()
}
