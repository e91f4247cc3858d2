//! Effects for real.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_machine::Effect;
use toolwright_model::behavior::InstanceRequest;
use toolwright_model::call::Handler;
use toolwright_model::connector::ConnectorRequest;
use toolwright_model::effect::{EffectRequest, Pin};
use toolwright_model::journal::{Dispatch, Fallback, RunStart};
use toolwright_model::{Error, ErrorCode, Limit, Result, Scope, Text};
use toolwright_sandbox::Mode;
use toolwright_store::TrialKind;

use super::children::{Callee, ChildCall};
use super::tools::{Target, denied};
use super::{Admission, EffectPort, Job, Performed, Served, scripts};
use crate::caller::Caller;
use crate::calls::Footing;
use crate::catalog::{Compiled, LiveIndex, Route};
use crate::network::Permit;
use crate::operations::Nature;
use crate::project::{Project, ProjectRequest};
use crate::quotas::Quota;
use crate::runs::Runs;
use crate::storage::Backlog;
use crate::{fresh, telemetry};

pub(crate) struct LivePort {
    pub runs: Arc<Runs>,
    pub live: Arc<LiveIndex>,
    pub scope: Scope,
    pub run: RunStart,
    pub backlog: Backlog,
}

impl EffectPort for LivePort {
    const MODE: Mode = Mode::Live;

    fn is_stored(&self, effect: &Effect) -> bool {
        matches!(effect.request, EffectRequest::Answer(_)) || matches!(effect.dispatch, Some(Dispatch::Child(_)))
    }

    async fn load(&self, pin: &Pin) -> Result<Arc<Compiled>> {
        self.runs.catalog.load(&self.scope, pin).await
    }

    async fn admit(&self, job: &Job) -> Result<Admission> {
        match &job.effect.request {
            EffectRequest::Tool { name, input } => match Target::of(job, name, input)? {
                Target::Catalog { name, .. } => self.admit_tool(job, &name).await,
                Target::Operation(row, _) => Ok(outside(row.nature != Nature::Changes)),
                Target::Connector(request) => self.admit_connector(&request),
            },
            EffectRequest::Call { .. } => self.admit_own_call(job).await,
            EffectRequest::Http(request) => {
                self.runs.network.check(&self.scope, &job.grants, request)?;
                let is_declared = job.function()?.script.as_ref().is_some_and(|script| script.is_idempotent);
                Ok(outside(request.is_idempotent() || is_declared))
            }
            EffectRequest::ReadModel(request) => {
                Ok(Admission::Served(self.runs.behaviors.read(&self.scope, request).await?.into()))
            }
            EffectRequest::Publish(event) => {
                let sender = job.called_by.as_ref().map_or(&self.run.flow_name, |by| &by.entry);
                let writes =
                    self.runs.behaviors.publish(&self.scope, &self.live, sender, &self.run, event, fresh::now())?;
                Ok(Admission::Served(Served { result: Value::Null, writes }))
            }
            EffectRequest::Instance(request) => match &**request {
                InstanceRequest::Open { .. } => Ok(Admission::Perform(None)),
                InstanceRequest::Commit { .. } => self.commit_to_instance(job, request).await,
            },
            EffectRequest::Function(_) => Ok(Admission::Perform(Some(Dispatch::Package))),
            EffectRequest::Ai { .. } => {
                self.runs.calls.quotas.check_daily(&self.scope, Quota::TokensPerDay).await.map(|()| outside(true))
            }
            EffectRequest::Start { .. } => Ok(outside(true)),
            EffectRequest::Connector(request) => self.admit_connector(request),
            EffectRequest::Workflow { name, input, variables } => {
                let name = name.parse()?;
                let (callee, fallback) = match Callee::inline(&self.run, &name) {
                    Some(inline) => (inline, None),
                    None => callee_of(&self.runs.catalog.route(&self.scope, &self.live.workflow(&name)?).await?),
                };
                self.admit_child(job, (callee, fallback), input.clone(), variables.clone()).await
            }
            EffectRequest::Storage(request) => {
                let served = self.runs.storage.serve(&self.scope, request, fresh::now(), &self.backlog).await?;
                Ok(served.map_or(Admission::AfterFlush, Admission::Served))
            }
            EffectRequest::Project(request) => {
                self.project().and(ProjectRequest::parse(request)).map(|request| match request {
                    // Nobody could tell that these had happened, so they need not wait for the disk.
                    ProjectRequest::Snapshot | ProjectRequest::Read { .. } => Admission::Perform(None),
                    ProjectRequest::Write { .. } | ProjectRequest::Remove { .. } => outside(true),
                    ProjectRequest::Run { .. } => outside(false),
                })
            }
            EffectRequest::Answer(_) | EffectRequest::Timer => Err(Error::internal("a wait is not performed")),
        }
    }

