//! What an entry may do besides compute. The outward grants are held only once an operator has approved them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::excerpt;
use crate::host::HostPattern;
use crate::http::check_secret_name;
use crate::names::is_label;
use crate::{Error, Result, ToolName, is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Grants {
    /// In lower case.
    #[serde(skip_serializing_if = "is_default")]
    pub connectors: BTreeSet<String>,
    /// As needed by a step whose connector's name is interpolated.
    #[serde(skip_serializing_if = "is_default")]
    pub every_connector: bool,
    /// Compiling and promoting, as an author.
    #[serde(skip_serializing_if = "is_default")]
    pub evolve: bool,
    /// Reading and writing the files of the `--project` folder.
    #[serde(skip_serializing_if = "is_default")]
    pub project: bool,
    /// Running commands there. They are not sandboxed.
    #[serde(skip_serializing_if = "is_default")]
    pub commands: bool,
    /// The hosts that `fetch` may reach, as they were written: `${vars.NAME}` is filled in when one is used.
    #[serde(skip_serializing_if = "is_default")]
    pub http: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub secrets: BTreeSet<String>,

    /// This and the rest give no more than their author could do directly, and need only be declared.
    #[serde(skip_serializing_if = "is_default")]
    pub ai: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub read_models: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub publish: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub workflows: BTreeSet<String>,
    /// Reading it.
    #[serde(skip_serializing_if = "is_default")]
    pub storage: bool,
}

/// Where one key of an author's `grants` goes.
pub enum Slot<'a> {
    Flag(&'a mut bool),
    /// With the check that each item must pass.
    List(&'a mut BTreeSet<String>, fn(&str) -> Result<()>),
}

impl Grants {
    /// What a script or a package may have under `grants`.
    pub const KEYS: [&str; 11] = [
        "http",
        "secrets",
        "ai",
        "tools",
        "readModels",
        "publish",
        "workflows",
        "evolve",
        "storage",
        "project",
        "commands",
    ];

    pub fn slot(&mut self, key: &str) -> Option<Slot<'_>> {
        Some(match key {
            "http" => Slot::List(&mut self.http, HostPattern::check_grant),
            "secrets" => Slot::List(&mut self.secrets, check_secret_name),
            "ai" => Slot::Flag(&mut self.ai),
            "tools" => Slot::List(&mut self.tools, |name| name.parse::<ToolName>().map(drop)),
            "readModels" => Slot::List(&mut self.read_models, check_name),
            "publish" => Slot::List(&mut self.publish, check_name),
            "workflows" => Slot::List(&mut self.workflows, check_name),
            "evolve" => Slot::Flag(&mut self.evolve),
            "storage" => Slot::Flag(&mut self.storage),
            "project" => Slot::Flag(&mut self.project),
            "commands" => Slot::Flag(&mut self.commands),
            _ => return None,
        })
    }

    /// All that a flat workflow could use.
    pub fn unlimited() -> Self {
        Self { every_connector: true, evolve: true, ..Self::default() }
    }

    pub fn is_pure(&self) -> bool {
        is_default(self)
    }

    pub fn allows_connector(&self, name: &str) -> bool {
        self.every_connector || self.connectors.contains(&name.to_lowercase())
    }

    /// Whether other code could do harm with these, even within what has been approved.
    pub fn are_sensitive(&self) -> bool {
        self.commands || !self.secrets.is_empty()
    }

    /// In words, the outward grants that this has and `held` lacks.
    pub fn beyond(&self, held: &Self) -> Vec<String> {
        let connectors = self.connectors.iter().filter(|name| !held.allows_connector(name));
        let named = (connectors.map(|name| format!("the connector `{name}`")))
            .chain(self.http.difference(&held.http).map(|host| format!("the host `{host}`")))
            .chain(self.secrets.difference(&held.secrets).map(|name| format!("the secret `{name}`")));
        let flags = [
            (self.every_connector && !held.every_connector, "every connector"),
            (self.evolve && !held.evolve, "an author's operations"),
            (self.project && !held.project, "the project's files"),
            (self.commands && !held.commands, "commands, which run outside the sandbox with an operator's power"),
        ];
        named.chain(flags.into_iter().filter(|(is_new, _)| *is_new).map(|(_, words)| words.to_owned())).collect()
    }

    /// All of them, the outward ones first.
    pub fn in_words(&self) -> Vec<String> {
        let lists = [
            ("the tool", &self.tools),
            ("the read model", &self.read_models),
            ("publishing", &self.publish),
            ("the workflow", &self.workflows),
        ];
        let named =
            lists.into_iter().flat_map(|(kind, names)| names.iter().map(move |name| format!("{kind} `{name}`")));
        let flags = [(self.ai, "a model"), (self.storage, "reading Storage")];
        let flags = flags.into_iter().filter(|(is_held, _)| *is_held).map(|(_, words)| words.to_owned());
        self.beyond(&Self::default()).into_iter().chain(named).chain(flags).collect()
    }

    /// What code that no person has seen may keep of these: the outward grants that are `held`, and none that is
    /// sensitive.
    #[must_use]
    pub fn for_a_draft(self, held: &Self) -> Self {
        Self {
            connectors: held.connectors.clone(),
            every_connector: held.every_connector,
            evolve: self.evolve && held.evolve,
            project: self.project && held.project,
            commands: false,
            http: self.http.intersection(&held.http).cloned().collect(),
            secrets: BTreeSet::new(),
            ..self
        }
    }
}

/// Of a read model, an event, a signal or a workflow. With a `*`, it would pass for a pattern and match nothing.
pub fn check_name(name: &str) -> Result<()> {
    if is_label(name) && !name.contains('*') {
        return Ok(());
    }
    let rule = "use 1 to 255 characters, with no `*`, no control characters and no space at either end";
    Err(Error::invalid_request(format!("{:?} is not a valid name: {rule}", excerpt(name))))
}
