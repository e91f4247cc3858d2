//! Entries and their revisions. What is live is indexed in memory; the rest is read from the store when asked for.

mod build;
mod drafts;
mod halts;
mod index;
mod listing;
mod route;
mod search;
mod workflow;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::OnceCell;
use toolwright_model::bundle::{Body, Bundle, EntryKind, Program, Summary};
use toolwright_model::call::Handler;
use toolwright_model::contract::ToolContract;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::effect::Pin;
use toolwright_model::graph::Graph;
use toolwright_model::{EntryId, Error, Result, Revision, Scope, ToolName};
use toolwright_store::peers::Change;
use toolwright_store::{Commit, EntryRow, Store};

pub use self::build::Builder;
pub(crate) use self::build::{Built, Provenance, source_hash};
pub(crate) use self::drafts::{Drafted, check_kind};
pub(crate) use self::halts::halted;
pub(crate) use self::index::LiveIndex;
pub use self::listing::{Annotations, ListedTool};
pub(crate) use self::route::Route;
pub(crate) use self::workflow::tool_input;

/// Roughly how much compiled code stays in memory.
const CACHE_BYTES: u64 = 64 << 20;

pub(crate) struct Catalog {
    store: Arc<Store>,
    indexes: RwLock<HashMap<Scope, Arc<OnceCell<Arc<LiveIndex>>>>>,
    revisions: Cache<(Scope, Pin), Arc<Compiled>, BySize>,
}

/// A revision, ready to run.
pub(crate) struct Compiled {
    pub pin: Pin,
    pub summary: Summary,
    pub bundle: Bundle,
}

impl Catalog {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self { store, indexes: RwLock::default(), revisions: Cache::with_weighter(256, CACHE_BYTES, BySize) }
    }

    /// Read in full on first use, and kept current by each release after that.
    pub(crate) async fn live(&self, scope: &Scope) -> Result<Arc<LiveIndex>> {
        let known = self.indexes.read().get(scope).cloned();
        let cell = known.unwrap_or_else(|| Arc::clone(self.indexes.write().entry(scope.clone()).or_default()));
        let load = async || {
            // A data folder's next owner may have other settings, and so is news to whoever lists tools.
            let salt = if self.store.is_shared() { 0 } else { rand::random() };
            let index =
                LiveIndex::new(self.store.live_entries(scope).await?, self.store.trials(scope, None).await?, salt);
            index.set_halts(self.store.halts(scope).await?);
            self.store.drafted_workflows(scope).await?.iter().for_each(|draft| index.note_concerns(&draft.summary));
            Ok(Arc::new(index))
        };
        cell.get_or_try_init(load).await.cloned()
    }

    /// Nothing before the scope's index has been read.
    pub(crate) fn live_if_loaded(&self, scope: &Scope) -> Option<Arc<LiveIndex>> {
        self.indexes.read().get(scope)?.get().cloned()
    }

    /// So that nobody waits for the first search.
    pub(crate) async fn prepare_search(self: Arc<Self>, scope: Scope) -> Result<()> {
        self.live(&scope).await?.search(String::new(), 0).await.map(drop)
    }

    /// Stores a change of an entry's live revision or trials, and then shows it to callers.
    pub(crate) async fn commit_release(&self, scope: &Scope, entry: &EntryId, mut commit: Commit) -> Result<()> {
        commit.note_change(Change::Entry(scope.clone(), entry.clone()));
        let live = self.live(scope).await?;
        let _in_order = live.changing.lock().await;
        self.store.commit(commit).await?;
        self.copy_entry(&live, scope, entry).await
    }

    /// The same, for a change of the scope's halts.
    pub(crate) async fn commit_halts(&self, scope: &Scope, commit: Commit) -> Result<()> {
        let live = self.live(scope).await?;
        let _in_order = live.changing.lock().await;
        self.store.commit(commit).await?;
        live.set_halts(self.store.halts(scope).await?);
        Ok(())
    }

    /// For a change that another node has stored.
    pub(crate) async fn reread_entry(&self, scope: &Scope, id: &EntryId) -> Result<()> {
        let Some(live) = self.live_if_wanted(scope).await? else { return Ok(()) };
        if let Some(entry) = self.store.entry(scope, id).await?.filter(|entry| entry.kind == EntryKind::Workflow) {
            // A draft that cannot be read must not stop the node.
            self.revision(scope, &entry, None).await.iter().for_each(|draft| live.note_concerns(&draft.summary));
        }
        let _in_order = live.changing.lock().await;
        self.copy_entry(&live, scope, id).await
    }

    pub(crate) async fn reread_halts(&self, scope: &Scope) -> Result<()> {
        let Some(_) = self.live_if_wanted(scope).await? else { return Ok(()) };
        self.commit_halts(scope, Commit::default()).await
    }

    /// One that is still being read is waited for, since it may have begun before the change.
    async fn live_if_wanted(&self, scope: &Scope) -> Result<Option<Arc<LiveIndex>>> {
        if self.indexes.read().contains_key(scope) { self.live(scope).await.map(Some) } else { Ok(None) }
    }

    async fn copy_entry(&self, live: &LiveIndex, scope: &Scope, entry: &EntryId) -> Result<()> {
        live.set(entry, self.store.live_entry(scope, entry).await?, self.store.trials(scope, Some(entry)).await?);
        Ok(())
    }

    /// By its id or, failing that, by the name of its live tool.
    pub(crate) async fn named(&self, scope: &Scope, name: &EntryId) -> Result<EntryRow> {
        let mut entry = self.store.entry(scope, name).await?;
        let live = self.live(scope).await?;
        if let (None, Some(owner)) = (&entry, live.tool_owner(name.as_str())) {
            entry = self.store.entry(scope, &owner.entry).await?;
        }
        entry.ok_or_else(|| {
            Error::not_found(format!("there is no script, workflow or tool `{name}`"))
                .with_hint("`script_list` and `list_workflows` give the names")
                .with_suggestion(did_you_mean(name.as_str(), live.entries().iter().map(|(pin, _)| pin.entry.as_str())))
        })
    }

    pub(crate) async fn entry(&self, scope: &Scope, kind: EntryKind, id: &EntryId) -> Result<EntryRow> {
        match self.store.entry(scope, id).await? {
            Some(entry) if entry.kind == kind => Ok(entry),
            Some(entry) => Err(Error::not_found(format!("`{id}` is a {}, not a {kind}", entry.kind))
                .with_hint(format!("use the `{}_*` operations", entry.kind))),
            None => {
                let others = self.store.entries(scope, kind).await?;
                let owner = self.live(scope).await?.tool_owner(id.as_str());
                Err(Error::not_found(format!("there is no {kind} `{id}`"))
                    .with_hint(format!("`{kind}_compile` makes one"))
                    .with_suggestion(did_you_mean(id.as_str(), others.iter().map(|other| other.id.as_str())))
                    .with_suggestion(owner.map(|pin| format!("that is the tool of `{}`", pin.entry))))
            }
        }
    }

    /// The given revision of an entry, or else the one compiled last.
    pub(crate) async fn revision(
        &self,
        scope: &Scope,
        entry: &EntryRow,
        revision: Option<Revision>,
    ) -> Result<Arc<Compiled>> {
        self.load(scope, &Pin { entry: entry.id.clone(), revision: revision.unwrap_or(entry.latest_revision) }).await
    }

    pub(crate) async fn load(&self, scope: &Scope, pin: &Pin) -> Result<Arc<Compiled>> {
        let read = async {
            let stored = self.store.bundle(scope, &pin.entry, pin.revision).await?;
            let (summary, bundle) =
                stored.ok_or_else(|| Error::not_found(format!("`{}` has no revision {}", pin.entry, pin.revision)))?;
            Ok(Arc::new(Compiled { pin: pin.clone(), summary, bundle }))
        };
        self.revisions.get_or_insert_async(&(scope.clone(), pin.clone()), read).await
    }
}

