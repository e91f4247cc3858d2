//! The store's promises, on a real database: SQLite, or the PostgreSQL that `TOOLWRIGHT_TEST_POSTGRES` names.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod behaviors;
mod idempotency;
#[cfg(feature = "postgres")]
mod peers;
mod rates;
mod runs;

use serde_json::{Value, json};
use toolwright_model::journal::{Event, Record, RunStart};
use toolwright_model::{ContentHash, ErrorCode, Result, RunId, Scope, Timestamp};
use toolwright_store::{Commit, JournalWriter, RunStatus, Store, StoredJournal};

struct Fixture {
    store: Store,
    start: RunStart,
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "it is kept until the test ends"))]
    folder: tempfile::TempDir,
}

impl Fixture {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let start = json!({"runId": "RUN-1", "flowName": "f", "revision": 1, "released": true, "seed": ContentHash::of(""), "input": ""});
        Self {
            store: Store::for_test(folder.path()).await.unwrap(),
            start: serde_json::from_value(start).unwrap(),
            folder,
        }
    }

    fn writer(&self) -> JournalWriter {
        JournalWriter::new(self.start.run_id.clone())
    }

    /// The snapshot that it offers is the number of results in this call.
    async fn append(&self, writer: &mut JournalWriter, results: &[Value], mut commit: Commit) -> Result<()> {
        results.iter().for_each(|result| writer.push(&settled(result)));
        writer.append_to(&mut commit, &Scope::default(), &self.start, RunStatus::Running, Timestamp::default());
        writer.offer_snapshot(&mut commit, 1, &results.len());
        self.store.commit(commit).await
    }

    async fn read(&self, snapshot_format: u32) -> StoredJournal<usize> {
        self.store.journal(&Scope::default(), &self.start.run_id, snapshot_format).await.unwrap().unwrap()
    }
}

fn settled(result: &Value) -> Record {
    let effect = serde_json::from_value(json!({"visit": 1, "attempt": 1, "sequence": 0})).unwrap();
    Record { at: Timestamp::default(), event: Event::EffectSettled { effect, result: Ok(result.clone()) } }
}

#[tokio::test]
async fn any_value_comes_back_as_it_went_in() {
    let (fixture, large) = (Fixture::new().await, "é\0".repeat(5_000));
    let posing = format!("blob:{}", ContentHash::of(json!(large).to_string()).as_str());
    let deep = (0..120).fold(json!(1), |inner, _| json!([inner]));
    let values =
        [json!(large), json!(posing), json!({"a": [posing]}), json!({"b": large, "a": posing}), deep, json!(0.1 + 0.2)];
    fixture.append(&mut fixture.writer(), &values, Commit::default()).await.unwrap();
    assert_eq!(fixture.read(1).await.records, values.each_ref().map(settled));
}

#[tokio::test]
async fn a_stale_writer_is_refused_with_all_that_came_with_it() {
    let fixture = Fixture::new().await;
    fixture.append(&mut fixture.writer(), &[json!(1)], Commit::default()).await.unwrap();
    let (mut first, mut stale, mut alongside) =
        (fixture.read(1).await.writer, fixture.read(1).await.writer, Commit::default());
    alongside.set_wake(&Scope::default(), &fixture.start.run_id, Some(Timestamp::default()));
    let (two, three) = ([json!(2)], [json!(3)]);
    let (won, lost) = tokio::join!(
        fixture.append(&mut first, &two, Commit::default()),
        fixture.append(&mut stale, &three, alongside)
    );
    assert_eq!((won, lost.unwrap_err().code), (Ok(()), ErrorCode::Conflict));
    assert_eq!(fixture.read(1).await.records, [settled(&json!(1)), settled(&json!(2))]);
    assert!(fixture.store.next_due(10).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_long_journal_is_read_from_its_snapshot_unless_that_has_another_format() {
    let fixture = Fixture::new().await;
    let mut writer = fixture.writer();
    fixture.append(&mut writer, &vec![json!(0); 1_000], Commit::default()).await.unwrap();
    fixture.append(&mut writer, &[json!(1)], Commit::default()).await.unwrap();
    let (current, outdated) = (fixture.read(1).await, fixture.read(2).await);
    assert_eq!((current.snapshot, current.records.len()), (Some(1_000), 1));
    assert_eq!((outdated.snapshot, outdated.records.len()), (None, 1_001));
}

#[tokio::test]
async fn another_scope_finds_no_run() {
    let fixture = Fixture::new().await;
    fixture.append(&mut fixture.writer(), &[json!(1)], Commit::default()).await.unwrap();
    let (scope, run): (Scope, RunId) = ("other".parse().unwrap(), fixture.start.run_id.clone());
    assert!(fixture.store.journal::<usize>(&scope, &run, 1).await.unwrap().is_none());
    assert!(fixture.store.records(&scope, &run, 0, 10).await.unwrap().is_empty());
}

#[tokio::test]
async fn any_text_comes_back_from_a_column_and_a_commit_that_breaks_a_rule_leaves_nothing() {
    let (fixture, run, text) =
        (Fixture::new().await, "RUN-1".parse().unwrap(), "\0\u{1}\u{1}\u{2} ' \\u0000 $1 --postgres é");
    let mut commit = Commit::default();
    commit.set_run_secret(&run, text, text);
    fixture.store.commit(commit).await.unwrap();
    let mut orphan = Commit::default();
    orphan.forget_run_secrets(&run);
    orphan.open_wait(&Scope::default(), &run, "ASK-1", None);
    assert_eq!(fixture.store.commit(orphan).await.unwrap_err().code, ErrorCode::StorageError);
    assert_eq!(fixture.store.run_secrets(&run).await.unwrap(), [(text.into(), text.into())].into());
}

#[tokio::test]
async fn pages_of_what_is_overdue_give_each_row_once() {
    let (fixture, mut commit, at) = (Fixture::new().await, Commit::default(), Timestamp::from_millis);
    for (run, due) in [("RUN-c", 1), ("RUN-b", 2), ("RUN-a", 2), ("RUN-d", 3)] {
        commit.set_wake(&Scope::default(), &run.parse().unwrap(), Some(at(due)));
    }
    fixture.store.commit(commit).await.unwrap();
    let mut found = Vec::new();
    while let Some(row) = fixture.store.overdue(at(2), found.last(), 1).await.unwrap().pop() {
        found.push(row);
    }
    assert_eq!(Vec::from_iter(found.iter().map(|row| row.recipient.as_str())), ["RUN-c", "RUN-a", "RUN-b"]);
}
