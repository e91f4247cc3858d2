//! The workflows that come with the binary. Each runs as inline YAML does, and gives way to one of its name in the catalog.

use std::sync::Arc;

use toolwright_model::effect::Pin;
use toolwright_model::grants::Grants;
use toolwright_model::graph::Graph;
use toolwright_model::identity::Role;
use toolwright_model::journal::RunStart;
use toolwright_model::{EntryId, Error, Limits, Result, Revision, Text};

use crate::caller::Credential;
use crate::{Caller, Runtime};

/// `auto` is `auto_review`, and then this.
const RUN_THE_DRAFT: &str = "  - { id: run, type: dynamic_workflow, parameters: { original_input: '${run.input}' } }\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum BuiltIn {
    Auto,
    AutoReview,
    Build,
    Direct,
}

impl BuiltIn {
    pub fn named(name: &EntryId) -> Option<Self> {
        name.as_str().parse().ok()
    }

    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    pub(crate) fn graph(self) -> Result<Graph> {
        let yaml = match self {
            Self::Auto => &[include_str!("auto_review.yaml"), RUN_THE_DRAFT].concat(),
            Self::AutoReview => include_str!("auto_review.yaml"),
            Self::Build => include_str!("build.yaml"),
            Self::Direct => include_str!("direct.yaml"),
        };
        // The default limits, since an operator's are meant for what others write.
        let compiled = toolwright_compile::definition(yaml, &Limits::default());
        let graph = compiled.output.filter(|_| compiled.diagnostics.is_empty());
        let graph = graph.ok_or_else(|| Error::internal(format!("{:?}", compiled.diagnostics)))?;
        Ok(Graph { name: self.to_string(), ..graph })
    }

    /// `graph` is its own, perhaps with other settings.
    pub(crate) fn start(self, graph: Graph, runtime: &Runtime, caller: &Caller, input: Text) -> Result<RunStart> {
        let grants = match self {
            Self::Build if caller.role < Role::Author || matches!(caller.credential, Credential::Run(_)) => {
                return Err(Error::forbidden("only an author or an operator may start a build, and no run may"));
            }
            Self::Build => Grants { evolve: true, ..Grants::default() },
            Self::Auto | Self::AutoReview | Self::Direct => runtime.inline_grants(Role::User),
        };
        let pin = Pin { entry: self.to_string().parse()?, revision: Revision::INLINE };
        let mut start = caller.run_start(pin, false, grants, input);
        start.heritage.inline = vec![Arc::new(graph)];
        Ok(start)
    }
}
