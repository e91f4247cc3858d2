//! Calls that wait, and calls that lose their context while they do.

use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use toolwright_model::function::Answer;
use toolwright_model::{Limits, Timestamp};
use toolwright_sandbox::Completion;

use crate::fixture::{Fixture, NOW, show, tool};

/// Makes each context so large that a worker keeps only one that is blocked.
const BALLAST: &str = "const ballast = new Uint8Array(9e6); let calls = 0;";

fn cramped() -> Fixture {
    Fixture::with_limits(Limits { memory_mb: 16, ..Limits::default() })
}

/// Calls `body` once to warm its context, and again while `rival` runs in the same worker.
async fn against(rival: &str, fixture: &Fixture, body: &str) -> Completion {
    let rival = fixture.program(&tool(BALLAST, rival)).await;
    let program = fixture.program(&tool(BALLAST, &format!("calls++; if (!input) return; {body}"))).await;
    fixture.output(&program, json!(false)).await;
    // The worker serves them in turn, so the rival runs as soon as the first call blocks.
    tokio::join!(biased; fixture.call(&program, json!(true)), fixture.call(&rival, json!({}))).0
}

#[tokio::test]
async fn timers_fire_in_order_of_time_and_then_of_setting() {
    let body = "const fired = [], note = (name) => () => fired.push([name, Date.now() - input]);
        setTimeout(note('last'), 30);
        setTimeout(() => setTimeout(note('nested'), 10), 10);
        setTimeout(note('first at 20'), 20);
        setTimeout(note('second at 20'), 20);
        const cancelled = setTimeout(note('never'), 5);
        setTimeout(() => clearTimeout(cancelled), -1);
        await sleep(30);
        return fired;";
    let fixture = Fixture::new();
    let program = fixture.program(&tool("", body)).await;
    for fixture in [&fixture, &fixture.rehearsing()] {
        let expected = json!([["first at 20", 20], ["second at 20", 20], ["nested", 20], ["last", 30]]);
        assert_eq!(fixture.output(&program, json!(NOW)).await, expected);
    }
}

#[tokio::test]
async fn a_live_timer_really_waits_and_a_rehearsed_one_does_not() {
    let fixture = Fixture::with_limits(Limits { call_timeout_ms: u32::MAX, ..Limits::default() });
    let program = fixture.program(&tool("", "await sleep(input); return Date.now();")).await;
    assert_eq!(fixture.rehearsing().output(&program, json!(86_400_000)).await, NOW + 86_400_000);
    let began = std::time::Instant::now();
    assert_eq!(fixture.output(&program, json!(100)).await, NOW + 100);
    assert!(began.elapsed() >= Duration::from_millis(100));
}

#[tokio::test]
async fn a_blocked_call_holds_no_worker() {
    let fixture = Fixture::new();
    let program = fixture.program(&tool("", "await sleep(input); return input;")).await;
    tokio::select! {
        biased;
        _ = fixture.call(&program, json!(50_000)) => panic!("the long call came first"),
        output = fixture.output(&program, json!(1)) => assert_eq!(output, 1),
    }
}

#[tokio::test]
async fn a_blocked_call_resumes_in_its_own_context() {
    assert_eq!(against("await sleep(1);", &Fixture::new(), "await sleep(1); return calls;").await.result, Ok(json!(2)));
}

#[tokio::test]
async fn a_call_whose_worker_is_killed_for_anothers_sake_is_replayed_exactly() {
    let body = "const seen = [crypto.randomUUID()];
        console.log('before');
        await Promise.all([3, 1, 2].map((ms) => sleep(ms).then(() => seen.push([ms, Date.now(), Math.random()]))));
        console.log('after');
        return { seen, calls };";
    let fixture = Fixture::with_limits(Limits { call_cpu_ms: 200, ..Limits::default() });
    let calm = against("", &fixture, body).await;
    let replayed = against("new Array(2 ** 32 - 1).sort();", &fixture, body).await;
    let [calm_output, replayed_output] = [calm.result.unwrap(), replayed.result.unwrap()];
    assert_eq!((&calm_output["calls"], &replayed_output["calls"]), (&json!(2), &json!(1)));
    assert_eq!((&replayed_output["seen"], replayed.logs), (&calm_output["seen"], calm.logs));
}

#[tokio::test]
async fn calls_that_keep_evicting_each_other_all_finish() {
    let fixture = cramped();
    let body =
        "let sum = 0; for (const n of [1, 2, 3]) { await sleep(n); sum += n * input; console.log(n); } return sum;";
    let program = fixture.program(&tool(BALLAST, body)).await;
    for (n, completion) in join_all((0..4).map(|n| fixture.call(&program, json!(n)))).await.into_iter().enumerate() {
        assert_eq!((completion.result, completion.logs.len()), (Ok(json!(6 * n)), 3));
    }
}

#[tokio::test]
async fn a_replay_that_differs_names_the_difference() {
    let mut report = String::new();
    for body in ["await sleep(calls);", "if (calls > 1) await sleep(1);", "if (calls > 1) sleep(9); await sleep(1);"] {
        report += &(show(&against("await sleep(1);", &cramped(), body).await.result.unwrap_err()) + "\n");
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn dropping_a_blocked_call_frees_its_context() {
    // There is room for two blocked contexts. Were the dropped call's kept, the oldest would be evicted for the third.
    let fixture = Fixture::with_limits(Limits { memory_mb: 28, ..Limits::default() });
    let other = fixture.program(&tool(BALLAST, "await sleep(input);")).await;
    let oldest = fixture.program(&tool(BALLAST, "calls++; await sleep(input); return calls;")).await;
    assert_eq!(fixture.output(&oldest, json!(0)).await, 1);
    let others = async {
        tokio::select! {
            biased;
            _ = fixture.call(&other, json!(50_000)) => panic!("the long call came first"),
            _ = fixture.run("") => {}
        }
        fixture.output(&other, json!(0)).await
    };
    assert_eq!(tokio::join!(biased; fixture.output(&oldest, json!(1_000)), others).0, 2);
}

#[tokio::test]
async fn however_much_room_a_worker_has_only_so_many_blocked_calls_keep_their_contexts() {
    let fixture = Fixture::with_limits(Limits { memory_mb: 1024, ..Limits::default() });
    let counting = fixture.probe("let calls = 0;", "calls++; await sleep(1); return calls;").await;
    assert_eq!(counting.play().await.seen(), 1);
    let mut blocked = Vec::new();
    for _ in 0..100 {
        let mut execution = fixture.sandbox.execution(counting.invocation.clone(), Vec::new());
        assert_eq!(execution.next().await.result, None);
        blocked.push(execution);
    }
    // The oldest had the warm context, and would say 2 if it still did.
    blocked[0].answer(Answer { call: 0, result: Ok(Value::Null), at: Timestamp::from_millis(NOW + 1) });
    assert_eq!(blocked[0].next().await.result, Some(Ok(json!("1"))));
}
