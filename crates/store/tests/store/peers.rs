//! Two nodes on one database. These need `TOOLWRIGHT_TEST_POSTGRES`.

use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;
use toolwright_model::{Scope, Timestamp};
use toolwright_store::peers::{Access, Change, News};
use toolwright_store::{Commit, Store};

use crate::Fixture;

async fn nodes() -> (Fixture, Store) {
    let fixture = Fixture::new().await;
    let other = Store::for_test(fixture.folder.path()).await.unwrap();
    assert!(other.is_shared(), "set TOOLWRIGHT_TEST_POSTGRES, as .ci/cluster does");
    (fixture, other)
}

#[tokio::test]
async fn others_hear_of_a_commit_unless_it_is_refused() {
    let (fixture, other) = nodes().await;
    let (mut own, mut heard) = (fixture.store.listen(), other.listen());
    let lifting = |scope: &str| {
        let mut commit = Commit::default();
        commit.unhalt(&scope.parse().unwrap(), None, Timestamp::default());
        commit
    };
    let mut refused = lifting("refused");
    refused.claim_wait(&fixture.start.run_id, "ASK-1");
    let results = tokio::join!(fixture.store.commit(refused), fixture.store.commit(lifting("default")));
    assert!(results.0.is_err() && results.1.is_ok());
    assert_eq!(heard.recv().await.unwrap(), News::Changed(Change::Halts(Scope::default())));
    other.tell(json!("hello")).await.unwrap();
    assert_eq!(own.recv().await.unwrap(), News::Remark(json!("hello")));

    fixture.store.commit(lifting("default")).await.unwrap();
    let changes = other.changes(0).await.unwrap();
    assert_eq!(Vec::from_iter(changes.iter().map(|change| change.number)), [2]);
}

#[tokio::test]
async fn a_lock_keeps_out_other_nodes_until_it_is_dropped_or_its_node_is_gone() {
    let (fixture, other) = nodes().await;
    let is_kept_out = async |access| timeout(Duration::from_millis(100), other.lock(&["a"], access)).await.is_err();
    let shared = fixture.store.lock(&["a"], Access::Shared).await.unwrap();
    drop(other.lock(&["a"], Access::Shared).await.unwrap());
    drop(other.lock(&["b"], Access::Exclusive).await.unwrap());
    assert!(is_kept_out(Access::Exclusive).await);
    drop(shared);

    // The wait that was given up has left nothing behind.
    let _held = fixture.store.lock(&["a"], Access::Exclusive).await.unwrap();
    assert!(is_kept_out(Access::Shared).await);
    drop(fixture);
    other.lock(&["a"], Access::Exclusive).await.unwrap();
}
