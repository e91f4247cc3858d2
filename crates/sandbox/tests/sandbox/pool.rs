//! When workers start, when they end, and what the host makes of one that misbehaves.

use std::process::Stdio;
use std::time::Duration;

use futures::future::join_all;
use futures::{FutureExt, poll};
use serde_json::json;
use tokio::task::JoinHandle;
use toolwright_model::ErrorCode;
use toolwright_sandbox::Completion;

use crate::fixture::{Fixture, files, tool};
use crate::workers::{Workers, fixture_of, until};

/// Starts a call that no interrupt can stop.
async fn hog(fixture: &Fixture) -> JoinHandle<Completion> {
    let program = fixture.program(&tool("", "Array.prototype.reverse.call({ length: 2 ** 53 - 1 });")).await;
    let fixture = fixture.clone();
    let hog = tokio::spawn(async move { fixture.call(&program, json!({})).await });
    tokio::task::yield_now().await;
    hog
}

#[tokio::test]
async fn workers_start_when_asked_for_and_end_with_the_last_handle() {
    let workers = Workers::real();
    let fixture = workers.fixture(1);
    assert_eq!(workers.started(), []);
    fixture.sandbox.warm(&fixture.scope);
    fixture.sandbox.warm(&fixture.scope);
    until(|| workers.alive().len() == 1).await;

    let other = fixture.clone();
    drop(fixture);
    assert_eq!(other.returns("return 1;").await, 1);
    assert_eq!(workers.started().len(), 1);
    drop(other);
    until(|| workers.alive().is_empty()).await;
}

#[tokio::test]
async fn a_burst_of_quick_calls_shares_the_warm_worker() {
    let workers = Workers::real();
    let fixture = workers.fixture(32);
    let echo = fixture.program(&tool("", "return input;")).await;
    let _held = hold_the_clock();
    let outputs = join_all((0..32).map(|n| fixture.output(&echo, json!(n)))).await;
    assert_eq!(outputs, (0..32).collect::<Vec<_>>());
    assert_eq!(workers.started().len(), 1);
}

/// Until the sender is dropped, so that a slow machine wears out nobody's patience and every slice counts as quick.
fn hold_the_clock() -> std::sync::mpsc::Sender<()> {
    let (release, held) = std::sync::mpsc::channel();
    tokio::task::spawn_blocking(move || held.recv());
    tokio::time::pause();
    release
}

#[tokio::test]
async fn calls_that_are_sent_ahead_each_get_their_own_answer() {
    let workers = Workers::real();
    let fixture = workers.fixture(1);
    let mut programs = Vec::new();
    // One that waits, one whose reply is larger than a pipe, and more than a worker keeps warm.
    let bodies = ["await sleep(0); console.log(input[0]); return input;", "return [input[0], 'x'.repeat(3e5)];"];
    for (n, body) in bodies.into_iter().chain(["return input;"; 14]).enumerate() {
        programs.push(fixture.program(&tool(&format!("// {n}"), body)).await);
    }
    let _held = hold_the_clock();
    // A rehearsal's timers need no clock.
    let (rehearsing, padding) = (fixture.rehearsing(), "y".repeat(15_000));
    let call = |n: usize| {
        let program = if n < 30 { n % 3 } else { n % 16 };
        (if program == 0 { &rehearsing } else { &fixture }).call(&programs[program], json!([n, padding]))
    };
    for (n, completion) in join_all((0..100).map(call)).await.into_iter().enumerate() {
        assert_eq!(completion.result.unwrap()[0], n);
        assert!(completion.logs.iter().all(|line| line.message == n.to_string()), "{n}: {:?}", completion.logs);
    }
    assert_eq!(workers.started().len(), 1);
}

