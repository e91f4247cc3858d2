//! The same work at one size and at ten times that size.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use super::scale::fetcher;
use super::server::{Server, Workspace};
use super::{expect, medians, millis, report, timed};
use crate::Result;

/// What it takes to start and to hold a store of runs that wait for a signal.
pub(super) fn waiting_runs(binary: &Path) -> Result<()> {
    let workspace = Workspace::new(binary, &[("workflows/w.yaml", "name: w\nsteps: [{ id: a, type: wait_signal }]")])?;
    let start = |server: &Server| server.send("flow", &json!({"flowName": "w", "intent": "x"}));
    for (more, total) in [(10_000, "10,000"), (90_000, "100,000")] {
        let server = workspace.serve()?;
        let each = at_once(32, more, || expect(&start(&server)?["run"]["status"], "waiting"))?;
        let (last, held) = (start(&server)?["run"]["runId"].take(), server.memory_mib()?);
        drop(server);
        let (server, start_up) = restart(&workspace)?;
        expect(&server.send("signal_run", &json!({"runId": last, "signalName": ""}))?["run"]["status"], "completed")?;
        report(
            &format!("{total} waiting runs"),
            format!("{} to begin each, {held} MiB, {} to start up", millis(each), millis(start_up)),
        );
    }
    Ok(())
}

/// What a catalog of scripts costs to load, to start up with, and to call one of.
pub(super) fn tools(binary: &Path) -> Result<()> {
    for (count, name) in [(1_000_u32, "1,000"), (10_000, "10,000")] {
        let workspace = Workspace::new(binary, &[])?;
        for id in 0..count {
            let source = format!(
                "import {{ defineTool }} from 'toolwright'; import * as z from 'zod';
                export default defineTool({{ id: 't{id}', description: 'A tool.', inputSchema: z.object({{}}), execute: () => {id} }});"
            );
            workspace.write(&format!("scripts/t{id}.ts"), &source)?;
        }
        let loading = restart(&workspace)?.1 / count;
        let (server, start_up) = restart(&workspace)?;
        let [call] = medians(2_000, |_, _| expect(&server.call("t7", &json!({}))?["output"], 7))?;
        let [loading, start_up, call] = [loading, start_up, call].map(millis);
        report(
            &format!("{name} tools"),
            format!("{loading} to load each, {start_up} to start up, {} MiB, {call} a call", server.memory_mib()?),
        );
    }
    Ok(())
}

/// A package of one Code step that does `effect` and adds 1 to its State, as often as the run's input says.
pub(super) fn counting_package(workspace: &Workspace, name: &str, effect: &str) -> Result<()> {
    let stages = "{ s: { stage: '@stages/s', on: { done: { end: true } } } }";
    let files = [
        ("workflow.yaml", &*format!("workflow: {{ name: {name}, entry: s, stages: {stages} }}")),
        (
            "stages/s.yaml",
            "stage: { name: s, state: { schema: '@schemas/s', initialize: '@initializers/s' }, entry: add,
              steps: { add: { type: code, code: '@codes/add', on: { again: { target: add }, done: { end: true } } } } }",
        ),
        ("schemas/s.ts", "import * as z from 'zod'; export default z.object({ count: z.int(), goal: z.int() });"),
        ("initializers/s.ts", "export default ({ intent }) => ({ count: 0, goal: Number(intent) });"),
        (
            "codes/add.ts",
            &format!(
                "export default async (_, {{ state, storage }}) => {{
                  const {{ count, goal }} = state.value;
                  {effect}
                  await state.update({{ count: count + 1, goal }});
                  return {{ outcome: count + 1 < goal ? 'again' : 'done' }};
                }};"
            ),
        ),
    ];
    files.iter().try_for_each(|(file, text)| workspace.write(&format!("workflows/{name}/{file}"), text))
}

/// One run of many steps.
pub(super) fn long_run(binary: &Path) -> Result<()> {
    let workspace = Workspace::new(binary, &[("toolwright.toml", "[limits]\nsteps_per_run = 200000")])?;
    counting_package(&workspace, "w", "")?;
    let server = workspace.serve()?;
    for (steps, name) in [(10_000_u32, "10,000"), (100_000, "100,000")] {
        let run = || server.send("flow", &json!({"flowName": "w", "intent": steps.to_string(), "waitMs": 240_000}));
        let time = timed(|| expect(&run()?["run"]["output"], json!({"count": steps, "goal": steps}).to_string()))?;
        report(
            &format!("{name} steps in one run"),
            format!("{} each, {} MiB", millis(time / steps), server.memory_mib()?),
        );
    }
    Ok(())
}

/// Calls of a script that makes one request to a server on loopback.
pub(super) fn fetching(binary: &Path) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let workspace = Workspace::new(binary, &[("scripts/fetcher.ts", &fetcher(&listener)?)])?;
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|socket| drop(std::thread::spawn(move || answer(&socket))));
    });
    let server = workspace.serve()?;
    for (calls, name) in [(300, "300"), (3_000, "3,000")] {
        let each = at_once(8, calls, || expect(&server.call("fetcher", &json!({}))?["output"], 1))?;
        report(&format!("{name} calls that fetch"), format!("{} each, {} MiB", millis(each), server.memory_mib()?));
    }
    Ok(())
}

fn answer(mut socket: &TcpStream) -> Result<()> {
    for line in BufReader::new(socket).lines() {
        if line?.is_empty() {
            socket.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n1")?;
        }
    }
    Ok(())
}

/// With the time until it was ready.
fn restart(workspace: &Workspace) -> Result<(Server, Duration)> {
    let started = Instant::now();
    workspace.serve().map(|server| (server, started.elapsed()))
}

/// The whole time, divided by `count`.
pub(super) fn at_once(threads: usize, count: usize, work: impl Fn() -> Result<()> + Sync) -> Result<Duration> {
    let taken = AtomicUsize::new(0);
    let share = || (0..).take_while(|_| taken.fetch_add(1, Ordering::Relaxed) < count).try_for_each(|_| work());
    let all = || {
        std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..threads).map(|_| scope.spawn(share)));
            threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a client panicked")?)
        })
    };
    Ok(timed(all)? / u32::try_from(count)?)
}
