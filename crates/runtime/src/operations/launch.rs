//! The ways to start a run that are for programs, and what every start has in common.

use std::num::NonZeroU32;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::EntryKind;
use toolwright_model::effect::Pin;
use toolwright_model::grants::Grants;
use toolwright_model::graph::Graph;
use toolwright_model::identity::Role;
use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::names::key_of;
use toolwright_model::{Diagnostic, EntryId, Error, ErrorCode, Limit, Limits, Result, Revision, RunId, Text};

use super::runs::{check_intent, patience};
use super::{Nature, Operation, PATIENCE, RunResult};
use crate::{BuiltIn, Caller, Runtime, fresh};

/// Start a run, as `flow` does, of a live workflow or of YAML that comes with the request and is not kept.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StartRun {
    /// By default, the first of `workflowYamls`.
    pub flow_name: Option<EntryId>,
    /// They call each other by `name`. Unless an operator sends them, they may use only `[inline] connectors`.
    #[serde(default)]
    pub workflow_yamls: Vec<String>,
    /// In place of those two: an earlier run, whose inline YAML or whose workflow's live revision is to be run.
    pub same_workflow_as: Option<RunId>,
    pub intent: Text,
    /// Replaces the model of every role: a name under `[models]`, or a model's id.
    pub model: Option<String>,
    /// What HTTP connectors with no credentials of their own send as `Authorization`. It is stored encrypted.
    pub connector_authorization: Option<String>,
    /// 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for StartRun {
    const NAME: &'static str = "start_run";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Changes;
    const SUITS_MODELS: bool = false;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        check_intent(runtime, caller, &self.intent)?;
        let (name, inline) = match self.same_workflow_as {
            None => name_and_bundle(self.flow_name, self.workflow_yamls, runtime.config.limits).await?,
            Some(_) if self.flow_name.is_some() || !self.workflow_yamls.is_empty() => {
                return Err(Error::invalid_request("`sameWorkflowAs` goes without `flowName` and `workflowYamls`"));
            }
            Some(earlier) => {
                let RunStart { flow_name, revision, heritage, .. } =
                    runtime.runs.beginning(&caller.scope, &earlier).await?.start;
                (flow_name, if revision == Revision::INLINE { heritage.inline } else { Vec::new() })
            }
        };
        let mut start = if inline.is_empty() {
            runtime.live_start(caller, &name, self.intent).await?
        } else {
            // They are this caller's grants, whoever first sent the YAML.
            let (pin, grants) = (Pin { entry: name, revision: Revision::INLINE }, runtime.inline_grants(caller.role));
            let mut start = caller.run_start(pin, false, grants, self.intent);
            start.heritage.inline = inline;
            start
        };
        start.heritage.model_override = self.model;
        let (authorization, patience) = (self.connector_authorization.as_deref(), patience(self.wait_ms, PATIENCE));
        Ok(RunResult::new(runtime.runs.start(&caller.scope, start, authorization, patience).await?, caller))
    }
}

/// Have the configured model build a feature, as an author, in a run of the built-in workflow `build`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FeatureBuild {
    /// What it is to do, in plain words.
    pub intent: Text,
    /// How many of its turns may call tools. 60 by default.
    pub max_turns: Option<NonZeroU32>,
    /// A name under `[models]`, or a model's id.
    pub model: Option<String>,
    /// 45000 by default.
    pub wait_ms: Option<u32>,
}

impl Operation for FeatureBuild {
    const NAME: &'static str = "feature_build";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Changes;
    const SUITS_MODELS: bool = false;
    type Output = RunResult;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RunResult> {
        check_intent(runtime, caller, &self.intent)?;
        let mut graph = BuiltIn::Build.graph()?;
        for builder in &mut graph.roles {
            runtime.runs.models.check(builder, self.model.as_deref())?;
            builder.max_tool_rounds = self.max_turns.map_or(builder.max_tool_rounds, NonZeroU32::get);
        }
        let mut start = BuiltIn::Build.start(graph, runtime, caller, self.intent)?;
        start.heritage.model_override = self.model;
        Ok(RunResult::new(
            runtime.runs.start(&caller.scope, start, None, patience(self.wait_ms, PATIENCE)).await?,
            caller,
        ))
    }
}

