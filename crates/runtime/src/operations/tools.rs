//! Finding and calling live tools.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright_model::error::LogLine;
use toolwright_model::identity::Role;
use toolwright_model::{CallId, Error, Result, Revision, Text, is_default};

use super::{Concern, Nature, Operation, PATIENCE};
use crate::calls::{Answer, Call, Determinants, Footing};
use crate::catalog::{Compiled, tool_input};
use crate::{Caller, ListedTool, RunView, Runtime};

/// Find live tools by what they do, best first, each with its full schemas. Look here before writing a new script.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ToolSearch {
    /// Words in any language. Without it, tools are listed by name.
    pub query: Option<String>,
    /// 20 by default.
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundTools {
    pub tools: Vec<Arc<ListedTool>>,
}

impl Operation for ToolSearch {
    const NAME: &'static str = "tool_search";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    type Output = FoundTools;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<FoundTools> {
        let live = runtime.catalog.live(&caller.scope).await?;
        Ok(FoundTools { tools: live.search(self.query.as_deref(), self.limit.unwrap_or(20) as usize) })
    }
}

/// List the live tools by name, at once or when they next change.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ToolList {
    /// The `version` of an earlier result. The answer then waits until it is out of date, for up to 45 seconds.
    pub after: Option<u32>,
    /// All of them by default.
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedTools {
    /// Differs after every promotion and rollback.
    pub version: u32,
    /// The caller's own.
    pub role: Role,
    /// What the catalog has that only some operations apply to.
    #[serde(default)]
    pub concerns: BTreeSet<Concern>,
    pub tools: Vec<Arc<ListedTool>>,
}

impl Operation for ToolList {
    const NAME: &'static str = "tool_list";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const SUITS_MODELS: bool = false;
    type Output = ListedTools;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedTools> {
        let live = runtime.catalog.live(&caller.scope).await?;
        let mut versions = live.versions();
        let changed = async { drop(versions.wait_for(|version| Some(*version) != self.after).await) };
        _ = tokio::time::timeout(PATIENCE, runtime.closing.run_until_cancelled(changed)).await;
        // Read before the tools, so that a release in between is seen again rather than missed.
        let version = *versions.borrow();
        let tools = live.search(None, self.limit.map_or(usize::MAX, |limit| limit as usize));
        Ok(ListedTools { version, role: caller.role, concerns: live.concerns(), tools })
    }
}

/// Call a live tool by name. Use this for a tool that your client does not list, such as one just promoted.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ToolCall {
    pub name: String,
    /// The arguments, as the tool's `inputSchema` describes them.
    #[serde(default = "no_arguments")]
    #[schemars(with = "Map<String, Value>")]
    pub input: Value,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ToolResult {
    Done(CallResult),
    /// The tool is a workflow, and its run waits for someone or is taking long.
    Unfinished {
        run: Box<RunView>,
    },
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallResult {
    pub output: Value,
    pub revision: Revision,
    /// For a workflow's tool, the id of its run.
    pub call_id: CallId,
    /// The output is an object this time, but the tool's schema allows other types too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output_varies: bool,
    /// Only from `script_execute`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<Vec<LogLine>>,
    /// What a dry run would have done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Value>>,
}

impl Operation for ToolCall {
    const NAME: &'static str = "tool_call";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Calls;
    type Output = ToolResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ToolResult> {
        let (scope, determinants) = (&caller.scope, Determinants::fresh());
        let target = &*runtime.calls.pick(scope, &self.name).await?;
        if let Some(contract) = target.workflow_tool() {
            return call_workflow(runtime, caller, target, tool_input(contract, self.input, &runtime.config.limits)?)
                .await;
        }
        let call = Call { scope, target, input: self.input, footing: Footing::Live, run: None, determinants };
        Ok(ToolResult::Done(CallResult { logs: None, ..CallResult::new(target, runtime.calls.call(call).await?) }))
    }
}

/// The call is a run. If its caller goes away before the answer, the run is cancelled, as any other call would be.
async fn call_workflow(runtime: &Runtime, caller: &Caller, target: &Compiled, input: Text) -> Result<ToolResult> {
    let start = caller.run_start(target.pin.clone(), true, target.summary.grants(), input);
    let (runs, scope, id) = (Arc::clone(&runtime.runs), caller.scope.clone(), start.run_id.clone());
    let (mut answered, answer) = tokio::sync::oneshot::channel();
    runtime.changes.spawn(async move {
        let started = runs.start(&scope, start, None, Duration::ZERO).await;
        let waited = async { if started.as_ref().is_ok_and(|run| !run.is_at_rest()) { runs.view(&scope, &id, PATIENCE).await } else { started } };
        tokio::select! {
            run = waited => drop(answered.send(run)),
            () = answered.closed() => drop(runs.cancel(&scope, &id, "the call was cancelled".into(), Duration::ZERO).await),
        }
    });
    let run = answer.await.map_err(Error::internal)??;
    if let Some(mut error) = run.last_error {
        error.details.run_id = Some(run.run_id);
        return Err(error);
    }
    Ok(match &run.output {
        Some(output) => {
            let answer =
                Answer { call_id: run.run_id.as_str().parse()?, output: Value::from(&**output), logs: Vec::new() };
            ToolResult::Done(CallResult { logs: None, ..CallResult::new(target, answer) })
        }
        None => ToolResult::Unfinished { run: Box::new(run) },
    })
}

impl CallResult {
    pub(super) fn new(target: &Compiled, answer: Answer) -> Self {
        let Answer { call_id, output, logs } = answer;
        let schema = target.summary.contract(None).and_then(|contract| contract.output_schema.as_ref());
        let output_varies =
            output.is_object() && schema.is_some_and(|schema| OutputShape::of(schema) == OutputShape::Other);
        Self { output, revision: target.pin.revision, call_id, output_varies, logs: Some(logs), effects: None }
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

pub(super) fn no_arguments() -> Value {
    Map::new().into()
}
