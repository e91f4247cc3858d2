//! `agent`: a model or an MCP client works with the step's Tools until it gives an answer that its schema takes.
//!
//! Both executors share what is here: what a Tool's name stands for, and which failures the Agent may try to mend.

mod client;
pub(crate) mod service;
mod skills;

use serde_json::Value;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::Function;
use toolwright_model::graph::{Agent, Graph};
use toolwright_model::identity::AgentExecutor;
use toolwright_model::package::{Export, PackageTool};
use toolwright_model::{Error, ErrorCode, Result};

use super::{Progress, StepContext};
use crate::state::Effect;

/// A Tool that throws and an answer that does not fit are handed back to the Agent, until there have been this many.
const MOST_FAILURES: usize = 3;

pub(super) fn advance(agent: &Agent, context: &StepContext<'_>) -> Result<Progress> {
    let effects = &context.work.effects;
    match effects.last().and_then(|last| Some((last, last.result.as_ref()?))) {
        Some((Effect { request: EffectRequest::Function(Function::Answer { .. }), .. }, Ok(outcome))) => {
            return context.outcome(outcome);
        }
        Some((last, Err(error))) if is_fatal(last, error) || context.state.has_unknown_effect => {
            return Err(error.clone());
        }
        Some((_, Err(error))) if effects.iter().filter(|effect| has_failed(effect)).count() >= MOST_FAILURES => {
            return Err(error.clone());
        }
        _ => {}
    }
    match context.state.start.heritage.agent_executor {
        AgentExecutor::Service => service::advance(agent, context),
        AgentExecutor::McpClient => client::advance(agent, context),
    }
}

fn is_fatal(effect: &Effect, error: &Error) -> bool {
    use ErrorCode::{StepResultInvalid, UnmockedEffect};
    match effect.request {
        EffectRequest::Tool { .. } | EffectRequest::Function(Function::Tool { .. }) => error.code == UnmockedEffect,
        // The schema took the answer, so no other answer would mend it.
        EffectRequest::Function(_) => error.code == StepResultInvalid,
        _ => true,
    }
}

/// Arguments that were refused and a Tool's own refusal are a part of ordinary work, and are not counted.
fn has_failed(effect: &Effect) -> bool {
    matches!(&effect.result, Some(Err(error)) if !error.report.deliberate && error.code != ErrorCode::InvalidRequest)
}

fn package_tools<'a>(agent: &'a Agent, graph: &'a Graph) -> impl Iterator<Item = (&'a Export, &'a PackageTool)> {
    agent.package_tools().filter_map(|export| Some((export, graph.package.as_ref()?.tools.get(export)?)))
}

/// None if the Agent has no such Tool.
fn tool_request(agent: &Agent, graph: &Graph, id: &str, input: Value) -> Option<EffectRequest> {
    if let Some((export, _)) = package_tools(agent, graph).find(|(_, tool)| tool.id == id) {
        return Some(EffectRequest::Function(Function::Tool { export: export.clone(), input }));
    }
    let is_named = |name: &str| name == id || name.strip_suffix('*').is_some_and(|connector| id.starts_with(connector));
    agent.catalog_tools().any(is_named).then(|| EffectRequest::Tool { name: id.into(), input })
}

fn check_answer(agent: &Agent, answer: Value) -> Progress {
    Progress::function(Function::Answer { schema: agent.output_schema.clone(), answer })
}
