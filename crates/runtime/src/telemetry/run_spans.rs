//! A run's spans, read off its state as its events are folded.
//!
//! Their ids are hashes of what the journal calls things. So a span that began in one process can end in another, days
//! later, and nothing has to be stored for it.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use opentelemetry::trace::SpanKind;
use opentelemetry_sdk::trace::SpanData;
use serde_json::Value;
use sha2::{Digest, Sha256};
use toolwright_machine::{Effect, Machine, RunState, Visit};
use toolwright_model::call::Handler;
use toolwright_model::effect::{EffectId, EffectKind, EffectRequest};
use toolwright_model::graph::Action;
use toolwright_model::journal::{Event, Record, RunStart, VisitId};
use toolwright_model::{Error, RunId, Scope, Timestamp, TraceParent};

use super::traces::{Span, Traces};
use crate::models::Models;

pub(crate) struct RunSpans<'a> {
    traces: &'a Traces,
    models: &'a Models,
    scope: &'a Scope,
    run: TraceParent,
    open: HashMap<Key, Span>,
    /// They wait here until their events are on disk.
    ended: Vec<SpanData>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Run,
    /// With its attempt.
    Step(VisitId, u32),
    Effect(EffectId),
}

impl<'a> RunSpans<'a> {
    pub(crate) fn new(
        traces: &'a Traces,
        models: &'a Models,
        scope: &'a Scope,
        machine: &Machine<'_>,
        state: &RunState,
    ) -> Self {
        let start = &state.start;
        let root = start.parent.as_ref().map_or(&start.run_id, |parent| &parent.root);
        let run = traces.enter(start.heritage.trace_parent, digest(root, "trace"), Key::Run.id(start));
        let mut spans = Self { traces, models, scope, run, open: HashMap::new(), ended: Vec::new() };
        spans.open_new(machine, state);
        spans
    }

    /// The span that the requests of an effect are sent for.
    pub(crate) fn of_effect(&self, state: &RunState, effect: &Effect) -> TraceParent {
        TraceParent { span: key_of(state, effect).id(&state.start), ..self.run }
    }

    /// `state` has had `record` folded into it.
    pub(crate) fn note(&mut self, machine: &Machine<'_>, state: &RunState, Record { at, event }: &Record) {
        if let Event::EffectDispatched { effect, .. } = event {
            // It is opened again, now that it has a name.
            self.open.remove(&Key::Effect(*effect));
        }
        let current = self.open_new(machine, state);
        for (key, span) in self.open.extract_if(|key, _| !current.contains(key)) {
            self.ended.push(end(span, key, state, event, *at));
        }
    }

    pub(crate) fn send_ended(&mut self) {
        self.ended.drain(..).for_each(|span| self.traces.send(span));
    }

    /// Gives all that are under way.
    fn open_new(&mut self, machine: &Machine<'_>, state: &RunState) -> HashSet<Key> {
        let mut current = HashSet::new();
        let mut is_new = |open: &HashMap<Key, Span>, key| current.insert(key) && !open.contains_key(&key);
        if state.ending.is_none() && is_new(&self.open, Key::Run) {
            self.open.insert(Key::Run, self.run_span(state));
        }
        for visit in state.working_visits() {
            let key = step_key(state, visit.id);
            if is_new(&self.open, key) {
                self.open.insert(key, self.step_span(machine, state, visit));
            }
        }
        for effect in state.outstanding_effects() {
            let key = key_of(state, effect);
            if is_new(&self.open, key) {
                self.open.insert(key, self.effect_span(machine, state, effect));
            }
        }
        current
    }

    fn run_span(&self, state: &RunState) -> Span {
        let RunStart { run_id, flow_name, parent, call, heritage, .. } = &state.start;
        let span =
            Span::new(self.run, heritage.trace_parent.map(|caller| (parent.is_none(), caller.span)), state.created_at);
        let span = match call.as_ref().map(|call| &call.handler) {
            Some(Handler::Tool(Some(name))) => span.of_tool(name.as_str()),
            Some(_) => span.of_tool(flow_name.as_str()),
            None => span.of_operation("invoke_workflow", "gen_ai.workflow.name", flow_name.as_str()),
        };
        span.with("toolwright.run.id", run_id.to_string()).of_revision(self.scope, &state.start.pin())
    }

    fn step_span(&self, machine: &Machine<'_>, state: &RunState, visit: &Visit) -> Span {
        let parent = visit.parent.map_or(Key::Run, |parent| step_key(state, parent));
        let (span, action) =
            (self.child(state, step_key(state, visit.id), parent, visit.began_at), machine.action_of(state, visit));
        let (span, kind) = match action {
            _ if !visit.is_main() => (Span { name: format!("state {}", visit.name), ..span }, "state"),
            Action::Agent(agent) => {
                (span.of_operation("invoke_agent", "gen_ai.agent.name", &agent.name), action.into())
            }
            _ => (Span { name: format!("step {}", visit.name), ..span }, action.into()),
        };
        span.with("toolwright.step.id", visit.name.clone())
            .with("toolwright.step.type", kind)
            .with("toolwright.step.attempt", i64::from(visit.attempt))
    }

