//! The start of a run that another run calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use toolwright_model::effect::Pin;
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Heritage, Parent, RunStart};
use toolwright_model::{ContentHash, EntryId, Limit, Limits, Result, Revision, Text};

use super::Job;
use crate::catalog::Compiled;
use crate::fresh;

/// The workflow that a name stands for.
pub(super) enum Callee {
    /// One that came with the request. It holds no more than its caller does.
    Inline(EntryId, Arc<Graph>),
    /// It runs under its own grants, which an operator has approved.
    Catalog(Arc<Compiled>),
}

pub(super) struct ChildCall<'a> {
    pub parent: &'a RunStart,
    pub job: &'a Job,
    pub callee: &'a Callee,
    pub input: Text,
    pub variables: BTreeMap<String, Text>,
}

impl Callee {
    pub(super) fn inline(caller: &RunStart, name: &EntryId) -> Option<Self> {
        caller.heritage.inline_workflow(name).map(|graph| Self::Inline(name.clone(), Arc::clone(graph)))
    }

    pub(super) fn graph(&self) -> Result<&Arc<Graph>> {
        match self {
            Self::Inline(_, graph) => Ok(graph),
            Self::Catalog(compiled) => compiled.graph(),
        }
    }
}

impl ChildCall<'_> {
    pub(super) fn start(self, limits: &Limits) -> Result<RunStart> {
        let Self { parent, job, callee, input, variables } = self;
        let (root, depth) = parent.parent.as_ref().map_or((&parent.run_id, 1), |above| (&above.root, above.depth + 1));
        let depth = depth + job.depth;
        limits.check(Limit::CallDepth, depth as usize, "the run")?;
        let (closed_world, held_keys) = (job.in_closed_world, job.held_keys.clone());
        let mut heritage = Heritage { closed_world, held_keys, ..parent.heritage.clone() };
        heritage.called_from.push(parent.flow_name.clone());
        let (pin, grants) = match callee {
            Callee::Inline(name, _) => (Pin { entry: name.clone(), revision: Revision::INLINE }, parent.grants.clone()),
            Callee::Catalog(compiled) => {
                // Otherwise a request could stand in for a workflow that an approved one calls, and take its grants.
                heritage.inline.clear();
                (compiled.pin.clone(), compiled.summary.grants())
            }
        };
        // The same for every attempt of the calling step, so that the child's idempotency keys are too.
        let seed = ContentHash::of(format!("child {}", job.determinants.idempotency_key.as_str()));
        Ok(RunStart {
            released: matches!(callee, Callee::Catalog(_)),
            variables,
            parent: Some(Parent { run_id: parent.run_id.clone(), effect: job.effect.id, root: root.clone(), depth }),
            heritage,
            ..RunStart::new(fresh::id("RUN"), pin, grants, seed, input)
        })
    }
}
