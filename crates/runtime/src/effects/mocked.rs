//! Effects for cases and dry runs. A mock answers if there is one. Otherwise a script or another workflow really
//! runs, since those touch nothing, and anything else is `UNMOCKED_EFFECT`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use toolwright_machine::{Effect, RunState};
use toolwright_model::case::Mock;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::{EffectKind, EffectRequest};
use toolwright_model::journal::RunStart;
use toolwright_model::wait::Subject;
use toolwright_model::{EntryId, Error, ErrorCode, Limit, Result, Scope, Text, ToolName, json};
use toolwright_sandbox::Mode;

use super::children::{Callee, ChildCall};
use super::tools::Target;
use super::{Admission, EffectPort, Job, Served};
use crate::calls::{Call, Footing, repair};
use crate::cases::compare::is_subset;
use crate::catalog::{Compiled, tool_input};
use crate::project::ProjectRequest;
use crate::runs::{self, Runs, Stepper};
use crate::storage::Scratch;

/// Revisions that are not in the catalog, but stand in for the live ones.
#[derive(Default)]
pub(crate) struct Candidates {
    tools: HashMap<ToolName, Arc<Compiled>>,
    workflows: Vec<Arc<Compiled>>,
}

/// What a rehearsal's runs share.
#[derive(Default)]
pub(crate) struct Script {
    pub unused_mocks: Vec<Mock>,
    /// Each request so far, as `{kind, request}`.
    pub requests: Vec<Value>,
    pub request_bytes: usize,
    pub storage: Scratch,
}

#[derive(Clone)]
pub(crate) struct MockedPort {
    pub runs: Arc<Runs>,
    pub candidates: Arc<Candidates>,
    pub script: Arc<Mutex<Script>>,
    pub scope: Scope,
    pub run: RunStart,
}

impl EffectPort for MockedPort {
    const MODE: Mode = Mode::Rehearsal;

    fn is_stored(&self, _: &Effect) -> bool {
        false
    }

    async fn admit(&self, job: &Job) -> Result<Admission> {
        match &job.effect.request {
            storage @ EffectRequest::Storage(request) => {
                if request["operation"] == "commit" {
                    self.intercept(storage).transpose()?;
                }
                let result =
                    self.script.lock().storage.serve(request, job.determinants.now, &self.runs.config.limits)?;
                Ok(Admission::Served(Served { result, writes: None }))
            }
            EffectRequest::Project(request) => ProjectRequest::parse(request).map(|_| Admission::Perform(None)),
            _ => Ok(Admission::Perform(None)),
        }
    }

    /// Boxed, since a workflow's call is a rehearsal within this one.
    #[expect(refining_impl_trait)]
    fn perform(self: Arc<Self>, job: Job) -> BoxFuture<'static, Result<Value>> {
        Box::pin(async move {
            match &job.effect.request {
                EffectRequest::Tool { name, input } => self.call_tool(&job, name, input).await,
                request @ EffectRequest::Workflow { name, input, variables } => match self.intercept(request) {
                    Some(reply) => reply,
                    None => {
                        self.run_child(&job, &self.workflow(&name.parse()?).await?, input.clone(), variables.clone())
                            .await
                    }
                },
                request @ EffectRequest::Answer(wait) if matches!(wait.subject, Subject::Secret { .. }) => {
                    let reply = self.intercept(request).unwrap_or_else(|| Err(unmocked(request)))?;
                    Ok(json!({"approved": reply["approved"] == true, "isWithheld": reply.get("text").is_some()}))
                }
                request @ EffectRequest::Answer(wait) => {
                    let reply = self.intercept(request).unwrap_or_else(|| Err(unmocked(request)))?;
                    let reply = serde_json::from_value(reply).map_err(Error::internal)?;
                    runs::complete(&wait.subject, reply).map(|reply| json!(reply)).map_err(unfit)
                }
                request => self.intercept(request).unwrap_or_else(|| Err(unmocked(request))),
            }
        })
    }
}

impl MockedPort {
    async fn call_tool(&self, job: &Job, name: &str, input: &Value) -> Result<Value> {
        let Ok(Target::Catalog { name, input }) = Target::of(&self.run, job.is_from_model, name, input) else {
            return self.intercept(&job.effect.request).unwrap_or_else(|| Err(unmocked(&job.effect.request)));
        };
        let target = match self.candidates.tools.get(name.as_str()) {
            Some(candidate) => Ok(Arc::clone(candidate)),
            None => self.runs.calls.pick(&self.scope, &name).await,
        };
        // A case speaks of the arguments that the tool would get: `200`, where the step passed `"200"`.
        let mut repaired = input.clone();
        if let Some(contract) = target.as_ref().ok().and_then(|target| target.summary.contract(Some(&name))) {
            repair::arguments(&mut repaired, &contract.input_schema);
        }
        if let Some(reply) = self.intercept(&EffectRequest::Tool { name, input: repaired }) {
            return reply;
        }
        let target = target?;
        if let Some(contract) = target.workflow_tool() {
            let input = tool_input(contract, input, &self.runs.config.limits)?;
            return self.run_child(job, &Callee::Catalog(target), input, BTreeMap::new()).await;
        }
        let (scope, run, determinants) = (&self.scope, Some(&self.run), job.determinants.clone());
        let call = Call { scope, target: &target, input, footing: Footing::Rehearsal, run, determinants };
        Ok(self.runs.calls.call_patiently(call).await?.output)
    }