    async fn perform(self: Arc<Self>, job: Job) -> Result<Performed> {
        let (effect, key) = (&job.effect, job.determinants.idempotency_key.as_str());
        let result = match (&effect.request, &effect.dispatch, &job.prompt) {
            (_, Some(Dispatch::Script(pin)), _) => {
                let (target, place) = (self.load(pin).await?, (&self.scope, &self.run));
                let call = scripts::call_of(effect, job.determinants, place, &target, Mode::Live);
                self.runs.calls.call_patiently(call).await?.output
            }
            (EffectRequest::Tool { name, input }, ..) => match Target::of(&job, name, input)? {
                Target::Operation(row, input) => {
                    let closed = || Error::new(ErrorCode::StorageError, "the runtime has closed");
                    let caller = Caller::of_run(self.scope.clone(), &self.run).for_span(telemetry::current_span());
                    self.runs.runtime.upgrade().ok_or_else(closed)?.invoke(&caller, row.name, input).await?
                }
                Target::Connector(request) => self.call_connector(*request, key).await?.output.into(),
                Target::Catalog { .. } => return Err(Error::internal("a tool was called with no revision")),
            },
            (EffectRequest::Ai { .. }, _, Some(prompt)) => json!(self.model_turn(effect.id, prompt, key).await?),
            #[cfg(test)]
            (EffectRequest::Connector(request), ..) if let Some(world) = crate::simulation::World::current() => {
                json!(world.receive(&self.run.run_id, effect.id, key, request).await)
            }
            (EffectRequest::Connector(request), ..) => json!(self.call_connector((**request).clone(), key).await?),
            (EffectRequest::Project(request), ..) => {
                self.project()?.perform(ProjectRequest::parse(request)?, job.is_repeat).await?
            }
            (EffectRequest::Http(request), Some(Dispatch::Outside { repeatable }), _) => {
                let (scope, seed) = (&self.scope, &job.function()?.seed);
                let permit = Permit { scope, grants: &job.grants, seed, idempotency_key: key };
                json!(self.runs.network.fetch(permit, request, *repeatable).await?)
            }
            (EffectRequest::Start { name, input }, ..) => json!(self.start_run(&job, name, input.clone()).await?),
            (EffectRequest::Instance(request), ..) if let InstanceRequest::Open { key } = &**request => {
                return self.open_instance(&job, key).await;
            }
            _ => return Err(Error::internal("a stored effect is not performed")),
        };
        Ok(result.into())
    }
}

impl LivePort {
    fn project(&self) -> Result<&Project> {
        self.runs.project.as_ref().ok_or_else(|| {
            Error::not_found("the run was started with a project folder, and has been taken up without one")
                .with_hint("start Toolwright with the same `--project`, and `retry_run`")
        })
    }

    async fn admit_tool(&self, job: &Job, name: &str) -> Result<Admission> {
        let (pin, is_first_try) = (self.live.tool(name)?, !job.effect.is_restarted);
        let canary = self.live.draw_canary(&pin.entry).filter(|_| is_first_try);
        let route = self.runs.catalog.route_to(&self.scope, &pin, canary).await?;
        if is_first_try && route.target.workflow_tool().is_none() {
            self.runs.calls.quotas.admit_call(&self.scope).await?;
        }
        self.admit_call(job, route, Handler::Tool(Some(name.parse()?)), Footing::Live).await
    }

    /// A draft is called as it was asked for, and so is a canary at first. Otherwise it goes to whatever is live by then.
    async fn admit_own_call(&self, job: &Job) -> Result<Admission> {
        let RunStart { flow_name, revision, released, call, .. } = &self.run;
        let handler = call.as_ref().ok_or_else(|| Error::internal("the run is not a call"))?.handler.clone();
        let retired = || Error::not_found(format!("`{flow_name}` is no longer live"));
        let pin = match &handler {
            _ if !released => {
                return self.admit_call(job, self.load(&self.run.pin()).await?.into(), handler, Footing::Draft).await;
            }
            Handler::Tool(Some(name)) => self.live.tool(name.as_str())?,
            _ => self.live.pin(flow_name).ok_or_else(retired)?,
        };
        let is_drawn = self.live.trial(flow_name, TrialKind::Canary).is_some_and(|canary| canary.revision == *revision);
        let canary = (is_drawn && !job.effect.is_restarted).then(|| self.run.pin());
        self.admit_call(job, self.runs.catalog.route_to(&self.scope, &pin, canary).await?, handler, Footing::Live).await
    }

    async fn admit_call(&self, job: &Job, route: Route, handler: Handler, footing: Footing) -> Result<Admission> {
        if route.target.workflow_tool().is_none() {
            let footing = if route.fallback.is_some() { Footing::Canary } else { footing };
            return scripts::admit(job, &route.target, handler, footing, &self.live);
        }
        let (route, input) = route.with_tool_input(scripts::input_of(&job.effect.request), &self.runs.config.limits)?;
        self.admit_child(job, callee_of(&route), input, BTreeMap::new()).await
    }

    fn admit_connector(&self, request: &ConnectorRequest) -> Result<Admission> {
        self.runs.connectors.check_exists(&request.connector)?;
        if !self.run.grants.allows_connector(&request.connector) {
            return Err(denied(&format!(
                "the connector `{}`",
                toolwright_model::diagnostic::excerpt(&request.connector)
            )));
        }
        Ok(outside(self.runs.connectors.is_repeatable(request)))
    }

    async fn admit_child(
        &self,
        job: &Job,
        (callee, fallback): (Callee, Option<Fallback>),
        input: Text,
        variables: BTreeMap<String, Text>,
    ) -> Result<Admission> {
        let limits = &self.runs.config.limits;
        let start = ChildCall { parent: &self.run, job, callee: &callee, input, variables }.start(limits)?;
        // Depth alone does not bound a workflow that calls itself for each of several items.
        if let Some(parent) = &start.parent {
            limits.check(
                Limit::StepsPerRun,
                self.runs.store.descendants(&parent.root).await? + 1,
                "the number of runs called",
            )?;
        }
        self.runs.calls.quotas.count(&self.scope, Quota::RunsPerMinute).await?;
        Ok(Admission::Child(Box::new(RunStart { fallback, ..start })))
    }
}

fn callee_of(route: &Route) -> (Callee, Option<Fallback>) {
    (Callee::Catalog(Arc::clone(&route.target)), route.run_fallback())
}

fn outside(repeatable: bool) -> Admission {
    Admission::Perform(Some(Dispatch::Outside { repeatable }))
}
