//! The one workflow, and its one activity. Temporal runs at most one for each errand, which is all the locking there is.
//!
//! Histories outlast a release, and are replayed by the next. A change to the commands that `run` issues needs a patch.

#![allow(unreachable_pub, reason = "the SDK's macros make public items")]

use std::sync::Weak;
use std::time::{Duration, SystemTime};

use temporalio_client::RetryPolicy;
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{
    ActivityOptions, ApplicationFailure, CancellableFuture, ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext,
    WorkflowResult,
};
use tokio_util::sync::CancellationToken;
use toolwright_model::Timestamp;
use toolwright_runtime::Runtime;
use toolwright_runtime::cluster::Errand;

/// An errand moves to another node once its own has been silent for this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);

/// Temporal wants a limit. A run that reaches it is recalled, and goes on from its journal.
const LONGEST_ERRAND: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// In events. Each task replays it from the start.
const LONGEST_HISTORY: u32 = 100;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
const MOST_ATTEMPTS: u32 = 20;

/// It ends when nothing is due, so a run that waits for a person costs Temporal nothing.
#[workflow]
#[derive(Default)]
pub struct ErrandWorkflow {
    is_woken: bool,
}

pub struct Node(pub Weak<Runtime>);

#[workflow_methods]
impl ErrandWorkflow {
    #[run(name = "toolwright.errand")]
    pub async fn run(context: &mut WorkflowContext<Self>, errand: Errand) -> WorkflowResult<()> {
        loop {
            context.state_mut(|state| state.is_woken = false);
            let done = context.execute_activity(Node::run_errand, errand.clone(), until_done()).await;
            let now = Timestamp::from(context.workflow_time().unwrap_or(SystemTime::UNIX_EPOCH));
            let pause = match done {
                // Retrying for ever within one activity would leave no moment at which to shorten the history.
                Err(_) if !context.cancellation_token().is_cancelled() => Some(LONGEST_BACKOFF),
                done => done?.map(|next: Timestamp| next.since(now)),
            };
            match pause {
                _ if context.state(|state| state.is_woken) => {}
                None => return Ok(()),
                Some(Duration::ZERO) => {}
                Some(pause) => {
                    let mut timer = context.timer(pause);
                    temporalio_sdk::workflows::select! {
                        _ = timer => {}
                        _ = context.wait_condition(|state: &Self| state.is_woken) => timer.cancel(),
                    }
                }
            }
            if context.history_length() >= LONGEST_HISTORY {
                context.continue_as_new(errand.clone(), ContinueAsNewOptions::default())?;
            }
        }
    }

    #[signal]
    pub fn wake(&mut self, _context: &mut SyncWorkflowContext<Self>) {
        self.is_woken = true;
    }
}

#[activities]
impl Node {
    /// Gives when it next has work. A pause would be counted from whenever a node next took up the workflow.
    #[activity(name = "toolwright.run_errand")]
    pub async fn run_errand(
        self: std::sync::Arc<Self>,
        context: ActivityContext,
        errand: Errand,
    ) -> Result<Option<Timestamp>, ActivityError> {
        let (Some(runtime), recall) = (self.0.upgrade(), CancellationToken::new()) else {
            return Ok(Some(Timestamp::default()));
        };
        let keep_in_touch = async {
            while tokio::time::timeout(HEARTBEAT_INTERVAL, context.cancelled()).await.is_err() {
                _ = context.record_heartbeat(()).await;
            }
            recall.cancel();
            std::future::pending().await
        };
        let done = tokio::select! {
            done = runtime.run_errand(&errand, &recall) => done,
            never = keep_in_touch => never,
        };
        // A message may quote a user's data, so Temporal gets only the code.
        let pause = done.map_err(|error| ApplicationFailure::new(error.code.to_string()))?;
        Ok(pause.map(|pause| Timestamp::from(SystemTime::now() + pause)))
    }
}

fn until_done() -> ActivityOptions {
    let retries = RetryPolicy::builder()
        .initial_interval(FIRST_BACKOFF)
        .maximum_interval(LONGEST_BACKOFF)
        .maximum_attempts(MOST_ATTEMPTS)
        .build();
    ActivityOptions::with_start_to_close_timeout(LONGEST_ERRAND)
        .heartbeat_timeout(LONGEST_SILENCE)
        .retry_policy(retries)
        .build()
}

#[cfg(test)]
mod tests {
    use temporalio_client::WorkflowHistory;
    use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

    use super::*;

    /// One to a line, as Temporal stored them. They are never regenerated.
    const HISTORIES: &str = include_str!("histories.jsonl");

    #[tokio::test]
    async fn released_histories_still_replay() {
        let options = WorkflowReplayerOptions::new().register_workflow::<ErrandWorkflow>().unwrap().build();
        let replayer = WorkflowReplayer::new(options).unwrap();
        for history in HISTORIES.lines() {
            replayer.replay_workflow(WorkflowHistory::from_json(history.as_bytes()).unwrap()).await.unwrap();
        }
        let other_activity = HISTORIES.lines().next().unwrap().replace("toolwright.run_errand", "other");
        let history = WorkflowHistory::from_json(other_activity.as_bytes()).unwrap();
        assert!(replayer.replay_workflow(history).await.is_err());
    }
}
