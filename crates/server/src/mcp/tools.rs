//! Operations and live scripts, as MCP tools.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::identity::Role;
use toolwright_model::{Error, ErrorCode, Result, RunId, json};
use toolwright_runtime::operations::{
    self, AnswerAsk, CallResult, CompleteAgentCall, Concern, Flow, GetRun, Nature, Operation, OutputShape, RetryRun,
    Row, ScriptExecute, ScriptPromote, SignalRun, ToolCall, ToolList, ToolResult, WorkflowExecute, WorkflowPromote,
};
use toolwright_runtime::{Annotations, ListedTool, Promotion, RunView};

use super::forms::Interaction;
use crate::gateway::Gateway;

/// Every listed tool costs a model tokens on every turn. The rest are left to `tool_search`.
const MOST_LISTED_TOOLS: u32 = 100;

/// Clients of the `initialize` generation take only objects as output, so anything else goes under this key.
const WRAPPER: &str = "result";

/// It is a tool of this layer and no operation, since only MCP has forms.
const INTERACT: &str = "interact";

/// The operations that move a run on, and so may leave it with something to ask.
const ADVANCING: [&str; 6] =
    [Flow::NAME, CompleteAgentCall::NAME, WorkflowExecute::NAME, AnswerAsk::NAME, SignalRun::NAME, RetryRun::NAME];

/// The kind of tool that was called, which decides the shape of its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Door {
    Operation,
    ToolCall,
    ScriptExecute,
    Interact,
    /// A live tool, by its own name.
    Direct,
}

pub(super) enum Called {
    Done(CallToolResult),
    /// A promotion that a person must decide.
    Pending(Box<Promotion>),
    /// With the one action to ask, if the caller chose it.
    Waiting {
        run: Box<RunView>,
        action_id: Option<String>,
    },
}

pub(super) async fn list(gateway: &impl Gateway) -> Result<Vec<Tool>> {
    let listed = gateway.send(ToolList { after: None, limit: Some(MOST_LISTED_TOOLS) }).await?;
    let applies = |row: &Row| row.concern == Concern::Anything || listed.concerns.contains(&row.concern);
    let operations = operations::TABLE.iter().filter(|row| row.is_tool() && row.role <= listed.role && applies(row));
    let own = operations.map(operation_tool).chain([interact_tool()]);
    Ok(own.chain(listed.tools.iter().map(|tool| script_tool(tool))).collect())
}

impl Door {
    pub(super) fn of(name: &str) -> Self {
        match name {
            INTERACT => Self::Interact,
            ToolCall::NAME => Self::ToolCall,
            ScriptExecute::NAME => Self::ScriptExecute,
            // An operator's operation is passed on too, so that the refusal says why: no caller over MCP has that role.
            _ if operations::find(name).is_some_and(|row| row.is_tool() || row.role == Role::Operator) => {
                Self::Operation
            }
            _ => Self::Direct,
        }
    }

    pub(super) async fn call(
        self,
        gateway: &impl Gateway,
        name: &str,
        arguments: Option<JsonObject>,
    ) -> Result<Called> {
        let input = Value::from(arguments.unwrap_or_default());
        match self {
            Self::Interact => Box::pin(interact(gateway, input)).await,
            Self::Direct => {
                Ok(match gateway.send(ToolCall { name: name.to_owned(), input, idempotency_key: None }).await? {
                    ToolResult::Done(result) => Called::Done(CallToolResult::structured(as_object(*result))),
                    ToolResult::Unfinished { run } => Called::Waiting { run, action_id: None },
                })
            }
            Self::Operation | Self::ToolCall | Self::ScriptExecute => {
                let mut result = Box::pin(gateway.invoke(name, input)).await?;
                if (self != Self::Operation || ADVANCING.contains(&name)) && result["run"]["status"] == "waiting" {
                    let run = serde_json::from_value(result["run"].take()).map_err(Error::internal)?;
                    return Ok(Called::Waiting { run, action_id: None });
                }
                if [ScriptPromote::NAME, WorkflowPromote::NAME].contains(&name) && result["approvalId"].is_string() {
                    return serde_json::from_value(result).map(Called::Pending).map_err(Error::internal);
                }
                Ok(Called::Done(CallToolResult::structured(result)))
            }
        }
    }

