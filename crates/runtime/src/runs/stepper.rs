//! Joins the machine to an effect port. Real runs and rehearsals share it, and differ in their clock and journal.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::task::{AbortHandle, JoinSet};
use toolwright_machine::{Effect, Input, Machine, RunState};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::graph::{Action, Graph};
use toolwright_model::journal::{Dispatch, Event, Record, RunStart};
use toolwright_model::{Error, ErrorCode, Result, Scope, Timestamp};

use crate::calls::Determinants;
use crate::config::Config;
use crate::effects::{Admission, EffectPort, Job};

/// Dropping it abandons the effects in flight.
pub(crate) struct Stepper<'a, P> {
    machine: Machine<'a>,
    port: Arc<P>,
    pub(super) state: RunState,
    /// What has been folded into the state, and not yet taken away to be stored.
    pub(super) records: Vec<Record>,
    in_flight: HashMap<EffectId, AbortHandle>,
    tasks: JoinSet<(EffectId, Result<Value>)>,
}

/// What is to be done for the effects that have just been dispatched.
#[derive(Default)]
pub(super) struct Dispatched {
    pub jobs: Vec<Job>,
    pub children: Vec<RunStart>,
    /// One was settled on the spot, so the machine has moves to make.
    pub has_settled: bool,
}

impl<'a, P: EffectPort> Stepper<'a, P> {
    pub(crate) fn new(config: &'a Config, scope: &Scope, graph: &'a Graph, state: RunState, port: Arc<P>) -> Self {
        let machine = Machine { graph, limits: &config.limits, vars: config.vars(scope) };
        Self { machine, port, state, records: Vec::new(), in_flight: HashMap::new(), tasks: JoinSet::new() }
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
        let is_due = |effect: &&Effect| {
            effect.request != EffectRequest::Timer
                && !self.port.is_stored(effect)
                && !self.in_flight.contains_key(&effect.id)
        };
        let due: Vec<Job> =
            state.outstanding_effects().filter(is_due).take(most).map(|effect| self.job(effect)).collect();

        let mut dispatched = Dispatched::default();
        for mut job in due {
            let id = job.effect.id;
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
                Err(error) if is_store_fault(&error) => return Err(error),
                Err(error) => dispatched.has_settled |= self.feed(Input::Settled(id, Err(error)), now),
            }
        }
        Ok(dispatched)
    }

    pub(super) fn launch(&mut self, jobs: Vec<Job>) {
        for job in jobs {
            let (id, performing) = (job.effect.id, Arc::clone(&self.port).perform(job));
            self.in_flight.insert(id, self.tasks.spawn(async move { (id, performing.await) }));
        }
    }

    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Effect> {
        self.in_flight.keys().filter_map(|id| self.state.outstanding(*id))
    }

    /// The next effect to settle. It never resolves if there is none in flight, and it is safe to drop.
    pub(super) async fn settled(&mut self) -> Result<(EffectId, Result<Value>)> {
        loop {
            match self.tasks.join_next().await {
                Some(Ok((_, Err(error)))) if is_store_fault(&error) => return Err(error),
                Some(Ok((id, result))) => {
                    self.in_flight.remove(&id);
                    return Ok((id, result));
                }
                Some(Err(failure)) if failure.is_cancelled() => {}
                Some(Err(failure)) => return Err(Error::internal(failure)),
                None => std::future::pending().await,
            }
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