impl Compiled {
    pub(crate) fn program(&self) -> Result<&Arc<Program>> {
        match &self.bundle.body {
            Body::Script(program) => Ok(program),
            Body::Workflow(_) => Err(Error::internal(format!("`{}` is not a script", self.pin.entry))),
        }
    }

    /// The one with this name or, without a name, the only one.
    pub(crate) fn contract(&self, name: Option<&str>) -> Result<&ToolContract> {
        self.summary.contract(name).ok_or_else(|| {
            let Pin { entry, revision } = &self.pin;
            let known: Vec<&str> = self.summary.tool_names().map(ToolName::as_str).collect();
            let error = match name {
                Some(name) => Error::not_found(format!("revision {revision} of `{entry}` has no `{}`", excerpt(name))),
                None => Error::invalid_request(format!("`{entry}` has several commands, so `command` must name one")),
            };
            let is_signal =
                self.summary.behavior().zip(name).is_some_and(|(own, name)| own.signals.iter().any(|one| one == name));
            error.with_hint(format!("it has {}", known.join(", "))).with_suggestion(
                is_signal.then(|| "that is a signal and no command: a case calls it with `signal`".into()),
            )
        })
    }

    /// A signal and a subscription have none.
    pub(crate) fn contract_of(&self, handler: &Handler) -> Result<Option<&ToolContract>> {
        match handler {
            Handler::Tool(name) => self.contract(name.as_ref().map(ToolName::as_str)).map(Some),
            _ if self.summary.behavior().is_some() => Ok(None),
            _ => Err(Error::not_found(format!(
                "`{}` is no behaviour, so it has no signals or subscriptions",
                self.pin.entry
            ))),
        }
    }

    pub(crate) fn graph(&self) -> Result<&Arc<Graph>> {
        match &self.bundle.body {
            Body::Workflow(graph) => Ok(graph),
            Body::Script(_) => Err(Error::internal(format!("`{}` is not a workflow", self.pin.entry))),
        }
    }

    /// The contract of a workflow that is a tool.
    pub(crate) fn workflow_tool(&self) -> Option<&ToolContract> {
        self.summary.contract(None).filter(|_| self.summary.kind() == EntryKind::Workflow)
    }

    /// The tools that callers see once this revision is live.
    pub(crate) fn tools(&self) -> Vec<ListedTool> {
        self.summary
            .contracts()
            .iter()
            .filter_map(|contract| ListedTool::of(&self.pin, &self.summary, contract))
            .collect()
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<(Scope, Pin), Arc<Compiled>> for BySize {
    fn weight(&self, _: &(Scope, Pin), compiled: &Arc<Compiled>) -> u64 {
        toolwright_model::json::encoded_length(&compiled.bundle) as u64
    }
}