    /// A run that had to wait, as the result of the call. A tool's result is the same as if it had never waited.
    pub(super) fn present(self, run: RunView, interaction: Interaction) -> Result<CallToolResult> {
        Ok(CallToolResult::structured(match (self, &run.output, &run.last_error) {
            (Self::Interact, ..) => json!({"run": run, "interaction": interaction}),
            (Self::ToolCall | Self::ScriptExecute | Self::Direct, _, Some(error)) => {
                let mut error = error.clone();
                error.details.run_id = Some(run.run_id);
                return Err(error);
            }
            (Self::ToolCall, ..) if let Some(result) = run.result => json!(CallResult { logs: None, ..result }),
            (Self::ScriptExecute, ..) if let Some(result) = run.result => json!(result),
            (Self::Direct, ..) if let Some(result) = run.result => as_object(result),
            (Self::ToolCall, Some(output), _) => {
                json!({"output": output, "revision": run.revision, "callId": run.run_id})
            }
            (Self::Direct, Some(output), _) => json!({WRAPPER: output}),
            (Self::Direct, ..) => return Err(waiting(&run)),
            (Self::Operation | Self::ToolCall | Self::ScriptExecute, ..) => json!({"run": run}),
        }))
    }

    pub(super) fn failure(self, error: &Error) -> CallToolResult {
        let content = json!({"error": error});
        match self {
            // As text only: clients hold any structured content against the tool's output schema, even an error's.
            Self::Direct => CallToolResult::error(vec![ContentBlock::text(content.to_string())]),
            _ => CallToolResult::structured_error(content),
        }
    }
}

async fn interact(gateway: &impl Gateway, input: Value) -> Result<Called> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Interact {
        run_id: RunId,
        action_id: String,
    }
    let Interact { run_id, action_id } = serde_json::from_value(input).map_err(|cause| {
        Error::invalid_request(excerpt(&cause.to_string())).with_hint("send a `runId` and an `actionId`, and no answer")
    })?;
    let run = gateway.send(GetRun { run_id, wait_ms: None }).await?.run;
    if run.pending_actions.iter().all(|action| action.id != action_id) {
        return Err(Error::conflict(format!("the run is {}, and is not waiting for that action", run.status))
            .with_hint("`get_run` gives its `pendingActions`"));
    }
    Ok(Called::Waiting { run: Box::new(run), action_id: Some(action_id) })
}

fn interact_tool() -> Tool {
    let description = "Show the person a form for one of a run's `pendingActions`, if your client has forms. \
        `interaction` is `answered`, `declined`, `dismissed`, `superseded` or `unavailable`.";
    let schema = json!({
        "type": "object",
        "properties": {"runId": {"type": "string"}, "actionId": {"type": "string"}},
        "required": ["runId", "actionId"],
        "additionalProperties": false,
    });
    Tool::new(INTERACT, description, object(schema)).with_annotations(ToolAnnotations::new().read_only(false))
}

fn waiting(run: &RunView) -> Error {
    let mut error =
        Error::new(ErrorCode::Waiting, format!("the call has become the run {}, which is {}", run.run_id, run.status))
            .with_hint("do not call again: follow it with `get_run`, which also gives what it waits for");
    error.details.run_id = Some(run.run_id.clone());
    error
}

fn operation_tool(row: &'static Row) -> Tool {
    let annotations = ToolAnnotations::new().read_only(row.nature == Nature::Reads);
    Tool::new(row.name, row.description(), object(row.input_schema().clone())).with_annotations(annotations)
}

pub(super) fn script_tool(tool: &ListedTool) -> Tool {
    let Annotations { read_only_hint, destructive_hint, idempotent_hint, open_world_hint } = tool.annotations;
    let annotations = ToolAnnotations::new()
        .read_only(read_only_hint)
        .destructive(destructive_hint)
        .idempotent(idempotent_hint)
        .open_world(open_world_hint);
    let listed = Tool::new(tool.name.to_string(), tool.description.clone(), object(tool.input_schema.clone()));
    let listed = listed.with_annotations(annotations);
    match OutputShape::of(&tool.output_schema) {
        OutputShape::Unconstrained => listed,
        OutputShape::Object => listed.with_raw_output_schema(object(tool.output_schema.clone())),
        OutputShape::Other => {
            listed.with_raw_output_schema(object(json::wrap_schema(tool.output_schema.clone(), WRAPPER)))
        }
    }
}

fn object(schema: Value) -> Arc<JsonObject> {
    Arc::new(if let Value::Object(keywords) = schema { keywords } else { JsonObject::new() })
}

/// Structured content can only be an object.
fn as_object(result: CallResult) -> Value {
    if result.output.is_object() && !result.output_varies { result.output } else { json!({WRAPPER: result.output}) }
}
