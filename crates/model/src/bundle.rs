//! A revision's source, and what it compiles to. Both are stored, so that an upgrade never has to compile again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::behavior::BehaviorContract;
use crate::case::Case;
use crate::contract::ToolContract;
use crate::grants::Grants;
use crate::graph::Graph;
use crate::names::key_of;
use crate::trigger::{Trigger, Webhook};
use crate::{ContentHash, EntryId, ToolName, is_default};

/// The version of the stored form of a [`Bundle`].
pub const BUNDLE_FORMAT: u32 = 1;

/// The file that holds a workflow's definition.
pub const WORKFLOW_FILE: &str = "workflow.yaml";

/// The file that holds an entry's cases.
pub const CASES_FILE: &str = "cases.yaml";

/// Text by relative, `/`-separated file name.
pub type SourceFiles = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum EntryKind {
    Script,
    Workflow,
}

/// The part of a revision that the catalog keeps in memory, to list it and to check a call before loading the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "there is one for each live entry")]
pub enum Summary {
    Script(Arc<ToolContract>),
    Behavior(Arc<BehaviorContract>),
    Workflow {
        name: String,
        description: String,
        /// What it needs in order to run.
        grants: Grants,
        /// Present if it is a tool as well.
        contract: Option<Arc<ToolContract>>,
        /// Present if it is a staged package.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        package: Option<PackageSummary>,
        #[serde(default, skip_serializing_if = "is_default")]
        callees: Callees,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        triggers: Vec<Trigger>,
    },
}

/// What a workflow's definition calls by name, in lower case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Callees {
    pub tools: BTreeSet<String>,
    pub workflows: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackageSummary {
    /// From its `package.json`.
    pub name: Option<String>,
    pub has_agents: bool,
    /// An operator's own files hold the project without declaring it.
    pub is_operators: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub body: Body,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    Script(Arc<Program>),
    Workflow(Arc<Graph>),
}

/// JavaScript modules, ready to load.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// Of the entry and the modules. Workers recognise a program that they already hold by it.
    pub hash: ContentHash,
    pub entry: String,
    /// By the name of the source file.
    pub modules: BTreeMap<String, Module>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Module {
    pub code: String,
    /// A version 3 source map from `code` back to the source file, if the two differ.
    pub source_map: Option<String>,
}

impl Summary {
    pub fn kind(&self) -> EntryKind {
        match self {
            Self::Script(_) | Self::Behavior(_) => EntryKind::Script,
            Self::Workflow { .. } => EntryKind::Workflow,
        }
    }

    /// A behaviour has one for each command, and a workflow has one if it is a tool.
    pub fn contracts(&self) -> &[ToolContract] {
        match self {
            Self::Script(contract) | Self::Workflow { contract: Some(contract), .. } => std::slice::from_ref(contract),
            Self::Behavior(behavior) => &behavior.commands,
            Self::Workflow { contract: None, .. } => &[],
        }
    }

    /// The one with this name or, without a name, the only one.
    pub fn contract(&self, name: Option<&str>) -> Option<&ToolContract> {
        match (name, self.contracts()) {
            (None, [only]) => Some(only),
            (name, contracts) => contracts.iter().find(|contract| contract.name().map(ToolName::as_str) == name),
        }
    }

    pub fn behavior(&self) -> Option<&BehaviorContract> {
        if let Self::Behavior(behavior) = self { Some(behavior) } else { None }
    }

    pub fn package(&self) -> Option<&PackageSummary> {
        match self {
            Self::Script(_) | Self::Behavior(_) => None,
            Self::Workflow { package, .. } => package.as_ref(),
        }
    }

    pub fn triggers(&self) -> &[Trigger] {
        if let Self::Workflow { triggers, .. } = self { triggers } else { &[] }
    }

    pub fn webhooks(&self) -> impl Iterator<Item = &Webhook> {
        self.triggers()
            .iter()
            .filter_map(|trigger| if let Trigger::Webhook(hook) = trigger { Some(hook) } else { None })
    }

    /// Whether it is a behaviour that handles this type of event, or a workflow that it starts.
    pub fn subscribes_to(&self, kind: &str) -> bool {
        self.behavior().is_some_and(|behavior| behavior.subscriptions.iter().any(|own| own == kind))
            || self.triggers().iter().any(|trigger| matches!(trigger, Trigger::Event { event } if event == kind))
    }

    pub fn is_operators_package(&self) -> bool {
        self.package().is_some_and(|package| package.is_operators)
    }

    /// What its runs and calls hold.
    pub fn grants(&self) -> Grants {
        let declared = self.declared_grants();
        if self.is_operators_package() { Grants { project: true, commands: true, ..declared } } else { declared }
    }

    /// What an author's next revision of it may keep.
    pub fn declared_grants(&self) -> Grants {
        match self {
            Self::Script(contract) => contract.grants.clone(),
            Self::Behavior(behavior) => behavior.grants.clone(),
            Self::Workflow { grants, .. } => grants.clone(),
        }
    }

    /// Whether it is a script that only computes.
    pub fn is_pure(&self) -> bool {
        matches!(self, Self::Script(contract) if contract.grants.is_pure())
    }

    /// Whether it names the other entry as a workflow, or one of that entry's tools, or its read model.
    pub fn depends_on(&self, id: &EntryId, other: &Self) -> bool {
        let (grants, callees) = self.reach();
        let calls = |tool: &ToolName| {
            grants.tools.contains(tool.as_str()) || callees.is_some_and(|own| own.tools.contains(tool.as_str()))
        };
        let read_model = other.behavior().and_then(|behavior| behavior.read_model.as_ref());
        other.tool_names().any(calls)
            || read_model.is_some_and(|own| grants.read_models.contains(&own.id))
            || self.calls_workflow(id, other)
    }

    /// Whether it calls or starts the other by its id or its name, and not through a tool.
    pub fn calls_workflow(&self, id: &EntryId, other: &Self) -> bool {
        let ((grants, callees), Self::Workflow { name, .. }) = (self.reach(), other) else { return false };
        let mut workflows = grants.workflows.iter().chain(callees.into_iter().flat_map(|own| &own.workflows));
        workflows.any(|called| [id.key(), key_of(name)].contains(&key_of(called)))
    }

    fn reach(&self) -> (&Grants, Option<&Callees>) {
        match self {
            Self::Script(contract) => (&contract.grants, None),
            Self::Behavior(behavior) => (&behavior.grants, None),
            Self::Workflow { grants, callees, .. } => (grants, Some(callees)),
        }
    }

    /// What only one live entry may have, besides its tools. Each is in words, such as "the webhook `pushes`".
    pub fn claims(&self) -> impl Iterator<Item = String> {
        let read_model = self.behavior().and_then(|behavior| behavior.read_model.as_ref());
        let read_model = read_model.map(|own| format!("the read model `{}`", own.id));
        read_model.into_iter().chain(self.webhooks().map(|hook| format!("the webhook `{}`", hook.webhook)))
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &ToolName> {
        self.contracts().iter().filter_map(ToolContract::name)
    }
}
