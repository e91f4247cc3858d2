//! Operations and live scripts, as MCP tools.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use toolwright_model::identity::Role;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::operations::{self, Nature, OutputShape, Row, ToolCall, ToolList, ToolResult};
use toolwright_runtime::{Annotations, ListedTool, RunView};

use crate::gateway::Gateway;

/// Every listed tool costs a model tokens on every turn. The rest are left to `tool_search`.
const MOST_LISTED_TOOLS: u32 = 100;

/// Clients of the `initialize` generation take only objects as output, so anything else goes under this key.
const WRAPPER: &str = "result";

pub(super) async fn list(gateway: &impl Gateway) -> Result<Vec<Tool>> {
    let listed = gateway.send(ToolList { after: None, limit: Some(MOST_LISTED_TOOLS) }).await?;
    let operations = operations::TABLE.iter().filter(|row| row.is_tool() && row.role <= listed.role);
    Ok(operations.map(operation_tool).chain(listed.tools.iter().map(|tool| script_tool(tool))).collect())
}

pub(super) async fn call(gateway: &impl Gateway, name: &str, arguments: JsonObject) -> CallToolResult {
    // An operator's operation is passed on too, so that the refusal says why: no caller over MCP has that role.
    if operations::find(name).is_some_and(|row| row.is_tool() || row.role == Role::Operator) {
        return match gateway.invoke(name, arguments.into()).await {
            Ok(result) => CallToolResult::structured(result),
            Err(error) => CallToolResult::structured_error(json!({"error": error})),
        };
    }
    match gateway.send(ToolCall { name: name.to_owned(), input: arguments.into() }).await {
        Ok(ToolResult::Done(result)) if result.output.is_object() && !result.output_varies => {
            CallToolResult::structured(result.output)
        }
        Ok(ToolResult::Done(result)) => CallToolResult::structured(json!({WRAPPER: result.output})),
        Ok(ToolResult::Unfinished { run }) => failure(&waiting(&run)),
        Err(error) => failure(&error),
    }
}

/// As text only: clients hold any structured content against the tool's output schema, even an error's.
fn failure(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!({"error": error}).to_string())])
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

fn script_tool(tool: &ListedTool) -> Tool {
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
        OutputShape::Other => listed.with_raw_output_schema(object(wrap(tool.output_schema.clone()))),
    }
}

fn wrap(mut schema: Value) -> Value {
    move_references(&mut schema);
    json!({"type": "object", "properties": {WRAPPER: schema}, "required": [WRAPPER]})
}

/// A recursive schema refers to places under its root, and the root is about to move.
fn move_references(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            if let Some(Value::String(target)) = keywords.get_mut("$ref")
                && target.starts_with('#')
            {
                target.insert_str(1, &format!("/properties/{WRAPPER}"));
            }
            keywords.values_mut().for_each(move_references);
        }
        Value::Array(schemas) => schemas.iter_mut().for_each(move_references),
        _ => {}
    }
}

fn object(schema: Value) -> Arc<JsonObject> {
    Arc::new(if let Value::Object(keywords) = schema { keywords } else { JsonObject::new() })
}
