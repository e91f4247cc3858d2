//! Instances, their read models and their timers.

use serde_json::{Value, json};
use toolwright_model::behavior::BehaviorEvent;
use toolwright_model::call::Handler;
use toolwright_model::effect::Pin;
use toolwright_model::{ContentHash, EntryId, ErrorCode, Result, Revision, Scope, Timestamp};
use toolwright_store::instances::{Instance, PageSize, Projection};
use toolwright_store::outbox::{Lane, Parcel};
use toolwright_store::read_models::{RowSelection, SortField};
use toolwright_store::{Commit, NewRevision, Release, RevisionState};

use crate::Fixture;

const ALL: PageSize = PageSize { rows: 100, bytes: 1 << 20 };

struct Behavior {
    fixture: Fixture,
    scope: Scope,
    entry: EntryId,
}

impl Behavior {
    /// Revision 1 is live, and has these rows.
    async fn with(rows: Value) -> Self {
        let behavior = Self { fixture: Fixture::new().await, scope: Scope::default(), entry: "b".parse().unwrap() };
        behavior.release(1).await;
        for (key, data) in rows.as_object().unwrap() {
            behavior.append(key, 1, 0, data).await.unwrap();
        }
        behavior
    }

    async fn release(&self, revision: u32) {
        let (revision, store, mut commit) = (Revision(revision), &self.fixture.store, Commit::default());
        let (source_hash, program) =
            (ContentHash::of(revision.to_string()), json!({"hash": ContentHash::of(""), "entry": "", "modules": {}}));
        let contract = json!({"commands": [], "grants": {}, "events": [], "signals": [], "subscriptions": []});
        let new = NewRevision {
            id: &self.entry,
            revision,
            source_hash: &source_hash,
            sources: &[].into(),
            summary: &serde_json::from_value(json!({"behavior": contract})).unwrap(),
            bundle: &serde_json::from_value(json!({"body": {"script": program}, "cases": []})).unwrap(),
            created_at: Timestamp::default(),
            created_by: "",
        };
        commit.add_revision(&self.scope, &new);
        store.commit(std::mem::take(&mut commit)).await.unwrap();
        let entry = &store.entry(&self.scope, &self.entry).await.unwrap().unwrap();
        commit.release(
            &self.scope,
            &Release { entry, revision, tool_names: Vec::new(), replaced: RevisionState::Retired },
        );
        store.commit(commit).await.unwrap();
    }

    fn instance<'a>(&'a self, key: &'a str) -> Instance<'a> {
        Instance { scope: &self.scope, entry: &self.entry, key }
    }

    /// `data` is the event, the state and the read model.
    async fn append(&self, key: &str, revision: u32, version: u64, data: &Value) -> Result<()> {
        let (revision, mut commit) = (Revision(revision), Commit::default());
        let event = BehaviorEvent { kind: "set".into(), data: data.clone() };
        commit.append_events(self.instance(key), revision, version, &[event], Timestamp::default());
        commit.set_projection(
            self.instance(key),
            &Projection { revision, version: version + 1, state: data, read_model: data },
        );
        self.fixture.store.commit(commit).await
    }

    /// The keys of every page, joined by spaces.
    async fn keys(&self, selection: &RowSelection, size: PageSize) -> String {
        let (mut keys, mut after) = (Vec::new(), None);
        loop {
            let page = self.fixture.store.read_model_rows(&self.scope, &self.entry, selection, after.as_ref(), size);
            let page = page.await.unwrap();
            keys.extend(page.rows.iter().map(|row| row.key.clone()));
            let Some(last) = page.rows.last().filter(|_| page.has_more) else { return keys.join(" ") };
            let value = selection.order.as_ref().map(|field| last.data[&field.path[0]].clone());
            after = Some((value.unwrap_or_default(), last.key.clone()));
        }
    }

    async fn matching(&self, path: &[&str], value: Value) -> String {
        let equal = vec![(path.iter().map(ToString::to_string).collect(), value)];
        self.keys(&RowSelection { equal, ..RowSelection::default() }, ALL).await
    }
}

#[tokio::test]
async fn events_are_appended_only_at_the_version_and_by_the_revision_that_were_read() {
    let behavior = Behavior::with(json!({"k": 1})).await;
    let refusal = async |revision, version| {
        behavior.append("k", revision, version, &json!(2)).await.err().map(|error| error.code)
    };
    assert_eq!(
        [refusal(1, 0).await, refusal(1, 2).await, refusal(2, 1).await],
        [const { Some(ErrorCode::Conflict) }; 3]
    );
    assert_eq!(refusal(1, 1).await, None);
    let standing = behavior.fixture.store.standing(behavior.instance("k"), None).await.unwrap();
    assert_eq!((standing.version, standing.state), (2, Some(json!(2))));
}

#[tokio::test]
async fn a_condition_matches_by_type_and_value() {
    let rows =
        json!({"a": {"v": 1}, "b": {"v": "1"}, "c": {"v": true}, "d": {"v": null}, "e": {}, "f": {"v": {"w": 0.1}}});
    let behavior = Behavior::with(rows).await;
    for (value, keys) in [(json!(1), "a"), (json!("1"), "b"), (json!(true), "c"), (json!(null), "d e"), (json!(2), "")]
    {
        assert_eq!(behavior.matching(&["v"], value).await, keys);
    }
    assert_eq!(behavior.matching(&["v", "w"], json!(0.1)).await, "f");
}

