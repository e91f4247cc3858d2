//! The binary under load, while it and its workers are killed, its disk fills up, and too much is asked of it.
//!
//! With `TOOLWRIGHT_TORTURE=full` there are 200 kills, and ten times as many requests as it has room for.

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};

use crate::behaviors::{adding, counter, totals};
use crate::harness::{Api, Package, Process, Workspace, race, until};

const CLIENTS: usize = 6;
const COMMITS: usize = 3;

fn scaled(quick: usize, full: usize) -> usize {
    if std::env::var("TOOLWRIGHT_TORTURE").is_ok_and(|size| size == "full") { full } else { quick }
}

/// Clients that take turns at a behaviour's command and a run of several commits, and repeat each until it is done.
struct Load {
    workspace: Workspace,
    api: RwLock<Api>,
    begun: AtomicUsize,
    done: AtomicUsize,
    refused: AtomicUsize,
    is_over: AtomicBool,
}

impl Load {
    /// Afterwards, everything that was asked for must have happened exactly once.
    fn endure(abuse: impl FnOnce(&Self, &mut Process)) {
        let append = format!("for (let n = 0; n < {COMMITS}; n++) await commit(crypto.randomUUID())");
        let workspace = Package::new("p").code("a", &append).workspace();
        workspace.write("scripts/c.ts", counter("c", "", ""));
        let (mut server, api) = serve(&workspace);
        let (begun, done, refused, is_over) = Default::default();
        let load = Self { workspace, api: RwLock::new(api), begun, done, refused, is_over };
        std::thread::scope(|threads| {
            (0..CLIENTS).for_each(|_| drop(threads.spawn(|| load.be_a_client())));
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| abuse(&load, &mut server)));
            load.is_over.store(true, Relaxed);
            outcome.unwrap();
        });

        let (done, store) = (load.done.load(Relaxed), load.workspace.store());
        let one = |sql: &str| store.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
        assert_eq!(done, load.begun.load(Relaxed));
        assert_eq!(totals(&load.api.read().unwrap(), "c")["k"], done.div_ceil(2));
        assert_eq!(one("SELECT COUNT(*) || '' FROM storage"), (done / 2 * COMMITS).to_string());
        assert_eq!(one("PRAGMA integrity_check"), "ok");
        println!("{done} requests, each done once");
    }

    fn be_a_client(&self) {
        while !self.is_over.load(Relaxed) {
            let number = self.begun.fetch_add(1, Relaxed);
            let (operation, mut input) = match number % 2 {
                0 => ("tool_call", adding("c", "k", 1)),
                _ => ("flow", json!({"flowName": "p", "intent": "x"})),
            };
            input["idempotencyKey"] = number.to_string().into();
            until("an answer", || {
                let request = self.api.read().unwrap().request("POST", &format!("/api/v1/{operation}"));
                let reply: Value = request.body(input.to_string()).send().ok()?.json().ok()?;
                self.refused.fetch_add(usize::from(reply["error"]["code"] == "STORAGE_ERROR"), Relaxed);
                assert_ne!(reply["run"]["status"], "failed", "{reply}");
                (reply["output"].is_object() || reply["run"]["status"] == "completed").then_some(())
            });
            self.done.fetch_add(1, Relaxed);
        }
    }

    /// The pause differs each round, so that a blow lands at another point of the work.
    fn await_progress(&self, round: usize) {
        let goal = self.done.load(Relaxed) + 3 * CLIENTS;
        until("progress", || (self.done.load(Relaxed) >= goal).then_some(()));
        std::thread::sleep(Duration::from_micros((round * 7_919 % 20_000) as u64));
    }

    fn restart(&self) -> Process {
        let (server, api) = serve(&self.workspace);
        *self.api.write().unwrap() = api;
        server
    }
}

