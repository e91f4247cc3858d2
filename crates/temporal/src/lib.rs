//! The scheduler of a cluster, on Temporal. It knows errands by their names, and nothing of what is in them.

mod connection;
mod worker;
mod workflow;

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use temporalio_client::{Client, WorkflowIdConflictPolicy, WorkflowStartOptions};
use toolwright_model::error::root_cause;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::Runtime;
use toolwright_runtime::cluster::{ClusterConfig, Errand, Scheduler};

use self::worker::Worker;
use self::workflow::ErrandWorkflow;

/// How long a workflow waits for a node that took its task just as it went away.
const TASK_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Temporal {
    client: Client,
    /// It has the cluster's id in it, as each workflow's id does, so that clusters can share a namespace.
    task_queue: String,
    worker: Worker,
}

impl Temporal {
    pub async fn connect(config: &ClusterConfig, cluster_id: &str) -> Result<Self> {
        let (client, task_queue) = (connection::open(config).await?, format!("toolwright-{cluster_id}"));
        Ok(Self { client, task_queue, worker: Worker::default() })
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
    fn wake<'a>(&'a self, errand: &'a Errand) -> BoxFuture<'a, Result<()>> {
        let (workflow, signal) = (ErrandWorkflow::run, ErrandWorkflow::wake);
        let started =
            self.client.signal_with_start_workflow(workflow, errand.clone(), signal, (), self.options(errand));
        Box::pin(async { started.await.map(drop).map_err(failure) })
    }

    fn ensure<'a>(&'a self, errand: &'a Errand) -> BoxFuture<'a, Result<()>> {
        let started = self.client.start_workflow(ErrandWorkflow::run, errand.clone(), self.options(errand));
        Box::pin(async { started.await.map(drop).map_err(failure) })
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
