//! What a workflow may reach beyond the catalog. Only an operator can add to it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Grants {
    /// In lower case.
    pub connectors: BTreeSet<String>,
    /// As needed by a step whose connector's name is interpolated.
    pub every_connector: bool,
    /// Using an author's operations as tools.
    pub evolve: bool,
    /// Reading and writing the files of the `--project` folder.
    #[serde(skip_serializing_if = "is_default")]
    pub project: bool,
    /// Running commands there. They are not sandboxed.
    #[serde(skip_serializing_if = "is_default")]
    pub commands: bool,
}

impl Grants {
    pub fn unlimited() -> Self {
        Self { connectors: BTreeSet::new(), every_connector: true, evolve: true, project: true, commands: true }
    }

    pub fn allows_connector(&self, name: &str) -> bool {
        self.every_connector || self.connectors.contains(&name.to_lowercase())
    }

    /// In words, what this has that `held` lacks.
    pub fn beyond(&self, held: &Self) -> Vec<String> {
        let named = self.connectors.iter().filter(|name| !held.allows_connector(name));
        let flags = [
            (self.every_connector && !held.every_connector, "every connector"),
            (self.evolve && !held.evolve, "an author's operations"),
            (self.project && !held.project, "the project's files"),
            (self.commands && !held.commands, "commands, which run outside the sandbox with an operator's power"),
        ];
        let flags = flags.into_iter().filter(|(is_new, _)| *is_new).map(|(_, words)| words.to_owned());
        named.map(|name| format!("the connector `{name}`")).chain(flags).collect()
    }
}
