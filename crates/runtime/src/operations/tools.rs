//! Finding and calling live tools.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright_model::Result;
use toolwright_model::call::Handler;
use toolwright_model::identity::Role;

use super::call_request::CallRequest;
use super::{Concern, Nature, Operation, PATIENCE};
use crate::calls::{CallResult, Footing};
use crate::{Caller, ListedTool, RunView, Runtime};

/// Find live tools by what they do, best first, each with its full schemas. Look here before writing a new script.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ToolSearch {
    /// Words in the language of the tools' descriptions. Without it, tools are listed by name.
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
        let limit = self.limit.unwrap_or(20) as usize;
        Ok(FoundTools {
            tools: match self.query.filter(|query| !query.trim().is_empty()) {
                Some(query) => live.search(query, limit).await?,
                None => live.listed(limit),
            },
        })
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
    /// Differs after every promotion, rollback and halt.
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
        let tools = live.listed(self.limit.map_or(usize::MAX, |limit| limit as usize));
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
    /// For 24 hours, a call with the same key gets the result of the first.
    pub idempotency_key: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ToolResult {
    Done(Box<CallResult>),
    /// The call waits for someone, or is taking long.
    Unfinished {
        run: Box<RunView>,
    },
}

impl Operation for ToolCall {
    const NAME: &'static str = "tool_call";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Calls;
    type Output = ToolResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ToolResult> {
        let live = runtime.catalog.live(&caller.scope).await?.tool(&self.name)?;
        let route = runtime.catalog.route(&caller.scope, &live).await?;
        let (handler, key) = (Handler::Tool(Some(self.name.parse()?)), self.idempotency_key);
        let request = CallRequest { runtime, caller, route, input: self.input, idempotency_key: key };
        Ok(match request.call(handler, Footing::Live).await? {
            ToolResult::Done(result) => ToolResult::Done(Box::new(CallResult { logs: None, ..*result })),
            unfinished => unfinished,
        })
    }
}

pub(crate) fn no_arguments() -> Value {
    Map::new().into()
}
