//! Follows a run: reads its journal as it grows, and tells it as [`RunEvent`]s.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::broadcast;
use toolwright_machine::{Machine, RunState};
use toolwright_model::conversation::{Delta, ModelReply};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::{Function, SliceRecord};
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Event, Outcome, Record, RunStart, VisitId};
use toolwright_model::wait::{Reply, Subject};
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope};

use super::watchers::{Watch, Written};
use super::{PendingAction, RunEvent, RunEventKind, RunView, Runs, no_such_run};
use crate::caller::Caller;
use crate::fresh;

const PAGE: u32 = 64;

pub struct Follower {
    runs: Arc<Runs>,
    caller: Caller,
    run: RunId,
    watch: Watch,
    deltas: broadcast::Receiver<Written>,
    graph: Arc<Graph>,
    state: RunState,
    /// Of the next record to read, and of the first to tell.
    position: u64,
    tell_from: u64,
    is_behind: bool,
    /// How many bytes of each reply in progress have been told.
    told: HashMap<EffectId, usize>,
    ready: VecDeque<RunEvent>,
}

impl Follower {
    /// From the start, or from just after the event that had the position `after`.
    pub(crate) async fn new(runs: Arc<Runs>, caller: Caller, run: RunId, after: Option<u64>) -> Result<Self> {
        let watch = runs.watchers.watch(&caller.scope, &run);
        let deltas = watch.deltas();
        let state = runs.beginning(&caller.scope, &run).await?;
        let (graph, tell_from) =
            (runs.graph(&caller.scope, &state.start).await?, after.map_or(0, |after| after.saturating_add(1)));
        let (told, ready) = Default::default();
        Ok(Self {
            runs,
            caller,
            run,
            watch,
            deltas,
            graph,
            state,
            position: 0,
            tell_from,
            is_behind: true,
            told,
            ready,
        })
    }

    /// None after the run's last event. `UNAVAILABLE` if the server is closing. It is safe to drop.
    pub async fn next(&mut self) -> Result<Option<RunEvent>> {
        loop {
            let stored = self.next_stored().await?;
            if stored.is_some() || self.has_ended() {
                return Ok(stored);
            }
            // A flush comes before any text that follows from it, so it is looked at first.
            tokio::select! {
                biased;
                _ = self.watch.news.changed() => self.is_behind = true,
                written = self.deltas.recv() => self.ready.extend(written.ok().and_then(|written| tell_delta(&mut self.told, written))),
                () = self.runs.parked.cancelled() => return Err(Error::new(ErrorCode::Unavailable, "the server is shutting down")),
            }
        }
    }

    /// As [`Self::next`], but None where that would wait.
    pub async fn next_stored(&mut self) -> Result<Option<RunEvent>> {
        while self.ready.is_empty() && self.is_behind {
            self.read_page().await?;
        }
        Ok(self.ready.pop_front())
    }

    /// A retried run's journal has the ending of the run before it in the middle.
    fn has_ended(&self) -> bool {
        self.state.ending.is_some() && self.state.start.run_id == self.run
    }

    async fn read_page(&mut self) -> Result<()> {
        let records = self.runs.store.records(&self.caller.scope, &self.run, self.position, PAGE).await?;
        // Read before any record is folded, so that dropping this future loses none.
        let mut next_graph = None;
        if let Some(fallback) = &self.state.start.fallback {
            let start = RunStart { revision: fallback.revision, ..self.state.start.clone() };
            next_graph = Some(self.runs.graph(&self.caller.scope, &start).await?);
        }
        self.is_behind = records.len() == PAGE as usize;
        for record in records {
            if let Some(graph) = next_graph.take_if(|_| matches!(record.event, Event::FellBack { .. })) {
                self.graph = graph;
            }
            let kinds = self.fold(&record);
            if self.position >= self.tell_from && self.state.start.run_id == self.run {
                let last = kinds.len();
                let stamp = |(kind, number)| RunEvent {
                    position: (number == last).then_some(self.position),
                    at: record.at,
                    kind,
                };
                self.ready.extend(kinds.into_iter().zip(1..).map(stamp));
            }
            self.position += 1;
        }
        Ok(())
    }

