//! `race` gives its input to several workers, and outputs what the first to succeed does.

use toolwright_model::graph::Action;
use toolwright_model::readers::Bound;

use super::{Kind, StepSource, parallel};
use crate::flat::parameters::SUB_PREFIX;

pub(super) const KIND: Kind = Kind {
    name: "race",
    parameters: &["workers", "worker_roles", "count", "race_count", "sub_step_type", SUB_PREFIX],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let count = step.integer(&["count", "race_count"], Bound::RaceCount, 2);
    parallel::with_workers(&["workers", "worker_roles"], count, step, |workers| Some(Action::Race(workers)))
}
