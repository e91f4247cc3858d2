//! Entries that come from files on disk: checking them, and loading them into the catalog or planning to.

mod agenda;
mod call_graph;
mod loader;
mod plan;
mod prune;

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::effect::Pin;
use toolwright_model::{
    ContentHash, Diagnostic, DiagnosticCode, EntryId, Error, Location, Result, Revision, Scope, ToolName,
};

use self::agenda::Agenda;
pub use self::call_graph::callees_first;
use self::call_graph::loading_order;
pub(crate) use self::loader::Loader;
pub use self::prune::PrunedEntry;
use crate::catalog::{Builder, Built, Compiled, Drafted, Provenance, source_hash};
use crate::release::{Promotion, PromotionStatus, RevisionDiff};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EntryFiles {
    pub kind: EntryKind,
    pub id: EntryId,
    /// Where the files are on disk. It is only compared, never opened.
    pub place: String,
    pub source_files: SourceFiles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoadMode {
    /// Compile only.
    Draft,
    /// Promote, but not over a live revision that came from no workspace.
    Promote,
    /// Promote over anything, and retire an entry that holds a tool's name.
    Force,
    /// Promote what differs from what was last loaded from its place, so that a restart undoes no release.
    Changed,
    /// The same, for files that an agent may have edited unseen: new grants and looser approval are left to a person.
    Unattended,
    /// Promote nothing, but note of each live revision's files that they have been loaded from their place.
    Pulled,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoadedWorkspace {
    /// In the order given.
    pub entries: Vec<LoadedEntry>,
    /// Present if pruning was asked for and every entry loaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pruned: Option<Vec<PrunedEntry>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoadedEntry {
    pub id: EntryId,
    pub kind: EntryKind,
    #[serde(flatten)]
    pub outcome: LoadOutcome,
    pub diagnostics: Vec<Diagnostic>,
    /// In a plan: from the live revision to these files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<RevisionDiff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum LoadOutcome {
    /// The diagnostics say why.
    Invalid,
    Failed {
        error: Error,
    },
    /// The files were loaded before. `revision` is theirs, which a later release may have replaced.
    Unchanged {
        revision: Revision,
        live_revision: Option<Revision>,
    },
    Compiled {
        revision: Revision,
    },
    Promotion(Promotion),
}

impl EntryFiles {
    /// The hash that a revision of these files has, if an author compiled it and if an operator did.
    pub fn hashes(&self) -> [ContentHash; 2] {
        [Provenance::Author, Provenance::Operator].map(|by| source_hash(&self.source_files, by))
    }
}

impl LoadOutcome {
    fn is_success(&self) -> bool {
        match self {
            Self::Invalid | Self::Failed { .. } => false,
            Self::Unchanged { .. } | Self::Compiled { .. } => true,
            Self::Promotion(promotion) => promotion.status == PromotionStatus::Live,
        }
    }
}

impl Builder {
    /// The diagnostics of each entry, in the order given.
    pub async fn check(&self, entries: &[EntryFiles]) -> Result<Vec<Vec<Diagnostic>>> {
        let built = self.build_together(&Scope::default(), entries, Vec::new()).await?;
        Ok(built.into_iter().map(|drafted| drafted.diagnostics).collect())
    }

    /// Builds entries so that the workflows know the tools that came with them. None is stored.
    pub(crate) async fn build_together(
        &self,
        scope: &Scope,
        entries: &[EntryFiles],
        mut known_tools: Vec<ToolName>,
    ) -> Result<Vec<Drafted>> {
        let (mut results, mut holders) = (Vec::new(), HashMap::new());
        for position in loading_order(entries, Vec::new(), self.limits()).await? {
            let entry = &entries[position];
            let Diagnosed { output, mut diagnostics } = self
                .build(scope, entry.kind, &entry.source_files, Provenance::Operator, || known_tools.clone())
                .await?;
            let names = output.iter().flat_map(|built| built.summary.tool_names());
            for (name, holder) in names.filter_map(|name| Some((name, holders.insert(name.clone(), &entry.id)?))) {
                let (place, message) =
                    (Location::start_of(entry.id.as_str()), format!("`{holder}` has the tool `{name}` too"));
                diagnostics.push(
                    Diagnostic::error(DiagnosticCode::InvalidTool, place, message)
                        .with_hint("give one of them another `id`"),
                );
            }
            let output = output.map(|Built { summary, bundle }| {
                known_tools.extend(summary.tool_names().cloned());
                Arc::new(Compiled { pin: Pin { entry: entry.id.clone(), revision: Revision::INLINE }, summary, bundle })
            });
            results.push((position, Diagnosed { output, diagnostics }));
        }
        Ok(in_given_order(results))
    }
}

fn in_given_order<T>(mut results: Vec<(usize, T)>) -> Vec<T> {
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
