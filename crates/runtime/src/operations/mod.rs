//! The operation table. Each operation is declared once, and MCP's tools, the HTTP routes and the CLI derive from it.
//!
//! An operation is its input type. That type's documentation is what a model reads, so it is written for one.

mod agents;
mod approvals;
mod call_request;
mod entries;
mod history;
mod insight;
mod launch;
mod oversight;
mod readmodels;
mod runs;
mod schema;
mod scripts;
mod secrets;
mod service;
mod sessions;
mod status;
mod storage;
mod tokens;
mod tools;
mod waits;
mod workflows;
mod workspace;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::Summary;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result};

pub use self::agents::*;
pub use self::approvals::*;
pub use self::entries::*;
pub use self::history::*;
pub use self::insight::*;
pub use self::launch::*;
pub use self::oversight::*;
pub use self::readmodels::*;
pub use self::runs::*;
pub use self::scripts::*;
pub use self::secrets::*;
pub use self::service::*;
pub use self::sessions::*;
pub use self::status::*;
pub use self::storage::*;
pub use self::tokens::*;
pub(crate) use self::tools::no_arguments;
pub use self::tools::*;
pub use self::waits::*;
pub use self::workflows::*;
pub use self::workspace::*;
pub use crate::calls::{CallResult, OutputShape};
use crate::{Caller, Runtime};

/// Every operation, in the order that a model should meet them.
pub static TABLE: [Row; 74] = [
    row::<ToolSearch>(),
    row::<ToolCall>(),
    row::<ToolList>(),
    row::<Flow>(),
    row::<StartRun>(),
    row::<GetRun>(),
    row::<AnswerAsk>(),
    row::<ResumeRun>(),
    row::<SignalRun>(),
    row::<RetryRun>(),
    row::<CancelRun>(),
    row::<ListRuns>(),
    row::<QuestionList>(),
    row::<ListWorkflows>(),
    row::<Status>(),
    row::<ReadmodelList>(),
    row::<ReadmodelQuery>(),
    row::<GetAgentCall>(),
    row::<ClaimAgentCall>(),
    row::<CallAgentTool>(),
    row::<ReadAgentAsset>(),
    row::<CompleteAgentCall>(),
    row::<FailAgentCall>(),
    row::<GetArtifact>(),
    row::<GetRecord>(),
    row::<ListArtifacts>(),
    row::<ListRecords>(),
    row::<Guide>(),
    row::<ScriptCompile>(),
    row::<ScriptExecute>(),
    row::<ScriptTest>(),
    row::<ScriptPromote>(),
    row::<ScriptRollback>(),
    row::<ScriptList>(),
    row::<ScriptSource>(),
    row::<ScriptStatus>(),
    row::<WorkflowCompile>(),
    row::<WorkflowExecute>(),
    row::<WorkflowTest>(),
    row::<WorkflowPromote>(),
    row::<WorkflowRollback>(),
    row::<WorkflowSource>(),
    row::<WorkflowStatus>(),
    row::<CallList>(),
    row::<GetTrace>(),
    row::<GetRunGraph>(),
    row::<CallStats>(),
    row::<EntryDependents>(),
    row::<DiffRevisions>(),
    row::<FeatureBuild>(),
    row::<WorkspacePlan>(),
    row::<WorkspaceExport>(),
    row::<WorkspaceLoad>(),
    row::<WorkspaceTest>(),
    row::<WorkspaceDryRun>(),
    row::<ApprovalList>(),
    row::<ApprovalDecide>(),
    row::<HaltEntry>(),
    row::<Unhalt>(),
    row::<Retire>(),
    row::<CasePin>(),
    row::<CaseUnpin>(),
    row::<AuditList>(),
    row::<Usage>(),
    row::<PruneRuns>(),
    row::<TokenCreate>(),
    row::<TokenList>(),
    row::<TokenRevoke>(),
    row::<ConsoleLink>(),
    row::<ConsoleSignIn>(),
    row::<SignOut>(),
    row::<SecretSet>(),
    row::<SecretList>(),
    row::<SecretRemove>(),
];

/// Names that no tool may have besides those in the table, so that a later operation never displaces a user's tool.
const HELD_BACK: &str = "interact";

/// How long a request waits for news by default. MCP clients give up on a call after 60 seconds.
const PATIENCE: Duration = Duration::from_secs(45);

