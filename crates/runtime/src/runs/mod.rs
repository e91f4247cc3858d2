//! Workflow runs: starting them, looking at them, waiting for them and sending them messages.

mod actions;
mod advance;
mod answers;
mod approvals;
mod driver;
mod events;
mod follower;
mod functions;
mod links;
mod node;
mod once;
mod record;
mod rehearse;
mod replies;
mod stepper;
mod tasks;
mod view;
mod watchers;

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use toolwright_machine::{Input, Machine, RunState};
use toolwright_model::graph::{Action, Graph, Step};
use toolwright_model::identity::{AgentExecutor, Role, Source};
use toolwright_model::journal::{Cause, Message, Record, RunStart};
use toolwright_model::{Error, ErrorCode, Limit, Result, Revision, RunId, Scope};
use toolwright_store::{Commit, JournalWriter, Letter, RunStatus, Store, StoredJournal};

pub use self::actions::{ActionRequest, Confirmation, PendingAction, Question, SignalRequest};
use self::advance::Origin;
pub(crate) use self::answers::Addressed;
pub use self::approvals::WaitingCall;
use self::driver::{Driver, Urgency};
pub use self::events::{RunEvent, RunEventKind};
pub use self::follower::Follower;
pub(crate) use self::once::Once;
pub(crate) use self::rehearse::rehearse;
pub(crate) use self::replies::{complete, parse_answer};
pub(crate) use self::stepper::Stepper;
pub(crate) use self::tasks::{Brief, TaskRef, asset_id};
pub(crate) use self::view::CursorView;
pub use self::view::RunView;
use self::view::status_of;
pub(crate) use self::watchers::Written;
use self::watchers::{Watch, Watchers};
use crate::behaviors::Behaviors;
use crate::caller::Caller;
use crate::calls::Calls;
use crate::catalog::Catalog;
use crate::cluster::{CREDENTIAL_VARIABLES, Relay, Scheduler};
use crate::config::Config;
use crate::connectors::Connectors;
use crate::effects::{AUTHORIZATION_SECRET, secret_owner};
use crate::models::Models;
use crate::network::Network;
use crate::notices::Notifier;
use crate::postman::Postman;
use crate::project::Project;
use crate::quotas::Slot;
use crate::secrets::Secrets;
use crate::storage::Storage;
use crate::vault::{self, Vault};
use crate::{Runtime, fresh};

pub(crate) struct Runs {
    pub config: Arc<Config>,
    pub store: Arc<Store>,
    pub catalog: Arc<Catalog>,
    pub calls: Arc<Calls>,
    pub models: Models,
    pub connectors: Connectors,
    pub project: Option<Project>,
    pub network: Network,
    pub vault: Arc<Vault>,
    pub storage: Storage,
    pub behaviors: Behaviors,
    pub notifier: Notifier,
    /// For the runs that use operations as tools.
    pub runtime: Weak<Runtime>,
    pub watchers: Watchers,
    pub relay: Relay,
    /// No run will move again in this process.
    pub parked: CancellationToken,
    driver: Driver,
    postman: Arc<Postman>,
}

