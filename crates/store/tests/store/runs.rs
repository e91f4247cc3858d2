//! Conditions on which runs have ended.

use toolwright_model::{ErrorCode, Result, RunId, Scope, Timestamp};
use toolwright_store::{Commit, JournalWriter, RunStatus};

use crate::Fixture;

impl Fixture {
    async fn admit(&self, scope: &str, id: &str, status: RunStatus, is_exclusive: bool) -> Result<()> {
        let (scope, id): (Scope, RunId) = (scope.parse()?, id.parse()?);
        let mut commit = Commit::default();
        JournalWriter::new(id.clone()).append_to(&mut commit, &scope, &self.start, status, Timestamp::default());
        commit.admit_run(&scope, &id, is_exclusive);
        self.store.commit(commit).await
    }

    async fn is_unfinished(&self, id: &str) -> bool {
        let mut commit = Commit::default();
        commit.require_unfinished(&id.parse().unwrap());
        self.store.commit(commit).await.inspect_err(|error| assert_eq!(error.code, ErrorCode::Conflict)).is_ok()
    }
}

#[tokio::test]
async fn a_run_is_refused_beside_an_unfinished_one_if_either_is_exclusive() {
    for status in [RunStatus::Running, RunStatus::Waiting, RunStatus::Completed, RunStatus::Failed] {
        for (first, second) in [(false, false), (false, true), (true, false), (true, true)] {
            let fixture = Fixture::new().await;
            fixture.admit("default", "RUN-1", status, first).await.unwrap();
            fixture.admit("other", "RUN-2", RunStatus::Running, second).await.unwrap();
            let refusal = fixture.admit("default", "RUN-3", RunStatus::Running, second).await.err();
            let is_busy = !status.has_ended() && (first || second);
            assert_eq!(refusal.map(|error| (error.code, error.retryable)), is_busy.then_some((ErrorCode::Busy, true)));
            assert_eq!(fixture.is_unfinished("RUN-1").await, !status.has_ended());
            assert_eq!(fixture.is_unfinished("RUN-3").await, !is_busy);
        }
    }
}

#[tokio::test]
async fn of_exclusive_runs_that_start_at_once_one_is_admitted() {
    let fixture = Fixture::new().await;
    let admit = |id| fixture.admit("default", id, RunStatus::Running, true);
    let results: [_; 3] = tokio::join!(admit("RUN-1"), admit("RUN-2"), admit("RUN-3")).into();
    assert_eq!(results.iter().flatten().count(), 1);
}
