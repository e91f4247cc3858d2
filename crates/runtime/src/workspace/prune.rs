//! The live entries that a workspace lacks.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Revision};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrunedEntry {
    pub id: EntryId,
    pub kind: EntryKind,
    pub revision: Revision,
    /// The entries that stay and call it. Unless there are none, it stays too.
    pub used_by: Vec<EntryId>,
}

pub(super) fn unwanted(live: Vec<(Pin, Summary)>, wanted: &HashSet<String>) -> Vec<PrunedEntry> {
    let (mut staying, lacking): (Vec<_>, Vec<_>) = live.iter().partition(|(pin, _)| wanted.contains(&pin.entry.key()));
    let mut users = vec![Vec::new(); lacking.len()];
    while let Some((user, summary)) = staying.pop() {
        for (used, users) in lacking.iter().zip(&mut users) {
            if used.0 != *user && summary.depends_on(&used.0.entry, &used.1) {
                staying.extend(users.is_empty().then_some(*used));
                users.push(user.entry.clone());
            }
        }
    }
    let pruned = |((pin, summary), used_by): (&(Pin, Summary), _)| PrunedEntry {
        id: pin.entry.clone(),
        kind: summary.kind(),
        revision: pin.revision,
        used_by,
    };
    lacking.into_iter().zip(users).map(pruned).collect()
}
