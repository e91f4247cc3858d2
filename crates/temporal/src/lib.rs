//! The scheduler of a cluster, on Temporal. It knows errands by their names, and nothing of what is in them.

mod connection;
mod worker;
mod workflow;

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use temporalio_client::{WorkflowIdConflictPolicy, WorkflowStartOptions};
use toolwright_model::error::root_cause;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::Runtime;
use toolwright_runtime::cluster::{ClusterConfig, Errand, Scheduler};

use self::connection::LazyClient;
use self::worker::Worker;
use self::workflow::ErrandWorkflow;

/// How long a workflow waits for a node that took its task just as it went away.
const TASK_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Temporal {
    client: Arc<LazyClient>,
    /// It has the cluster's id in it, as each workflow's id does, so that clusters can share a namespace.
    task_queue: String,
    worker: Worker,
}

impl Temporal {
    pub fn new(config: ClusterConfig, cluster_id: &str) -> Self {
        let (client, task_queue) = (LazyClient::new(config).into(), format!("toolwright-{cluster_id}"));
        Self { client, task_queue, worker: Worker::default() }
    }

    fn options(&self, errand: &Errand) -> WorkflowStartOptions {
        let id = format!("{} ({})", errand.name(), self.task_queue);
        WorkflowStartOptions::new(&self.task_queue, id)
            .task_timeout(TASK_TIMEOUT)
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .build()
    }
}

impl Scheduler for Temporal {
    fn connect(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { self.client.get().await.map(drop) })
    }

    fn wake<'a>(&'a self, errand: &'a Errand) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            let (client, workflow, signal) = (self.client.get().await?, ErrandWorkflow::run, ErrandWorkflow::wake);
            let started = client.signal_with_start_workflow(workflow, errand.clone(), signal, (), self.options(errand));
            started.await.map(drop).map_err(failure)
        })
    }

    fn ensure<'a>(&'a self, errand: &'a Errand) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            let client = self.client.get().await?;
            client
                .start_workflow(ErrandWorkflow::run, errand.clone(), self.options(errand))
                .await
                .map(drop)
                .map_err(failure)
        })
    }

    fn enlist(&self, runtime: &Arc<Runtime>) {
        self.worker.start(&self.client, &self.task_queue, runtime);
    }

    fn withdraw(&self) {
        self.worker.withdraw();
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.worker.close())
    }
}

fn failure(cause: impl std::error::Error) -> Error {
    Error::new(ErrorCode::Unavailable, format!("Temporal failed: {}", root_cause(&cause)))
}
