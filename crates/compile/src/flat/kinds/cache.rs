//! `cache` runs a sub-step once for each key, within one run.

use toolwright_model::graph::{Action, Cache};
use toolwright_model::readers::Bound;

use super::sub_steps::Slot;
use super::{Kind, StepSource, llm_call};

pub(super) const KIND: Kind = Kind {
    name: "cache",
    parameters: &["cache_key", "ttl_seconds", "child_step_type", "child_target_role"],
    required_branches: None,
    compile,
};

const CHILD: Slot = Slot { type_names: &["child_step_type"], default: &llm_call::KIND, prefix: None };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    Some(Action::Cache(Cache {
        key: step.text(&["cache_key"]),
        ttl_seconds: step.integer(&["ttl_seconds"], Bound::CacheTtlSeconds, 3600),
        child: step.sub_step(CHILD, &["child_target_role"])?,
    }))
}
