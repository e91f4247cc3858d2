//! `createAgent`: a run that a function starts, and does not wait for.

use std::time::Duration;

use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::{ContentHash, ErrorCode, Result, RunId, Text};

use super::{Job, LivePort};
use crate::{fresh, telemetry};

impl LivePort {
    /// The run's id follows from the journal, so a crash cannot make two of it.
    pub(super) async fn start_run(&self, job: &Job, name: &str, input: Text) -> Result<RunId> {
        let (runs, scope, cause) = (&self.runs, &self.scope, self.run.next_hop());
        let run_id: RunId = fresh::derived_id("RUN", job.determinants.now, &job.determinants.seed);
        match runs.beginning(scope, &run_id).await {
            Err(error) if error.code == ErrorCode::NotFound => {}
            found => return found.map(|_| run_id),
        }
        let route = runs.catalog.route(scope, &self.live.workflow(&name.parse()?)?).await?;
        let seed = ContentHash::of(format!("started {}", job.determinants.idempotency_key.as_str()));
        let heritage = Heritage { cause: Some(cause), trace_parent: telemetry::current_span(), ..Heritage::default() };
        let start = RunStart { run_id: run_id.clone(), seed, heritage, ..route.run_start(input) };
        runs.start(scope, start, None, Duration::ZERO).await.map(|_| run_id)
    }
}
