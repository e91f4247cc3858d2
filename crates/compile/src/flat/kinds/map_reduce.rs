//! `map_reduce` runs a sub-step on each item of its input, and then another on all the results.

use toolwright_model::graph::{Action, MapReduce};

use super::sub_steps::Slot;
use super::{Kind, StepSource, foreach, llm_call};

pub(super) const KIND: Kind = Kind {
    name: "map_reduce",
    parameters: &[
        "delimiter",
        "separator",
        "items",
        "map_step_type",
        "map_type",
        "map_target_role",
        "map_role",
        "reduce_step_type",
        "reduce_type",
        "reduce_target_role",
        "reduce_role",
        "reduce_prompt_prefix",
        "reduce_prefix",
        "max_concurrent_workers",
        "min_concurrent_workers",
    ],
    required_branches: None,
    compile,
};

const MAP: Slot = Slot { type_names: &["map_step_type", "map_type"], default: &llm_call::KIND, prefix: None };
const REDUCE: Slot = Slot { type_names: &["reduce_step_type", "reduce_type"], ..MAP };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let (source, concurrency) = (foreach::read_source(step), step.concurrency());
    let reduce_prompt_prefix = step.text(&["reduce_prompt_prefix", "reduce_prefix"]);
    let map = step.sub_step(MAP, &["map_target_role", "map_role"]);
    let is_written = REDUCE.type_names.iter().any(|name| step.parameters.get(name).is_some());
    let reduce = match step.parameters.first(REDUCE.type_names) {
        None if is_written => None,
        _ => Some(step.sub_step(REDUCE, &["reduce_target_role", "reduce_role"])?),
    };
    Some(Action::MapReduce(MapReduce { source, concurrency, map: map?, reduce, reduce_prompt_prefix }))
}
