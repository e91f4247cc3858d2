//! A wait as a run's callers see it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::call::CallApproval;
pub use toolwright_model::wait::Question;
use toolwright_model::wait::{OpenWait, Subject};
use toolwright_model::{EntryId, RunId, Text, Timestamp, is_default};

use super::view::CursorView;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PendingAction {
    pub id: String,
    /// The run that waits, which may be one that the run being shown has called.
    pub run_id: RunId,
    pub flow_name: EntryId,
    pub cursor: CursorView,
    #[serde(flatten)]
    pub request: ActionRequest,
    pub created_at: Timestamp,
    /// When it ends unanswered, if it ever does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    /// How long a person is expected to take. Without `expiresAt`, nothing enforces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivery_target_id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "request", rename_all = "snake_case")]
pub enum ActionRequest {
    UserAskQuestions(Vec<Question>),
    UserAskConfirmation(Confirmation),
    Signal(SignalRequest),
    /// Only `approval_decide` answers it.
    Approval(Box<CallApproval>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Confirmation {
    pub context: String,
    /// What is to be approved: the step's input.
    #[serde(default, skip_serializing_if = "is_default")]
    pub content: Text,
    /// The labels of the tokens that may answer. If there are none, any person may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approvers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignalRequest {
    pub signal_name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prompt: String,
}

impl PendingAction {
    /// Whether `answer_ask` answers it.
    pub(crate) fn is_question(&self) -> bool {
        matches!(self.request, ActionRequest::UserAskQuestions(_) | ActionRequest::UserAskConfirmation(_))
    }

    /// None for an Agent's task, which no person answers.
    pub(super) fn of(open: OpenWait) -> Option<Self> {
        let (id, prompt) = (open.id(), open.wait.prompt);
        let question = |id, question, description, mask| {
            ActionRequest::UserAskQuestions(vec![Question { id, question, description, mask, ..Question::default() }])
        };
        let request = match open.wait.subject {
            Subject::Input { variable, content } => {
                question(variable, prompt, Some(content).filter(|text| !text.is_empty()), None)
            }
            Subject::Secret { variable, mask } => question(variable, prompt, None, Some(mask)),
            Subject::Approval { content, approvers } => {
                ActionRequest::UserAskConfirmation(Confirmation { context: prompt, content, approvers })
            }
            Subject::Signal { name } => ActionRequest::Signal(SignalRequest { signal_name: name, prompt }),
            Subject::Questions { questions } => ActionRequest::UserAskQuestions(questions),
            Subject::Confirmation => {
                ActionRequest::UserAskConfirmation(Confirmation { context: prompt, ..Confirmation::default() })
            }
            Subject::Call(call) => ActionRequest::Approval(call),
            Subject::AgentTask(_) => return None,
        };
        Some(Self {
            id,
            run_id: open.run_id,
            flow_name: open.flow_name,
            cursor: CursorView { stage_name: open.stage_name, step_name: open.step_name },
            request,
            created_at: open.created_at,
            expires_at: open.deadline,
            timeout_ms: open.wait.timeout_ms,
            delivery_target_id: open.wait.delivery_target_id,
        })
    }
}
