//! Joins the machine to an effect port. Real runs and rehearsals share it, and differ in their clock and journal.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::task::{AbortHandle, JoinSet};
use toolwright_machine::{Effect, Input, Machine, RunState};
use toolwright_model::behavior::InstanceRequest;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::Slice;
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Dispatch, Event, Record, RunStart};
use toolwright_model::{Error, ErrorCode, Result, Scope, Timestamp, TraceParent};
use toolwright_sandbox::Mode;

use super::Runs;
use super::functions::{Functions, Running};
use crate::behaviors::KeyGuard;
use crate::effects::{Admission, EffectPort, Job, Performed, Served, Writes};
use crate::telemetry::{self, RunSpans};

/// Dropping it abandons the effects in flight, and frees the functions that are blocked.
pub(crate) struct Stepper<'a, P> {
    machine: Machine<'a>,
    port: Arc<P>,
    functions: Functions<'a>,
    pub(super) state: RunState,
    /// What has been folded into the state, and not yet taken away to be stored.
    pub(super) records: Vec<Record>,
    pub(super) spans: Option<RunSpans<'a>>,
    in_flight: HashMap<EffectId, AbortHandle>,
    tasks: JoinSet<(EffectId, Done)>,
    /// By the handler that has opened the key.
    key_guards: HashMap<EffectId, KeyGuard>,
}

enum Done {
    Settled(Result<Performed>),
    Ran(Slice, Box<Running>),
}

/// What is to be done for the effects that have just been dispatched.
#[derive(Default)]
pub(super) struct Dispatched {
    pub jobs: Vec<Job>,
    pub children: Vec<RunStart>,
    /// Their result has been folded already, so they must be flushed with it.
    pub writes: Option<Writes>,
    /// Before anything else is dispatched, which may have to see what has been written.
    pub must_flush: bool,
    /// One was settled on the spot or given to a function, so there are moves to make.
    pub has_settled: bool,
}

impl<'a, P: EffectPort> Stepper<'a, P> {
    pub(crate) fn new(runs: &'a Runs, scope: &'a Scope, graph: &'a Graph, state: RunState, port: Arc<P>) -> Self {
        let machine = Machine { graph, limits: &runs.config.limits, vars: runs.config.vars(scope) };
        let functions = Functions::new(runs, scope, graph, P::MODE);
        let (records, in_flight, tasks, key_guards) = Default::default();
        let traces = runs.calls.traces.as_deref().filter(|_| P::MODE == Mode::Live);
        let spans = traces.map(|traces| RunSpans::new(traces, &runs.models, scope, &machine, &state));
        Self { machine, port, functions, state, records, spans, in_flight, tasks, key_guards }
    }

    /// Whether the input led to an event.
    pub(super) fn feed(&mut self, input: Input, now: Timestamp) -> bool {
        // The node that advanced it last may have a clock that is a little ahead.
        let now = now.max(self.state.updated_at.min(now.plus_millis(1_000)));
        let may_be_slow = matches!(input, Input::Proceed) && self.machine.may_be_slow(&self.state);
        let decide = || self.machine.decide(&self.state, input, now);
        // A hostile pattern or template has fuel, but seconds' worth of it. Other runs must not queue behind that.
        let event = if may_be_slow { tokio::task::block_in_place(decide) } else { decide() };
        event.map(|event| self.apply(event, now)).is_some()
    }

    pub(super) fn apply(&mut self, event: Event, at: Timestamp) {
        let record = Record { at, event };
        self.state.fold(&record);
        self.spans.iter_mut().for_each(|spans| spans.note(&self.machine, &self.state, &record));
        self.records.push(record);
    }

    /// Abandons the effects that the run no longer wants, and dispatches up to `most` of those that it does.
    pub(super) async fn dispatch(&mut self, most: usize, now: Timestamp) -> Result<Dispatched> {
        let state = &self.state;
        self.in_flight.extract_if(|id, _| state.outstanding(*id).is_none()).for_each(|(_, task)| task.abort());
        self.functions.forget_abandoned(state);
        let is_due = |effect: &&Effect| {
            effect.request != EffectRequest::Timer
                && !effect.is_blocked()
                && !self.port.is_stored(effect)
                && !self.in_flight.contains_key(&effect.id)
                // Nothing else keeps a rehearsal's handlers from each other.
                && (P::MODE == Mode::Live || !wants_open_key(state, effect))
        };
        let due: Vec<EffectId> =
            state.outstanding_effects().filter(is_due).take(most).map(|effect| effect.id).collect();

        let mut dispatched = Dispatched::default();
        for id in due {
            let Some(effect) = self.state.outstanding(id) else { continue };
            if effect.is_function() {
                dispatched.has_settled |= self.run_slice(id, now).await?;
                continue;
            }
            let mut job = Job::of(&self.machine, &self.state, effect);
            let is_last = self.is_last_write(effect);
            // One that already has its dispatch was in flight when the last process to advance this run stopped.
            let admission = match &job.effect.dispatch {
                None => self.port.admit(&job).await,
                Some(Dispatch::Outside { repeatable: false }) => Err(interrupted()),
                Some(dispatch) => Ok(Admission::Perform(Some(dispatch.clone()))),
            };
            match admission {
                Ok(Admission::Perform(Some(dispatch @ (Dispatch::Frame(_) | Dispatch::Package)))) => {
                    dispatched.has_settled |= self.feed(Input::Dispatched(id, dispatch), now);
                }
                Ok(Admission::Perform(dispatch)) => {
                    dispatch.iter().for_each(|dispatch| _ = self.feed(Input::Dispatched(id, dispatch.clone()), now));
                    job.effect.dispatch = dispatch;
                    dispatched.jobs.push(job);
                }
                Ok(Admission::Child(mut start)) => {
                    start.heritage.trace_parent = self.span_of(&job.effect);
                    self.feed(Input::Dispatched(id, Dispatch::Child(start.run_id.clone())), now);
                    dispatched.children.push(*start);
                }
                Ok(Admission::Served(Served { result, writes })) => {
                    dispatched.has_settled |= self.feed(Input::Settled(id, Ok(result)), now);
                    if let Some(writes) = writes {
                        return Ok(Dispatched {
                            must_flush: !writes.can_wait && !is_last,
                            writes: Some(writes),
                            ..dispatched
                        });
                    }
                }
                Ok(Admission::AfterFlush) => return Ok(Dispatched { must_flush: true, ..dispatched }),
                Err(error) if is_store_fault(&error) => return Err(error),
                Err(error) => dispatched.has_settled |= self.feed(Input::Settled(id, Err(error)), now),
            }
        }
        Ok(dispatched)
    }

