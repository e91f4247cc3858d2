use super::*;

#[tokio::test]
async fn paging_goes_through_ties_in_the_order_of_utf8_bytes() {
    let fixture = Fixture::new().await;
    // In UTF-16 the last two would change places.
    fixture.commit(["a", "😀", "B", "\u{ff5e}", "b"].map(|id| append(id, "s", 1))).await;
    fixture.commit([append("0", "s", 1)]).await;
    assert_eq!(fixture.pages(json!({"limit": 2})).await, json!([["0", "😀"], ["\u{ff5e}", "b"], ["a", "B"]]));
    let ascending = fixture.pages(json!({"limit": 4, "order": "created_asc"})).await;
    assert_eq!(ascending, json!([["B", "a", "b", "\u{ff5e}"], ["😀", "0"]]));
}

#[tokio::test]
async fn filters_combine_and_times_are_exclusive() {
    let mut fixture = Fixture::new().await;
    for (id, stage) in [("0", "s"), ("1", "t"), ("2", "s"), ("3", "s")] {
        fixture.commit([append(id, stage, 1)]).await;
        fixture.now = fixture.now.plus_millis(1);
    }
    for (query, ids) in [
        (json!({"flowName": "f", "stageName": "t"}), json!(["1"])),
        (json!({"flowName": "F"}), json!([])),
        (json!({"ids": []}), json!([])),
        (json!({"ids": ["0", "1", "0", "9", "3"], "stageName": "s"}), json!(["3", "0"])),
        (json!({"createdAfter": time(0), "createdBefore": time(3)}), json!(["2", "1"])),
        (json!({"createdAfter": time(1), "createdBefore": time(2)}), json!([])),
        (json!({"createdAfter": time(0), "stageName": "s", "order": "created_asc"}), json!(["2", "3"])),
    ] {
        assert_eq!(fixture.pages(query.clone()).await, json!([ids]), "{query}");
    }
}

#[tokio::test]
async fn a_page_has_fifty_items_unless_they_would_pass_the_limit_of_a_value() {
    let fixture = Fixture::new().await;
    fixture.commit((0..51).map(|id| append(&format!("{id:02}"), "small", 1)).collect::<Vec<_>>()).await;
    assert_eq!(fixture.pages(json!({"stageName": "small"})).await[1], json!(["00"]));
    for (id, size) in [("a", 400_000), ("b", 400_000), ("c", 400_000), ("d", 1_048_000), ("e", 1), ("f", 1)] {
        fixture.commit([append(id, "large", "x".repeat(size))]).await;
    }
    let pages = fixture.pages(json!({"stageName": "large", "order": "created_asc"})).await;
    assert_eq!(pages, json!([["a", "b"], ["c"], ["d"], ["e", "f"]]));
}

#[tokio::test]
async fn a_cursor_is_bound_to_all_but_the_limit() {
    let fixture = Fixture::new().await;
    fixture.commit(["a", "b", "c"].map(|id| append(id, "s", 1))).await;
    let cursor = fixture.call(list(&json!({"limit": 1}))).await.unwrap()["nextCursor"].take();
    fixture.commit([remove_record("c")]).await;
    let (mut fixture, query) = (fixture.restart().await, json!({"cursor": cursor}));
    assert_eq!(fixture.pages(query.clone()).await, json!([["b", "a"]]));

    let mut refusals = vec![Fixture::new().await.refusal(list(&query)).await];
    for request in [
        json!({"operation": "listArtifacts", "query": query}),
        list(&json!({"cursor": cursor, "flowName": "f"})),
        list(&json!({"cursor": cursor, "createdAfter": time(0)})),
        list(&json!({"cursor": cursor, "order": "created_asc"})),
        list(&json!({"cursor": format!("{}61", cursor.as_str().unwrap())})),
        list(&json!({"cursor": "€".repeat(20)})),
    ] {
        refusals.push(fixture.refusal(request).await);
    }
    fixture.scope = "other".parse().unwrap();
    refusals.push(fixture.refusal(list(&query)).await);
    for refusal in refusals {
        assert!(refusal.starts_with("INVALID_REQUEST invalid arguments: query.cursor: must be the"), "{refusal}");
    }
}