impl Runs {
    pub(crate) fn new(
        config: Arc<Config>,
        store: Arc<Store>,
        scheduler: Option<Arc<dyn Scheduler>>,
        calls: Arc<Calls>,
        notifier: Notifier,
        data_folder: &Path,
        runtime: Weak<Runtime>,
    ) -> Arc<Self> {
        let catalog = Arc::clone(&calls.catalog);
        let model_keys = config.models.values().filter_map(|model| model.key_variable());
        let own_keys = config.notify.iter().filter_map(|notify| notify.secret_env.as_deref());
        let own_keys = own_keys
            .chain(["TOOLWRIGHT_TOKEN", vault::KEY_VARIABLE])
            .chain(config.cluster.iter().flat_map(|_| CREDENTIAL_VARIABLES));
        let hidden_variables: Vec<_> = model_keys.chain(own_keys).map(String::from).collect();
        let vault = Arc::new(Vault::new(data_folder.join("secret.key")));
        Arc::new_cyclic(|runs| Self {
            network: Network::new(Arc::clone(&config), Secrets::new(Arc::clone(&store), Arc::clone(&vault))),
            models: Models::new(config.models.clone()),
            project: Project::new(&config, data_folder, hidden_variables.clone()),
            connectors: Connectors::new(config.connectors.clone(), config.limits, hidden_variables),
            storage: Storage::new(Arc::clone(&store), config.limits),
            behaviors: Behaviors::new(
                Arc::clone(&store),
                Arc::clone(&catalog),
                calls.sandbox().clone(),
                config.limits,
                runs.clone(),
            ),
            config,
            store,
            catalog,
            calls,
            vault,
            notifier,
            runtime,
            watchers: Watchers::default(),
            parked: CancellationToken::new(),
            driver: Driver::new(runs.clone(), scheduler),
            relay: Relay::default(),
            postman: Postman::new(runs.clone()),
        })
    }

    pub(crate) fn recover(&self) {
        self.driver.start_sweeping();
        if self.driver.clustered().is_none() {
            self.postman.start(&self.store);
        }
    }

    pub(crate) async fn park(&self) {
        self.postman.stop();
        self.driver.park().await;
        self.parked.cancel();
        self.connectors.close().await;
    }

    /// Returns once the run waits or has ended, or after `patience`, but never before it is on disk.
    ///
    /// `authorization` is for its HTTP connectors to send.
    pub(crate) async fn start(
        &self,
        scope: &Scope,
        mut start: RunStart,
        authorization: Option<&str>,
        patience: Duration,
    ) -> Result<RunView> {
        let mut commit = Commit::default();
        if let Some(cause) = &start.heritage.cause {
            self.check_chain(cause, self.store.descendants(&cause.root).await? + 1)?;
            commit.count_descendant(&cause.root);
        }
        if let Some(authorization) = authorization {
            self.keep_secret(&mut commit, &start.run_id, AUTHORIZATION_SECRET, authorization)?;
            start.heritage.has_authorization = true;
        }
        self.start_with(scope, start, commit, patience).await
    }

    /// `commit` goes with the run's first events. If one of its conditions fails, so does this, and nothing has happened.
    pub(crate) async fn start_with(
        &self,
        scope: &Scope,
        mut start: RunStart,
        commit: Commit,
        patience: Duration,
    ) -> Result<RunView> {
        let slot = self.admit(scope, &start).await?;
        let mut watch = self.watchers.watch(scope, &start.run_id);
        start.heritage.has_project = self.config.project.is_some();
        if start.heritage.source == Source::AgentIde && self.config.mcp.client_agents {
            start.heritage.agent_executor = AgentExecutor::McpClient;
        } else if start.fallback.is_none() {
            self.check_models(&*self.graph(scope, &start).await?, start.heritage.model_override.as_deref())?;
        }
        self.driver.start(scope, start.run_id.clone(), Origin::New(Box::new(start), commit))?;
        let first = watch.news.wait_for(Option::is_some).await.map_err(Error::internal)?.clone();
        let first = first.ok_or_else(|| Error::internal("a run gave no news"))??;
        drop(slot);
        Ok(self.until(watch, first, patience, |view| view.is_at_rest() || view.halted).await)
    }

    /// `relatives` is how many messages and runs its root has set off.
    pub(crate) fn check_chain(&self, cause: &Cause, relatives: usize) -> Result<()> {
        self.config.limits.check(Limit::Hops, cause.hops as usize, "the chain")?;
        self.config.limits.check(Limit::StepsPerRun, relatives, "the messages and runs that one run set off")
    }

