//! What a tool's name can stand for, and which tools a role's model is offered.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::connector::ConnectorRequest;
use toolwright_model::conversation::ToolOffer;
use toolwright_model::graph::ModelRole;
use toolwright_model::journal::RunStart;
use toolwright_model::{Error, ErrorCode, Result, json};

use super::job::{Asker, Job};
use crate::catalog::{ListedTool, LiveIndex};
use crate::connectors::Connectors;
use crate::operations::{self, Concern, Operation, Row, ToolCall, ToolSearch};

/// Among a role's `tools`. The first is also what it has by default.
const EVERY_LIVE_TOOL: &str = "*";
const READ_MODEL_OPERATIONS: &str = "readmodel_*";

/// Past this many live tools, a role that is to have them all gets the means to find and call them instead.
const MOST_OFFERED: usize = 40;

pub(super) enum Target {
    Catalog {
        name: String,
        input: Value,
    },
    Operation(&'static Row, Value),
    /// A tool of an MCP connector's, named `<connector>.<tool>`. Only a model that was offered it can call it so.
    Connector(Box<ConnectorRequest>),
}

impl Target {
    pub(super) fn of(job: &Job, name: &str, input: &Value) -> Result<Self> {
        if name == ToolCall::NAME {
            let ToolCall { name, input, .. } =
                ToolCall::deserialize(input).map_err(|cause| Error::invalid_request(cause.to_string()))?;
            return Ok(Self::Catalog { name, input });
        }
        if let Some(row) = operations::find(name).filter(|row| row.is_tool()) {
            if row.needs_evolve() && !job.grants.evolve {
                return Err(denied(&format!("the operation `{name}`")));
            }
            return Ok(Self::Operation(row, input.clone()));
        }
        Ok(match name.split_once('.').filter(|_| matches!(job.asker, Asker::Model | Asker::Agent)) {
            Some((connector, tool)) => Self::Connector(Box::new(ConnectorRequest {
                connector: connector.into(),
                tool: tool.into(),
                payload: json::to_text(input).into(),
                ..ConnectorRequest::default()
            })),
            None => Self::Catalog { name: name.into(), input: input.clone() },
        })
    }
}

pub(super) fn denied(what: &str) -> Error {
    Error::new(ErrorCode::GrantDenied, format!("this run has not been granted {what}")).with_hint(
        "a workflow holds what it names once an operator has promoted it; inline YAML holds `[inline] connectors`",
    )
}

/// The tools for one turn.
#[derive(Default)]
pub(crate) struct Offers {
    pub tools: Vec<ToolOffer>,
    /// What each name that the model sees stands for.
    pub targets: HashMap<String, String>,
}

impl Offers {
    /// Read afresh for each turn, so that a tool which has just been promoted is there.
    pub(crate) async fn add_role(
        &mut self,
        role: &ModelRole,
        run: &RunStart,
        live: &LiveIndex,
        connectors: &Connectors,
    ) -> Result<()> {
        for name in role.tools.as_deref().unwrap_or(&[EVERY_LIVE_TOOL.into()]) {
            if name == EVERY_LIVE_TOOL {
                self.add_live(run, live);
            } else if name == READ_MODEL_OPERATIONS {
                operations::TABLE
                    .iter()
                    .filter(|row| row.concern == Concern::ReadModels)
                    .for_each(|row| self.add_operation(row));
            } else if let Some((connector, wanted)) = name.split_once('.') {
                let is_allowed = role.connectors.is_empty()
                    || role.connectors.iter().any(|name| name.eq_ignore_ascii_case(connector));
                if !is_allowed || !run.grants.allows_connector(connector) {
                    return Err(denied(&format!("the connector `{connector}` in the role `{}`", role.id)));
                }
                let tools = connectors.tools(connector).await?.into_iter();
                let wanted = tools.filter(|tool| wanted == "*" || tool.name.eq_ignore_ascii_case(wanted));
                wanted.for_each(|tool| self.add(format!("{connector}.{}", tool.name), tool));
            } else if let Some(row) = operations::find(&name.to_lowercase()).filter(|row| row.is_tool()) {
                self.add_operation(row);
            } else if let Some(tool) = live.describe_tool(&name.to_lowercase()) {
                self.add_listed(&tool);
            }
        }
        Ok(())
    }

    fn add_live(&mut self, run: &RunStart, live: &LiveIndex) {
        let listed = live.listed(MOST_OFFERED + 1);
        if listed.len() > MOST_OFFERED {
            [ToolSearch::NAME, ToolCall::NAME]
                .into_iter()
                .filter_map(operations::find)
                .for_each(|row| self.add_operation(row));
        } else {
            // A workflow that is offered its own tool tends to hand the work to itself.
            listed.iter().filter(|tool| tool.entry != run.flow_name).for_each(|tool| self.add_listed(tool));
        }
    }

    fn add_listed(&mut self, tool: &ListedTool) {
        let (description, input_schema) = (tool.description.clone(), tool.input_schema.clone());
        self.add(tool.name.to_string(), ToolOffer { name: String::new(), description, input_schema });
    }

    fn add_operation(&mut self, row: &Row) {
        let (description, input_schema) = (row.description().into(), row.input_schema().clone());
        self.add(row.name.into(), ToolOffer { name: String::new(), description, input_schema });
    }

    /// Providers take only letters, digits, `_` and `-` in a name, and no more than 64 of them.
    pub(super) fn add(&mut self, target: String, tool: ToolOffer) {
        let safe = |char: char| if char.is_ascii_alphanumeric() || char == '-' { char } else { '_' };
        let stem: String = target.replacen('.', "__", 1).chars().map(safe).take(64).collect();
        // Two ids in Chinese may well come to the same row of underscores.
        let numbered = (2..).map(|number| format!("{stem:.58}_{number}"));
        let is_free = |name: &String| self.targets.get(name).is_none_or(|known| *known == target);
        let name = [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        if self.targets.insert(name.clone(), target).is_none() {
            self.tools.push(ToolOffer { name, ..tool });
        }
    }
}
