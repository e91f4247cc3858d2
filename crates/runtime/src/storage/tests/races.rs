use futures::future::join_all;
use toolwright_model::ErrorCode;

use super::*;

#[tokio::test]
async fn no_update_is_lost() {
    let fixture = Fixture::new().await;
    fixture.commit([create("a", "s", 0), create("b", "t", 0)]).await;
    let increment = async |ids: [&str; 2]| loop {
        let mut operations = Vec::new();
        for id in ids {
            let old = fixture.by_id("getArtifactById", id).await;
            let [revision, count] = ["revision", "data"].map(|key| old[key].as_u64().unwrap());
            operations.push(replace(id, revision, old["stageName"].as_str().unwrap(), count + 1));
        }
        match fixture.call(commit(operations)).await {
            Ok(_) => return,
            Err(error) => assert_eq!(error.code, ErrorCode::Conflict),
        }
    };
    join_all([["a", "b"], ["b", "a"]].repeat(8).into_iter().map(increment)).await;
    assert_eq!(fixture.at("getArtifact", "s").await["data"], 16);
    assert_eq!(fixture.at("getArtifact", "t").await["data"], 16);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_id_or_a_location_is_taken_once() {
    let fixture = Arc::new(Fixture::new().await);
    let contests: [fn(&str) -> Value; 3] = [|n| create(n, "s", 1), |n| create("a", n, 1), |n| append("r", n, 1)];
    for operation in contests {
        let contenders = (0..16).map(|n| {
            let fixture = Arc::clone(&fixture);
            tokio::spawn(async move { fixture.call(commit([operation(&n.to_string())])).await })
        });
        let results = join_all(contenders).await;
        let codes: Vec<_> =
            results.into_iter().filter_map(|result| result.unwrap().err()).map(|error| error.code).collect();
        assert_eq!(codes, vec![ErrorCode::Conflict; 15]);
    }
}

#[tokio::test]
async fn appends_to_one_location_do_not_reserve_it() {
    let fixture = Fixture::new().await;
    let pending = fixture.serve(commit([append("pending", "s", 1)])).await.unwrap();
    // Any one id may share a stripe with the pending one, by chance.
    let others = ["a", "b", "c", "d"].map(|id| Box::pin(fixture.commit([append(id, "s", 1)])));
    futures::future::select_all(others).await;
    assert_eq!(fixture.by_id("getRecordById", "pending").await, Value::Null);
    drop(pending);
}

#[tokio::test]
async fn writes_that_outlive_their_reservation_are_refused_by_the_store() {
    let fixture = Fixture::new().await;
    fixture.commit([create("a", "s", 1), create("b", "t", 1), append("r", "s", 1)]).await;
    for (stale, winner) in [
        (create("c", "u", 1), create("d", "u", 1)),
        (append("q", "s", 1), append("q", "t", 1)),
        (replace("a", 1, "s", 2), replace("a", 1, "s", 3)),
        (remove("b", 2), replace("b", 2, "t", 2)),
        (remove_record("r"), remove_record("r")),
    ] {
        let stale = fixture.serve(commit([stale])).await.unwrap().writes.unwrap().commit;
        fixture.commit([winner]).await;
        assert_eq!(fixture.storage.store.commit(stale).await.unwrap_err().code, ErrorCode::Conflict);
    }
}