    async fn workflow(&self, name: &EntryId) -> Result<Callee> {
        let workflows = || self.candidates.workflows.iter();
        let by_id = workflows().find(|candidate| candidate.pin.entry.key() == name.key());
        let by_name = || {
            workflows().find(|candidate| candidate.graph().is_ok_and(|graph| graph.name.to_lowercase() == name.key()))
        };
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

    /// Notes the request, and gives the reply of the first unused mock that matches it.
    fn intercept(&self, request: &EffectRequest) -> Option<Result<Value>> {
        let (kind, mut described) = (EffectKind::from(request), json!(request));
        if let EffectRequest::Connector(request) = request {
            described["request"]["connector"] = request.connector.to_lowercase().into();
        }
        let Script { unused_mocks: mocks, requests, request_bytes, .. } = &mut *self.script.lock();
        *request_bytes += json::encoded_length(&described);
        if let Err(error) = self.runs.config.limits.check(Limit::VariablesMb, *request_bytes, "the list of effects") {
            return Some(Err(error));
        }
        let matches =
            |mock: &Mock| mock.kind == kind && mock.request.iter().all(|part| is_subset(part, &described["request"]));
        let found = mocks.iter().position(matches);
        requests.push(described);
        found.map(|index| if mocks[index].repeats { mocks[index].reply.clone() } else { mocks.remove(index).reply })
    }
}

impl FromIterator<Arc<Compiled>> for Candidates {
    fn from_iter<I: IntoIterator<Item = Arc<Compiled>>>(revisions: I) -> Self {
        let mut candidates = Self::default();
        for revision in revisions {
            candidates.tools.extend(revision.summary.tool_names().map(|name| (name.clone(), Arc::clone(&revision))));
            candidates.workflows.extend(revision.graph().is_ok().then_some(revision));
        }
        candidates
    }
}

fn unfit(error: Error) -> Error {
    Error::new(ErrorCode::UnmockedEffect, format!("the next mock in `answers` does not fit what was asked: {error}"))
        .with_suggestion(error.hint)
}

fn unmocked(request: &EffectRequest) -> Error {
    let (what, mock) = match request {
        EffectRequest::Ai { role, .. } => {
            (format!("a turn of the model in the role `{role}`"), r#"ai: ["its reply"]"#.into())
        }
        EffectRequest::Connector(call) => (
            format!("a call of the connector `{}`", call.connector),
            format!(r#"connectors: {{ {}: "its reply" }}"#, json!(call.connector)),
        ),
        EffectRequest::Answer(wait) => {
            let (prompt, answer) = match &wait.subject {
                Subject::Approval { .. } | Subject::Confirmation => (&wait.prompt, "{ isConfirmed: true }".into()),
                Subject::Questions { questions } => {
                    let answers = questions.iter().map(|asked| json!({"questionId": asked.id, "answer": "the answer"}));
                    (
                        questions.first().map_or(&wait.prompt, |first| &first.question),
                        Value::from_iter(answers).to_string(),
                    )
                }
                _ => (&wait.prompt, r#""the answer""#.into()),
            };
            (format!("the wait {:?}", excerpt(prompt)), format!("answers: [{answer}]"))
        }
        EffectRequest::Tool { name, .. } => {
            (format!("a call of `{name}`"), format!("tools: {{ {}: its result }}", json!(name)))
        }
        EffectRequest::Project(request) => {
            let (operation, result) = (
                json::to_text(&request["operation"]),
                match request["operation"].as_str() {
                    Some("snapshot") => "{}",
                    Some("read") => "its text",
                    Some("run") => r#"{ exitCode: 0, stdout: "", stderr: "", timedOut: false, truncated: false }"#,
                    _ => "null",
                },
            );
            let mock =
                format!("effects: [{{ kind: project, request: {{ operation: {operation} }}, result: {result} }}]");
            (format!("`project.{operation}`"), mock)
        }
        _ => {
            return Error::internal("that needs no mock");
        }
    };
    Error::new(ErrorCode::UnmockedEffect, format!("no mock is left for {what}"))
        .with_hint(format!("add `mocks: {{ {mock} }}`"))
}
