//! Counting against a quota.

use futures::future::join_all;
use toolwright_model::{Scope, Timestamp};
use toolwright_store::Commit;
use toolwright_store::rates::{Period, Rate};

use crate::Fixture;

#[tokio::test]
async fn no_more_than_the_limit_are_counted_until_the_oldest_have_left_the_period() {
    let (fixture, scope, at) = (Fixture::new().await, Scope::default(), Timestamp::from_millis);
    let period = |now| Period { scope: &scope, quota: "calls", span_ms: 60_000, now: at(now) };
    let counted = async |now, tries| {
        let count = |_| {
            let mut commit = Commit::default();
            commit.count_in(period(now), 5);
            fixture.store.commit(commit)
        };
        join_all((0..tries).map(count)).await.into_iter().flatten().count()
    };
    assert_eq!([counted(100_500, 2).await, counted(130_000, 9).await, counted(159_999, 1).await], [2, 3, 0]);
    assert_eq!(fixture.store.rate(period(160_000)).await.unwrap(), Rate { total: 3, since: Some(at(130_000)) });
    assert_eq!(counted(160_000, 9).await, 2);
}