    pub(super) fn launch(&mut self, jobs: Vec<Job>) {
        for job in jobs {
            let span = self.span_of(&job.effect);
            let (id, performing) = (job.effect.id, telemetry::within(span, Arc::clone(&self.port).perform(job)));
            self.in_flight.insert(id, self.tasks.spawn(async move { (id, Done::Settled(performing.await)) }));
        }
    }

    /// With no spans of its own to send, a run passes on the one that it was given.
    fn span_of(&self, effect: &Effect) -> Option<TraceParent> {
        let own = self.spans.as_ref().map(|spans| spans.of_effect(&self.state, effect));
        own.or(self.state.start.heritage.trace_parent)
    }

    /// Stops all that is in flight but the requests that have left. The journal has what it takes to begin it again.
    pub(super) fn stop_code(&mut self) {
        let has_left = |id: &EffectId| {
            self.state.outstanding(*id).is_some_and(|effect| matches!(effect.dispatch, Some(Dispatch::Outside { .. })))
        };
        self.in_flight.extract_if(|id, _| !has_left(id)).for_each(|(_, task)| task.abort());
    }

    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Effect> {
        self.in_flight.keys().filter_map(|id| self.state.outstanding(*id))
    }

    /// What the next effect in flight comes to. It never resolves if there is none, and it is safe to drop.
    pub(super) async fn finished(&mut self) -> Result<Input> {
        loop {
            let (task, (id, done)) = match self.tasks.join_next_with_id().await {
                Some(Ok(finished)) => finished,
                Some(Err(failure)) if failure.is_cancelled() => continue,
                Some(Err(failure)) => return Err(Error::internal(failure)),
                None => std::future::pending().await,
            };
            // It finished just as it was stopped.
            if self.in_flight.get(&id).is_none_or(|wanted| wanted.id() != task) {
                continue;
            }
            self.in_flight.remove(&id);
            return match done {
                Done::Settled(Err(error)) if is_store_fault(&error) => Err(error),
                Done::Settled(Err(error)) => Ok(Input::Settled(id, Err(error))),
                Done::Settled(Ok(Performed { result, key_guard })) => {
                    let handler = self.state.outstanding(id).and_then(|open| self.state.callers(open).next());
                    self.key_guards.extend(handler.map(|handler| handler.id).zip(key_guard));
                    Ok(Input::Settled(id, Ok(result)))
                }
                Done::Ran(slice, running) => Ok(self.functions.conclude(&self.state, id, slice, running)),
            };
        }
    }

    /// Lets others at the instances that its handlers have done with. What they committed must be on disk by now.
    pub(super) fn release_keys(&mut self) {
        self.key_guards.retain(|handler, _| self.state.outstanding(*handler).and_then(Effect::open_key).is_some());
    }

    /// Nothing that a slice does leaves the process, so it need not wait for a flush. Says whether it was refused.
    async fn run_slice(&mut self, id: EffectId, now: Timestamp) -> Result<bool> {
        let Some(effect) = self.state.outstanding(id) else { return Ok(false) };
        match self.functions.take_up(&self.state, effect, &*self.port).await {
            Ok(mut running) => {
                let slice = async move { (id, Done::Ran(running.execution.next().await, running)) };
                self.in_flight.insert(id, self.tasks.spawn(slice));
                Ok(false)
            }
            Err(error) if is_store_fault(&error) => Err(error),
            Err(error) => Ok(self.feed(Input::Settled(id, Err(error)), now)),
        }
    }

    /// A handler does nothing after its commit, and nor does a run that is only a call of that handler.
    fn is_last_write(&self, effect: &Effect) -> bool {
        let caller = self.state.callers(effect).next().map(|handler| &handler.request);
        matches!((&effect.request, caller), (EffectRequest::Instance(_), Some(EffectRequest::Call { .. })))
    }
}

/// Whether it would open an instance that another of the run's handlers has open.
fn wants_open_key(state: &RunState, effect: &Effect) -> bool {
    let EffectRequest::Instance(request) = &effect.request else { return false };
    let InstanceRequest::Open { key } = &**request else { return false };
    let entry = state.callers(effect).next().and_then(Effect::callee).map(|handler| &handler.pin.entry);
    state.outstanding_effects().filter_map(Effect::open_instance).any(|open| Some(&open.0) == entry && open.1 == *key)
}

/// That is no answer to an effect, so it is not journaled: the run is taken up again later.
fn is_store_fault(error: &Error) -> bool {
    error.code == ErrorCode::StorageError && !error.report.deliberate
}

fn interrupted() -> Error {
    Error::new(
        ErrorCode::EffectUnknown,
        "Toolwright stopped while a request was on its way, so it may or may not have taken effect",
    )
    .with_hint("find out from the other side; an operator can then `retry_run`, which sends the same Idempotency-Key")
}
