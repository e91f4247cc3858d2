//! The same work in one process, on a cluster of one node, and on one of two.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use super::growth::{at_once, counting_package};
use super::server::{Server, Workspace};
use super::{expect, medians, millis, report, timed};
use crate::{Result, root, run};

const APPEND: &str = "await storage.commit([{ type: 'append_record', id: crypto.randomUUID(),
    payload: { flowName: 'f', stageName: 's', data: count } }]);";

/// PostgreSQL and Temporal, which are killed when it is dropped.
struct Services(TempDir);

pub(super) fn compare(binary: &Path) -> Result<()> {
    let services = Services(TempDir::new_in("/var/tmp")?);
    let printed = services.order("start")?;
    let addresses: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once('=')?.1)).collect();
    let [postgres, temporal] = addresses[..] else { return Err(format!("no addresses in {printed}").into()) };
    for (name, count) in [("embedded", 0), ("one node", 1), ("two nodes", 2)] {
        let mut settings = "[limits]\nsteps_per_run = 200000\n".to_owned();
        if count > 0 {
            run(Command::new("psql")
                .arg(format!("{postgres}/postgres"))
                .arg("-c")
                .arg(format!("CREATE DATABASE bench{count}")))?;
            let database = format!("{postgres}/bench{count}?sslmode=disable");
            settings += &format!("[cluster]\ndatabase_url = '{database}'\ntemporal_url = '{temporal}'");
        }
        let workspaces = (0..count.max(1)).map(|_| workspace(binary, &settings)).collect::<Result<Vec<_>>>()?;
        println!(" {name}");
        measure(&workspaces.iter().map(Workspace::serve).collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}

fn workspace(binary: &Path, settings: &str) -> Result<Workspace> {
    let files = [
        ("toolwright.toml", settings),
        ("workflows/wait.yaml", "name: wait\nsteps: [{ id: a, type: wait_signal }]"),
        ("scripts/one.ts", &returning(0)),
    ];
    let workspace = Workspace::new(binary, &files)?;
    counting_package(&workspace, "state", "")?;
    counting_package(&workspace, "append", APPEND).map(|()| workspace)
}

fn returning(number: usize) -> String {
    format!(
        "import {{ defineTool }} from 'toolwright'; import * as z from 'zod';
        export default defineTool({{ id: 'one', description: 'A tool.', inputSchema: z.object({{}}), execute: () => {number} }});"
    )
}

/// The nodes get requests in turn.
fn measure(nodes: &[Server]) -> Result<()> {
    let sent = AtomicUsize::new(0);
    let node = || &nodes[sent.fetch_add(1, Ordering::Relaxed) % nodes.len()];
    let count = |name: &str, steps: u32| {
        let reply = node().send("flow", &json!({"flowName": name, "intent": steps.to_string(), "waitMs": 240_000}))?;
        expect(&reply["run"]["output"], json!({"count": steps, "goal": steps}).to_string())
    };
    let rate = |steps: u32, time: Duration| format!("{:.0} a second", f64::from(steps) / time.as_secs_f64());
    at_once(8, 32, || count("append", 10).and_then(|()| count("state", 10)))?;

    report("State-only steps, 10,000 in one run", rate(10_000, timed(|| count("state", 10_000))?));
    report("committing steps, 2,000 in one run", rate(2_000, timed(|| count("append", 2_000))?));
    report("committing steps, 200 runs of 10, 32 at once", rate(10, at_once(32, 200, || count("append", 10))?));

    let start = || {
        node().send("flow", &json!({"flowName": "wait", "intent": "x"})).map(|mut reply| reply["run"]["runId"].take())
    };
    let waiting = (0..100).map(|_| start()).collect::<Result<Vec<_>>>()?;
    let signal = |round: usize| node().send("signal_run", &json!({"runId": waiting[round], "signalName": ""}));
    let [wake] = medians(waiting.len(), |_, round| expect(&signal(round)?["run"]["status"], "completed"))?;
    report("from a signal to the end of a waiting run", millis(wake));
    let [call] = medians(500, |_, _| expect(&node().call("one", &json!({}))?["output"], 0))?;
    report("a pure call", millis(call));
    if let [first, second] = nodes {
        report("the slowest of 20 releases to reach the other node", millis(slowest_spread(first, second)?));
    }
    Ok(())
}

/// From asking `first` for a promotion until a request that was already waiting on `second` hears of it.
fn slowest_spread(first: &Server, second: &Server) -> Result<Duration> {
    let spread = |number| {
        let files = json!({"index.ts": returning(number)});
        let revision =
            first.send("script_compile", &json!({"scriptId": "one", "sourceFiles": files}))?["revision"].take();
        let version = second.send("tool_list", &json!({"limit": 0}))?["version"].take();
        std::thread::scope(|threads| {
            let heard = threads
                .spawn(|| second.send("tool_list", &json!({"limit": 0, "after": version})).map(|_| Instant::now()));
            std::thread::sleep(Duration::from_millis(50));
            let asked = Instant::now();
            expect(
                &first.send("script_promote", &json!({"scriptId": "one", "revision": revision}))?["status"],
                "live",
            )?;
            Ok(heard.join().map_err(|_| "a client panicked")?? - asked)
        })
    };
    Ok((1..=20).map(spread).collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or_default())
}

impl Services {
    fn order(&self, action: &str) -> Result<String> {
        run(Command::new(root().join("tests/cluster/services")).arg(self.0.path()).arg(action))
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        _ = self.order("kill");
    }
}
