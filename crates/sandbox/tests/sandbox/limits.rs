//! Every limit stops the call that passes it, and no other.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;
use toolwright_model::{ErrorCode, Limit, Limits};
use toolwright_sandbox::Completion;

use crate::fixture::{Fixture, diagnostics_of, errors_of, tool};

fn short_of_cpu() -> Fixture {
    Fixture::with_limits(Limits { call_cpu_ms: 150, ..Limits::default() })
}

/// Runs `body`, expects it to pass `limit`, and checks that the next call of the same program starts afresh.
async fn passes(fixture: &Fixture, limit: Limit, body: &str) -> Completion {
    let source = tool("let calls = 0;", &format!("calls++; if (!input) return calls; console.log('began');\n{body}"));
    let program = fixture.program(&source).await;
    let completion = fixture.call(&program, json!(true)).await;
    let error = completion.result.as_ref().expect_err(body);
    assert_eq!(error.code, ErrorCode::LimitExceeded, "{body}: {error}");
    assert!(error.message.contains(&format!("`{limit}`")), "{body}: {error}");
    assert_eq!(error.report.stack[0].file, "index.ts", "{body}");
    assert_eq!(completion.logs[0].message, "began", "{body}");
    assert_eq!(fixture.output(&program, json!(false)).await, 1, "{body}");
    completion
}

#[tokio::test]
async fn a_loop_is_interrupted_at_its_line() {
    let fixture = short_of_cpu();
    for body in [
        "for (;;);",
        "while (true) {}",
        "again: do { continue again; } while (true);",
        "/(a+)+b/.test('a'.repeat(99));",
    ] {
        let completion = passes(&fixture, Limit::CallCpuMs, body).await;
        assert!(completion.cpu >= Duration::from_millis(150));
        assert_eq!(completion.result.unwrap_err().report.stack[0].line, 7, "{body}");
    }
}

#[tokio::test]
async fn what_the_interrupt_cannot_stop_is_killed_and_blamed_on_the_definition() {
    let fixture = short_of_cpu();
    for body in [
        "new Array(2 ** 32 - 1).sort();",
        "Array.prototype.reverse.call({ length: 2 ** 53 - 1 });",
        "'a'.repeat(2e6).indexOf('a'.repeat(1e6) + 'b');",
        "for (;;) (7n ** 300000n).toString();",
    ] {
        let completion = passes(&fixture, Limit::CallCpuMs, body).await;
        assert!(completion.cpu >= Duration::from_millis(150));
        assert_eq!(completion.result.unwrap_err().report.stack[0].line, 4, "{body}");
    }
}

#[tokio::test]
async fn the_cpu_limit_cannot_be_caught_or_dodged() {
    let fixture = short_of_cpu();
    for body in [
        "for (;;) { try { new Promise(() => { for (;;); }); } catch {} }",
        "new Promise(() => { for (;;); }); return 'swallowed';",
        "try { for (;;); } finally { return 'swallowed'; }",
        "for (;;) await 0;",
        "(function again() { queueMicrotask(again); })(); return 'early';",
        "for (;;) { for (let i = 0; i < 5e5; i++); await sleep(0); }",
        "return { get slow() { for (;;); } };",
        "throw Object.defineProperty(new Error(), 'message', { get() { for (;;); } });",
    ] {
        passes(&fixture, Limit::CallCpuMs, body).await;
    }
}

#[tokio::test]
async fn the_memory_limit_cannot_be_caught_or_dodged() {
    let fixture = Fixture::with_limits(Limits { memory_mb: 16, ..Limits::default() });
    for body in [
        "const all = []; for (;;) all.push(new Array(1e5).fill(0));",
        "let list = null; for (;;) list = { list };",
        "try { new ArrayBuffer(1e9); } catch {} return 'swallowed';",
        "const all = []; for (;;) try { all.push({}); } catch {}",
        "const all = [], text = 'x'.repeat(1e6); for (;;) all.push(new TextEncoder().encode(text));",
    ] {
        passes(&fixture, Limit::MemoryMb, body).await;
    }
    let garbage =
        "for (let i = 0; i < 200; i++) { const a: any = [new ArrayBuffer(1e6)]; a.push(a); } return 'collected';";
    assert_eq!(fixture.returns(garbage).await, "collected");
}