    /// A call has been counted against its own quota by now.
    async fn admit(&self, scope: &Scope, start: &RunStart) -> Result<Option<Slot>> {
        self.catalog.live(scope).await?.check_not_halted(&start.flow_name)?;
        if start.call.is_some() { Ok(None) } else { self.calls.quotas.admit_run(scope).await.map(Some) }
    }

    /// Takes up the runs that an unhalt has made due.
    pub(crate) fn resume_held(&self) {
        self.driver.sweep_now();
    }

    /// The run as it is stored, once it waits or has ended, or after `patience`.
    pub(crate) async fn view(&self, scope: &Scope, id: &RunId, patience: Duration) -> Result<RunView> {
        let watch = self.watchers.watch(scope, id);
        let (state, _) = self.restore(scope, id).await?;
        if !patience.is_zero() {
            self.take_up(scope, &state).await?;
        }
        let known = RunView::within(&*self.catalog.live(scope).await?, &state);
        Ok(self.until(watch, known, patience, RunView::is_at_rest).await)
    }

    /// A run that has ended stays as it is.
    pub(crate) async fn cancel(
        &self,
        scope: &Scope,
        id: &RunId,
        reason: String,
        patience: Duration,
    ) -> Result<RunView> {
        let watch = self.watchers.watch(scope, id);
        let (view, _) = self.stored_view(scope, id).await?;
        if !view.status.has_ended() {
            self.post(scope, id, Message::Cancel { reason }, Commit::default()).await?;
        }
        Ok(self.until(watch, view, patience, |view| view.status.has_ended()).await)
    }

    /// A new run that has all that the failed one had done, and is back at the step that failed.
    pub(crate) async fn retry(&self, caller: &Caller, failed: &RunId, patience: Duration) -> Result<RunView> {
        let (scope, id, now) = (&caller.scope, fresh::id::<RunId>("RUN"), fresh::now());
        let (mut state, mut writer) = self.restore(scope, failed).await?;
        if let Some(parent) = &state.start.parent {
            return Err(Error::conflict(format!("{failed} was called by another run"))
                .with_hint(format!("retry {}", parent.root)));
        }
        let graph = self.graph(scope, &state.start).await?;
        let machine = Machine { graph: &graph, limits: &self.config.limits, vars: self.config.vars(scope) };
        let event = machine.decide(&state, Input::Retry(id.clone()), now);
        let event = event.ok_or_else(|| {
            Error::conflict(format!("{failed} is {}, and only a failed run can be retried", status_of(&state)))
        })?;
        if state.has_unknown_effect && caller.role < Role::Operator {
            return Err(Error::forbidden(
                "the failed step may already have taken effect, so only an operator may retry it",
            ));
        }

        let slot = self.admit(scope, &state.start).await?;
        let (record, watch, mut commit) =
            (Record { at: now, event }, self.watchers.watch(scope, &id), Commit::default());
        state.fold(&record);
        writer.fork(&mut commit, id.clone());
        writer.push(&record);
        writer.append_to(&mut commit, scope, &state.start, RunStatus::Running, now);
        if state.start.call.is_none() {
            commit.admit_run(scope, &id, graph.exclusive);
        }
        commit.set_wake(scope, &id, Some(now));
        self.store.commit(commit).await?;
        drop(slot);
        self.driver.wake(scope, &id, Urgency::Mail);
        Ok(self.until(watch, RunView::of(&state), patience, RunView::is_at_rest).await)
    }

    /// A run that cannot end without an Agent that has no model is refused before it has done half of its work.
    fn check_models(&self, graph: &Graph, model_override: Option<&str>) -> Result<()> {
        let lack = |step: &Step| match &step.action {
            Action::Agent(agent) => self.models.check(&agent.role(), model_override).err(),
            _ => None,
        };
        match graph.steps().find_map(lack) {
            Some(error) if !graph.can_end_without(|step| lack(step).is_some()) => {
                Err(Error { code: ErrorCode::InvalidRequest, ..error })
            }
            _ => Ok(()),
        }
    }

