//! The benchmark. Each workload drives a release build from outside, and checks every answer that it times.

mod authoring;
mod cluster;
mod growth;
mod peers;
mod scale;
mod server;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{Result, dist};

type Workload = fn(&Path) -> Result<()>;

const WORKLOADS: [(&str, Workload); 10] = [
    ("peers", peers::compare),
    ("waiting", growth::waiting_runs),
    ("tools", growth::tools),
    ("steps", growth::long_run),
    ("fetch", growth::fetching),
    ("events", scale::long_history),
    ("rows", scale::many_rows),
    ("slow-server", scale::slow_server),
    ("search", authoring::search),
    ("watch", authoring::watch),
];

/// With no names, all but `cluster`, which needs another build and its services.
pub(crate) fn run(names: &[String]) -> Result<()> {
    if names == ["cluster"] {
        return cluster::compare(&subject(" --features cluster")?);
    }
    let known = WORKLOADS.map(|(name, _)| name);
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(
            format!("there is no workload `{unknown}`, only {}, or `cluster` by itself", known.join(", ")).into()
        );
    }
    let binary = subject("")?;
    for (name, workload) in WORKLOADS.iter().filter(|(name, _)| names.is_empty() || names.iter().any(|one| one == name))
    {
        println!("{name}");
        workload(&binary)?;
    }
    Ok(())
}

/// The binary that `TOOLWRIGHT_BINARY` names, or else a release build with these options.
fn subject(options: &str) -> Result<PathBuf> {
    match std::env::var_os("TOOLWRIGHT_BINARY") {
        Some(binary) => Ok(std::path::absolute(binary)?),
        None => dist::release_binary(options),
    }
}

fn report(what: &str, figure: impl std::fmt::Display) {
    println!("  {what:<56} {figure}");
}

fn millis(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let started = Instant::now();
    work().map(|()| started.elapsed())
}

/// The median time of each of `N` subjects. They take turns, so that a busy moment of the machine's slows them alike.
fn medians<const N: usize>(rounds: usize, mut work: impl FnMut(usize, usize) -> Result<()>) -> Result<[Duration; N]> {
    let mut times: [Vec<Duration>; N] = std::array::from_fn(|_| Vec::new());
    for round in 0..rounds {
        for (subject, times) in times.iter_mut().enumerate() {
            times.push(timed(|| work(subject, round))?);
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(rounds / 2).1))
}

fn expect(actual: &Value, expected: impl Into<Value>) -> Result<()> {
    let expected = expected.into();
    if *actual == expected { Ok(()) } else { Err(format!("expected {expected}, and got {actual}").into()) }
}
