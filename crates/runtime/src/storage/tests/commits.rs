use toolwright_model::ErrorCode;

use super::*;
use crate::storage::Scratch;

#[tokio::test]
async fn a_commit_reports_what_reads_then_find() {
    let mut fixture = Fixture::new().await;
    let artifact = |data: u32, revision: u32, updated: u32| json!({"id": "x", "flowName": "f", "stageName": "s", "data": data, "revision": revision, "createdAt": time(0), "updatedAt": time(updated)});
    let record = json!({"id": "x", "flowName": "f", "stageName": "s", "data": null, "createdAt": time(0)});
    assert_eq!(
        fixture.commit([create("x", "s", 1), append("x", "s", ())]).await,
        json!({"writtenArtifacts": [artifact(1, 1, 0)], "appendedRecords": [record], "removedArtifactIds": [], "removedRecordIds": []})
    );
    assert_eq!(fixture.by_id("getRecordById", "x").await, record);
    assert_eq!(fixture.at("getLatestRecord", "s").await, record);

    fixture.now = fixture.now.plus_millis(7);
    assert_eq!(fixture.commit([replace("x", 1, "s", 2)]).await["writtenArtifacts"][0], artifact(2, 2, 7));
    assert_eq!(fixture.by_id("getArtifactById", "x").await, artifact(2, 2, 7));
    assert_eq!(fixture.at("getArtifact", "s").await, artifact(2, 2, 7));

    let removed = fixture.commit([remove("x", 2), remove_record("x")]).await;
    assert_eq!(json!([removed["removedArtifactIds"], removed["removedRecordIds"]]), json!([["x"], ["x"]]));
    assert_eq!(
        json!([fixture.at("getArtifact", "s").await, fixture.by_id("getRecordById", "x").await]),
        json!([null, null])
    );
}

#[tokio::test]
async fn data_keeps_its_key_order_and_its_numbers() {
    let fixture = Fixture::new().await;
    let text = r#"{"z":0.30000000000000004,"a":[1.0,-0.0,18446744073709551615,5e-324],"\u0000":"é\u0000"}"#;
    let id = "'\"$1 😀";
    fixture.commit([append(id, "s", text.parse::<Value>().unwrap())]).await;
    assert_eq!(fixture.by_id("getRecordById", id).await["data"].to_string(), text);
}

#[tokio::test]
async fn one_refused_operation_refuses_them_all() {
    let fixture = Fixture::new().await;
    fixture.commit([create("a", "s", 1), append("r", "s", 1)]).await;
    for (operation, code, cause) in [
        (create("a", "t", 1), "CONFLICT", "the Artifact `a` exists already"),
        (create("b", "s", 1), "CONFLICT", "stage `s` of `f` holds the Artifact `a` already"),
        (create("b", "new", 1), "CONFLICT", "stage `new` of `f` holds the Artifact `first` already"),
        (replace("r", 1, "s", 1), "NOT_FOUND", "there is no Artifact `r`"),
        (replace("a", 9, "s", 1), "CONFLICT", "the Artifact `a` has revision 1, not 9"),
        (replace("a", 1, "t", 1), "CONFLICT", "the Artifact `a` is at stage `s` of `f`, and cannot move"),
        (remove("b", 1), "NOT_FOUND", "there is no Artifact `b`"),
        (remove("a", 9), "CONFLICT", "the Artifact `a` has revision 1, not 9"),
        (append("r", "s", 1), "CONFLICT", "the Record `r` exists already"),
        (remove_record("a"), "NOT_FOUND", "there is no Record `a`"),
    ] {
        let refusal = fixture.refusal(commit([create("first", "new", 1), operation])).await;
        assert_eq!(refusal, format!("{code} operations.1: {cause}"));
    }
    assert_eq!(fixture.at("getArtifact", "new").await, Value::Null);
}

#[tokio::test]
async fn operations_apply_in_order() {
    let fixture = Fixture::new().await;
    fixture.commit([create("old", "s", 1)]).await;
    assert!(fixture.refusal(commit([create("new", "s", 2), remove("old", 1)])).await.starts_with("CONFLICT"));
    fixture.commit([remove("old", 1), create("new", "s", 2)]).await;
    assert_eq!(fixture.at("getArtifact", "s").await["id"], "new");
    assert!(fixture.serve(commit([])).await.unwrap().writes.is_none());
}

#[tokio::test]
async fn a_revision_never_repeats_after_a_removal_and_a_restart() {
    let fixture = Fixture::new().await;
    fixture.commit([create("a", "s", 1)]).await;
    fixture.commit([replace("a", 1, "s", 2)]).await;
    fixture.commit([remove("a", 2)]).await;
    assert_eq!(fixture.restart().await.commit([create("a", "s", 1)]).await["writtenArtifacts"][0]["revision"], 3);
}

