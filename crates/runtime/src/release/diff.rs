//! What differs between two revisions, for whoever has to approve one of them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::TextDiff;
use toolwright_model::bundle::{SourceFiles, Summary};
use toolwright_model::{Error, Result, Revision, Scope, json};
use toolwright_store::EntryRow;

use crate::Runtime;

/// Past this, a file's diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RevisionDiff {
    /// Absent if there is nothing to compare with, so that all is new.
    pub from: Option<Revision>,
    pub to: Revision,
    /// Each file that differs.
    pub source: Vec<Patch>,
    /// The input, the output and the oversight of each tool, and the read model.
    pub schemas: Vec<Patch>,
    /// One line for each grant, with no context. It is empty if they are the same.
    pub grants: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    pub name: String,
    /// The hunks of a unified diff.
    pub diff: String,
}

type Texts = BTreeMap<String, String>;

#[derive(Default)]
struct Side {
    source: Texts,
    schemas: Texts,
    grants: BTreeSet<String>,
}

impl Side {
    fn new(source: &SourceFiles, summary: &Summary) -> Self {
        Self { source: toolwright_compile::normalize(source), schemas: schemas(summary), grants: grants(summary) }
    }

    async fn read(runtime: &Runtime, scope: &Scope, stored: Option<(&EntryRow, Revision)>) -> Result<Self> {
        let Some((entry, revision)) = stored else { return Ok(Self::default()) };
        let summary = &runtime.catalog.revision(scope, entry, Some(revision)).await?.summary;
        Ok(Self::new(&runtime.store.sources(scope, &entry.id, revision).await?.unwrap_or_default(), summary))
    }
}

pub(crate) async fn diff(
    runtime: &Runtime,
    scope: &Scope,
    entry: &EntryRow,
    from: Option<Revision>,
    to: Revision,
) -> Result<RevisionDiff> {
    let old = Side::read(runtime, scope, from.map(|from| (entry, from))).await?;
    compare((from, old), (to, Side::read(runtime, scope, Some((entry, to))).await?)).await
}

/// From the live revision to files that would be revision `to`.
pub(crate) async fn diff_to_files(
    runtime: &Runtime,
    scope: &Scope,
    entry: Option<&EntryRow>,
    to: Revision,
    source: &SourceFiles,
    summary: &Summary,
) -> Result<RevisionDiff> {
    let from = entry.and_then(|entry| entry.live_revision);
    compare((from, Side::read(runtime, scope, entry.zip(from)).await?), (to, Side::new(source, summary))).await
}

async fn compare((from, old): (Option<Revision>, Side), (to, new): (Revision, Side)) -> Result<RevisionDiff> {
    let compare = move || {
        let lost = old.grants.difference(&new.grants).map(|grant| format!("-{grant}\n"));
        let grants = lost.chain(new.grants.difference(&old.grants).map(|grant| format!("+{grant}\n"))).collect();
        RevisionDiff {
            from,
            to,
            source: patches(&old.source, &new.source),
            schemas: patches(&old.schemas, &new.schemas),
            grants,
        }
    };
    tokio::task::spawn_blocking(compare).await.map_err(Error::internal)
}

fn patches(old: &Texts, new: &Texts) -> Vec<Patch> {
    let names: BTreeSet<&String> =
        old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let patch = |name: &String| {
        let [old, new] = [old, new].map(|side| side.get(name).map_or("", String::as_str));
        let lines = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
        Patch { name: name.clone(), diff: lines.unified_diff().missing_newline_hint(false).to_string() }
    };
    names.into_iter().map(patch).collect()
}

fn schemas(summary: &Summary) -> Texts {
    let of_tools = summary.contracts().iter().flat_map(|tool| {
        let oversight = json!({"approval": tool.approval, "destructive": tool.destructive, "callers": tool.callers});
        let parts = [
            ("input", Some(tool.input_schema.clone())),
            ("output", tool.output_schema.clone()),
            ("oversight", Some(oversight)),
        ];
        let name = tool.name().map_or("the script", |name| name.as_str());
        parts.into_iter().filter_map(move |(part, value)| Some((format!("{name}: {part}"), value?)))
    });
    let read_model = summary.behavior().and_then(|behavior| behavior.read_model.as_ref());
    let read_model = read_model.map(|own| (format!("{}: read model", own.id), own.schema.clone()));
    of_tools.chain(read_model).map(|(name, value)| (name, format!("{value:#}\n"))).collect()
}

fn grants(summary: &Summary) -> BTreeSet<String> {
    let Value::Object(held) = json!(summary.grants()) else { return BTreeSet::new() };
    let lines = held.into_iter().flat_map(|(key, value)| match value {
        Value::Array(items) => items.iter().map(|item| format!("{key}: {}", json::to_text(item))).collect(),
        _ => vec![key],
    });
    lines.chain(summary.triggers().iter().map(|trigger| format!("trigger: {trigger}"))).collect()
}