    /// What ends is described from the state before the record, and what begins from the state after it.
    fn fold(&mut self, record: &Record) -> Vec<RunEventKind> {
        let known_waits =
            matches!(record.event, Event::ChildReported { .. }).then(|| self.state.open_waits()).unwrap_or_default();
        let mut kinds = match &record.event {
            Event::EffectSettled { effect, result } => self.effect_finished(*effect, result).unwrap_or_default(),
            Event::FunctionRan { effect, slice: SliceRecord { result: Some(result), .. } } => {
                self.effect_finished(*effect, result).unwrap_or_default()
            }
            Event::StepFinished { visit, outcome } => self.step_finished(*visit, outcome).into_iter().collect(),
            _ => Vec::new(),
        };
        self.state.fold(record);
        let state = &self.state;
        self.told.retain(|effect, _| state.outstanding(*effect).is_some());
        let run_started = || RunEventKind::RunStarted {
            run_id: self.run.clone(),
            flow_name: state.start.flow_name.clone(),
            revision: state.start.revision,
        };
        match &record.event {
            Event::RunStarted(_) => kinds.push(run_started()),
            Event::FellBack { .. } => kinds.push(RunEventKind::FellBack { revision: state.start.revision }),
            Event::RunRetried { .. } => kinds.extend(
                [run_started()].into_iter().chain(state.current_step().and_then(|visit| self.step_started(visit))),
            ),
            Event::StepStarted { visit, .. }
            | Event::SubStepStarted { visit, .. }
            | Event::StepRetried { visit, .. } => {
                kinds.extend(self.step_started(*visit));
            }
            Event::EffectRequested { effect, request, .. } => kinds.extend(self.effect_started(*effect, request)),
            Event::FunctionRan { effect, slice } => {
                // Its calls are the last that were made under its effect.
                let calls = state.host_calls_of(*effect);
                let new = calls[calls.len().saturating_sub(slice.asked.calls.len())..].to_vec();
                kinds.extend(new.into_iter().filter_map(|call| self.effect_started(call.id, &call.request)));
            }
            Event::ChildReported { report, .. } => {
                let new = report.waits.iter().filter(|wait| !known_waits.contains(wait));
                kinds.extend(new.cloned().filter_map(PendingAction::of).map(|action| RunEventKind::Waiting { action }));
            }
            Event::SignalHeld(held) => {
                kinds.push(RunEventKind::SignalHeld {
                    step: held.step.clone(),
                    signal_name: held.name.clone(),
                    payload: held.reply.text.clone(),
                });
            }
            Event::RunCompleted { .. } | Event::RunFailed { .. } => {
                kinds.push(RunEventKind::RunEnded { run: Box::new(RunView::of(state).shown_to(&self.caller)) });
            }
            _ => {}
        }
        kinds
    }

    fn step_started(&self, id: VisitId) -> Option<RunEventKind> {
        let (state, config) = (&self.state, &self.runs.config);
        let machine = Machine { graph: &self.graph, limits: &config.limits, vars: config.vars(&self.caller.scope) };
        let visit = state.visit(id).filter(|visit| visit.is_main())?;
        let stage = state.cursor().filter(|_| machine.graph_of(state).package.is_some());
        Some(RunEventKind::StepStarted {
            stage: stage.map(|cursor| cursor.stage_name.clone()),
            step: visit.name.clone(),
            step_type: machine.action_of(state, visit).kind().into(),
            role: machine.role_of(state, visit).map(String::from),
            parent: visit.parent.and_then(|parent| Some(state.visit(parent)?.name.clone())),
            attempt: visit.attempt,
            input: visit.input.clone(),
        })
    }