/// A write past its limit on the size of files fails, as on a full disk, instead of ending it.
fn serve(workspace: &Workspace) -> (Process, Api) {
    let mut command = Command::new("/bin/sh");
    let line = "trap '' XFSZ; ulimit -n 4096; exec \"$0\" serve . --listen 127.0.0.1:0";
    command.args(["-c", line, env!("CARGO_BIN_EXE_toolwright")]).current_dir(workspace.path("")).stderr(Stdio::null());
    workspace.serve_as(command)
}

fn shell(line: &str) -> String {
    let output = Command::new("sh").args(["-c", line]).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn all_happens_once_through_repeated_kills() {
    Load::endure(|load, server| {
        for round in 0..scaled(8, 200) {
            load.await_progress(round);
            server.crash();
            *server = load.restart();
        }
    });
}

#[test]
fn sigterm_drains_under_load() {
    Load::endure(|load, server| {
        for round in 0..scaled(2, 20) {
            load.await_progress(round);
            server.terminate();
            *server = load.restart();
        }
    });
}

#[test]
fn killed_workers_fail_no_call() {
    Load::endure(|load, server| {
        for round in 0..scaled(5, 100) {
            load.await_progress(round);
            shell(&format!("pkill -KILL -o -P {}", server.id()));
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_acknowledges_nothing_and_the_same_process_recovers() {
    Load::endure(|load, server| {
        for round in 0..scaled(2, 20) {
            load.await_progress(round);
            let refused = load.refused.load(Relaxed);
            shell(&format!("prlimit --pid {} --fsize=0:", server.id()));
            let api = load.api.read().unwrap().clone();
            assert_eq!(api.refusal("flow", json!({"flowName": "p", "intent": "lost"})), "503 STORAGE_ERROR");
            assert_eq!(api.post("list_runs", "{}").0, 200);
            until("a refusal", || (load.refused.load(Relaxed) > refused).then_some(()));
            shell(&format!("prlimit --pid {} --fsize=unlimited:", server.id()));
        }
    });
}

#[test]
fn what_there_is_no_room_for_is_refused_in_bounded_memory_and_the_rest_is_served() {
    const SEATS: usize = 1_024;
    // It accepts nothing, so every run keeps its seat.
    let (workspace, silent) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let http = json!({"baseUrl": format!("http://{}", silent.local_addr().unwrap()), "allowedMethods": ["GET"], "allowedPaths": ["/"]});
    workspace.write("connectors.json", json!({"shop": {"type": "http", "http": http}}).to_string());
    let parameters = "{ connector: shop, timeout_ms: 300000 }";
    workspace.workflow(
        "w",
        &format!("- {{ id: a, type: http_get, on_error: {{ strategy: skip }}, parameters: {parameters} }}"),
    );
    let (server, api) = serve(&workspace);
    let flood = |requests: usize| {
        let request = |_| api.refusal("flow", json!({"flowName": "w", "intent": "x", "waitMs": 0}));
        race(16, |_| Vec::from_iter((0..requests / 16).map(request))).concat()
    };
    let memory_mib = || shell(&format!("ps -o rss= -p {}", server.id())).trim().parse::<usize>().unwrap() >> 10;

    assert!(flood(SEATS).iter().all(|answer| answer == "200 "));
    let when_full = memory_mib();
    // A connection is given up after half a minute, and that frees a seat.
    let (late, refused): (Vec<_>, Vec<_>) =
        flood(scaled(1, 9) * SEATS).into_iter().partition(|answer| answer == "200 ");
    assert!(!refused.is_empty() && refused.iter().all(|answer| answer == "429 BUSY"));
    let count = |status: &str| {
        let counted =
            workspace.store().query_row("SELECT COUNT(*) FROM runs WHERE status = ?1", [status], |row| row.get(0));
        counted.map(|count: u32| count as usize).unwrap()
    };
    assert!(count("running") <= SEATS);
    println!("{when_full} MiB when full, and {} MiB after {} refusals", memory_mib(), refused.len());
    assert!(memory_mib() < when_full + 32);

    drop(silent);
    until("every run to end", || (count("completed") == SEATS + late.len()).then_some(()));
    assert_eq!(api.flow("w", "x")["status"], "completed");
}
