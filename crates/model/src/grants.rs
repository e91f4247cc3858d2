//! What a workflow may reach beyond the catalog. Only an operator can add to it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Grants {
    /// In lower case.
    pub connectors: BTreeSet<String>,
    /// As needed by a step whose connector's name is interpolated.
    pub every_connector: bool,
    /// Using an author's operations as tools.
    pub evolve: bool,
}

impl Grants {
    pub fn unlimited() -> Self {
        Self { connectors: BTreeSet::new(), every_connector: true, evolve: true }
    }

    pub fn allows_connector(&self, name: &str) -> bool {
        self.every_connector || self.connectors.contains(&name.to_lowercase())
    }

    /// In words, what this has that `held` lacks.
    pub fn beyond(&self, held: &Self) -> Vec<String> {
        let named = self.connectors.iter().filter(|name| !held.allows_connector(name));
        let every = (self.every_connector && !held.every_connector).then(|| "every connector".to_owned());
        let evolve = (self.evolve && !held.evolve).then(|| "an author's operations".to_owned());
        named.map(|name| format!("the connector `{name}`")).chain(every).chain(evolve).collect()
    }
}
