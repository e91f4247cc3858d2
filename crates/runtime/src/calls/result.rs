//! A call that has succeeded, as its caller sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_machine::RunState;
use toolwright_model::contract::ToolContract;
use toolwright_model::error::LogLine;
use toolwright_model::{CallId, Error, Revision, is_default};

use crate::fresh;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallResult {
    pub output: Value,
    pub revision: Revision,
    /// For a workflow's tool, the id of its run.
    pub call_id: CallId,
    /// For a behaviour's command: how many events its instance has. Any later query sees at least this version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state_version: Option<u64>,
    /// The output is an object this time, but the tool's schema allows other types too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output_varies: bool,
    /// Only for an author.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<Vec<LogLine>>,
    /// What a dry run would have done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Value>>,
    /// Present if a dry run stopped at the last of its `effects`, for want of a mock. It then has no output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Error>,
}

impl CallResult {
    pub(crate) fn new(call_id: CallId, revision: Revision, output: Value) -> Self {
        let (state_version, output_varies, logs, effects, stopped) = Default::default();
        Self { output, revision, call_id, state_version, output_varies, logs, effects, stopped }
    }

    /// None unless the run is a call, and has completed.
    pub(crate) fn of_run(state: &RunState) -> Option<Self> {
        let (call, report) = state.start.call.as_ref().zip(state.call_report.as_ref())?;
        let output: Value = serde_json::from_str(state.ending.as_ref()?.as_ref().ok()?).ok()?;
        Some(Self {
            state_version: report.state_version,
            output_varies: call.output_varies && output.is_object(),
            logs: Some(report.logs.clone()),
            ..Self::new(fresh::call_id_of(&state.start.run_id), report.revision, output)
        })
    }
}

/// What a tool's output schema promises, for protocols that can carry only objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputShape {
    Unconstrained,
    Object,
    Other,
}

impl OutputShape {
    pub fn of(schema: &Value) -> Self {
        match schema.as_object() {
            Some(keywords) if keywords.is_empty() => Self::Unconstrained,
            _ if schema["type"] == "object" => Self::Object,
            _ => Self::Other,
        }
    }
}

pub(crate) fn output_varies(contract: Option<&ToolContract>) -> bool {
    contract.and_then(|contract| contract.output_schema.as_ref()).map(OutputShape::of) == Some(OutputShape::Other)
}
