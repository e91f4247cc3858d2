//! What is live in one scope. Every call starts here, so it never waits for the store.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;
use toolwright_model::behavior::BehaviorContract;
use toolwright_model::bundle::Summary;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::effect::Pin;
use toolwright_model::names::key_of;
use toolwright_model::{EntryId, Error, Result, Revision, ToolName};
use toolwright_store::{Halt, LiveRow, Trial, TrialKind};

use super::search::SearchIndex;
use super::{ListedTool, halts};
use crate::operations::Concern;

pub(crate) struct LiveIndex {
    entries: RwLock<Entries>,
    /// A hash of what is listed, so that it means the same to every node of a cluster.
    version: watch::Sender<u32>,
    /// Brought up to date by a search, so that a process which never searches never pays for it.
    search: Mutex<SearchIndex>,
    pub(super) halts: watch::Sender<Vec<Halt>>,
    /// Held from a commit until it shows here, so that changes arrive in the order that they were stored.
    pub changing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Entries {
    by_key: BTreeMap<String, LiveEntry>,
    tools: BTreeMap<ToolName, LiveTool>,
    /// Who holds each of [`Summary::claims`].
    claims: BTreeMap<String, EntryId>,
    /// It only grows, since a run may outlast the revision that it is of.
    concerns: BTreeSet<Concern>,
    /// The hashes of the live revisions, combined in a way that can be undone.
    digest: u64,
}

struct LiveEntry {
    pin: Pin,
    summary: Summary,
    /// Their counts are kept up only in the store.
    trials: Vec<Trial>,
}

struct LiveTool {
    pin: Pin,
    /// Absent for a tool that only its `callers` may call.
    listed: Option<Arc<ListedTool>>,
}

impl LiveIndex {
    /// `salt` goes into its versions.
    pub(super) fn new(rows: Vec<LiveRow>, trials: Vec<Trial>, salt: u64) -> Self {
        let mut entries = Entries { digest: salt, ..Entries::default() };
        rows.into_iter().for_each(|row| entries.insert(row));
        for trial in trials {
            entries.by_key.entry(trial.entry.clone()).and_modify(|entry| entry.trials.push(trial));
        }
        let (version, search, halts, changing) = Default::default();
        let index = Self { entries: RwLock::new(entries), version, search, halts, changing };
        index.announce(&index.entries.read());
        index
    }

    /// Brings an entry up to what the store has.
    pub(super) fn set(&self, id: &EntryId, row: Option<LiveRow>, trials: Vec<Trial>) {
        let (key, mut entries) = (id.key(), self.entries.write());
        if entries.by_key.get(&key).map(|entry| entry.pin.revision) != row.as_ref().map(|row| row.revision) {
            entries.remove(&key);
            row.into_iter().for_each(|row| entries.insert(row));
            self.announce(&entries);
        }
        entries.by_key.entry(key).and_modify(|entry| entry.trials = trials);
    }

    /// One that no caller sees, for a plan to change with [`Self::suppose`].
    pub(crate) fn copy(&self) -> Self {
        let row = |(pin, summary): (Pin, _)| LiveRow { id: pin.entry, revision: pin.revision, summary };
        Self::new(self.entries().into_iter().map(row).collect(), Vec::new(), 0)
    }

    pub(crate) fn suppose(&self, id: &EntryId, revision: Revision, summary: Summary) {
        self.set(id, Some(LiveRow { id: id.clone(), revision, summary }), Vec::new());
    }

    pub(super) fn set_halts(&self, halts: Vec<Halt>) {
        self.halts.send_if_modified(|known| std::mem::replace(known, halts) != *known);
        self.announce(&self.entries.read());
    }

    fn announce(&self, entries: &Entries) {
        let halted = Vec::from_iter(self.halts.borrow().iter().map(|halt| halt.name.clone()));
        let version = hash((entries.digest, &entries.concerns, halted)) as u32;
        self.version.send_if_modified(|known| std::mem::replace(known, version) != version);
    }

