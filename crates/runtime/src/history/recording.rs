//! A recorded call or run as a case: its input, its clock and seed, and what the world answered as mocks.

use serde::Deserialize;
use serde_json::{Map, Value};
use toolwright_model::behavior::{BehaviorEvent, InstanceRequest, Opened};
use toolwright_model::bundle::EntryKind;
use toolwright_model::call::{CallStart, Handler};
use toolwright_model::case::{Case, Mock, Setting};
use toolwright_model::effect::{EffectKind, EffectRequest};
use toolwright_model::journal::{Dispatch, Heritage, RunStart};
use toolwright_model::wait::Subject;
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope};
use toolwright_store::CallRecord;
use toolwright_store::instances::{Instance, PageSize};

use super::timeline::{Request, Timeline};
use crate::Runtime;
use crate::calls::repair;
use crate::effects::{describe, describe_outgoing, input_of};

/// A behaviour's call is made again on its instance's events, so it may have had no more than these.
const EARLIER_EVENTS: PageSize = PageSize { rows: 5_000, bytes: 4 << 20 };

/// The fields of a request that say where it goes, and not what it carries.
const ADDRESS: [&str; 9] = ["method", "url", "name", "connector", "operation", "path", "tool", "role", "for"];

pub(super) struct Recording {
    /// It expects nothing yet.
    pub case: Case,
    pub outcome: Outcome,
}

/// All that could be seen of a call.
pub(super) struct Outcome {
    pub result: Result<Value>,
    pub effects: Vec<Value>,
    pub events: Vec<BehaviorEvent>,
}

pub(super) struct Recordings<'a> {
    runtime: &'a Runtime,
    scope: &'a Scope,
    /// The one read last, since one run may have made many of the calls.
    timeline: Option<Timeline>,
}

impl<'a> Recordings<'a> {
    pub(super) fn new(runtime: &'a Runtime, scope: &'a Scope) -> Self {
        Self { runtime, scope, timeline: None }
    }

    /// `CONFLICT` if too little of it was recorded, or too much.
    pub(super) async fn of(&mut self, record: &CallRecord) -> Result<Recording> {
        let summary = &self.runtime.catalog.load(self.scope, &record.pin()).await?.summary;
        let outcome = Outcome { result: record.result(), effects: Vec::new(), events: Vec::new() };
        let case = Case {
            name: record.call_id.to_string(),
            input: record.input.clone(),
            now: Some(record.at),
            ..Case::default()
        };
        let mut recording = Recording { case, outcome };
        let (runtime, scope) = (self.runtime, self.scope);
        let requests: Vec<&Request> = match (&record.circumstances, &record.run_id) {
            (Some(seen), run) => {
                // Only a behaviour has several tools, so any other script may rename its own.
                let handler = if summary.behavior().is_some() { seen.handler.clone() } else { Handler::Tool(None) };
                let call = CallStart { determinants: Some(seen.determinants.clone()), ..CallStart::of(handler) };
                recording.case.setting = Some(Setting::Call(call));
                let Some((run, own)) = run.as_ref().zip(seen.effect).filter(|_| !summary.is_pure()) else {
                    return Ok(recording);
                };
                let found = self
                    .timeline(run)
                    .await?
                    .find(own)
                    .filter(|(step, index)| step.requests[*index].span.end.is_some());
                let (step, _) =
                    found.ok_or_else(|| incomplete(record, "its run has not stored the end of it, or is too large"))?;
                step.requests.iter().filter(|request| request.owner == Some(own)).collect()
            }
            (None, Some(run)) if summary.kind() == EntryKind::Workflow => {
                let Timeline { state, steps, omitted: 0, .. } = self.timeline(run).await? else {
                    return Err(incomplete(record, "its journal is too large"));
                };
                let RunStart { run_id, seed, variables, input, heritage, .. } = state.start.clone();
                let Heritage { has_project, agent_executor, .. } = heritage;
                recording.case.setting = Some(Setting::Run { run_id, seed, variables, has_project, agent_executor });
                recording.case.input = Value::from(&*input);
                if let (Ok(_), Some(Ok(whole))) = (&recording.outcome.result, &state.ending) {
                    recording.outcome.result = Ok(Value::from(&**whole));
                }
                steps.iter().flat_map(|step| &step.requests).filter(|request| request.owner.is_none()).collect()
            }
            _ => return Err(incomplete(record, "only its result was recorded")),
        };
        for request in requests {
            recording.add(runtime, scope, record, request).await?;
        }
        Ok(recording)
    }

