//! An effect, with what the machine knows about it.

use toolwright_machine::{Effect, Machine, Prompt, RunState};
use toolwright_model::call::{Callee, Determinants};
use toolwright_model::effect::EffectRequest;
use toolwright_model::grants::Grants;
use toolwright_model::graph::Action;
use toolwright_model::{ContentHash, EntryId, Error, Result};

use crate::calls::CalledBy;

pub(crate) struct Job {
    pub effect: Effect,
    /// For a model's turn.
    pub prompt: Option<Prompt>,
    pub asker: Asker,
    /// Those of the script that asked, or else the run's.
    pub grants: Grants,
    /// What a tool's `callers` are held against.
    pub called_by: Option<CalledBy>,
    /// How many scripts are waiting for it in this run.
    pub depth: u32,
    /// The instances, by entry and key, whose handlers are waiting for it.
    pub held_keys: Vec<(EntryId, String)>,
    /// Whether an earlier process had it in flight.
    pub is_repeat: bool,
    /// Whether this run, or one above it, is in `closed_world_mode`.
    pub in_closed_world: bool,
    /// Derived from the journal alone, so that an effect which is repeated after a crash sees what it saw before.
    pub determinants: Determinants,
}

pub(crate) enum Asker {
    Step,
    Model,
    /// The model or the client that plays an Agent step.
    Agent,
    Function(Box<AskingFunction>),
}

pub(crate) struct AskingFunction {
    /// Absent for one of the run's own package.
    pub script: Option<Callee>,
    pub seed: ContentHash,
    /// The key that it has opened, and that instance's count of events.
    pub instance: Option<(String, u64)>,
}

impl Job {
    pub(crate) fn of(machine: &Machine<'_>, state: &RunState, effect: &Effect) -> Self {
        let (run, function) = (&state.start, state.callers(effect).next());
        let asker = match (function, state.visit(effect.id.visit).map(|visit| machine.action_of(state, visit))) {
            (Some(function), _) => Asker::Function(Box::new(AskingFunction {
                script: function.callee().cloned(),
                seed: determinants_of(state, function).seed,
                instance: function.open_key().map(String::from).zip(function.state_version),
            })),
            (None, Some(Action::ToolCall(_) | Action::Call)) => Asker::Step,
            (None, Some(Action::Agent(_))) => Asker::Agent,
            (None, _) => Asker::Model,
        };
        let script = function.and_then(Effect::callee);
        let called_by = match (script, &run.call) {
            (Some(script), _) => Some(CalledBy { entry: script.pin.entry.clone(), is_released: script.is_released }),
            (None, Some(call)) => call.sender.clone().map(|entry| CalledBy { entry, is_released: true }),
            // The steps that a `dynamic_workflow` has brought in are not those that were released.
            (None, None) => {
                Some(CalledBy { entry: run.flow_name.clone(), is_released: run.released && !state.is_replaced() })
            }
        };
        Self {
            effect: effect.clone(),
            prompt: machine.prompt(state, effect.id),
            asker,
            grants: script.map_or(&run.grants, |script| &script.grants).clone(),
            called_by,
            depth: state.callers(effect).filter_map(Effect::callee).count() as u32,
            held_keys: state.keys_above(effect),
            is_repeat: effect.dispatch.is_some(),
            in_closed_world: run.heritage.closed_world || machine.graph_of(state).closed_world,
            determinants: determinants_of(state, effect),
        }
    }

    pub(super) fn function(&self) -> Result<&AskingFunction> {
        match &self.asker {
            Asker::Function(function) => Ok(function),
            _ => Err(Error::internal("only a function asks for that")),
        }
    }
}

impl AskingFunction {
    pub(super) fn handler(&self) -> Result<&Callee> {
        self.script.as_ref().ok_or_else(|| Error::internal("only a behaviour has instances"))
    }

    pub(super) fn open_instance(&self) -> Result<&(String, u64)> {
        self.instance.as_ref().ok_or_else(|| Error::internal("a handler has committed to no instance"))
    }
}

/// The idempotency key is the same for every attempt. The seed is not.
pub(crate) fn determinants_of(state: &RunState, effect: &Effect) -> Determinants {
    let recorded = state.start.call.as_ref().filter(|_| matches!(effect.request, EffectRequest::Call { .. }));
    recorded.and_then(|call| call.determinants.clone()).unwrap_or_else(|| {
        let lasting_name = state.lasting_name(effect);
        Determinants {
            now: effect.requested_at,
            seed: ContentHash::of(format!("seed {} {lasting_name}", effect.id.attempt)),
            idempotency_key: ContentHash::of(format!("key {lasting_name}")),
        }
    })
}
