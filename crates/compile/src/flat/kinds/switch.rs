//! `switch` takes the branch whose key matches a value.

use indexmap::IndexSet;
use toolwright_model::graph::{Action, DEFAULT_BRANCH, Switch};

use super::{Kind, StepSource};

pub(super) const KIND: Kind =
    Kind { name: "switch", parameters: &["on"], required_branches: Some(&[DEFAULT_BRANCH]), compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let on = step.optional("on").unwrap_or_default();
    // A `branch.<key>` parameter only puts its key first in line. Its value is not a target.
    let preferred = step.parameters.iter().filter_map(|entry| entry.key.strip_prefix("branch."));
    let keys: IndexSet<_> = preferred.filter(|key| !key.is_empty()).chain(step.branches.keys()).collect();
    Some(Action::Switch(Switch { on, keys: keys.into_iter().map(String::from).collect() }))
}
