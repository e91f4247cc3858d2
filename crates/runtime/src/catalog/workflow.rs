//! What the catalog needs to know of a workflow: what it reaches, and whether it is a tool.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use toolwright_model::bundle::{PackageSummary, Summary};
use toolwright_model::contract::{Approval, ToolContract};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::error::Issue;
use toolwright_model::grants::Grants;
use toolwright_model::graph::{Action, Agent, Graph, Step};
use toolwright_model::{Diagnostic, DiagnosticCode, Error, Limit, Limits, Result, Text, json};

use super::Provenance;
use crate::calls::repair;
use crate::operations;

pub(super) fn summarize(graph: &Graph, provenance: Provenance) -> Summary {
    let contract = graph.tool.as_ref().map(|tool| ToolContract {
        listing: Some(tool.listing.clone()),
        input_schema: tool.input_schema.clone(),
        output_schema: None,
        exact_input_schema: None,
        exact_output_schema: None,
        examples: Vec::new(),
        approval: Approval::default(),
        destructive: false,
        idempotent: false,
        callers: None,
        grants: Grants::default(),
    });
    let (name, description) = (graph.name.clone(), graph.description.clone());
    let package = graph.package.is_some().then(|| PackageSummary {
        name: graph.package_name.clone(),
        has_agents: graph.agents().next().is_some(),
        is_operators: provenance == Provenance::Operator,
    });
    let (grants, callees, triggers) = (required_grants(graph), graph.callees(), graph.triggers.clone());
    Summary::Workflow { name, description, grants, contract: contract.map(Arc::new), package, callees, triggers }
}

pub(super) fn invalid_schema(graph: &Graph) -> Option<Diagnostic> {
    let tool = graph.tool.as_ref()?;
    let cause = jsonschema::validator_for(&tool.input_schema).err()?;
    let message = format!("`inputSchema` is not a valid JSON Schema at `{}`: {cause}", cause.instance_path());
    Some(Diagnostic::error(DiagnosticCode::InvalidSchema, tool.location.clone(), message))
}

/// Two Tools of one Agent's cannot have the same id, which is known only once their modules have been loaded.
pub(super) fn clashing_tools(graph: &Graph) -> Vec<Diagnostic> {
    let clash = |(agent, step): (&Agent, &Step)| {
        let ids =
            agent.package_tools().filter_map(|export| Some(graph.package.as_ref()?.tools.get(export)?.id.as_str()));
        let mut seen = HashSet::new();
        let twice = ids.chain(agent.catalog_tools()).find(|id| !seen.insert(*id))?;
        let message = format!("step `{}` has two Tools with the id `{}`", step.id, excerpt(twice));
        Some(
            Diagnostic::error(DiagnosticCode::InvalidWorkflow, step.location.clone(), message)
                .with_hint("give one of them another `id`"),
        )
    };
    graph.agents().filter_map(clash).collect()
}

/// The arguments of a call to a workflow's tool, repaired and checked, as the input of its run.
pub(crate) fn tool_input(contract: &ToolContract, mut input: Value, limits: &Limits) -> Result<Text> {
    limits.check(Limit::ValueMb, json::encoded_length(&input), "the input")?;
    repair::arguments(&mut input, &contract.input_schema);
    json::check_depth(&input, "the input")?;
    let validator = jsonschema::validator_for(&contract.input_schema).map_err(Error::internal)?;
    let mut issues = json::inexact_integers(&input);
    issues.extend(validator.iter_errors(&input).take(20).map(|error| Issue {
        path: error.instance_path().as_str().trim_start_matches('/').replace('/', "."),
        message: error.masked().to_string(),
    }));
    if issues.is_empty() {
        return Ok(input.to_string().into());
    }
    let mut error = Error::invalid_arguments(issues);
    error.details.input_schema = Some(contract.input_schema.clone());
    Err(error)
}

fn required_grants(graph: &Graph) -> Grants {
    let mut grants = graph.grants.clone();
    for (action, _) in graph.actions() {
        if let Action::ConnectorCall(call) = action {
            grants.every_connector |= call.connector.as_literal().is_none();
            grants.connectors.extend(call.connector.as_literal().map(|name| name.trim().to_lowercase()));
        }
    }
    let offered = graph.roles.iter().filter_map(|role| role.tools.as_ref()).flatten().map(String::as_str);
    let offered =
        offered.chain(graph.agents().flat_map(|(agent, _)| agent.catalog_tools())).collect::<Vec<_>>().into_iter();
    for tool in offered.clone() {
        grants.connectors.extend(tool.split_once('.').map(|(connector, _)| connector.to_lowercase()));
    }
    let mut tools = offered.chain(graph.named_tools().map(|(name, _)| name));
    grants.evolve |=
        tools.any(|tool| operations::find(&tool.to_lowercase()).is_some_and(operations::Row::needs_evolve));
    grants
}