    async fn timeline(&mut self, run: &RunId) -> Result<&Timeline> {
        let known = self.timeline.take().filter(|known| known.run == *run && known.state.ending.is_some());
        Ok(self.timeline.insert(match known {
            Some(known) => known,
            None => Timeline::read(&self.runtime.runs, self.scope, run, usize::MAX).await?,
        }))
    }
}

impl Recording {
    async fn add(&mut self, runtime: &Runtime, scope: &Scope, record: &CallRecord, asked: &Request) -> Result<()> {
        let result = asked.span.result();
        let request = match (&asked.request, &asked.dispatch) {
            // A rehearsal really runs these, and needs no approval.
            (EffectRequest::Function(_) | EffectRequest::Timer, _) | (_, Some(Dispatch::Script(_))) => return Ok(()),
            (EffectRequest::Answer(wait), _) if matches!(wait.subject, Subject::Call(_)) => return Ok(()),
            (_, Some(Dispatch::Frame(callee))) if callee.is_pure() => return Ok(()),
            (EffectRequest::Instance(request), _) => {
                return self.add_of_instance(runtime, scope, record, request, result).await;
            }
            // As a rehearsal sees it: under the tool's own name, with its arguments mended.
            (EffectRequest::Tool { .. }, Some(Dispatch::Frame(callee)))
                if let Handler::Tool(Some(name)) = &callee.handler =>
            {
                let (tool, mut input) = (runtime.catalog.load(scope, &callee.pin).await?, input_of(&asked.request));
                repair::arguments(&mut input, &tool.contract(Some(name.as_str()))?.input_schema);
                EffectRequest::Tool { name: name.to_string(), input }
            }
            (request, _) => request.clone(),
        };
        let (kind, described) = (EffectKind::from(&request), describe(&request));
        if let Some(result) = result {
            let address =
                ADDRESS.iter().filter_map(|key| Some((key.to_string(), described["request"].get(key)?.clone())));
            let target = Some(Map::from_iter(address).into());
            self.case
                .mocks
                .push(Mock { target, ..Mock::new(kind, Some(described["request"].clone()), result.clone()) });
        }
        let is_read = kind == EffectKind::ReadModel || (kind == EffectKind::Storage && !request.is_an_act());
        self.outcome.effects.extend((!is_read).then_some(described));
        Ok(())
    }

    async fn add_of_instance(
        &mut self,
        runtime: &Runtime,
        scope: &Scope,
        record: &CallRecord,
        request: &InstanceRequest,
        result: Option<&Result<Value>>,
    ) -> Result<()> {
        let Some(Ok(result)) = result else { return Ok(()) };
        match request {
            InstanceRequest::Open { key } => {
                let Ok(Opened::Held { version: version @ 1.., .. }) = Opened::deserialize(result) else {
                    return Ok(());
                };
                let size = PageSize { rows: EARLIER_EVENTS.rows.min(version as usize), ..EARLIER_EVENTS };
                let rows =
                    runtime.store.instance_events(Instance { scope, entry: &record.entry, key }, 0, size).await?.rows;
                if rows.len() as u64 != version {
                    return Err(incomplete(record, "its instance had too many events"));
                }
                self.case.given = rows.into_iter().map(|row| row.event).collect();
            }
            InstanceRequest::Commit { events, outgoing, .. } => {
                self.outcome.events.clone_from(events);
                self.outcome.effects.extend(outgoing.iter().map(describe_outgoing));
            }
        }
        Ok(())
    }
}

fn incomplete(record: &CallRecord, why: &str) -> Error {
    Error::new(ErrorCode::Conflict, format!("{} cannot be made again, since {why}", record.call_id))
}
