//! Effects for cases and dry runs. A mock answers if there is one. Otherwise a script or another workflow really
//! runs, on the same terms. Our own store is a scratch copy, and anything else is `UNMOCKED_EFFECT`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use toolwright_machine::{Effect, RunState};
use toolwright_model::behavior::InstanceRequest;
use toolwright_model::call::Handler;
use toolwright_model::effect::{EffectRequest, Pin};
use toolwright_model::journal::{Dispatch, RunStart};
use toolwright_model::names::key_of;
use toolwright_model::wait::Subject;
use toolwright_model::{EntryId, Error, Result, Scope, Text, ToolName};
use toolwright_sandbox::Mode;

use super::children::{Callee, ChildCall};
use super::mocks::{Mocks, describe_outgoing, unfit, unmocked};
use super::tools::Target;
use super::{Admission, EffectPort, Job, Performed, scripts};
use crate::behaviors::ScratchInstances;
use crate::calls::{Footing, repair};
use crate::catalog::{Compiled, tool_input};
use crate::fresh;
use crate::project::ProjectRequest;
use crate::runs::{self, Runs, Stepper};
use crate::storage::Scratch;

/// Revisions that are not in the catalog, but stand in for the live ones.
#[derive(Clone, Default)]
pub(crate) struct Candidates {
    tools: HashMap<ToolName, Arc<Compiled>>,
    workflows: Vec<Arc<Compiled>>,
}

/// What a rehearsal's runs share.
pub(crate) struct Scene {
    /// The revision that is being rehearsed.
    pub subject: Arc<Compiled>,
    pub candidates: Arc<Candidates>,
    pub mocks: Mutex<Mocks>,
    pub storage: Mutex<Scratch>,
    pub instances: ScratchInstances,
}

#[derive(Clone)]
pub(crate) struct MockedPort {
    pub runs: Arc<Runs>,
    pub scene: Arc<Scene>,
    pub scope: Scope,
    pub run: RunStart,
}

impl EffectPort for MockedPort {
    const MODE: Mode = Mode::Rehearsal;

    fn is_stored(&self, _: &Effect) -> bool {
        false
    }

    async fn load(&self, pin: &Pin) -> Result<Arc<Compiled>> {
        let Scene { subject, candidates, .. } = &*self.scene;
        match [subject].into_iter().chain(candidates.tools.values()).find(|known| known.pin == *pin) {
            Some(known) => Ok(Arc::clone(known)),
            None => self.runs.catalog.load(&self.scope, pin).await,
        }
    }

    async fn admit(&self, job: &Job) -> Result<Admission> {
        let (request, limits) = (&job.effect.request, &self.runs.config.limits);
        let result = match request {
            EffectRequest::Tool { name, input }
                if let Ok(Target::Catalog { name, input }) = Target::of(job, name, input) =>
            {
                return self.admit_tool(job, name, input).await;
            }
            EffectRequest::Call { .. } if let Some(call) = &self.run.call => {
                let live = self.runs.catalog.live(&self.scope).await?;
                return scripts::admit(job, &self.scene.subject, call.handler.clone(), Footing::Rehearsal, &live);
            }
            EffectRequest::Function(_) => return Ok(Admission::Perform(Some(Dispatch::Package))),
            EffectRequest::Storage(operation) => {
                let mocked = if request.is_an_act() {
                    self.intercept(request)
                } else {
                    self.scene.mocks.lock().reply_to(request)
                };
                mocked.unwrap_or_else(|| self.scene.storage.lock().serve(operation, job.determinants.now, limits))?
            }
            EffectRequest::ReadModel(query) => {
                let live = self.runs.catalog.live(&self.scope).await?;
                self.scene.mocks.lock().reply_to(request).unwrap_or_else(|| self.scene.instances.read(&live, query))?
            }
            EffectRequest::Instance(request) => self.serve_instance(job, request).await?,
            // Nothing hangs on what comes of these, so they are listed and need no mock.
            EffectRequest::Publish(_) => self.intercept(request).transpose()?.unwrap_or_default(),
            EffectRequest::Start { .. } => self.intercept(request).transpose()?.unwrap_or_else(|| {
                fresh::derived_id::<String>("RUN", job.determinants.now, &job.determinants.seed).into()
            }),
            EffectRequest::Project(request) => return ProjectRequest::parse(request).map(|_| Admission::Perform(None)),
            EffectRequest::Http(request) => {
                return self.runs.network.check(&self.scope, &job.grants, request).map(|()| Admission::Perform(None));
            }
            _ => return Ok(Admission::Perform(None)),
        };
        Ok(Admission::Served(result.into()))
    }

    /// Boxed, since a workflow's call is a rehearsal within this one.
    #[expect(refining_impl_trait)]
    fn perform(self: Arc<Self>, job: Job) -> BoxFuture<'static, Result<Performed>> {
        Box::pin(async move { self.result_of(job).await.map(Performed::from) })
    }
}