    /// Stores a message in a run's inbox, together with `commit`.
    async fn post(&self, scope: &Scope, id: &RunId, message: Message, mut commit: Commit) -> Result<()> {
        let now = fresh::now();
        commit.post(scope, id, &Letter { id: fresh::id("MAIL"), message }, now);
        self.store.commit(commit).await?;
        self.driver.wake(scope, id, Urgency::Mail);
        Ok(())
    }

    /// A short command does not sweep the inbox, but it does advance a run that it waits for, and the runs below that.
    async fn take_up(&self, scope: &Scope, state: &RunState) -> Result<()> {
        if self.driver.is_sweeping() || RunView::of(state).is_at_rest() {
            return Ok(());
        }
        self.reach_scheduler().await?;
        self.driver.wake(scope, &state.start.run_id, Urgency::Routine);
        for (_, child) in state.children().map(|(effect, child)| (effect, child.clone())).collect::<Vec<_>>() {
            Box::pin(self.take_up(scope, &self.restore(scope, &child).await?.0)).await?;
        }
        Ok(())
    }

    /// Sees to it that a run which has been posted a message, or is at work, is being advanced.
    pub(crate) fn nudge(&self, scope: &Scope, id: &RunId) {
        if !self.driver.is_sweeping() && !self.driver.is_advancing(id) {
            self.driver.wake(scope, id, Urgency::Mail);
        }
    }

    /// Whether so many runs are in memory that work which can wait should.
    pub(crate) fn is_crowded(&self) -> bool {
        self.driver.is_crowded()
    }

    /// The first view that `is_wanted` or that tells of a new halt, or the latest once `patience` has run out.
    async fn until(
        &self,
        mut watch: Watch,
        known: RunView,
        patience: Duration,
        is_wanted: impl Fn(&RunView) -> bool,
    ) -> RunView {
        if is_wanted(&known) || patience.is_zero() {
            return known;
        }
        let is_news = |view: &RunView| view.updated_at >= known.updated_at;
        let is_wanted = |view: &RunView| is_wanted(view) || (view.halted && !known.halted);
        let wanted = async {
            drop(watch.news.wait_for(|news| matches!(news, Some(Ok(view)) if is_news(view) && is_wanted(view))).await);
        };
        _ = tokio::time::timeout(patience, self.parked.run_until_cancelled(wanted)).await;
        let latest = watch.news.borrow().clone().and_then(Result::ok);
        latest.filter(is_news).unwrap_or(known)
    }

    fn keep_secret(&self, commit: &mut Commit, run: &RunId, name: &str, secret: &str) -> Result<()> {
        commit.set_run_secret(run, name, &self.vault.seal(&secret_owner(run, name), secret)?);
        Ok(())
    }

    /// That of the revision which `start` names.
    pub(crate) async fn graph(&self, scope: &Scope, start: &RunStart) -> Result<Arc<Graph>> {
        if let Some(call) = &start.call {
            return Ok(Arc::new(Graph::of_call(call)));
        }
        match start.heritage.inline_workflow(&start.flow_name).filter(|_| start.revision == Revision::INLINE) {
            Some(inline) => Ok(Arc::clone(inline)),
            None => self.catalog.load(scope, &start.pin()).await?.graph().cloned(),
        }
    }

    async fn restore(&self, scope: &Scope, id: &RunId) -> Result<(RunState, JournalWriter)> {
        let stored = self.store.journal(scope, id, RunState::SNAPSHOT_FORMAT).await?;
        let StoredJournal { snapshot, records, writer } = stored.ok_or_else(|| no_such_run(id))?;
        Ok((RunState::restore(snapshot, records)?, writer))
    }
}

fn no_such_run(id: &RunId) -> Error {
    Error::not_found(format!("there is no run `{id}`")).with_hint("`list_runs` gives the ids")
}
