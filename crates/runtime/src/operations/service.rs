//! What this server is, how to build on it, and which workflows it has.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::identity::Role;
use toolwright_model::{Diagnostic, EntryId, Result, Revision, Scope};

use super::{Concern, Nature, Operation, Standing};
use crate::{Caller, Runtime, guide};

/// Read this first: how to write, test and release scripts and workflows here, with working examples.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guide {
    /// Leave it out for the overview, which lists the topics.
    pub topic: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GuideText {
    /// Markdown.
    pub text: String,
}

impl Guide {
    /// It needs no runtime.
    pub fn read(&self) -> Result<GuideText> {
        guide::read(self.topic.as_deref().unwrap_or_default()).map(|text| GuideText { text })
    }
}

impl Operation for Guide {
    const NAME: &'static str = "guide";
    const ROLE: Role = Role::Author;
    const NATURE: Nature = Nature::Reads;
    type Output = GuideText;

    async fn run(self, _: &Runtime, _: &Caller) -> Result<GuideText> {
        self.read()
    }
}

/// List the workflows. `flow` runs those that are available; an author also sees drafts, and files that did not load.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListWorkflows {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedWorkflows {
    pub workflows: Vec<ListedWorkflow>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedWorkflow {
    pub flow_name: EntryId,
    /// The `name` in its `package.json`, or else in its YAML.
    pub package_name: String,
    pub description: String,
    pub is_available: bool,
    pub live_revision: Option<Revision>,
    /// Absent if its files have never compiled.
    pub latest_revision: Option<Revision>,
    /// Why its files did not compile when this server last loaded them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Diagnostic>,
    #[serde(flatten)]
    pub standing: Standing,
}

impl Operation for ListWorkflows {
    const NAME: &'static str = "list_workflows";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedWorkflows;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedWorkflows> {
        let live = runtime.catalog.live(&caller.scope).await?;
        let mut workflows = BTreeMap::new();
        for entry in runtime.store.entries(&caller.scope, EntryKind::Workflow).await? {
            let mut listed = ListedWorkflow::unavailable(&entry.id);
            (listed.live_revision, listed.latest_revision) = (entry.live_revision, Some(entry.latest_revision));
            listed.standing = Standing::of(&live, &entry.id);
            if let Some(Summary::Workflow { name, description, package, .. }) = live.summary(&entry.id) {
                listed.package_name = package.and_then(|package| package.name).unwrap_or(name);
                (listed.description, listed.is_available) = (description, true);
            }
            workflows.insert(entry.id.key(), listed);
        }
        if caller.role < Role::Author {
            workflows.retain(|_, listed| listed.is_available);
        } else {
            for ((_, id), errors) in runtime.load_errors.lock().iter().filter(|((scope, _), _)| *scope == caller.scope)
            {
                workflows.entry(id.key()).or_insert_with(|| ListedWorkflow::unavailable(id)).errors.clone_from(errors);
            }
        }
        Ok(ListedWorkflows { workflows: workflows.into_values().collect() })
    }
}

impl ListedWorkflow {
    fn unavailable(id: &EntryId) -> Self {
        Self {
            flow_name: id.clone(),
            package_name: id.to_string(),
            description: String::new(),
            is_available: false,
            live_revision: None,
            latest_revision: None,
            errors: Vec::new(),
            standing: Standing::default(),
        }
    }
}

/// Get this server's version, and whether it has a project folder for packages to work in.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServiceStatus {
    pub service: Service,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Service {
    pub version: String,
    pub scope: Scope,
    pub has_project: bool,
    /// Whether the MCP client that starts a run plays its Agent steps.
    pub client_agents: bool,
}

impl Operation for Status {
    const NAME: &'static str = "status";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Packages;
    type Output = ServiceStatus;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ServiceStatus> {
        let service = Service {
            version: env!("CARGO_PKG_VERSION").into(),
            scope: caller.scope.clone(),
            has_project: runtime.config.project.is_some(),
            client_agents: runtime.config.mcp.client_agents,
        };
        Ok(ServiceStatus { service })
    }
}
