//! `parallel` gives its input to several workers, and joins what they output.

use toolwright_model::DiagnosticCode;
use toolwright_model::graph::{Action, Parallel, Workers};
use toolwright_model::readers::{self, Bound, Integer};

use super::sub_steps::Slot;
use super::{Kind, StepSource, llm_call};
use crate::flat::parameters::{SUB_PREFIX, VOTE_PREFIX};

pub(super) const KIND: Kind = Kind {
    name: "parallel",
    parameters: &[
        "workers",
        "parallel_count",
        "count",
        "sub_step_type",
        SUB_PREFIX,
        "vote_step_type",
        VOTE_PREFIX,
        "max_concurrent_workers",
        "min_concurrent_workers",
    ],
    required_branches: None,
    compile,
};

const WORKER: Slot = Slot { type_names: &["sub_step_type"], default: &llm_call::KIND, prefix: Some(SUB_PREFIX) };
const VOTE: Slot = Slot { type_names: &["vote_step_type"], prefix: Some(VOTE_PREFIX), ..WORKER };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    // Only the later form of the step, which names its workers' type, reads `count`.
    let count_names: &[&str] = if has(WORKER, step) { &["parallel_count", "count"] } else { &["parallel_count"] };
    let count = step.integer(count_names, Bound::ParallelCount, 3);
    let concurrency = step.concurrency();
    let vote = has(VOTE, step).then(|| step.sub_action(VOTE, false));
    with_workers(&["workers"], count, step, |workers| {
        let vote = match vote {
            Some(compiled) => Some(compiled?),
            None => None,
        };
        Some(Action::Parallel(Parallel { workers, concurrency, vote }))
    })
}

/// Reads the workers of a `parallel` or a `race`, and hands them to `finish` if there are any.
pub(super) fn with_workers(
    role_names: &[&str],
    count: Integer,
    step: &mut StepSource<'_>,
    finish: impl FnOnce(Workers) -> Option<Action>,
) -> Option<Action> {
    let roles = step.role_list(role_names);
    let lists_roles = roles.as_literal().is_none_or(|text| !readers::list(text).is_empty());
    let action = step.with_locals(&["index"], |step| step.sub_action(WORKER, lists_roles))?;
    if lists_roles || step.has_role || has(WORKER, step) {
        return finish(Workers { roles, count, action });
    }
    let (cause, hint) = ("there are no workers to run", "give the step a `role`, `workers` or a `sub_step_type`");
    Some(step.unrunnable(DiagnosticCode::InvalidWorkflow, step.parameters.position, cause, hint))
}

fn has(slot: Slot, step: &StepSource<'_>) -> bool {
    step.parameters.first(slot.type_names).is_some()
}
