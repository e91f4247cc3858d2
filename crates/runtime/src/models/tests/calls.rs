use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::models::calls::{Calls, Fragment};
use crate::models::opaque::Opaque;

fn fragment(id: Option<&str>, index: Option<u64>, name: Option<&str>, arguments: &str) -> Value {
    json!({"id": id, "index": index, "function": {"name": name, "arguments": arguments}})
}

async fn chat_calling(fragments: impl IntoIterator<Item = Value>) -> Chat {
    let deltas =
        fragments.into_iter().map(|one| json!({"tool_calls": if one.is_array() { one } else { json!([one]) }}));
    Chat::new("openai-compatible", [Answer::deltas(deltas, "tool_calls")]).await
}

#[tokio::test]
async fn fragments_are_assembled_by_id_then_index_then_position() {
    let (a, b, f, zero) = (Some("a"), Some("b"), Some("f"), Some(0));
    let (open, one, two) = ("{\"n\":", "1}", "2}");
    let part = fragment;
    let dialects = [
        (
            "no index",
            [part(a, None, f, open), part(b, None, f, open), part(a, None, None, one), part(b, None, None, two)],
        ),
        (
            "no id",
            [
                part(None, zero, f, open),
                part(None, Some(u64::MAX), f, open),
                part(None, zero, None, one),
                part(None, Some(u64::MAX), None, two),
            ],
        ),
        (
            "neither",
            [
                part(None, None, f, open),
                part(None, None, None, one),
                part(None, None, f, open),
                part(None, None, None, two),
            ],
        ),
        (
            "one index",
            [part(a, zero, f, open), part(None, zero, None, one), part(b, zero, f, open), part(None, zero, None, two)],
        ),
        (
            "one id",
            [part(a, zero, f, open), part(a, Some(1), f, open), part(a, zero, None, one), part(a, Some(1), None, two)],
        ),
        (
            "all repeated",
            [part(a, zero, f, open), part(a, zero, f, one), part(a, zero, f, open), part(a, zero, f, two)],
        ),
        (
            "in pairs",
            [
                json!([part(None, None, f, ""), part(None, None, f, "")]),
                json!([part(None, None, None, open), part(None, None, None, open)]),
                json!([part(None, None, None, one), part(None, None, None, two)]),
                json!([]),
            ],
        ),
        (
            "overlapping",
            [
                part(None, None, f, open),
                part(None, None, None, ""),
                json!([part(None, None, None, one), part(None, None, f, open)]),
                part(None, None, None, two),
            ],
        ),
    ];
    for (dialect, fragments) in dialects {
        let reply = chat_calling(fragments).await.ask().await.unwrap();
        assert_eq!(calls_of(&reply), json!([["f", {"n": 1}], ["f", {"n": 2}]]), "{dialect}");
        assert_ne!(reply.tool_calls[0].id, reply.tool_calls[1].id, "{dialect}");
    }
}

#[tokio::test]
async fn an_id_is_unique_in_the_conversation() {
    let mut chat = chat_calling([fragment(Some("call_0"), Some(0), Some("f"), "")]).await;
    let ids =
        [chat.advance().await, chat.advance().await, chat.advance().await].map(|reply| reply.tool_calls[0].id.clone());
    assert_eq!(ids[0], "call_0");
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), 3);
}

#[tokio::test]
async fn arguments_that_are_not_json_are_kept_and_can_be_sent_back() {
    let deep = format!("{}{}", "[".repeat(120), "]".repeat(120));
    for raw in ["{city: Paris}", &deep] {
        let mut chat = chat_calling([fragment(Some("a"), Some(0), Some("f"), raw)]).await;
        assert_eq!(chat.advance().await.tool_calls[0].arguments, raw);
        let sent = &chat.request().await.body["messages"][2]["tool_calls"][0]["function"]["arguments"];
        assert_eq!(*sent, json!({"invalid_arguments": raw}).to_string());
    }
}

#[tokio::test]
async fn an_overlong_integer_stays_recognisable() {
    let arguments = r#"{"n": 123456789012345678901234567890}"#;
    let line = r#"{"message": {"tool_calls": [{"function": {"name": "f", "arguments": ARGUMENTS}}]}, "done": true}"#;
    let as_value = Chat::new("ollama", [Answer::plain(200, line.replace("ARGUMENTS", arguments))]).await;
    for chat in [chat_calling([fragment(None, None, Some("f"), arguments)]).await, as_value] {
        let reply = chat.ask().await.unwrap();
        assert_eq!(toolwright_model::json::inexact_integers(&reply.tool_calls[0].arguments)[0].path, "n");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn calls_survive_any_splitting(
        texts in prop::collection::vec("[{}\"é\\\\ a]{0,6}", 1..4),
        piece_length in 1..9_usize,
        (has_ids, has_indexes) in any::<(bool, bool)>(),
    ) {
        let arguments: Vec<Value> = texts.iter().map(|text| json!({"text": text, "inner": {}})).collect();
        let mut calls = Calls::default();
        for (index, value) in (0..).zip(&arguments) {
            let (id, characters) = (format!("id{index}"), Vec::from_iter(value.to_string().chars()));
            for (position, piece) in characters.chunks(piece_length).enumerate() {
                let added = calls.add(&Fragment {
                    id: if has_ids && position == 0 { &id } else { "" },
                    index: has_indexes.then_some(index),
                    name: if position == 0 { "f" } else { "" },
                    arguments: String::from_iter(piece).into(),
                    ..Fragment::default()
                });
                prop_assert!(added.is_ok());
            }
        }
        let calls = calls.finish(&[], &mut Opaque::default()).ok().unwrap();
        prop_assert_eq!(Vec::from_iter(calls.into_iter().map(|call| call.arguments)), arguments);
    }
}