#[tokio::test]
async fn those_in_line_are_served_though_a_call_before_them_runs_away_or_is_dropped() {
    for is_dropped in [false, true] {
        let workers = Workers::real();
        let fixture = workers.fixture(2);
        let body = "if (input === 2) Array.prototype.reverse.call({ length: 2 ** 53 - 1 }); return input;";
        let program = fixture.program(&tool("", body)).await;
        let held = hold_the_clock();
        let [first, second, hog, last] = [0, 1, 2, 3].map(|n| {
            let (fixture, program) = (fixture.clone(), program.clone());
            tokio::spawn(async move { fixture.output(&program, json!(n)).await })
        });
        assert_eq!((first.await.unwrap(), second.await.unwrap()), (json!(0), json!(1)));
        drop(held);
        tokio::time::resume();
        if is_dropped {
            hog.abort();
        }
        assert_eq!(last.await.unwrap(), 3);
        assert_eq!((hog.is_finished(), workers.started().len()), (is_dropped, 2));
    }
}

#[tokio::test]
async fn a_busy_worker_holds_nobody_up_and_the_extra_one_is_reaped() {
    let workers = Workers::real();
    let fixture = workers.fixture(2);
    let hog = hog(&fixture).await;
    assert_eq!(fixture.returns("return 1;").await, 1);
    assert_eq!((workers.alive().len(), hog.is_finished()), (2, false));

    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(70)).await;
    tokio::time::resume();
    until(|| workers.alive() == workers.started()[..1]).await;
}

#[tokio::test]
async fn slow_calls_make_room_for_others_and_one_scope_cannot_take_it_all() {
    let workers = Workers::real();
    let greedy = workers.fixture(1);
    let [other, late] = ["other", "late"].map(|scope| Fixture { scope: scope.parse().unwrap(), ..greedy.clone() });
    let echo = greedy.program(&tool("", "return input;")).await;
    let is_held_up = async |fixture: &Fixture| {
        tokio::time::pause();
        let result = fixture.call(&echo, json!(1)).await.result;
        tokio::time::resume();
        result.is_err_and(|error| error.code == ErrorCode::Busy)
    };

    hog(&greedy).await;
    assert_eq!(greedy.output(&echo, json!(1)).await, 1);
    hog(&greedy).await;
    assert!(is_held_up(&greedy).await);
    assert_eq!(other.output(&echo, json!(2)).await, 2);
    hog(&other).await;
    assert!(is_held_up(&late).await);
    assert_eq!(workers.started().len(), 3);
}