impl Runtime {
    pub(crate) fn inline_grants(&self, role: Role) -> Grants {
        let connectors = self.config.inline.connectors.iter().map(|name| name.to_lowercase()).collect();
        if role == Role::Operator { Grants::unlimited() } else { Grants { connectors, ..Grants::default() } }
    }

    /// Of a live workflow, or else of a built-in one.
    pub(super) async fn live_start(&self, caller: &Caller, name: &EntryId, input: Text) -> Result<RunStart> {
        let live = match (self.catalog.live(&caller.scope).await?.workflow(name), BuiltIn::named(name)) {
            // A workflow of that name that is retired, or not live yet, must not be mistaken for it.
            (Err(_), Some(built_in))
                if self.store.entry(&caller.scope, name).await?.is_none_or(|entry| entry.kind == EntryKind::Script) =>
            {
                return built_in.start(built_in.graph()?, self, caller, input);
            }
            (found, _) => found?,
        };
        let route = self.catalog.route(&caller.scope, &live).await?;
        Ok(RunStart { heritage: caller.heritage(), ..route.run_start(input) })
    }
}

impl Caller {
    pub(crate) fn run_start(&self, pin: Pin, released: bool, grants: Grants, input: Text) -> RunStart {
        RunStart {
            released,
            heritage: self.heritage(),
            ..RunStart::new(fresh::id("RUN"), pin, grants, fresh::seed(), input)
        }
    }

    fn heritage(&self) -> Heritage {
        Heritage {
            source: self.source,
            cause: self.cause.clone(),
            trace_parent: self.trace_parent,
            ..Heritage::default()
        }
    }
}

/// The workflow to start, and those that came with the request.
async fn name_and_bundle(
    name: Option<EntryId>,
    yamls: Vec<String>,
    limits: Limits,
) -> Result<(EntryId, Vec<Arc<Graph>>)> {
    let inline =
        tokio::task::spawn_blocking(move || compile_inline(&yamls, &limits)).await.map_err(Error::internal)??;
    let Some(first) = inline.first() else {
        return Ok((name.ok_or_else(|| Error::invalid_request("give a `flowName`, or `workflowYamls`"))?, inline));
    };
    let entry: EntryId =
        first.name.trim().parse().map_err(|error| Error { code: ErrorCode::InvalidDefinition, ..error })?;
    match name {
        Some(name) if name.key() != entry.key() => {
            Err(Error::conflict(format!("the first of the workflows is `{entry}`, not `{name}`")))
        }
        _ => Ok((entry, inline)),
    }
}

fn compile_inline(yamls: &[String], limits: &Limits) -> Result<Vec<Arc<Graph>>> {
    limits.check(Limit::SourceFiles, yamls.len(), "the request")?;
    limits.check(Limit::SourceMb, yamls.iter().map(String::len).sum(), "the request")?;
    let (mut graphs, mut diagnostics): (Vec<Arc<Graph>>, Vec<Diagnostic>) = Default::default();
    for (index, yaml) in yamls.iter().enumerate() {
        let compiled = toolwright_compile::definition(yaml, limits);
        let found = compiled.diagnostics.into_iter().filter(Diagnostic::is_error);
        diagnostics.extend(found.map(|mut diagnostic| {
            diagnostic.location.file = format!("workflowYamls[{index}]");
            diagnostic
        }));
        if let Some(graph) = compiled.output {
            if graphs.iter().any(|other| key_of(other.name.trim()) == key_of(graph.name.trim())) {
                return Err(Error::new(
                    ErrorCode::InvalidDefinition,
                    format!("two of the workflows are named `{}`", graph.name),
                ));
            }
            graphs.push(Arc::new(graph));
        }
    }
    if diagnostics.is_empty() {
        return Ok(graphs);
    }
    let listed: Vec<String> = diagnostics.iter().take(20).map(Diagnostic::to_string).collect();
    let mut error = Error::new(ErrorCode::InvalidDefinition, format!("the YAML is not valid:\n{}", listed.join("\n")));
    error.details.diagnostics = diagnostics;
    Err(error)
}
