//! What is live in one scope. Every call starts here, so it never waits for the store.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::RwLock;
use tokio::sync::watch;
use toolwright_model::behavior::BehaviorContract;
use toolwright_model::bundle::Summary;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Error, Result, ToolName};
use toolwright_store::LiveRow;

use super::ListedTool;
use super::search::{self, Document};
use crate::operations::Concern;

pub(crate) struct LiveIndex {
    entries: RwLock<Entries>,
    /// Changes with every release. It starts at random, so that one from an earlier process does not match.
    version: watch::Sender<u32>,
}

#[derive(Default)]
struct Entries {
    by_key: BTreeMap<String, LiveEntry>,
    tools: BTreeMap<ToolName, LiveTool>,
    /// It only grows, since a run may outlast the revision that it is of.
    concerns: BTreeSet<Concern>,
}

struct LiveEntry {
    pin: Pin,
    summary: Summary,
    /// Releases are committed in order, but may reach the index out of it.
    release_count: u32,
}

struct LiveTool {
    pin: Pin,
    /// Absent for a tool that only its `callers` may call.
    listed: Option<(Arc<ListedTool>, Document)>,
}

impl LiveIndex {
    pub(super) fn new(rows: Vec<LiveRow>) -> Self {
        let index = Self { entries: RwLock::default(), version: watch::Sender::new(rand::random()) };
        for row in rows {
            index.apply_release(Pin { entry: row.id, revision: row.revision }, row.summary, 0);
        }
        index
    }

    /// Call once the release is committed. An entry that held one of its names has been retired by it.
    pub(crate) fn apply_release(&self, pin: Pin, summary: Summary, release_count: u32) {
        let (key, mut entries) = (pin.entry.key(), self.entries.write());
        if entries.by_key.get(&key).is_some_and(|current| current.release_count > release_count) {
            return;
        }
        if let Some(replaced) = entries.by_key.remove(&key) {
            replaced.summary.tool_names().for_each(|name| drop(entries.tools.remove(name)));
        }
        if let Some(id) = read_model_id(&summary) {
            let Entries { by_key, tools, .. } = &mut *entries;
            for (_, displaced) in by_key.extract_if(.., |_, other| read_model_id(&other.summary) == Some(id)) {
                displaced.summary.tool_names().for_each(|name| drop(tools.remove(name)));
            }
        }
        for (contract, name) in summary.contracts().iter().filter_map(|contract| Some((contract, contract.name()?))) {
            if let Some(holder) = entries.tools.get(name).map(|tool| tool.pin.entry.key())
                && let Some(displaced) = entries.by_key.remove(&holder)
            {
                displaced.summary.tool_names().for_each(|name| drop(entries.tools.remove(name)));
            }
            let listed = ListedTool::of(&pin, &summary, contract).map(|tool| {
                let document = Document::new(name.as_str(), &tool.description);
                (Arc::new(tool), document)
            });
            entries.tools.insert(name.clone(), LiveTool { pin: pin.clone(), listed });
        }
        entries.concerns.extend(Concern::of(&summary));
        entries.by_key.insert(key, LiveEntry { pin, summary, release_count });
        drop(entries);
        self.version.send_modify(|version| *version = version.wrapping_add(1));
    }

    /// For a draft, which an author may run, and so needs the operations for.
    pub(crate) fn note_concerns(&self, draft: &Summary) {
        let mut entries = self.entries.write();
        if Concern::of(draft).filter(|concern| entries.concerns.insert(*concern)).count() > 0 {
            self.version.send_modify(|version| *version = version.wrapping_add(1));
        }
    }

    pub(crate) fn concerns(&self) -> BTreeSet<Concern> {
        let has_read_model = self.behaviors().iter().any(|(_, behavior)| behavior.read_model.is_some());
        self.entries.read().concerns.iter().copied().chain(has_read_model.then_some(Concern::ReadModels)).collect()
    }

    pub(crate) fn versions(&self) -> watch::Receiver<u32> {
        self.version.subscribe()
    }

    pub(crate) fn summary(&self, id: &EntryId) -> Option<Summary> {
        self.entries.read().by_key.get(&id.key()).map(|entry| entry.summary.clone())
    }

