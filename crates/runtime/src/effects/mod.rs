//! The effect port: the one way in which a run reaches anything outside itself.

mod children;
mod live;
mod mocked;
mod model_turn;
mod secrets;
mod tools;

use std::sync::Arc;

use serde_json::Value;
use toolwright_machine::{Effect, Prompt};
use toolwright_model::journal::{Dispatch, RunStart};
use toolwright_model::{ContentHash, Result};
use toolwright_sandbox::Mode;
use toolwright_store::Commit;

pub(crate) use self::live::LivePort;
pub(crate) use self::mocked::{Candidates, MockedPort, Script};
pub(crate) use self::secrets::{AUTHORIZATION_SECRET, secret_owner};
pub(crate) use self::tools::Offers;
use crate::calls::Determinants;

pub(crate) trait EffectPort: Send + Sync + 'static {
    /// How its runs' functions are run.
    const MODE: Mode;

    /// Whether an effect is settled through the inbox, so that there is nothing to do for it and nothing to hold.
    fn is_stored(&self, effect: &Effect) -> bool;

    /// Decides how an effect is to be carried out. The run journals that before anything is done. An error settles it.
    fn admit(&self, job: &Job) -> impl Future<Output = Result<Admission>> + Send;

    /// Dropping the future abandons the effect.
    fn perform(self: Arc<Self>, job: Job) -> impl Future<Output = Result<Value>> + Send + 'static;
}

pub(crate) enum Admission {
    /// With None there is nothing to journal, as in a rehearsal.
    Perform(Option<Dispatch>),
    /// A run of its own serves it.
    Child(Box<RunStart>),
    /// Our own store has answered it, in the order of the calls.
    Served(Served),
}

pub(crate) struct Served {
    pub result: Value,
    pub writes: Option<Writes>,
}

/// What makes a result true. The caller stores it together with that result.
pub(crate) struct Writes {
    pub commit: Commit,
    /// To be dropped once `commit` is on disk or given up. It may hold others back until then, or wake them.
    pub reservation: Box<dyn Send + Sync>,
}

/// An effect, with what the machine knows about it.
pub(crate) struct Job {
    pub effect: Effect,
    /// For a model's turn.
    pub prompt: Option<Prompt>,
    /// Whether a model asked for it, and not a step.
    pub is_from_model: bool,
    /// Whether an earlier process had it in flight.
    pub is_repeat: bool,
    /// Whether this run, or one above it, is in `closed_world_mode`.
    pub in_closed_world: bool,
    /// Derived from the journal alone, so that an effect which is repeated after a crash sees what it saw before.
    pub determinants: Determinants,
}

impl Determinants {
    /// `lasting_name` is the same for every attempt, as an idempotency key must be. The seed is not.
    pub(crate) fn of_effect(effect: &Effect, lasting_name: &str) -> Self {
        Self {
            now: effect.requested_at,
            seed: ContentHash::of(format!("seed {} {lasting_name}", effect.id.attempt)),
            idempotency_key: ContentHash::of(format!("key {lasting_name}")),
        }
    }
}