#[tokio::test]
async fn any_text_is_only_text_as_a_key_a_field_or_a_value() {
    for text in ["' OR 1=1 --", "a\"b", "a.b", "$[0]", "%", "a\\", "\\u0041", "line\nbreak", "折扣 🎉", "?1", ""] {
        let behavior =
            Behavior::with(json!({text: {text: text}, "other": {text: "x", "a": {"b": text}, "A": text}})).await;
        assert_eq!(behavior.matching(&[text], text.into()).await, text, "{text:?}");
        assert_eq!(behavior.matching(&[text], "x".into()).await, "other", "{text:?}");
        assert_eq!(behavior.keys(&RowSelection { key: Some(text.into()), ..RowSelection::default() }, ALL).await, text);
    }
}

#[tokio::test]
async fn pages_of_any_size_give_each_row_once_and_in_order() {
    let rows = json!({
        "a": {"v": "x", "n": "10"}, "b": {"v": 10, "n": "9"}, "c": {"n": "-1"}, "d": {"v": 9.5, "n": "9007199254740993"},
        "e": {"v": 10, "n": "9007199254740992"}, "f": {"v": null, "n": "9"}, "g": {"v": "2", "n": "0"},
    });
    let behavior = Behavior::with(rows).await;
    let by = |name: &str, is_decimal_text| Some(SortField { path: vec![name.into()], is_decimal_text });
    for (order, keys) in [(None, "a b c d e f g"), (by("v", false), "c f d b e g a"), (by("n", true), "c g b f a e d")]
    {
        for size in [ALL, PageSize { rows: 2, ..ALL }, PageSize { bytes: 1, ..ALL }] {
            let ascending = RowSelection { order: order.clone(), ..RowSelection::default() };
            assert_eq!(behavior.keys(&ascending, size).await, keys);
            let descending = RowSelection { is_descending: true, ..ascending };
            assert_eq!(behavior.keys(&descending, size).await, keys.chars().rev().collect::<String>());
        }
    }
}

#[tokio::test]
async fn a_new_revision_is_given_only_the_events_that_it_has_not_folded() {
    let behavior = Behavior::with(json!({"a": 1, "b": 2})).await;
    behavior.append("a", 1, 1, &json!(3)).await.unwrap();
    let (store, pin) = (&behavior.fixture.store, Pin { entry: behavior.entry.clone(), revision: Revision(2) });
    let (state, mut commit) = (&json!("folded"), Commit::default());
    commit.set_projection(
        behavior.instance("a"),
        &Projection { revision: pin.revision, version: 1, state, read_model: state },
    );
    store.commit(commit).await.unwrap();

    let unfolded = store.unfolded_events(&behavior.scope, &pin, "", ALL).await.unwrap().rows;
    let unfolded: Vec<_> =
        unfolded.iter().map(|row| json!([row.key, row.version, row.event.data, row.state])).collect();
    assert_eq!(unfolded, [json!(["a", 2, 3, "folded"]), json!(["b", 1, 2, null])]);
    assert_eq!(behavior.matching(&[], json!("folded")).await, "");
    behavior.release(2).await;
    assert_eq!(behavior.matching(&[], json!("folded")).await, "a");
    assert_eq!(store.stale_revision(&behavior.scope, &pin).await.unwrap(), Some(Revision(1)));
}

#[tokio::test]
async fn cancelling_a_timer_withdraws_its_message_unless_it_has_been_replaced() {
    let behavior = Behavior::with(json!({})).await;
    let (store, instance, now) = (&behavior.fixture.store, behavior.instance("k"), Timestamp::default());
    let (lane, due, mut commit) = (Lane::of(&behavior.scope, &behavior.entry), now.plus_millis(5), Commit::default());
    let parcel = Parcel {
        id: "MAIL-2".into(),
        scope: behavior.scope.clone(),
        sender: behavior.entry.clone(),
        behavior: Pin { entry: behavior.entry.clone(), revision: Revision(1) },
        handler: Handler::Signal { key: "k".into(), name: "t".into(), token: "MAIL-2".into() },
        input: Value::Null,
        cause: None,
    };
    commit.set_timer(instance, "t", "MAIL-2");
    commit.send(&lane, &parcel.id, &parcel, due);
    commit.cancel_timer(instance, "t", Some("MAIL-1"));
    store.commit(std::mem::take(&mut commit)).await.unwrap();
    assert!(matches!(store.next_in(&lane, now).await, Ok(Some(next)) if !next.is_due() && next.due_at == due));
    assert_eq!(store.next_in(&lane, due).await.unwrap().unwrap().item::<Parcel>().unwrap(), parcel);
    assert_eq!(store.lanes(None).await.unwrap(), [lane]);

    commit.cancel_timer(instance, "t", None);
    store.commit(commit).await.unwrap();
    assert_eq!(
        (store.lanes(None).await.unwrap(), store.standing(instance, Some("t")).await.unwrap().timer),
        (vec![], None)
    );
}

#[tokio::test]
async fn a_key_is_held_only_at_the_version_that_was_read_and_by_one_unfinished_run() {
    let behavior = Behavior::with(json!({"k": {}})).await;
    let (fixture, other) = (&behavior.fixture, "RUN-2".parse().unwrap());
    fixture.append(&mut fixture.writer(), &[json!(1)], Commit::default()).await.unwrap();
    let mut outcomes = Vec::new();
    for (run, version) in
        [(&other, 0), (&other, 1), (&fixture.start.run_id, 1), (&other, 1), (&fixture.start.run_id, 1)]
    {
        let mut commit = Commit::default();
        commit.hold_key(behavior.instance("k"), version, run);
        outcomes.push(fixture.store.commit(commit).await.is_ok());
    }
    assert_eq!(outcomes, [false, true, true, false, true]);
}
