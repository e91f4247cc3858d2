//! Joins the machine to an effect port. Real runs and rehearsals share it, and differ in their clock and journal.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::task::{AbortHandle, JoinSet};
use toolwright_machine::{Effect, Input, Machine, RunState};
use toolwright_model::effect::EffectId;
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Event, Record};
use toolwright_model::{Error, ErrorCode, Result, Scope, Timestamp};

use crate::config::Config;
use crate::effects::EffectPort;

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

impl<'a, P: EffectPort> Stepper<'a, P> {
    pub(crate) fn new(config: &'a Config, scope: &Scope, graph: &'a Graph, state: RunState, port: Arc<P>) -> Self {
        let machine = Machine { graph, limits: &config.limits, vars: config.vars(scope) };
        Self { machine, port, state, records: Vec::new(), in_flight: HashMap::new(), tasks: JoinSet::new() }
    }

    /// Whether the input led to an event.
    pub(super) fn feed(&mut self, input: Input, now: Timestamp) -> bool {
        self.machine.decide(&self.state, input, now).map(|event| self.apply(event, now)).is_some()
    }

    pub(super) fn apply(&mut self, event: Event, at: Timestamp) {
        let record = Record { at, event };
        self.state.fold(&record);
        self.records.push(record);
    }

    /// Abandons the effects that the run no longer wants, and gives those that it wants and are not in flight, pinned.
    pub(super) fn due_effects(&mut self, now: Timestamp) -> Vec<Effect> {
        let state = &self.state;
        let unwanted = self.in_flight.extract_if(|id, _| state.outstanding_effects().all(|effect| effect.id != *id));
        unwanted.for_each(|(_, task)| task.abort());

        let mut due: Vec<Effect> =
            state.outstanding_effects().filter(|effect| !self.in_flight.contains_key(&effect.id)).cloned().collect();
        for effect in due.iter_mut().filter(|effect| effect.pin.is_none()) {
            effect.pin = self.port.pin(&effect.request);
            if let Some(pin) = effect.pin.clone() {
                self.feed(Input::Pinned(effect.id, pin), now);
            }
        }
        due
    }

    pub(super) fn launch(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            let (id, performing) = (effect.id, Arc::clone(&self.port).perform(effect));
            self.in_flight.insert(id, self.tasks.spawn(async move { (id, performing.await) }));
        }
    }

    pub(super) fn has_effects_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }

    /// The next effect to settle. It never resolves if there is none in flight, and it is safe to drop.
    ///
    /// A fault of the store's is no answer to the effect, so it comes as an error and is not journaled.
    pub(super) async fn settled(&mut self) -> Result<Input> {
        loop {
            match self.tasks.join_next().await {
                Some(Ok((_, Err(error)))) if error.code == ErrorCode::StorageError && !error.report.deliberate => {
                    return Err(error);
                }
                Some(Ok((id, result))) => {
                    self.in_flight.remove(&id);
                    return Ok(Input::Settled(id, result));
                }
                Some(Err(failure)) if failure.is_cancelled() => {}
                Some(Err(failure)) => return Err(Error::internal(failure)),
                None => std::future::pending().await,
            }
        }
    }
}
