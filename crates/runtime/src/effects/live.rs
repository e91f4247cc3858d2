//! Effects for real.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_machine::Effect;
use toolwright_model::connector::ConnectorRequest;
use toolwright_model::effect::EffectRequest;
use toolwright_model::journal::{Dispatch, RunStart};
use toolwright_model::{Error, ErrorCode, Limit, Result, Scope, Text};
use toolwright_sandbox::Mode;

use super::children::{Callee, ChildCall};
use super::tools::{Target, denied};
use super::{Admission, EffectPort, Job};
use crate::caller::Caller;
use crate::calls::{Call, Footing};
use crate::catalog::{LiveIndex, tool_input};
use crate::fresh;
use crate::operations::Nature;
use crate::project::{Project, ProjectRequest};
use crate::runs::Runs;

pub(crate) struct LivePort {
    pub runs: Arc<Runs>,
    pub live: Arc<LiveIndex>,
    pub scope: Scope,
    pub run: RunStart,
}

impl EffectPort for LivePort {
    const MODE: Mode = Mode::Live;

    fn is_stored(&self, effect: &Effect) -> bool {
        matches!(effect.request, EffectRequest::Answer(_)) || matches!(effect.dispatch, Some(Dispatch::Child(_)))
    }

    async fn admit(&self, job: &Job) -> Result<Admission> {
        match &job.effect.request {
            EffectRequest::Tool { name, input } => match Target::of(&self.run, job.is_from_model, name, input)? {
                Target::Catalog { name, input } => self.admit_tool(job, &name, input).await,
                Target::Operation(row, _) => Ok(outside(row.nature != Nature::Changes)),
                Target::Connector(request) => self.admit_connector(&request),
            },
            EffectRequest::Ai { .. } => Ok(outside(true)),
            EffectRequest::Connector(request) => self.admit_connector(request),
            EffectRequest::Workflow { name, input, variables } => {
                let name = name.parse()?;
                let callee = match Callee::inline(&self.run, &name) {
                    Some(inline) => inline,
                    None => Callee::Catalog(self.runs.catalog.load(&self.scope, &self.live.workflow(&name)?).await?),
                };
                self.admit_child(job, &callee, input.clone(), variables.clone()).await
            }
            EffectRequest::Storage(request) => {
                self.runs.storage.serve(&self.scope, request, fresh::now()).await.map(Admission::Served)
            }
            EffectRequest::Project(request) => {
                self.project().and(ProjectRequest::parse(request)).map(|request| match request {
                    // Nobody could tell that these had happened, so they need not wait for the disk.
                    ProjectRequest::Snapshot | ProjectRequest::Read { .. } => Admission::Perform(None),
                    ProjectRequest::Write { .. } | ProjectRequest::Remove { .. } => outside(true),
                    ProjectRequest::Run { .. } => outside(false),
                })
            }
            _ => Err(Error::internal("a wait or a function is not performed")),
        }
    }

    async fn perform(self: Arc<Self>, job: Job) -> Result<Value> {
        let Job { effect, prompt, determinants, is_from_model, is_repeat, .. } = job;
        let key = determinants.idempotency_key.clone();
        match (effect.request, effect.dispatch, prompt) {
            (EffectRequest::Tool { name, input }, dispatch, _) => {
                match (Target::of(&self.run, is_from_model, &name, &input)?, dispatch) {
                    (Target::Catalog { input, .. }, Some(Dispatch::Script(pin))) => {
                        let (scope, run) = (&self.scope, Some(&self.run));
                        let target = &*self.runs.catalog.load(scope, &pin).await?;
                        let call = Call { scope, target, input, footing: Footing::Live, run, determinants };
                        Ok(self.runs.calls.call_patiently(call).await?.output)
                    }
                    (Target::Operation(row, input), _) => {
                        let runtime = self
                            .runs
                            .runtime
                            .upgrade()
                            .ok_or_else(|| Error::new(ErrorCode::StorageError, "the runtime has closed"))?;
                        runtime
                            .invoke(&Caller::of_run(self.scope.clone(), self.run.run_id.clone()), row.name, input)
                            .await
                    }
                    (Target::Connector(request), _) => {
                        Ok(self.call_connector(*request, key.as_str()).await?.output.into())
                    }
                    (Target::Catalog { .. }, _) => Err(Error::internal("a tool was called with no revision")),
                }
            }
            (EffectRequest::Ai { .. }, _, Some(prompt)) => {
                Ok(json!(self.model_turn(effect.id, &prompt, key.as_str()).await?))
            }
            (EffectRequest::Connector(request), ..) => Ok(json!(self.call_connector(*request, key.as_str()).await?)),
            (EffectRequest::Project(request), ..) => {
                self.project()?.perform(ProjectRequest::parse(&request)?, is_repeat).await
            }
            _ => Err(Error::internal("a stored effect is not performed")),
        }
    }
}

impl LivePort {
    fn project(&self) -> Result<&Project> {
        self.runs.project.as_ref().ok_or_else(|| {
            Error::not_found("the run was started with a project folder, and has been taken up without one")
                .with_hint("start Toolwright with the same `--project`, and `retry_run`")
        })
    }

    async fn admit_tool(&self, job: &Job, name: &str, input: Value) -> Result<Admission> {
        let target = self.runs.calls.pick(&self.scope, name).await?;
        match target.workflow_tool() {
            Some(contract) => {
                let input = tool_input(contract, input, &self.runs.config.limits)?;
                self.admit_child(job, &Callee::Catalog(target), input, BTreeMap::new()).await
            }
            None => Ok(Admission::Perform(Some(Dispatch::Script(target.pin.clone())))),
        }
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
        callee: &Callee,
        input: Text,
        variables: BTreeMap<String, Text>,
    ) -> Result<Admission> {
        let limits = &self.runs.config.limits;
        let start = ChildCall { parent: &self.run, job, callee, input, variables }.start(limits)?;
        // Depth alone does not bound a workflow that calls itself for each of several items.
        if let Some(parent) = &start.parent {
            limits.check(
                Limit::StepsPerRun,
                self.runs.store.descendants(&parent.root).await? + 1,
                "the number of runs called",
            )?;
        }
        Ok(Admission::Child(Box::new(start)))
    }
}

fn outside(repeatable: bool) -> Admission {
    Admission::Perform(Some(Dispatch::Outside { repeatable }))
}