#[tokio::test]
async fn the_latest_record_is_the_last_appended_though_the_clock_stands_still_or_steps_back() {
    let mut fixture = Fixture::new().await;
    fixture.commit([append("c", "s", 1), create("a", "s", 1)]).await;
    fixture.commit([append("b", "s", 2)]).await;
    fixture.now = Timestamp::default();
    fixture.commit([append("a", "s", 3)]).await;
    let latest = fixture.at("getLatestRecord", "s").await;
    assert_eq!(json!([latest["id"], latest["createdAt"]]), json!(["a", time(2)]));
    assert_eq!(fixture.commit([replace("a", 1, "s", 2)]).await["writtenArtifacts"][0]["updatedAt"], time(0));
}

#[tokio::test]
async fn each_scope_has_a_storage_of_its_own() {
    let mut fixture = Fixture::new().await;
    fixture.commit([create("a", "s", 1), append("r", "s", 1)]).await;
    fixture.scope = "other".parse().unwrap();
    assert_eq!(fixture.pages(json!({})).await, json!([[]]));
    fixture.commit([create("a", "s", 2), append("r", "s", 2)]).await;
    fixture.commit([remove_record("r")]).await;
    fixture.scope = Scope::default();
    assert_eq!(fixture.at("getArtifact", "s").await["data"], 1);
    assert_eq!(fixture.by_id("getRecordById", "r").await["data"], 1);
}

#[tokio::test]
async fn a_malformed_call_is_refused_with_its_path() {
    let fixture = Fixture::new().await;
    let second = |operation: Value| commit([append("r", "s", 1), operation]);
    let with = |payload: Value| second(json!({"type": "append_record", "id": "x", "payload": payload}));
    let by_id = |id: &str| json!({"operation": "getRecordById", "id": id});
    for (request, start) in [
        (json!(null), "operation: required: one of `getArtifact`"),
        (json!({"operation": "getArtifact", "flowName": "f"}), "stageName: required: a string"),
        (by_id(" \u{feff}"), "id: must not be blank"),
        (by_id("a\u{85}b"), "id: must not hold a control character"),
        (by_id(&("😀".repeat(512) + "x")), "id: must be at most 1024 UTF-16 units"),
        (json!({"operation": "listRecords"}), "query: required: an object"),
        (list(&json!({"flowname": "f"})), "query.flowname: unknown field; did you mean `flowName`?"),
        (list(&json!({"ids": ["a", 1]})), "query.ids.1: must be a string, not 1"),
        (list(&json!({"limit": 201})), "query.limit: must be a whole number from 1 to 200"),
        (list(&json!({"limit": 1.5})), "query.limit: must be a whole number"),
        (list(&json!({"order": "asc"})), "query.order: must be one of `created_desc`, `created_asc`"),
        (list(&json!({"createdAfter": "2026-01-01T00:00:00Z"})), "query.createdAfter: must be a time in exactly"),
        (list(&json!({"createdAfter": time(1), "createdBefore": time(1)})), "query.createdAfter: must be earlier"),
        (json!({"operation": "commit", "operations": {}}), "operations: must be an array"),
        (second(json!(1)), "operations.1: must be an object"),
        (second(json!({"type": "put", "id": "x"})), "operations.1.type: must be one of"),
        (second(remove_record("r")), "operations.1.id: an earlier operation names the same Record"),
        (second(remove("a", 0)), "operations.1.expectedRevision: must be a whole number"),
        (second(json!({"type": "remove_record", "id": "x", "payload": {}})), "operations.1.payload: unknown field"),
        (with(json!({"flowName": 1, "stageName": "s", "data": 1})), "operations.1.payload.flowName: must be a string"),
        (with(json!({"flowName": "f", "stageName": "s"})), "operations.1.payload.data: required"),
    ] {
        let refusal = fixture.refusal(request).await;
        assert!(refusal.starts_with(&format!("INVALID_REQUEST invalid arguments: {start}")), "{refusal}");
    }
    assert_eq!(fixture.by_id("getRecordById", &"😀".repeat(512)).await, Value::Null);
}

#[tokio::test]
async fn what_could_not_be_read_back_is_not_written() {
    let fixture = Fixture::new().await;
    let deep = (0..101).fold(json!(1), |inner, _| json!([inner]));
    let filling_the_call = "x".repeat((1 << 20) - commit([append("r", "s", "")]).to_string().len());
    for data in [deep, filling_the_call.into(), "x".repeat(1 << 20).into()] {
        assert!(fixture.refusal(commit([append("r", "s", data)])).await.starts_with("LIMIT_EXCEEDED"));
    }
}

#[test]
fn scratch_holds_no_more_than_the_variables_of_a_run() {
    let (mut scratch, limits) = (Scratch::default(), Limits { variables_mb: 1, ..Limits::default() });
    let mut apply = |operation| scratch.serve(&commit([operation]), Timestamp::default(), &limits).map(drop);
    let large = "x".repeat(600_000);
    apply(create("a", "s", &*large)).unwrap();
    apply(replace("a", 1, "s", &*large)).unwrap();
    assert_eq!(apply(append("r", "s", &*large)).unwrap_err().code, ErrorCode::LimitExceeded);
    apply(remove("a", 2)).unwrap();
    apply(append("r", "s", &*large)).unwrap();
}
