use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::*;
use crate::storage::Scratch;

const IDS: [&str; 8] = ["a", "b", "B", "ab", "1", "\"", "\u{ff5e}", "😀"];
const NAMES: [&str; 2] = ["f", "é"];

#[tokio::test]
async fn the_store_and_scratch_agree_on_any_calls() {
    let (mut fixture, mut scratch, mut random) = (Fixture::new().await, Scratch::default(), StdRng::seed_from_u64(1));
    let (limits, mut revisions) = (fixture.storage.limits, std::collections::HashMap::new());
    let (mut replaced, mut later_pages) = (0, 0);
    for step in 0..3_000 {
        fixture.now = time(step / 10 + random.random_range(0..3)).parse().unwrap();
        let request = any_call(&mut random, step / 10, |id| revisions.get(id).copied().unwrap_or(1));
        let mut requests = [request.clone(), request];
        loop {
            let mut results =
                [fixture.call(requests[0].clone()).await, scratch.serve(&requests[1], fixture.now, &limits)];
            // Each has cursors of its own.
            let cursors = results.each_mut().map(|result| Some(result.as_mut().ok()?.get_mut("nextCursor")?.take()));
            assert_eq!(results[0], results[1], "{}", requests[0]);
            for artifact in results[0].iter().filter_map(|result| result["writtenArtifacts"].as_array()).flatten() {
                revisions.insert(artifact["id"].as_str().unwrap().to_owned(), artifact["revision"].as_u64().unwrap());
                replaced += usize::from(artifact["createdAt"] != artifact["updatedAt"]);
            }
            let [Some(stored), Some(in_memory)] = cursors else { break };
            (requests[0]["query"]["cursor"], requests[1]["query"]["cursor"]) = (stored, in_memory);
            later_pages += 1;
        }
    }
    assert!(replaced >= 5 && later_pages >= 50, "too little was tried: {replaced} replaced, {later_pages} later pages");
}

fn any_call(random: &mut StdRng, millis: u32, revision_of: impl Fn(&str) -> u64) -> Value {
    let [flow, stage] = [(); 2].map(|()| NAMES.choose(random));
    let earlier = millis.saturating_sub(random.random_range(0..20));
    match random.random_range(0..8) {
        0 => {
            json!({"operation": (["getArtifact", "getLatestRecord"].choose(random)), "flowName": flow, "stageName": stage})
        }
        1 => json!({"operation": (["getArtifactById", "getRecordById"].choose(random)), "id": IDS.choose(random)}),
        2 | 3 => {
            let mut query = json!({
                "flowName": flow, "stageName": stage, "ids": IDS.choose_multiple(random, 5).collect::<Vec<_>>(),
                "createdAfter": time(earlier), "createdBefore": time(earlier + random.random_range(0..20)),
                "order": "created_asc",
            });
            query.as_object_mut().unwrap().retain(|_, _| random.random_bool(0.3));
            query["limit"] = random.random_range(1..4).into();
            json!({"operation": (["listArtifacts", "listRecords"].choose(random)), "query": query})
        }
        _ => commit((0..random.random_range(1..3)).map(|_| any_operation(random, &revision_of)).collect::<Vec<_>>()),
    }
}

fn any_operation(random: &mut StdRng, revision_of: impl Fn(&str) -> u64) -> Value {
    let (id, stage, data) = (IDS.choose(random).unwrap(), NAMES.choose(random).unwrap(), random.random::<f64>());
    let revision = revision_of(id) + u64::from(random.random_bool(0.1));
    let mut operation = match random.random_range(0..8) {
        0 | 1 => create(id, stage, data),
        2 | 3 => replace(id, revision, stage, data),
        4 => remove(id, revision),
        5 | 6 => append(id, stage, data),
        _ => remove_record(id),
    };
    if let Some(payload) = operation.get_mut("payload") {
        payload["flowName"] = json!(NAMES.choose(random));
    }
    operation
}
