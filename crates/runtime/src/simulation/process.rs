//! Starts the runtime, again and again. A crash is its Tokio runtime being dropped, with every task where it was.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Weak, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use toolwright_sandbox::{Sandbox, SandboxOptions};
use toolwright_store::Store;
use toolwright_store::simulated::Disk;

use super::audit;
use super::clients::Client;
use super::world::{Faults, World};
use crate::{Builder, Config, ConnectorsFile, Runtime};

/// On the simulated clock.
const PATIENCE: Duration = Duration::from_secs(300);

const CONNECTORS: &str =
    r#"{"shop": {"type": "http", "http": {"baseUrl": "http://shop.invalid", "allowedMethods": ["GET", "POST"]}}}"#;

/// The bytes of a store in which `catalog.toml` is live.
static STOCKED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    let database = folder.path().join("store.db");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let runtime =
            Runtime::assemble(Store::open(&database).unwrap(), None, builder(), folder.path(), config()).await.unwrap();
        let mut input: Value = toml::from_str(include_str!("catalog.toml")).unwrap();
        input["mode"] = json!("promote");
        let operator = runtime.authenticate(runtime.owner_token()).unwrap();
        let loaded = runtime.invoke(&operator, "workspace_load", input).await.unwrap();
        assert!(loaded["entries"].as_array().unwrap().iter().all(|entry| entry["status"] == "live"), "{loaded:#}");
        runtime.close().await;
    });
    std::fs::read(database).unwrap()
});

pub(super) struct Machine {
    pub world: Arc<World>,
    folder: TempDir,
}

impl Machine {
    pub(super) fn new(seed: u64, faults: Faults) -> Self {
        let folder = TempDir::new().unwrap();
        let database = folder.path().join("store.db");
        std::fs::write(&database, &*STOCKED).unwrap();
        Self { world: World::new(Disk::open(&database).unwrap(), seed, faults), folder }
    }

    /// Gives something only if every client is done and nothing is left to do, or if that takes too long.
    pub(super) fn run_until_crash(&self, clients: &[Arc<Client>]) -> Option<()> {
        let (world, builder) = (&self.world, builder());
        let sandbox = Arc::new(builder.sandbox().clone());
        let threads = paused_runtime(Arc::downgrade(&sandbox));
        let outcome = threads.block_on(world.host(async {
            world.note("the process starts".into());
            let store = world.disk.store(Arc::clone(world));
            let runtime = Runtime::assemble(store, None, builder, self.folder.path(), config()).await.unwrap();
            runtime.recover().unwrap();
            let errands =
                clients.iter().map(|client| Arc::clone(client).carry_on(Arc::clone(world), Arc::clone(&runtime)));
            let settled = async {
                JoinSet::from_iter(errands).join_all().await;
                while !audit::unfinished(world).is_empty() {
                    sleep(Duration::from_millis(200)).await;
                }
            };
            let has_settled = timeout(PATIENCE, settled).await.is_ok();
            world.expect(has_settled, || format!("it is stuck, with {:?}", audit::unfinished(world)));
        }));
        // Dropping it would wait for the task that holds the clock.
        threads.shutdown_background();
        outcome
    }
}

/// Its clock jumps to the next timer whenever there is nothing to run, and stands still while a worker computes.
///
/// The workers' pipes hold the runtime, so it must not hold them.
fn paused_runtime(sandbox: Weak<Sandbox>) -> tokio::runtime::Runtime {
    let brake = Mutex::new(None);
    // Tokio does not move a paused clock while a blocking task is alive.
    let hold_the_clock =
        move || match (sandbox.upgrade().map_or(0, |sandbox| sandbox.busy_workers()), &mut *brake.lock()) {
            (0, brake) => *brake = None,
            (_, brake @ None) => {
                let (held, released) = mpsc::channel::<()>();
                tokio::task::spawn_blocking(move || released.recv());
                *brake = Some(held);
            }
            (_, Some(_)) => {}
        };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    // Otherwise a task that only passes on a worker's death would shift when the pipes are looked at.
    runtime.event_interval(u32::MAX);
    runtime.enable_all().start_paused(true).on_thread_park(hold_the_clock).build().unwrap()
}

/// Cargo builds the sandbox's own worker, for that crate's tests, in the folder above this test's.
fn builder() -> Builder {
    let worker: PathBuf =
        std::env::current_exe().unwrap().parent().unwrap().with_file_name("toolwright-sandbox-worker");
    assert!(worker.exists(), "{} is missing: test the whole workspace", worker.display());
    let limits = Config::default().limits;
    Builder::with_workers(SandboxOptions { executable: worker, limits, max_workers: 4, is_lockstep: true })
}

fn config() -> Config {
    let (connectors, diagnostics) = ConnectorsFile::parse("connectors.json", CONNECTORS, Path::new("."), &|_| None);
    assert_eq!(diagnostics, []);
    let mut config = Config::default();
    config.connectors = connectors;
    config
}