#[tokio::test]
async fn dropping_a_call_stops_its_code() {
    let workers = Workers::real();
    let fixture = workers.fixture(1);
    let hog = hog(&fixture).await;
    until(|| workers.is_spinning()).await;
    hog.abort();
    until(|| workers.alive().is_empty()).await;
    assert_eq!(fixture.returns("return 1;").await, 1);
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_empties_when_its_calls_are_dropped() {
    let fixture = Fixture::new();
    let echo = fixture.program(&tool("", "return input;")).await;
    let hog = hog(&fixture).await;
    let mut waiting = Vec::new();
    let refusal = loop {
        let mut call = Box::pin(fixture.call(&echo, json!(1)));
        match (&mut call).now_or_never() {
            Some(completion) => break completion.result.unwrap_err(),
            None => waiting.push(call),
        }
    };
    assert_eq!((refusal.code, refusal.retryable), (ErrorCode::Busy, true));
    // On a slow machine the hog stops counting meanwhile, and a call or two leave the queue for a new worker.
    assert!((1024..=1026).contains(&waiting.len()), "{}", waiting.len());

    drop(waiting);
    let mut admitted = Box::pin(fixture.output(&echo, json!(2)));
    assert!(poll!(&mut admitted).is_pending());
    hog.abort();
    assert_eq!(admitted.await, 2);
}

#[tokio::test]
async fn scopes_share_no_worker_and_an_idle_one_makes_room() {
    let workers = Workers::real();
    let first = workers.fixture(2);
    let [second, third] = ["second", "third"].map(|scope| Fixture { scope: scope.parse().unwrap(), ..first.clone() });
    let counter = first.program(&tool("let calls = 0;", "return ++calls;")).await;
    let mut counts = Vec::new();
    for fixture in [&first, &second, &first, &third, &first, &second] {
        counts.push(fixture.output(&counter, json!({})).await);
    }
    assert_eq!(counts, [1, 1, 2, 1, 3, 1]);
    until(|| workers.alive().len() == 2).await;
}

#[tokio::test]
async fn warm_contexts_are_bounded_and_the_least_recently_used_goes() {
    let fixture = Fixture::new();
    let mut programs = Vec::new();
    for name in ["a", "b", "c"] {
        let prologue = format!("const {name} = new Uint8Array(7e6);");
        programs.push(fixture.program(&tool(&prologue, &format!("return ++{name}[0];"))).await);
    }
    let mut counts = Vec::new();
    for index in [0, 1, 0, 2, 0, 1] {
        counts.push(fixture.output(&programs[index], json!({})).await);
    }
    assert_eq!(counts, [1, 1, 2, 1, 3, 1]);
}

#[tokio::test]
async fn a_worker_that_died_while_idle_costs_the_next_call_nothing() {
    let workers = Workers::real();
    let fixture = workers.fixture(1);
    let echo = fixture.program(&tool("", "return input;")).await;
    workers.kill().await;
    assert_eq!(fixture.output(&echo, json!(1)).await, 1);
}

#[tokio::test]
async fn a_call_gives_up_after_two_workers_die_or_talk_nonsense() {
    let echo = Fixture::new().program(&tool("", "return input;")).await;
    for (shell, reason) in [
        ("exit 3", "exit status: 3"),
        ("echo nonsense; read wait", "a bad message"),
        ("exec head -c 99000000 /dev/zero", "too long a message"),
        (r#"echo '{"Reply":"Evicted"}'; read wait"#, "out of turn"),
        (r#"exec <&-; echo '{"Reply":"ProgramNeeded"}'"#, "twice"),
        (r#"exec yes '{"Event":{"Logged":{"level":"info","message":"flood"}}}'"#, "out of turn"),
    ] {
        let workers = Workers::running(&format!("read limits; read request; {shell}"));
        let error = workers.fixture(1).call(&echo, json!(1)).await.result.unwrap_err();
        assert_eq!((error.code, workers.started().len()), (ErrorCode::WorkerLost, 2), "{shell}");
        assert!(error.message.contains(reason), "{}", error.message);
    }
}

#[tokio::test]
async fn a_worker_that_cannot_start_is_not_the_sources_fault() {
    let workers = Workers::running("exit 1");
    for fixture in [workers.fixture(1), fixture_of(&workers.executable().with_extension("missing"), 1)] {
        let error = fixture.sandbox.link(&fixture.scope, "index.ts", &files(&tool("", ""))).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Unavailable, "{error}");
    }
}

/// The test runs itself again, as the host that is to be killed.
#[tokio::test]
async fn a_busy_worker_dies_with_its_host() {
    const EXECUTABLE: &str = "TOOLWRIGHT_TEST_HOST_OF";
    if let Some(executable) = std::env::var_os(EXECUTABLE) {
        hog(&fixture_of(executable.as_ref(), 1)).await.await.unwrap();
        return;
    }
    let workers = Workers::real();
    let mut host = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "pool::a_busy_worker_dies_with_its_host"])
        .env(EXECUTABLE, workers.executable())
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    until(|| workers.is_spinning()).await;
    host.kill().await.unwrap();
    until(|| workers.alive().is_empty()).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_worker_is_jailed_on_every_thread_and_inherits_nothing() {
    use std::fs;

    let workers = Workers::running(&format!(
        "cat /proc/$$/environ > \"$0.environment\"; exec '{}' \"$@\" 7< \"$0\"",
        crate::fixture::WORKER
    ));
    let fixture = workers.fixture(1);
    assert_eq!(fixture.returns("return 1;").await, 1);
    assert_eq!(fs::read_to_string(workers.executable().with_extension("environment")).unwrap(), "");

    let process = format!("/proc/{}", workers.started()[0]);
    assert_eq!(fs::read_dir(format!("{process}/fd")).unwrap().count(), 3);
    for thread in fs::read_dir(format!("{process}/task")).unwrap() {
        let status = fs::read_to_string(thread.unwrap().path().join("status")).unwrap();
        assert!(status.contains("Seccomp:\t2") && status.contains("NoNewPrivs:\t1"), "{status}");
    }
}
