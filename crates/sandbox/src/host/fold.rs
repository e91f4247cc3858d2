//! Applies a behaviour's stored events.

use std::sync::Arc;

use serde_json::Map;
use toolwright_model::behavior::{Folded, Folding};
use toolwright_model::bundle::Program;
use toolwright_model::{ContentHash, Result, Scope};

use super::driver::{Driver, Halt, Job, Progress, Urgency, to_json};
use super::ending::{misbehaved, point_at, report};
use super::pool::Pool;
use crate::program;
use crate::protocol::{Runner, Task};

pub(super) async fn run(
    pool: &Arc<Pool>,
    scope: &Scope,
    program: &Arc<Program>,
    batch: &[Folding],
) -> Result<Vec<Folded>> {
    let task = Task {
        runner: Runner::Fold,
        argument: to_json(&batch),
        state: None,
        vars: to_json(&Map::new()),
        idempotency_key: String::new(),
        now_ms: 0,
        seed: ContentHash::of("fold"),
        isolated: true,
    };
    let job =
        Job { scope: scope.clone(), program: Arc::clone(program), task, approval: None, urgency: Urgency::MustRun };
    finish(Driver::new(pool, job, Vec::new()), batch.len()).await.map_err(|halt| {
        let error = match halt {
            Halt::Failed(failure) => report(failure, pool.limits()),
            Halt::Aborted(error) => error,
        };
        point_at(error, || program::definition(program))
    })
}

async fn finish(mut driver: Driver, instances: usize) -> Result<Vec<Folded>, Halt> {
    let folded = match driver.next().await? {
        Progress::Returned(output) => serde_json::from_value::<Vec<Folded>>(output).ok(),
        Progress::Blocked(_) => None,
    };
    folded.filter(|folded| folded.len() == instances).ok_or_else(|| misbehaved("the wrong kind of result").into())
}
