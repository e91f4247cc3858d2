//! Whether a unit of work costs the same when there is much more of something.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use serde_json::json;

use super::server::{Server, Workspace};
use super::{expect, medians, millis, report, timed};
use crate::Result;

const COUNTER: [(&str, &str); 1] = [("scripts/counter.ts", include_str!("counter.ts"))];

/// A command on an instance that has had 100,000 events, and on a new one.
pub(super) fn long_history(binary: &Path) -> Result<()> {
    const EVENTS: usize = 100_000;
    let workspace = Workspace::new(binary, &COUNTER)?;
    let add = |server: &Server, key: &str, events: usize, total: usize| {
        expect(&server.call("add", &json!({"key": key, "events": events}))?["stateVersion"], total)
    };
    let server = workspace.serve()?;
    (1..=EVENTS / 100).try_for_each(|batch| add(&server, "old", 100, batch * 100))?;
    drop(server);

    let server = workspace.serve()?;
    add(&server, "warm-up", 1, 1)?;
    report(
        "the first command on 100,000 events, after a restart",
        millis(timed(|| add(&server, "old", 1, EVENTS + 1))?),
    );
    let [new, old] = medians(500, |subject, round| match subject {
        0 => add(&server, &round.to_string(), 1, 1),
        _ => add(&server, "old", 1, EVENTS + round + 2),
    })?;
    report("a command on a new instance", millis(new));
    report("a command on 100,000 events", millis(old));
    Ok(())
}

/// A query by key over a thousand rows, and over a million.
pub(super) fn many_rows(binary: &Path) -> Result<()> {
    const SIZES: [usize; 2] = [1_000, 1_000_000];
    let workspaces = [with_rows(binary, SIZES[0])?, with_rows(binary, SIZES[1])?];
    let servers = [workspaces[0].serve()?, workspaces[1].serve()?];
    let [few, many] = medians(2_000, |subject, round| {
        let key = (round * 7_919 % SIZES[subject]).to_string();
        expect(&servers[subject].send("readmodel_query", &json!({"id": "totals", "key": key}))?["rows"][0]["key"], key)
    })?;
    report("a query by key over 1,000 rows", millis(few));
    report("a query by key over 1,000,000 rows", millis(many));
    Ok(())
}

/// One row is made by a command, and the others are copies of it.
fn with_rows(binary: &Path, rows: usize) -> Result<Workspace> {
    let workspace = Workspace::new(binary, &COUNTER)?;
    workspace.serve()?.call("add", &json!({"key": "0", "events": 1}))?;
    rusqlite::Connection::open(workspace.data("store.db"))?.execute_batch(&format!(
        "WITH RECURSIVE keys (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM keys WHERE n + 1 < {rows})
         INSERT INTO instance_states SELECT scope, entry, revision, n, version, read_model, state FROM instance_states, keys"
    ))?;
    Ok(workspace)
}

/// The memory that 500 calls take while a server keeps them all waiting.
pub(super) fn slow_server(binary: &Path) -> Result<()> {
    const CALLS: usize = 500;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let workspace = Workspace::new(binary, &[("scripts/fetcher.ts", &fetcher(&listener)?)])?;
    let server = workspace.serve()?;
    report("memory at rest", format!("{} MiB", server.memory_mib()?));
    std::thread::scope(|scope| {
        let calls = Vec::from_iter(
            (0..CALLS).map(|_| scope.spawn(|| expect(&server.call("fetcher", &json!({}))?["output"], 1))),
        );
        let waiting =
            listener.incoming().take(CALLS).map(|socket| read_request(socket?)).collect::<Result<Vec<_>>>()?;
        report("memory with 500 calls waiting on a server", format!("{} MiB", server.memory_mib()?));
        for mut socket in waiting {
            socket.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nConnection: close\r\n\r\n1")?;
        }
        calls.into_iter().try_for_each(|call| call.join().map_err(|_| "a call panicked")?)
    })
}

pub(super) fn fetcher(listener: &TcpListener) -> Result<String> {
    let host = listener.local_addr()?;
    Ok(format!(
        r#"import {{ defineTool }} from "toolwright";
        import * as z from "zod";
        export default defineTool({{
          id: "fetcher", description: "Fetches.", inputSchema: z.object({{}}), grants: {{ http: ["{host}"] }},
          execute: async () => (await fetch("http://{host}/")).json(),
        }});"#
    ))
}

fn read_request(socket: TcpStream) -> Result<TcpStream> {
    BufReader::new(&socket).lines().find(|line| line.as_ref().map_or(true, String::is_empty)).transpose()?;
    Ok(socket)
}