    pub(crate) fn behaviors(&self) -> Vec<(Pin, Arc<BehaviorContract>)> {
        let behavior = |entry: &LiveEntry| match &entry.summary {
            Summary::Behavior(behavior) => Some((entry.pin.clone(), Arc::clone(behavior))),
            _ => None,
        };
        self.entries.read().by_key.values().filter_map(behavior).collect()
    }

    pub(crate) fn pin(&self, id: &EntryId) -> Option<Pin> {
        self.entries.read().by_key.get(&id.key()).map(|entry| entry.pin.clone())
    }

    /// A live tool that has this entry among its `callers`.
    pub(crate) fn guarded_tool(&self, caller: &EntryId) -> Option<ToolName> {
        let (entries, key) = (self.entries.read(), caller.key());
        let mut contracts = entries.by_key.values().flat_map(|entry| entry.summary.contracts());
        contracts.find(|contract| contract.callers.iter().flatten().any(|one| one.key() == key))?.name().cloned()
    }

    pub(crate) fn tool_owner(&self, name: &str) -> Option<Pin> {
        self.entries.read().tools.get(name).map(|tool| tool.pin.clone())
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Pin> {
        self.tool_owner(name).ok_or_else(|| self.no_such_tool(name))
    }

    pub(crate) fn no_such_tool(&self, name: &str) -> Error {
        let listed = self.search(None, usize::MAX);
        let of_script = listed.iter().find(|tool| tool.entry.as_str() == name);
        Error::not_found(format!("there is no live tool `{}`", excerpt(name)))
            .with_hint("`tool_search` finds tools; a script's tool appears once the script is promoted")
            .with_suggestion(did_you_mean(name, listed.iter().map(|tool| tool.name.as_str())))
            .with_suggestion(of_script.map(|tool| format!("that is a script's id, and its tool is `{}`", tool.name)))
    }

    /// For a role that names it, which may be among its `callers`.
    pub(crate) fn describe_tool(&self, name: &str) -> Option<ListedTool> {
        let pin = self.tool_owner(name)?;
        let summary = self.summary(&pin.entry)?;
        ListedTool::even_if_unlisted(&pin, &summary, summary.contract(Some(name))?)
    }

    pub(crate) fn tool_names(&self) -> Vec<ToolName> {
        self.entries.read().tools.keys().cloned().collect()
    }

    /// By id or, if none matches, by the `name` in its file. Case is ignored.
    pub(crate) fn workflow(&self, wanted: &EntryId) -> Result<Pin> {
        let (key, entries) = (wanted.key(), self.entries.read());
        let name_of = |entry: &LiveEntry| match &entry.summary {
            Summary::Workflow { name, .. } => Some(name.to_lowercase()),
            Summary::Script(_) | Summary::Behavior(_) => None,
        };
        let by_id = entries.by_key.get(&key).filter(|entry| name_of(entry).is_some());
        let found = by_id.or_else(|| entries.by_key.values().find(|entry| name_of(entry).as_ref() == Some(&key)));
        found.map(|entry| entry.pin.clone()).ok_or_else(|| {
            let workflows = entries.by_key.values().filter(|entry| name_of(entry).is_some());
            Error::not_found(format!("there is no live workflow `{wanted}`"))
                .with_hint("`list_workflows` lists them; a workflow runs once it is promoted")
                .with_suggestion(did_you_mean(wanted.as_str(), workflows.map(|entry| entry.pin.entry.as_str())))
        })
    }

    /// The listed tools: those that match `query`, best first, or without one all of them, by name.
    pub(crate) fn search(&self, query: Option<&str>, limit: usize) -> Vec<Arc<ListedTool>> {
        let entries = self.entries.read();
        let listed = entries.tools.values().filter_map(|tool| tool.listed.as_ref());
        match query.filter(|query| !query.trim().is_empty()) {
            None => listed.take(limit).map(|(tool, _)| Arc::clone(tool)).collect(),
            Some(query) => {
                let (tools, documents): (Vec<_>, Vec<_>) = listed.map(|(tool, document)| (tool, document)).unzip();
                search::rank(query, &documents).into_iter().take(limit).map(|found| Arc::clone(tools[found])).collect()
            }
        }
    }
}

fn read_model_id(summary: &Summary) -> Option<&str> {
    Some(&summary.behavior()?.read_model.as_ref()?.id)
}
