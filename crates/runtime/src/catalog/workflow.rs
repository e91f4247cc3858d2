//! What the catalog needs to know of a workflow: what it reaches, and whether it is a tool.

use std::sync::Arc;

use serde_json::Value;
use toolwright_model::bundle::Summary;
use toolwright_model::contract::{Approval, ToolContract};
use toolwright_model::error::Issue;
use toolwright_model::grants::Grants;
use toolwright_model::graph::{Action, Graph};
use toolwright_model::{Diagnostic, DiagnosticCode, Error, Limit, Limits, Result, Text, json};

use crate::calls::repair;
use crate::operations;

pub(super) fn summarize(graph: &Graph) -> Summary {
    let contract = graph.tool.as_ref().map(|tool| ToolContract {
        listing: Some(tool.listing.clone()),
        input_schema: tool.input_schema.clone(),
        output_schema: None,
        examples: Vec::new(),
        approval: Approval::default(),
        destructive: false,
        idempotent: false,
        callers: None,
    });
    let (name, description) = (graph.name.clone(), graph.description.clone());
    Summary::Workflow { name, description, grants: required_grants(graph), contract: contract.map(Arc::new) }
}

pub(super) fn invalid_schema(graph: &Graph) -> Option<Diagnostic> {
    let tool = graph.tool.as_ref()?;
    let cause = jsonschema::validator_for(&tool.input_schema).err()?;
    let message = format!("`inputSchema` is not a valid JSON Schema at `{}`: {cause}", cause.instance_path());
    Some(Diagnostic::error(DiagnosticCode::InvalidSchema, tool.location.clone(), message))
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
    let mut grants = Grants::default();
    for (action, _) in graph.actions() {
        if let Action::ConnectorCall(call) = action {
            grants.every_connector |= call.connector.as_literal().is_none();
            grants.connectors.extend(call.connector.as_literal().map(|name| name.trim().to_lowercase()));
        }
    }
    let offered = graph.roles.iter().filter_map(|role| role.tools.as_ref()).flatten().map(String::as_str);
    for tool in offered.clone() {
        grants.connectors.extend(tool.split_once('.').map(|(connector, _)| connector.to_lowercase()));
    }
    let mut tools = offered.chain(graph.named_tools().map(|(name, _)| name));
    grants.evolve = tools.any(|tool| operations::find(&tool.to_lowercase()).is_some_and(operations::Row::needs_evolve));
    grants
}