#[tokio::test]
async fn time_on_timers_counts_even_in_a_rehearsal() {
    let fixture = Fixture::new();
    passes(&fixture, Limit::CallTimeoutMs, "await sleep(3_600_000);").await;
    passes(&fixture, Limit::CallTimeoutMs, "await sleep(Infinity);").await;
    passes(&fixture.rehearsing(), Limit::CallTimeoutMs, "for (;;) await sleep(25_000);").await;
    assert_eq!(fixture.returns("return Promise.race([sleep(3_600_000), sleep(1).then(() => 'won')]);").await, "won");
}

#[tokio::test]
async fn wall_time_stops_code_that_has_cpu_time_left() {
    let fixture = Fixture::with_limits(Limits { call_cpu_ms: 600_000, call_timeout_ms: 2_000, ..Limits::default() });
    passes(&fixture, Limit::CallTimeoutMs, "for (;;);").await;
}

#[tokio::test]
async fn the_output_limit_counts_bytes_of_json() {
    let fixture = Fixture::with_limits(Limits { value_mb: 1, ..Limits::default() });
    assert!(fixture.returns("return 'x'.repeat(2 ** 20 - 2);").await.is_string());
    for body in [
        "return 'x'.repeat(2 ** 20 - 1);",
        "return '折'.repeat(2 ** 19);",
        "let a: any = 'x'.repeat(999); for (let i = 0; i < 60; i++) a = [a, a]; return a;",
    ] {
        passes(&fixture, Limit::ValueMb, body).await;
    }
}

#[tokio::test]
async fn host_calls_and_logs_are_limited_for_each_call() {
    let fixture = Fixture::with_limits(Limits { host_calls: 3, log_kb: 1, ..Limits::default() });
    let at_the_limits = tool("", "for (const i of [1, 2, 3]) await sleep(0); console.log('x'.repeat(1024)); return 1;");
    let program = fixture.program(&at_the_limits).await;
    for _ in 0..2 {
        assert_eq!(fixture.output(&program, json!({})).await, 1);
    }
    passes(&fixture, Limit::HostCalls, "for (;;) await sleep(0);").await;
    passes(&fixture, Limit::HostCalls, "try { for (;;) setTimeout(() => {}); } catch {} return 'swallowed';").await;
    passes(&fixture, Limit::LogKb, "for (;;) console.log();").await;
    let completion = passes(&fixture, Limit::LogKb, "try { for (;;) console.log('x'.repeat(100)); } catch {}").await;
    assert_eq!(completion.logs.len(), 11);
}

#[tokio::test]
async fn recursion_goes_deep_and_then_fails_with_a_code() {
    let fixture = Fixture::new();
    assert_eq!(fixture.returns("const down = (n) => (n ? 1 + down(n - 1) : 0); return down(8000);").await, 8000);
    for body in [
        "const down = () => 1 + down(); down();",
        "JSON.parse('['.repeat(1e6));",
        "let a = []; for (let i = 0; i < 3e5; i++) a = [a]; structuredClone(a);",
    ] {
        let error = fixture.fails(body).await;
        assert_eq!(error.code, ErrorCode::ToolExecutionFailed, "{body}");
        assert!(error.message.contains("call stack"), "{body}: {error}");
    }
}

#[tokio::test]
async fn a_limit_says_which_setting_it_is() {
    let bodies = ["new ArrayBuffer(2e8);", "console.log('x'.repeat(1e5));", "return 'x'.repeat(5e6);"];
    assert_snapshot!(errors_of(&Fixture::new(), &bodies).await);
}

#[tokio::test]
async fn a_source_that_runs_away_as_it_loads_is_a_diagnostic() {
    let sources = ["for (;;);", "new Array(2 ** 32 - 1).sort();", "new ArrayBuffer(2e8);"].map(|it| tool(it, ""));
    let fixture = short_of_cpu();
    assert_snapshot!(diagnostics_of(&fixture, &sources).await);
    assert_eq!(fixture.returns("return 1;").await, 1);
}

#[tokio::test]
async fn a_source_that_kills_the_transpiler_is_a_diagnostic() {
    let fixture = Fixture::new();
    let source = format!("{}\n//- deep.ts\n\nexport default {}", tool("import './deep';", ""), "[".repeat(200_000));
    let [diagnostic] = &fixture.link(&source).await.diagnostics[..] else { panic!("there is one diagnostic") };
    assert_eq!((&*diagnostic.location.file, diagnostic.location.line), ("deep.ts", 2));
    assert_eq!(diagnostic.message, "this file is nested too deeply to compile");
    assert_eq!(fixture.returns("return 1;").await, 1);
}
