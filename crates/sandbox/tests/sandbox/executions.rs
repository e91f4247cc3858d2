//! Functions that run slice by slice, and are resumed from a history.

use futures::future::join_all;
use serde_json::{Value, json};
use toolwright_model::function::{Answer, Asked, Slice, Turn};
use toolwright_model::{Limits, Timestamp};

use crate::fixture::{Fixture, NOW, show};
use crate::stage::Staged;

fn answer(call: u32) -> Answer {
    Answer { call, result: Ok(Value::Null), at: Timestamp::from_millis(NOW + 5) }
}

async fn slice_after(staged: &Staged, history: Vec<Turn>) -> Slice {
    staged.fixture.sandbox.execution(staged.invocation.clone(), history).next().await
}

#[tokio::test]
async fn code_that_only_touches_state_is_one_slice() {
    let code = Fixture::new().code("", "await state.update({ n: state.value.n + 1 }); return done;").await;
    let expected =
        Slice { state: Some(Some(r#"{"n":1}"#.into())), asked: Asked::default(), result: Some(Ok(json!("done"))) };
    assert_eq!(slice_after(&code, Vec::new()).await, expected);
}

#[tokio::test]
async fn all_and_race_follow_the_order_of_the_answers() {
    let body = "const order = [];
        const reads = ['a', 'b', 'c'].map((id) => storage.getRecordById(id).then((it) => (order.push(it), it)));
        return [await Promise.race(reads), await Promise.all(reads), order];";
    let mut probe = Fixture::new().probe("", body).await;
    let echo = |request: &Value| Ok(request["id"].clone());
    assert_eq!(probe.play_against(echo).await.seen(), json!(["a", ["a", "b", "c"], ["a", "b", "c"]]));
    probe.answers_newest_first = true;
    assert_eq!(probe.play_against(echo).await.seen(), json!(["c", ["a", "b", "c"], ["c", "b", "a"]]));
}

#[tokio::test]
async fn the_clock_follows_the_answers_and_chance_follows_the_seed() {
    let body =
        "const before = [Date.now(), Math.random()]; await sleep(1); return [...before, Date.now(), Math.random()];";
    let fixture = Fixture::new();
    let seen = fixture.probe("", body).await.play().await.seen();
    assert_eq!((&seen[0], &seen[2]), (&json!(NOW), &json!(NOW + 1_000)));
    assert_ne!(seen[1], seen[3]);
    assert_ne!(Fixture { seed: "two", ..fixture }.probe("", body).await.play().await.seen()[1], seen[1]);
}

#[tokio::test]
async fn a_timer_is_due_on_the_functions_clock_however_long_it_is() {
    let body = "await sleep(86_400_000); await sleep(5); await sleep(Infinity); return done;";
    let played = Fixture::new().code("", body).await.play().await;
    let deadlines = ["2026-01-02T00:00:00.000Z", "2026-01-01T00:00:01.005Z", "9999-01-01T00:00:00.000Z"];
    assert_eq!(played.requests(), json!(deadlines.map(|deadline| json!({ "kind": "timer", "deadline": deadline }))));
    assert_eq!(played.result, Ok(json!("done")));
}

#[tokio::test]
async fn a_slice_reports_only_its_own_last_write_even_if_it_fails() {
    let body = "await state.update({ n: 1 }); await state.update({ n: 2 }); await sleep(1);
        await sleep(1);
        await state.clear(); await sleep(1);
        await state.create({ n: 3 }); throw new Error('late');";
    let played = Fixture::new().code("", body).await.play().await;
    assert_eq!(played.writes, [Some(json!({ "n": 2 })), None, Some(Value::Null), Some(json!({ "n": 3 }))]);
    assert_eq!(played.code(), "STEP_EXECUTION_FAILED");
}

#[tokio::test]
async fn an_answer_to_a_dropped_call_changes_nothing() {
    let code =
        Fixture::new().code("", "clearTimeout(setTimeout(() => state.clear())); await sleep(1); return done;").await;
    let mut execution = code.fixture.sandbox.execution(code.invocation, Vec::new());
    let first = execution.next().await;
    assert_eq!((first.asked.calls.len(), &first.asked.dropped[..]), (2, &[0][..]));
    assert_eq!(execution.next().await, first);
    execution.answer(answer(0));
    assert_eq!(execution.next().await, Slice { state: None, asked: Asked::default(), result: None });
    execution.answer(answer(1));
    assert_eq!(execution.next().await.result, Some(Ok(json!("done"))));
}

#[tokio::test]
async fn a_replay_that_differs_shows_where() {
    let fixture = Fixture::new();
    let ask =
        |end| format!("await sleep(1); await storage.getRecordById('x'.repeat(300) + '{end}' + 'y'.repeat(300));");
    let history = fixture.code("", &ask("FIRST")).await.play().await.history;
    let mut report = String::new();
    for body in [ask("OTHER"), "await sleep(1); throw 1;".into(), "sleep(1); await project.snapshot();".into()] {
        let slice = slice_after(&fixture.code("", &body).await, history.clone()).await;
        report += &(show(&slice.result.unwrap().unwrap_err()) + "\n");
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn a_context_is_kept_unless_it_has_seen_the_outside() {
    let fixture = Fixture::new();
    for (call, calls) in [
        ("sleep(1)", 2),
        ("storage.listRecords({})", 2),
        ("project.snapshot()", 1),
        ("interaction.confirm('Sure?')", 1),
        ("void sleep(1)", 1),
    ] {
        let body = format!("await {call}; if (access.idempotencyKey === 'count') return calls + 1; calls++; return 0;");
        let mut probe = fixture.probe("let calls = 0;", &body).await;
        probe.play_against(|_| Ok(json!({}))).await.seen();
        probe.invocation.idempotency_key = "count".into();
        let mut execution = fixture.sandbox.execution(probe.invocation, Vec::new());
        let mut slice = execution.next().await;
        if slice.result.is_none() {
            execution.answer(Answer { result: Ok(json!({})), ..answer(0) });
            slice = execution.next().await;
        }
        assert_eq!(slice.result, Some(Ok(json!(calls.to_string()))), "{call}");
    }
}

#[tokio::test]
async fn more_executions_than_the_queue_holds_all_run() {
    let code = Fixture::new().code("", "return done;").await;
    let tasks = (0..1_500).map(|_| {
        let mut execution = code.fixture.sandbox.execution(code.invocation.clone(), Vec::new());
        tokio::spawn(async move { execution.next().await.result })
    });
    assert!(join_all(tasks).await.into_iter().all(|result| result.unwrap() == Some(Ok(json!("done")))));
}

#[tokio::test]
async fn what_goes_into_the_journal_is_bounded() {
    let fixture = Fixture::with_limits(Limits { value_mb: 1, host_calls: 6, ..Limits::default() });
    let prologue = "const text = 'é'.repeat(450_000); let deep = 0; for (let i = 0; i < 101; i++) deep = [deep];";
    let mut report = String::new();
    for body in [
        "await codeOf(() => state.update(text + text)); return done;",
        "await codeOf(() => project.write('a', text + text)); return done;",
        "await Promise.all([1, 2, 3, 4, 5].map(() => project.read(text)));",
        "await state.update(deep);",
        "await storage.commit(deep[0]);",
        "for (;;) await storage.listRecords({});",
    ] {
        let played = fixture.code(prologue, body).await.play().await;
        assert!(played.history.len() <= 6 && played.writes.iter().all(Option::is_none));
        report += &format!("{body}\n=> {}\n\n", played.error());
    }
    insta::assert_snapshot!(report);
}
