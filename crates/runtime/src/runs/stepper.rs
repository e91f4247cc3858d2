//! Joins the machine to an effect port. Real runs and rehearsals share it, and differ in their clock and journal.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::task::{AbortHandle, JoinSet};
use toolwright_machine::{Effect, Input, Machine, RunState};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::Slice;
use toolwright_model::graph::{Action, Graph};
use toolwright_model::journal::{Dispatch, Event, Record, RunStart};
use toolwright_model::{Error, ErrorCode, Result, Scope, Timestamp};
use toolwright_sandbox::Execution;

use super::Runs;
use super::functions::Functions;
use crate::calls::Determinants;
use crate::effects::{Admission, EffectPort, Job, Served, Writes};

/// Dropping it abandons the effects in flight, and frees the functions that are blocked.
pub(crate) struct Stepper<'a, P> {
    machine: Machine<'a>,
    port: Arc<P>,
    functions: Functions<'a>,
    pub(super) state: RunState,
    /// What has been folded into the state, and not yet taken away to be stored.
    pub(super) records: Vec<Record>,
    in_flight: HashMap<EffectId, AbortHandle>,
    tasks: JoinSet<(EffectId, Done)>,
}

enum Done {
    Settled(Result<Value>),
    Ran(Slice, Box<Execution>),
}

/// What is to be done for the effects that have just been dispatched.
#[derive(Default)]
pub(super) struct Dispatched {
    pub jobs: Vec<Job>,
    pub children: Vec<RunStart>,
    /// Their result has been folded already, so they must be flushed with it before anything else happens.
    pub writes: Option<Writes>,
    /// One was settled on the spot, so the machine has moves to make.
    pub has_settled: bool,
}

impl<'a, P: EffectPort> Stepper<'a, P> {
    pub(crate) fn new(runs: &'a Runs, scope: &'a Scope, graph: &'a Graph, state: RunState, port: Arc<P>) -> Self {
        let machine = Machine { graph, limits: &runs.config.limits, vars: runs.config.vars(scope) };
        let functions = Functions::new(runs, scope, graph, P::MODE);
        Self { machine, port, functions, state, records: Vec::new(), in_flight: HashMap::new(), tasks: JoinSet::new() }
    }

    /// Whether the input led to an event.
    pub(super) fn feed(&mut self, input: Input, now: Timestamp) -> bool {
        let may_be_slow = matches!(input, Input::Proceed) && self.machine.may_be_slow(&self.state);
        let decide = || self.machine.decide(&self.state, input, now);
        // A hostile pattern or template has fuel, but seconds' worth of it. Other runs must not queue behind that.
        let event = if may_be_slow { tokio::task::block_in_place(decide) } else { decide() };
        event.map(|event| self.apply(event, now)).is_some()
    }

    pub(super) fn apply(&mut self, event: Event, at: Timestamp) {
        let record = Record { at, event };
        self.state.fold(&record);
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
        };
        let due: Vec<EffectId> =
            state.outstanding_effects().filter(is_due).take(most).map(|effect| effect.id).collect();

        let mut dispatched = Dispatched::default();
        for id in due {
            let Some(effect) = self.state.outstanding(id) else { continue };
            if effect.is_function() {
                dispatched.has_settled |= self.run_slice(id, now);
                continue;
            }
            let mut job = self.job(effect);
            // One that already has its dispatch was in flight when the last process to advance this run stopped.
            let admission = match &job.effect.dispatch {
                None => self.port.admit(&job).await,
                Some(Dispatch::Outside { repeatable: false }) => Err(interrupted()),
                Some(dispatch) => Ok(Admission::Perform(Some(dispatch.clone()))),
            };
            match admission {
                Ok(Admission::Perform(dispatch)) => {
                    dispatch.iter().for_each(|dispatch| _ = self.feed(Input::Dispatched(id, dispatch.clone()), now));
                    job.effect.dispatch = dispatch;
                    dispatched.jobs.push(job);
                }
                Ok(Admission::Child(start)) => {
                    self.feed(Input::Dispatched(id, Dispatch::Child(start.run_id.clone())), now);
                    dispatched.children.push(*start);
                }
                Ok(Admission::Served(Served { result, writes })) => {
                    dispatched.has_settled |= self.feed(Input::Settled(id, Ok(result)), now);
                    // The next call must see these writes, so it waits for their flush.
                    if writes.is_some() {
                        return Ok(Dispatched { writes, ..dispatched });
                    }
                }
                Err(error) if is_store_fault(&error) => return Err(error),
                Err(error) => dispatched.has_settled |= self.feed(Input::Settled(id, Err(error)), now),
            }
        }
        Ok(dispatched)
    }

    pub(super) fn launch(&mut self, jobs: Vec<Job>) {
        for job in jobs {
            let (id, performing) = (job.effect.id, Arc::clone(&self.port).perform(job));
            self.in_flight.insert(id, self.tasks.spawn(async move { (id, Done::Settled(performing.await)) }));
        }
    }

    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Effect> {
        self.in_flight.keys().filter_map(|id| self.state.outstanding(*id))
    }

    /// What the next effect in flight comes to. It never resolves if there is none, and it is safe to drop.
    pub(super) async fn finished(&mut self) -> Result<Input> {
        loop {
            let (id, done) = match self.tasks.join_next().await {
                Some(Ok(finished)) => finished,
                Some(Err(failure)) if failure.is_cancelled() => continue,
                Some(Err(failure)) => return Err(Error::internal(failure)),
                None => std::future::pending().await,
            };
            self.in_flight.remove(&id);
            return match done {
                Done::Settled(Err(error)) if is_store_fault(&error) => Err(error),
                Done::Settled(result) => Ok(Input::Settled(id, result)),
                Done::Ran(slice, execution) => Ok(self.functions.conclude(id, slice, execution)),
            };
        }
    }

    /// Nothing that a slice does leaves the process, so it need not wait for a flush. Says whether it was refused.
    fn run_slice(&mut self, id: EffectId, now: Timestamp) -> bool {
        match self.functions.take_up(&self.state, id) {
            Ok(mut execution) => {
                let running = async move { (id, Done::Ran(execution.next().await, execution)) };
                self.in_flight.insert(id, self.tasks.spawn(running));
                false
            }
            Err(error) => self.feed(Input::Settled(id, Err(error)), now),
        }
    }

    fn job(&self, effect: &Effect) -> Job {
        let state = &self.state;
        Job {
            effect: effect.clone(),
            prompt: self.machine.prompt(state, effect.id),
            is_from_model: state
                .visit(effect.id.visit)
                .is_some_and(|visit| !matches!(self.machine.action_of(state, visit), Action::ToolCall(_))),
            is_repeat: effect.dispatch.is_some(),
            in_closed_world: state.start.heritage.closed_world || self.machine.graph_of(state).closed_world,
            determinants: Determinants::of_effect(effect, &state.lasting_name(effect)),
        }
    }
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
