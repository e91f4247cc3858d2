//! The effect port: the one way in which a run reaches anything outside itself.

mod children;
mod independent;
mod instances;
mod job;
mod live;
mod mocked;
mod mocks;
mod model_turn;
mod scripts;
mod secrets;
mod tools;

use std::sync::Arc;

use serde_json::Value;
use toolwright_machine::Effect;
use toolwright_model::Result;
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Dispatch, RunStart};
use toolwright_sandbox::Mode;
use toolwright_store::Commit;

pub(crate) use self::job::{Job, determinants_of};
pub(crate) use self::live::LivePort;
pub(crate) use self::mocked::{Candidates, MockedPort, Scene};
pub(crate) use self::mocks::{Mocks, describe, describe_outgoing};
pub(crate) use self::scripts::{call_of, input_of};
pub(crate) use self::secrets::{AUTHORIZATION_SECRET, secret_owner};
pub(crate) use self::tools::Offers;
use crate::behaviors::KeyGuard;
use crate::catalog::Compiled;

pub(crate) trait EffectPort: Send + Sync + 'static {
    /// How its runs' functions are run.
    const MODE: Mode;

    /// Whether an effect is settled through the inbox, so that there is nothing to do for it and nothing to hold.
    fn is_stored(&self, effect: &Effect) -> bool;

    /// The script that an effect has been dispatched to.
    fn load(&self, pin: &Pin) -> impl Future<Output = Result<Arc<Compiled>>> + Send;

    /// Decides how an effect is to be carried out. The run journals that before anything is done. An error settles it.
    fn admit(&self, job: &Job) -> impl Future<Output = Result<Admission>> + Send;

    /// Dropping the future abandons the effect.
    fn perform(self: Arc<Self>, job: Job) -> impl Future<Output = Result<Performed>> + Send + 'static;
}

pub(crate) enum Admission {
    /// With None there is nothing to journal, as in a rehearsal.
    Perform(Option<Dispatch>),
    /// A run of its own serves it.
    Child(Box<RunStart>),
    /// Our own store has answered it, in the order of the calls.
    Served(Served),
    /// Ask again once what the run has written is on disk.
    AfterFlush,
}

pub(crate) struct Served {
    pub result: Value,
    pub writes: Option<Writes>,
}

/// What makes a result true. The caller stores it together with that result.
pub(crate) struct Writes {
    pub commit: Commit,
    /// The run may go on before they are flushed, as long as nothing leaves it.
    pub can_wait: bool,
    /// To be dropped once `commit` is on disk or given up. It may hold others back until then.
    pub reservation: Box<dyn Send + Sync>,
}

pub(crate) struct Performed {
    pub result: Value,
    /// Present if it has opened an instance.
    pub key_guard: Option<KeyGuard>,
}

impl From<Value> for Served {
    fn from(result: Value) -> Self {
        Self { result, writes: None }
    }
}

impl From<Value> for Performed {
    fn from(result: Value) -> Self {
        Self { result, key_guard: None }
    }
}
