//! The half that runs in the server.

mod call;
mod driver;
mod ending;
mod execution;
mod fold;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod link;
mod metering;
mod pool;
mod process;
mod replay;
mod requests;
mod script;
mod timers;
mod verdict;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use toolwright_model::behavior::{Folded, Folding};
use toolwright_model::bundle::{Program, SourceFiles};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::error::LogLine;
use toolwright_model::function::Turn;
use toolwright_model::package::{Package, Reference};
use toolwright_model::{ContentHash, Limits, Result, Scope, Timestamp};

pub use self::execution::{Execution, Invocation, StageContext, Subject};
use self::pool::Pool;
use crate::Linked;

/// A cheap handle to a pool of workers. They die when the last handle is dropped, or when this process does.
#[derive(Clone)]
pub struct Sandbox {
    pool: Arc<Pool>,
}

#[derive(Clone, Debug)]
pub struct SandboxOptions {
    /// A program that calls [`crate::run_worker`] when its argument is [`crate::WORKER_ARGUMENT`].
    pub executable: PathBuf,
    pub limits: Limits,
    /// Across all scopes. Workers that slow scripts hold are not counted, up to three times this many in all.
    pub max_workers: usize,
    /// For a simulation. The thread stands still while a worker computes, so how long that takes changes nothing.
    pub is_lockstep: bool,
}

/// The same call on a fresh context always does the same thing: `now` and `seed` are all it sees of time and chance.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub scope: &'a Scope,
    pub program: &'a Arc<Program>,
    pub input: &'a Value,
    pub now: Timestamp,
    pub seed: &'a ContentHash,
    pub idempotency_key: &'a str,
    pub vars: &'a Map<String, Value>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Live,
    /// Runs in a fresh context and leaves nothing behind. Timers fire without delay, but the script's clock moves
    /// and the time counts against its limit as if they had waited.
    Rehearsal,
}

#[derive(Clone, Debug)]
pub struct Completion {
    pub result: Result<Value>,
    pub logs: Vec<LogLine>,
    /// Spent on the script's code, replays included.
    pub cpu: Duration,
}

impl Sandbox {
    /// Starts no process, and needs no Tokio runtime until it is used.
    pub fn new(options: SandboxOptions) -> Self {
        Self { pool: Arc::new(Pool::new(options)) }
    }

    /// Has `meter` told of all the time that a scope's code takes, whatever it is for and however it ends. Only the
    /// first meter is kept.
    pub fn meter_with(&self, meter: impl Fn(&Scope, Duration) + Send + Sync + 'static) {
        self.pool.meter.get_or_init(|| Box::new(meter));
    }

    /// How many workers are running something.
    pub fn busy_workers(&self) -> usize {
        self.pool.busy_workers()
    }

    /// Starts a worker in the background, if the scope has none and the pool has room.
    pub fn warm(&self, scope: &Scope) {
        self.pool.warm(scope);
    }

    /// Transpiles and checks what `entry` reaches, loads it, and reads what it exports.
    ///
    /// `files` must be within the source limits, with no byte order marks and with `\n` for line ends. Whatever the
    /// source is to blame for is a diagnostic, even the death of a worker. An error means that there was no worker.
    pub async fn link(&self, scope: &Scope, entry: &str, files: &SourceFiles) -> Result<Diagnosed<Linked>> {
        link::link(&self.pool, scope, entry, files).await
    }

    /// As [`Self::link`], for the modules that a package's YAML refers to. None of their functions is called.
    pub async fn link_package(
        &self,
        scope: &Scope,
        references: &[Reference],
        files: &SourceFiles,
    ) -> Result<Diagnosed<Package>> {
        link::link_package(&self.pool, scope, references, files).await
    }

    /// Parses the input, runs a tool that only computes, and parses its output. Dropping the future stops the script.
    pub async fn call(&self, call: Call<'_>) -> Completion {
        call::run(&self.pool, call).await
    }

    /// Gets ready to run a function from where `history` ends. Nothing runs before [`Execution::next`].
    pub fn execution(&self, invocation: Invocation, history: Vec<Turn>) -> Execution {
        Execution::new(&self.pool, invocation, history)
    }

    /// Applies a behaviour's stored events, and gives what each instance comes to. The batch has the limits of one call.
    pub async fn fold(&self, scope: &Scope, program: &Arc<Program>, batch: &[Folding]) -> Result<Vec<Folded>> {
        fold::run(&self.pool, scope, program, batch).await
    }
}
