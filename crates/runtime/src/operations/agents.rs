//! Playing an Agent step from an MCP client.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_machine::{Receipt, RunState};
use toolwright_model::identity::Role;
use toolwright_model::package::PackageTool;
use toolwright_model::task::{MoveKind, OpenTask};
use toolwright_model::{Error, Result, RunId, Text, json};

use super::{Concern, Nature, Operation, PATIENCE, RunResult};
use crate::runs::{Brief, CursorView, TaskRef, asset_id};
use crate::{Caller, Runtime};

const LONGEST_ID: usize = 512;
const LONGEST_MESSAGE: usize = 4_096;

/// Look at a run's `pendingAgentCall` without claiming it: its task, and the Tool calls made so far.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetAgentCall {
    pub run_id: RunId,
    /// The `id` of the `pendingAgentCall`.
    pub call_id: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FoundAgentCall {
    pub agent_call: AgentCall,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentCall {
    pub pending: OpenTask,
    pub task: AgentTask,
    pub receipts: Vec<ToolReceipt>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentTask {
    pub run_id: RunId,
    pub call_id: String,
    pub agent_id: String,
    pub cursor: Option<CursorView>,
    pub instructions: Text,
    pub skills: Vec<TaskSkill>,
    pub tools: Vec<PackageTool>,
    /// What the `result` of `complete_agent_call` must fit.
    pub output_schema: Value,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskSkill {
    pub name: String,
    pub description: String,
    pub content: Text,
    pub assets: Vec<TaskAsset>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskAsset {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolReceipt {
    pub tool_call_id: String,
    pub tool_id: String,
    pub status: ReceiptStatus,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReceiptStatus {
    Running,
    Completed,
    Failed,
}

impl Operation for GetAgentCall {
    const NAME: &'static str = "get_agent_call";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Agents;
    type Output = FoundAgentCall;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<FoundAgentCall> {
        let at = task_ref(runtime, caller, &self.run_id, &self.call_id)?;
        let state = at.holder().await?;
        let (open, task) = (at.open_in(&state)?, AgentTask::of(at, &state).await?);
        let receipts = open.receipts().map(|Receipt { tool_call_id, tool_id, result, .. }| {
            let status = match result {
                None => ReceiptStatus::Running,
                Some(Ok(_)) => ReceiptStatus::Completed,
                Some(Err(_)) => ReceiptStatus::Failed,
            };
            ToolReceipt { tool_call_id, tool_id, status }
        });
        Ok(FoundAgentCall { agent_call: AgentCall { pending: open.view(), task, receipts: receipts.collect() } })
    }
}

/// A run with a `pendingAgentCall` waits for you to do that step. Claim it, follow the task's `instructions` and
/// `skills`, use its `tools` through `call_agent_tool`, and end with `complete_agent_call`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ClaimAgentCall {
    pub run_id: RunId,
    /// The `id` of the `pendingAgentCall`.
    pub call_id: String,
    /// Make up one that nobody could guess. Sending it again gives the same `ownerToken`.
    pub claim_id: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Claimed {
    pub task: AgentTask,
    pub owner_token: String,
}

impl Operation for ClaimAgentCall {
    const NAME: &'static str = "claim_agent_call";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    const CONCERN: Concern = Concern::Agents;
    type Output = Claimed;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Claimed> {
        check_text("claimId", &self.claim_id, LONGEST_ID)?;
        let at = task_ref(runtime, caller, &self.run_id, &self.call_id)?;
        let state = at.holder().await?;
        Ok(Claimed { task: AgentTask::of(at, &state).await?, owner_token: at.claim(state, &self.claim_id).await? })
    }
}

/// Call one of the `tools` of a task that you have claimed, one at a time.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CallAgentTool {
    pub run_id: RunId,
    pub call_id: String,
    pub owner_token: String,
    /// A new one for each call. Sending one again gives its first result, and does not run the Tool again.
    pub tool_call_id: String,
    pub tool_id: String,
    /// As the Tool's `inputSchema` describes it.
    pub input: Value,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentToolOutput {
    pub output: Value,
}

impl Operation for CallAgentTool {
    const NAME: &'static str = "call_agent_tool";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    const CONCERN: Concern = Concern::Agents;
    type Output = AgentToolOutput;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<AgentToolOutput> {
        check_text("toolCallId", &self.tool_call_id, LONGEST_ID)?;
        check_value(runtime, &self.input, "the input")?;
        let at = owned(runtime, caller, &self.run_id, &self.call_id, &self.owner_token)?;
        Ok(AgentToolOutput {
            output: at.call_tool(&self.owner_token, &self.tool_call_id, &self.tool_id, &self.input).await?,
        })
    }
}

/// Read one of the `assets` of the Skills of a task that you have claimed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReadAgentAsset {
    pub run_id: RunId,
    pub call_id: String,
    pub owner_token: String,
    /// Such as `asset_0`.
    pub asset_id: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AssetContent {
    pub content: Text,
    pub encoding: AssetEncoding,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AssetEncoding {
    Utf8,
    Base64,
}

impl Operation for ReadAgentAsset {
    const NAME: &'static str = "read_agent_asset";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Agents;
    type Output = AssetContent;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<AssetContent> {
        let at = owned(runtime, caller, &self.run_id, &self.call_id, &self.owner_token)?;
        let asset = at.read_asset(&self.owner_token, &self.asset_id).await?;
        let encoding = if asset.is_base64 { AssetEncoding::Base64 } else { AssetEncoding::Utf8 };
        Ok(AssetContent { content: asset.read()?, encoding })
    }
}

/// End a task that you have claimed. Returns once the run next waits or has ended. If the `result` is refused with
/// `AGENT_OUTPUT_INVALID`, mend it and send it again.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompleteAgentCall {
    pub run_id: RunId,
    pub call_id: String,
    pub owner_token: String,
    /// As the task's `outputSchema` describes it.
    pub result: Value,
}

impl Operation for CompleteAgentCall {
    const NAME: &'static str = "complete_agent_call";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    const CONCERN: Concern = Concern::Agents;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        check_value(runtime, &self.result, "the result")?;
        let at = owned(runtime, caller, &self.run_id, &self.call_id, &self.owner_token)?;
        Ok(RunResult::new(at.close(&self.owner_token, MoveKind::Complete { result: self.result }).await?, caller))
    }
}

/// Give up a task that you have claimed. That fails its run.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FailAgentCall {
    pub run_id: RunId,
    pub call_id: String,
    pub owner_token: String,
    /// Why.
    pub message: String,
}

impl Operation for FailAgentCall {
    const NAME: &'static str = "fail_agent_call";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    const CONCERN: Concern = Concern::Agents;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        check_text("message", &self.message, LONGEST_MESSAGE)?;
        let at = owned(runtime, caller, &self.run_id, &self.call_id, &self.owner_token)?;
        Ok(RunResult::new(at.close(&self.owner_token, MoveKind::Fail { message: self.message }).await?, caller))
    }
}

impl AgentTask {
    async fn of(at: TaskRef<'_>, state: &RunState) -> Result<Self> {
        let OpenTask { id, agent_id, run_id, .. } = at.open_in(state)?.view();
        let Brief { agent, skills, tools, output_schema } = at.brief(state).await?;
        let mut ids = (0..).map(asset_id);
        let skills = skills.into_iter().map(|skill| TaskSkill {
            name: skill.name,
            description: skill.description,
            content: skill.content,
            assets: skill
                .assets
                .into_iter()
                .zip(&mut ids)
                .map(|(asset, id)| TaskAsset { id, name: asset.name })
                .collect(),
        });
        let (cursor, instructions) = (state.cursor().map(CursorView::from), agent.instructions);
        Ok(Self { run_id, call_id: id, agent_id, cursor, instructions, skills: skills.collect(), tools, output_schema })
    }
}

fn task_ref<'a>(runtime: &'a Runtime, caller: &'a Caller, run: &'a RunId, call_id: &'a str) -> Result<TaskRef<'a>> {
    check_text("callId", call_id, LONGEST_ID)?;
    Ok(TaskRef { runs: &runtime.runs, scope: &caller.scope, run, call_id, patience: PATIENCE })
}

fn owned<'a>(
    runtime: &'a Runtime,
    caller: &'a Caller,
    run: &'a RunId,
    call_id: &'a str,
    token: &str,
) -> Result<TaskRef<'a>> {
    check_text("ownerToken", token, LONGEST_ID).and_then(|()| task_ref(runtime, caller, run, call_id))
}

fn check_text(field: &str, text: &str, longest: usize) -> Result<()> {
    if text.trim().is_empty() || text.chars().nth(longest).is_some() {
        let message = format!("must not be blank, or longer than {longest} characters");
        return Err(Error::invalid_argument(field, message));
    }
    Ok(())
}

fn check_value(runtime: &Runtime, value: &Value, subject: &str) -> Result<()> {
    json::check_depth(value, subject)?;
    runtime.config.limits.check(toolwright_model::Limit::ValueMb, json::encoded_length(value), subject)
}
