//! Polls Temporal for this node's share of the errands.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::WorkerOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use toolwright_model::Result;
use toolwright_runtime::Runtime;
use toolwright_runtime::cluster::MOST_ERRANDS;

use crate::connection::LazyClient;
use crate::failure;
use crate::workflow::{ErrandWorkflow, HEARTBEAT_INTERVAL, Node};

const MOST_WORKFLOW_TASKS: usize = 100;

const RESTART_PAUSE: Duration = Duration::from_secs(1);
const CLOSING_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Worker {
    /// The SDK's worker cannot move between threads, so it has one of its own. Activities run as ordinary tasks.
    thread: Mutex<Option<JoinHandle<Option<()>>>>,
    withdrawal: CancellationToken,
    abandonment: CancellationToken,
}

impl Worker {
    pub(crate) fn start(&self, client: &Arc<LazyClient>, task_queue: &str, runtime: &Arc<Runtime>) {
        self.thread.lock().get_or_insert_with(|| {
            let (client, task_queue, runtime) = (client.clone(), task_queue.to_owned(), Arc::downgrade(runtime));
            let (withdrawal, abandonment) = (self.withdrawal.clone(), self.abandonment.clone());
            tokio::task::spawn_blocking(move || {
                Handle::current().block_on(abandonment.run_until_cancelled(async {
                    while !withdrawal.is_cancelled()
                        && let Err(error) = poll(&client, &task_queue, runtime.clone(), &withdrawal).await
                    {
                        tracing::warn!("this node takes no work for the moment: {error}");
                        sleep(RESTART_PAUSE).await;
                    }
                }))
            })
        });
    }

    pub(crate) fn withdraw(&self) {
        self.withdrawal.cancel();
    }

    pub(crate) async fn close(&self) {
        let thread = self.thread.lock().take();
        if let Some(mut thread) = thread
            && timeout(CLOSING_PATIENCE, &mut thread).await.is_err()
        {
            self.abandonment.cancel();
            _ = thread.await;
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.abandonment.cancel();
    }
}

async fn poll(
    client: &LazyClient,
    task_queue: &str,
    runtime: Weak<Runtime>,
    withdrawal: &CancellationToken,
) -> Result<()> {
    let Some(client) = withdrawal.run_until_cancelled(client.get()).await.transpose()?.cloned() else { return Ok(()) };
    let slots = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(MOST_ERRANDS))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(MOST_WORKFLOW_TASKS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
    let options = WorkerOptions::new(task_queue)
        .register_activities(Node(runtime))
        .register_workflow::<ErrandWorkflow>()
        .map_err(failure)?
        .deployment_options(WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").into()))
        .tuner(slots.build())
        .max_heartbeat_throttle_interval(HEARTBEAT_INTERVAL)
        // Histories are short, and a workflow that one node had cached would wait for it after it had gone.
        .max_cached_workflows(0);
    let sdk = temporalio_sdk::Runtime::from_current_tokio(Default::default()).map_err(failure)?;
    let mut worker = temporalio_sdk::Worker::new(&sdk, client, options.build()).map_err(failure)?;
    let stop = worker.shutdown_handle();
    let heed_withdrawal = async {
        withdrawal.cancelled().await;
        stop();
        std::future::pending().await
    };
    tokio::select! {
        ended = worker.run() => ended.map_err(failure),
        never = heed_withdrawal => never,
    }
}