    /// For a draft, which an author may run, and so needs the operations for.
    pub(crate) fn note_concerns(&self, draft: &Summary) {
        let mut entries = self.entries.write();
        if Concern::of(draft).filter(|concern| entries.concerns.insert(*concern)).count() > 0 {
            self.announce(&entries);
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

    /// The behaviours that handle this type of event, and the workflows that it starts.
    pub(crate) fn subscribers(&self, kind: &str) -> Vec<Pin> {
        let entries = self.entries.read();
        entries
            .by_key
            .values()
            .filter(|entry| entry.summary.subscribes_to(kind))
            .map(|entry| entry.pin.clone())
            .collect()
    }

    pub(crate) fn pin(&self, id: &EntryId) -> Option<Pin> {
        self.entries.read().by_key.get(&id.key()).map(|entry| entry.pin.clone())
    }

    pub(crate) fn entries(&self) -> Vec<(Pin, Summary)> {
        self.entries.read().by_key.values().map(|entry| (entry.pin.clone(), entry.summary.clone())).collect()
    }

    /// The other live entries that name this one.
    pub(crate) fn dependents(&self, id: &EntryId) -> Vec<Pin> {
        let entries = self.entries.read();
        let Some(used) = entries.by_key.get(&id.key()) else { return Vec::new() };
        let users = entries.by_key.values().filter(|other| other.summary.depends_on(id, &used.summary));
        users.filter(|other| other.pin != used.pin).map(|other| other.pin.clone()).collect()
    }

    pub(crate) fn trials(&self, id: &EntryId) -> Vec<Trial> {
        self.entries.read().by_key.get(&id.key()).map(|entry| entry.trials.clone()).unwrap_or_default()
    }

    pub(crate) fn trial(&self, id: &EntryId, kind: TrialKind) -> Option<Trial> {
        self.entries.read().by_key.get(&id.key())?.trials.iter().find(|trial| trial.kind == kind).cloned()
    }

    /// The entry's canary, as often as its share says.
    pub(crate) fn draw_canary(&self, id: &EntryId) -> Option<Pin> {
        let canary =
            self.trial(id, TrialKind::Canary).filter(|canary| rand::random_ratio(canary.percent.into(), 100))?;
        Some(Pin { entry: id.clone(), revision: canary.revision })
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

    /// The other entry that holds one of the names in `summary`, if one does, and that name as in "the tool `x`".
    pub(crate) fn holder_of_name(&self, id: &EntryId, summary: &Summary) -> Option<(String, EntryId)> {
        let entries = self.entries.read();
        let tool = |name| Some((format!("the tool `{name}`"), entries.tools.get(name)?.pin.entry.clone()));
        let claim = |claim| entries.claims.get(&claim).map(|holder| (claim, holder.clone()));
        let mut held = summary.tool_names().filter_map(tool).chain(summary.claims().filter_map(claim));
        held.find(|(_, holder)| holder.key() != id.key())
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Pin> {
        self.tool_owner(name).ok_or_else(|| self.no_such_tool(name))
    }

    pub(crate) fn no_such_tool(&self, name: &str) -> Error {
        let listed = self.listed(usize::MAX);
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
            Summary::Workflow { name, .. } => Some(key_of(name)),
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

    /// By name. A halted one is not listed.
    pub(crate) fn listed(&self, limit: usize) -> Vec<Arc<ListedTool>> {
        let (halts, entries) = (self.halts.borrow().clone(), self.entries.read());
        let running = entries.tools.values().filter(|tool| halts::find(&halts, &tool.pin.entry).is_none());
        running.filter_map(|tool| tool.listed.clone()).take(limit).collect()
    }

    /// The listed tools that match, best first. The first search of a large catalog takes a while.
    pub(crate) async fn search(self: Arc<Self>, query: String, limit: usize) -> Result<Vec<Arc<ListedTool>>> {
        let search = move || {
            let mut index = self.search.lock();
            let version = Some(*self.version.borrow());
            if index.version != version {
                index.update(self.listed(usize::MAX));
                index.version = version;
            }
            index.search(&query, limit)
        };
        tokio::task::spawn_blocking(search).await.map_err(Error::internal)
    }
}

impl Entries {
    /// An entry that held one of its names has been retired by its release.
    fn insert(&mut self, LiveRow { id, revision, summary }: LiveRow) {
        let pin = Pin { entry: id, revision };
        let of_tools = summary.tool_names().filter_map(|name| Some(self.tools.get(name)?.pin.entry.key()));
        let of_claims = summary.claims().filter_map(|claim| Some(self.claims.get(&claim)?.key()));
        Vec::from_iter(of_tools.chain(of_claims)).iter().for_each(|key| self.remove(key));
        self.claims.extend(summary.claims().map(|claim| (claim, pin.entry.clone())));
        for (contract, name) in summary.contracts().iter().filter_map(|contract| Some((contract, contract.name()?))) {
            let listed = ListedTool::of(&pin, &summary, contract).map(Arc::new);
            self.tools.insert(name.clone(), LiveTool { pin: pin.clone(), listed });
        }
        self.concerns.extend(Concern::of(&summary));
        self.digest ^= hash(&pin);
        self.by_key.insert(pin.entry.key(), LiveEntry { pin, summary, trials: Vec::new() });
    }

    fn remove(&mut self, key: &str) {
        if let Some(entry) = self.by_key.remove(key) {
            self.digest ^= hash(&entry.pin);
            entry.summary.tool_names().for_each(|name| drop(self.tools.remove(name)));
            entry.summary.claims().for_each(|claim| drop(self.claims.remove(&claim)));
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