pub trait Operation: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    /// The least role that may ask for it.
    const ROLE: Role;
    const NATURE: Nature;
    /// Whether a model has any use for it. An operator's operation is never a tool, whatever this says.
    const SUITS_MODELS: bool = true;
    const CONCERN: Concern = Concern::Anything;

    type Output: Serialize + DeserializeOwned + JsonSchema + Send;

    fn run(self, runtime: &Runtime, caller: &Caller) -> impl Future<Output = Result<Self::Output>> + Send;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Changes nothing, so it may be repeated or abandoned freely.
    Reads,
    /// Calls a tool. It is abandoned if its caller goes away.
    Calls,
    /// Changes something. It finishes even if its caller goes away.
    Changes,
}

/// What an operation applies to. Each listed tool costs a model tokens, so it is listed only if the catalog has that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    Anything,
    Packages,
    Agents,
    ReadModels,
}

impl Concern {
    pub(crate) fn of(summary: &Summary) -> impl Iterator<Item = Self> {
        let package = summary.package();
        [package.map(|_| Self::Packages), package.filter(|package| package.has_agents).map(|_| Self::Agents)]
            .into_iter()
            .flatten()
    }
}

/// An operation with its types erased.
pub struct Row {
    pub name: &'static str,
    pub role: Role,
    pub nature: Nature,
    pub concern: Concern,
    suits_models: bool,
    described: LazyLock<schema::Described>,
    output_schema: fn(&mut SchemaGenerator) -> Schema,
    run: for<'a> fn(&'a Arc<Runtime>, &'a Caller, Value) -> BoxFuture<'a, Result<Value>>,
}

const fn row<O: Operation>() -> Row {
    Row {
        name: O::NAME,
        role: O::ROLE,
        nature: O::NATURE,
        concern: O::CONCERN,
        suits_models: O::SUITS_MODELS,
        described: LazyLock::new(schema::describe::<O>),
        output_schema: SchemaGenerator::subschema_for::<O::Output>,
        run: |runtime, caller, input| {
            Box::pin(async move {
                let output = runtime.perform(caller, schema::parse::<O>(input)?).await?;
                serde_json::to_value(output).map_err(Error::internal)
            })
        },
    }
}

pub fn find(name: &str) -> Option<&'static Row> {
    TABLE.iter().find(|row| row.name == name)
}

pub(crate) fn is_reserved(name: &str) -> bool {
    find(name).is_some() || HELD_BACK.split(' ').any(|held| held == name)
}

impl Row {
    /// Whether MCP offers it, to those whose role allows it.
    pub fn is_tool(&self) -> bool {
        self.suits_models && self.role < Role::Operator
    }

    /// Whether a workflow must hold the `evolve` grant to use it as a tool. Finding and calling tools needs none,
    /// and nor does reading a read model or the guide.
    pub(crate) fn needs_evolve(&self) -> bool {
        self.is_tool()
            && self.concern != Concern::ReadModels
            && ![ToolSearch::NAME, ToolCall::NAME, Guide::NAME].contains(&self.name)
    }

    pub fn description(&self) -> &str {
        &self.described.description
    }

    pub fn input_schema(&self) -> &Value {
        &self.described.input_schema
    }

    /// It refers to what `generator` then has among its definitions.
    pub fn output_schema(&self, generator: &mut SchemaGenerator) -> Schema {
        (self.output_schema)(generator)
    }
}

impl Runtime {
    /// Checks the caller's role and the input, and runs the operation.
    ///
    /// An error comes whole, so that a transport can tell whose fault it is. Pass it through [`Caller::shown`].
    pub async fn invoke(self: &Arc<Self>, caller: &Caller, name: &str, input: Value) -> Result<Value> {
        let row = find(name).ok_or_else(|| {
            Error::not_found(format!("there is no operation `{}`", excerpt(name)))
                .with_suggestion(did_you_mean(name, TABLE.iter().map(|row| row.name)))
        })?;
        check_role(caller, name, row.role)?;
        (row.run)(self, caller, schema::prepare(input, row.input_schema())?).await
    }

    /// As [`Self::invoke`], for a caller in this process, which need not go through JSON.
    pub async fn perform<O: Operation>(self: &Arc<Self>, caller: &Caller, operation: O) -> Result<O::Output> {
        check_role(caller, O::NAME, O::ROLE)?;
        let output = if O::NATURE == Nature::Changes {
            let (runtime, caller) = (Arc::clone(self), caller.clone());
            self.changes.spawn(async move { operation.run(&runtime, &caller).await }).await.map_err(Error::internal)?
        } else {
            operation.run(self, caller).await
        };
        if O::NATURE != Nature::Reads {
            self.calls.recorder.flush_for_peers().await;
        }
        output
    }
}

fn check_role(caller: &Caller, operation: &str, least: Role) -> Result<()> {
    if caller.role < least {
        return Err(Error::forbidden(format!("`{operation}` is for the role {least}, and yours is {}", caller.role)));
    }
    Ok(())
}