    fn step_finished(&self, id: VisitId, outcome: &Outcome) -> Option<RunEventKind> {
        let (visit, outcome) = (self.state.visit(id).filter(|visit| visit.is_main())?, outcome.clone());
        Some(RunEventKind::StepFinished {
            step: visit.name.clone(),
            output: outcome.output.unwrap_or_else(|| visit.input.clone()),
            error: outcome.error.map(|error| self.caller.shown(error)),
            branch_key: outcome.branch_key,
            next_step_id: outcome.next_step_id,
            assigned_variable: outcome.assigned_variable,
            annotations: outcome.annotations,
        })
    }

    fn effect_started(&mut self, effect: EffectId, request: &EffectRequest) -> Option<RunEventKind> {
        let (id, step) = (effect.to_string(), self.state.visit(effect.visit)?.name.clone());
        match request {
            EffectRequest::Ai { role, .. } => {
                self.told.insert(effect, 0);
                Some(RunEventKind::ModelStarted { id, step, role: role.clone() })
            }
            EffectRequest::Tool { name, input } => {
                Some(RunEventKind::ToolStarted { id, step, tool: name.clone(), input: input.clone() })
            }
            EffectRequest::Function(Function::Tool { export, input }) => {
                let tool = self.graph.package.as_ref()?.tools.get(export)?.id.clone();
                Some(RunEventKind::ToolStarted { id, step, tool, input: input.clone() })
            }
            EffectRequest::Answer(_) => {
                let wait = self
                    .state
                    .open_waits()
                    .into_iter()
                    .find(|wait| wait.effect == effect && wait.run_id == self.run)?;
                Some(RunEventKind::Waiting { action: PendingAction::of(wait)? })
            }
            _ => None,
        }
    }

    fn effect_finished(&self, effect: EffectId, result: &Result<Value>) -> Option<Vec<RunEventKind>> {
        let (id, step) = (effect.to_string(), self.state.visit(effect.visit)?.name.clone());
        let (output, error) = (result.as_ref().ok(), result.clone().err().map(|error| self.caller.shown(error)));
        Some(match &self.state.effect(effect)?.request {
            EffectRequest::Ai { .. } => {
                let reply = output.and_then(|reply| ModelReply::deserialize(reply).ok()).unwrap_or_default();
                let untold = reply.text.get(self.told.get(&effect).copied()?..).filter(|rest| !rest.is_empty());
                let rest = untold.map(|text| RunEventKind::TextDelta { id: id.clone(), text: text.into() });
                rest.into_iter().chain([RunEventKind::ModelFinished { id, step, usage: reply.usage, error }]).collect()
            }
            EffectRequest::Tool { .. } | EffectRequest::Function(Function::Tool { .. }) => {
                vec![RunEventKind::ToolFinished { id, step, output: output.cloned(), error }]
            }
            EffectRequest::Answer(wait) if !matches!(wait.subject, Subject::AgentTask(_)) => {
                let Reply { by, approved, .. } = Reply::deserialize(output?).ok()?;
                vec![RunEventKind::Answered { step, by, approved }]
            }
            _ => Vec::new(),
        })
    }
}

impl Runs {
    /// A run's state after its first record.
    pub(crate) async fn beginning(&self, scope: &Scope, run: &RunId) -> Result<RunState> {
        let first = self.store.records(scope, run, 0, 1).await?;
        if first.is_empty() { Err(no_such_run(run)) } else { RunState::restore(None, first) }
    }
}

/// Text that does not go on from what has been told is dropped. It comes with the reply, once that is whole.
fn tell_delta(told: &mut HashMap<EffectId, usize>, Written { effect, offset, delta }: Written) -> Option<RunEvent> {
    let (id, told) = (effect.to_string(), told.get_mut(&effect)?);
    let kind = match delta {
        Delta::Reasoning(text) => RunEventKind::ReasoningDelta { id, text },
        Delta::Text(_) if offset != *told => return None,
        Delta::Text(text) => {
            *told += text.len();
            RunEventKind::TextDelta { id, text }
        }
    };
    Some(RunEvent { position: None, at: fresh::now(), kind })
}