    fn effect_span(&self, machine: &Machine<'_>, state: &RunState, effect: &Effect) -> Span {
        let span = self.child(state, Key::Effect(effect.id), asker_of(state, effect), effect.requested_at);
        let client = |name, span| Span { name, kind: SpanKind::Client, ..span };
        match &effect.request {
            // Until it has been dispatched, a name is whatever a model or a template has made up.
            EffectRequest::Tool { name, .. } if effect.dispatch.is_some() => span.of_tool(name),
            EffectRequest::Ai { .. } => {
                let (prompt, chosen) =
                    (machine.prompt(state, effect.id), state.start.heritage.model_override.as_deref());
                let (provider, model) =
                    prompt.and_then(|prompt| self.models.choice(&prompt.role, chosen)).unwrap_or_default();
                let span =
                    span.of_operation("chat", "gen_ai.request.model", &model).with("gen_ai.provider.name", provider);
                Span { kind: SpanKind::Client, ..span }
            }
            EffectRequest::Http(request) => {
                let host = url::Url::parse(&request.url).ok().and_then(|url| url.host_str().map(String::from));
                let span = span.with("http.request.method", request.method.clone());
                client(request.method.clone(), span.with("server.address", host.unwrap_or_default()))
            }
            EffectRequest::Connector(request) if effect.dispatch.is_some() => {
                client(format!("connector {}", request.connector), span)
            }
            other => Span { name: EffectKind::from(other).to_string(), ..span },
        }
    }

    fn child(&self, state: &RunState, key: Key, parent: Key, began: Timestamp) -> Span {
        let run = &state.start;
        Span::new(TraceParent { span: key.id(run), ..self.run }, Some((false, parent.id(run))), began)
    }
}

impl Key {
    /// A run that falls back from a canary numbers its visits anew.
    fn id(self, RunStart { run_id: run, revision, .. }: &RunStart) -> u64 {
        let digest = match self {
            Self::Run => digest(run, "run"),
            Self::Step(visit, attempt) => digest(run, format_args!("{revision} step {} {attempt}", visit.0)),
            Self::Effect(effect) => digest(run, format_args!("{revision} {effect}")),
        };
        digest as u64
    }
}

/// A run that is a call is one span, without a step.
fn step_key(state: &RunState, visit: VisitId) -> Key {
    let visit = state.visit(visit).filter(|_| state.start.call.is_none());
    visit.map_or(Key::Run, |visit| Key::Step(visit.id, visit.attempt))
}

/// Running code and sleeping are what a step does, and get no span of their own.
fn key_of(state: &RunState, effect: &Effect) -> Key {
    match effect.request {
        EffectRequest::Call { .. } | EffectRequest::Function(_) | EffectRequest::Timer => asker_of(state, effect),
        _ => Key::Effect(effect.id),
    }
}

fn asker_of(state: &RunState, effect: &Effect) -> Key {
    state.callers(effect).next().map_or_else(|| step_key(state, effect.id.visit), |caller| key_of(state, caller))
}

/// One that `event` does not speak of has been given up.
fn end(span: Span, key: Key, state: &RunState, event: &Event, at: Timestamp) -> SpanData {
    let result: Result<Option<&Value>, &Error> = match (key, event) {
        (Key::Run, _) => state.ending.as_ref().and_then(|ending| ending.as_ref().err()).map_or(Ok(None), Err),
        (Key::Step(id, _), Event::StepFinished { visit, outcome }) if id == *visit => {
            outcome.error.as_ref().map_or(Ok(None), Err)
        }
        (Key::Effect(id), Event::EffectSettled { effect, result }) if id == *effect => result.as_ref().map(Some),
        (Key::Effect(id), Event::FunctionRan { effect, slice })
            if id == *effect
                && let Some(result) = &slice.result =>
        {
            result.as_ref().map(Some)
        }
        _ => return span.with("toolwright.abandoned", true).end(at, None),
    };
    const FIGURES: [(&str, &str); 3] = [
        ("/usage/inputTokens", "gen_ai.usage.input_tokens"),
        ("/usage/outputTokens", "gen_ai.usage.output_tokens"),
        ("/status", "http.response.status_code"),
    ];
    let reply = result.ok().flatten().filter(|_| span.kind == SpanKind::Client);
    let figures = FIGURES.iter().filter_map(|(pointer, key)| Some((*key, reply?.pointer(pointer)?.as_i64()?)));
    figures.fold(span, |span, (key, figure)| span.with(key, figure)).end(at, result.err())
}

fn digest(run: &RunId, part: impl Display) -> u128 {
    Sha256::digest(format!("{run} {part}")).iter().fold(0, |bits, byte| bits << 8 | u128::from(*byte))
}