impl MockedPort {
    async fn result_of(&self, job: Job) -> Result<Value> {
        let request = &job.effect.request;
        let mocked = || self.intercept(request).unwrap_or_else(|| Err(unmocked(request)));
        match request {
            _ if let Some(Dispatch::Script(pin)) = &job.effect.dispatch => {
                let (target, place) = (self.load(pin).await?, (&self.scope, &self.run));
                let call = scripts::call_of(&job.effect, job.determinants, place, &target, Mode::Rehearsal);
                Ok(self.runs.calls.call_patiently(call).await?.output)
            }
            EffectRequest::Tool { name, input }
                if let Ok(Target::Catalog { name, input }) = Target::of(&job, name, input) =>
            {
                let target = self.pick(&name).await?;
                let input = tool_input(target.contract(None)?, input, &self.runs.config.limits)?;
                self.run_child(&job, &Callee::Catalog(target), input, BTreeMap::new()).await
            }
            EffectRequest::Workflow { name, input, variables } => match self.intercept(request) {
                Some(reply) => reply,
                None => {
                    self.run_child(&job, &self.workflow(&name.parse()?).await?, input.clone(), variables.clone()).await
                }
            },
            EffectRequest::Answer(wait) if matches!(wait.subject, Subject::Secret { .. }) => {
                let reply = mocked()?;
                let is_withheld = reply.get("isWithheld").map_or(reply.get("text").is_some(), |given| given == true);
                Ok(json!({"approved": reply["approved"] == true, "isWithheld": is_withheld}))
            }
            EffectRequest::Answer(wait) if !matches!(wait.subject, Subject::AgentTask(_)) => {
                let reply = serde_json::from_value(mocked()?).map_err(Error::internal)?;
                runs::complete(&wait.subject, reply).map(|reply| json!(reply)).map_err(unfit)
            }
            _ => mocked(),
        }
    }

    async fn admit_tool(&self, job: &Job, name: String, mut input: Value) -> Result<Admission> {
        let target = self.pick(&name).await;
        // A case speaks of the arguments that the tool would get: `200`, where the step passed `"200"`.
        if let Some(contract) = target.as_ref().ok().and_then(|target| target.summary.contract(Some(&name))) {
            repair::arguments(&mut input, &contract.input_schema);
        }
        if let Some(reply) = self.intercept(&EffectRequest::Tool { name: name.clone(), input }) {
            return Ok(Admission::Served(reply?.into()));
        }
        let (target, live) = (target?, self.runs.catalog.live(&self.scope).await?);
        match target.workflow_tool() {
            Some(_) => Ok(Admission::Perform(None)),
            None => scripts::admit(job, &target, Handler::Tool(Some(name.parse()?)), Footing::Rehearsal, &live),
        }
    }

    async fn serve_instance(&self, job: &Job, request: &InstanceRequest) -> Result<Value> {
        let (function, instances) = (job.function()?, &self.scene.instances);
        let pin = &function.handler()?.pin;
        match request {
            InstanceRequest::Open { key } => {
                Ok(json!(instances.open(self.runs.calls.sandbox(), &self.scope, &*self.load(pin).await?, key).await?))
            }
            InstanceRequest::Commit { outgoing, .. } => {
                let (key, _) = function.open_instance()?;
                let version = instances.commit(&pin.entry, key, request, &self.runs.config.limits)?;
                outgoing.iter().try_for_each(|outgoing| self.scene.mocks.lock().note(describe_outgoing(outgoing)))?;
                Ok(version)
            }
        }
    }

    /// A script that calls its own tools is tried with those of the revision that is being rehearsed.
    async fn pick(&self, name: &str) -> Result<Arc<Compiled>> {
        let Scene { subject, candidates, .. } = &*self.scene;
        let own = Some(subject).filter(|subject| subject.summary.tool_names().any(|own| own.as_str() == name));
        match own.or(candidates.tools.get(name)) {
            Some(known) => Ok(Arc::clone(known)),
            None => self.runs.calls.pick(&self.scope, name).await,
        }
    }

    async fn workflow(&self, name: &EntryId) -> Result<Callee> {
        let workflows = || self.scene.candidates.workflows.iter();
        let by_id = workflows().find(|candidate| candidate.pin.entry.key() == name.key());
        let by_name =
            || workflows().find(|candidate| candidate.graph().is_ok_and(|graph| key_of(&graph.name) == name.key()));
        Ok(Callee::Catalog(match by_id.or_else(by_name) {
            Some(candidate) => Arc::clone(candidate),
            None => {
                self.runs.catalog.load(&self.scope, &self.runs.catalog.live(&self.scope).await?.workflow(name)?).await?
            }
        }))
    }

    async fn run_child(
        &self,
        job: &Job,
        callee: &Callee,
        input: Text,
        variables: BTreeMap<String, Text>,
    ) -> Result<Value> {
        let config = &self.runs.config;
        let start = ChildCall { parent: &self.run, job, callee, input, variables }.start(&config.limits)?;
        let start = RunStart { run_id: self.run.run_id.clone(), ..start };
        let port = Arc::new(Self { run: start.clone(), ..self.clone() });
        let stepper = Stepper::new(
            &self.runs,
            &self.scope,
            callee.graph()?,
            RunState::started(start, job.determinants.now),
            port,
        );
        let (state, _) = runs::rehearse(stepper, &config.limits).await?;
        state
            .ending
            .ok_or_else(|| Error::internal("a rehearsal stopped before its run ended"))?
            .map(|output| Value::from(&*output))
    }

    fn intercept(&self, request: &EffectRequest) -> Option<Result<Value>> {
        self.scene.mocks.lock().intercept(request)
    }
}

impl Candidates {
    pub(crate) fn add(&mut self, revision: &Arc<Compiled>) {
        self.tools.extend(revision.summary.tool_names().map(|name| (name.clone(), Arc::clone(revision))));
        self.workflows.extend(revision.graph().is_ok().then(|| Arc::clone(revision)));
    }
}
