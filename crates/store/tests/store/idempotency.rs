//! How long a key is taken.

use toolwright_model::{ContentHash, ErrorCode, Scope, Timestamp};
use toolwright_store::Commit;
use toolwright_store::idempotency::KeyUse;

use crate::Fixture;

#[tokio::test]
async fn a_key_is_taken_in_its_scope_until_it_expires() {
    let (fixture, key, at) =
        (Fixture::new().await, ContentHash::of("key"), |millis| Timestamp::default().plus_millis(millis));
    let take = async |scope: &str, run: &str, now| {
        let used = KeyUse {
            key: key.clone(),
            input: ContentHash::of(""),
            run: run.parse().unwrap(),
            expires_at: at(now + 10),
        };
        let mut commit = Commit::default();
        commit.use_key(&scope.parse().unwrap(), &used, at(now));
        fixture.store.commit(commit).await.map_err(|error| error.code)
    };
    let holder = async |now| {
        fixture.store.key_use(&Scope::default(), &key, at(now)).await.unwrap().map(|used| used.run.to_string())
    };
    assert_eq!(take("default", "RUN-1", 0).await, Ok(()));
    assert_eq!(take("default", "RUN-2", 9).await, Err(ErrorCode::Conflict));
    assert_eq!(take("other", "RUN-3", 9).await, Ok(()));
    assert_eq!((holder(9).await, holder(10).await), (Some("RUN-1".into()), None));
    assert_eq!(take("default", "RUN-4", 10).await, Ok(()));
    assert_eq!(holder(10).await, Some("RUN-4".into()));
}
