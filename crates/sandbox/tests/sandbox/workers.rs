//! Ways to see which worker processes a test's own sandbox has started, and to stand in for them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use toolwright_model::Limits;
use toolwright_sandbox::SandboxOptions;

use crate::fixture::{Fixture, WORKER};

/// An executable that notes its process id and then runs some shell.
pub(crate) struct Workers(TempDir);

impl Workers {
    pub(crate) fn real() -> Self {
        Self::running(&format!("exec '{WORKER}' \"$@\""))
    }

    pub(crate) fn running(shell: &str) -> Self {
        let workers = Self(TempDir::new().expect("there is a temporary folder"));
        let script = format!("#!/bin/sh\necho $$ >> \"$0.pids\"\n{shell}\n");
        // Were the file open here while another test forks, it could not be executed: "text file busy".
        let write = Command::new("sh")
            .args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#])
            .arg(workers.executable())
            .arg(script)
            .status();
        assert!(write.is_ok_and(|status| status.success()));
        workers
    }

    pub(crate) fn executable(&self) -> PathBuf {
        self.0.path().join("worker")
    }

    pub(crate) fn fixture(&self, max_workers: usize) -> Fixture {
        fixture_of(&self.executable(), max_workers)
    }

    pub(crate) fn started(&self) -> Vec<Pid> {
        let pids = std::fs::read_to_string(self.executable().with_extension("pids")).unwrap_or_default();
        pids.lines().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw).collect()
    }

    pub(crate) fn alive(&self) -> Vec<Pid> {
        self.started().into_iter().filter(|pid| ps(*pid, "stat").starts_with(|state| state != 'Z')).collect()
    }

    /// Whether a worker has used far more CPU time than it needs to start, and so is running a script's endless loop.
    pub(crate) fn is_spinning(&self) -> bool {
        self.alive().into_iter().any(|pid| {
            let time = ps(pid, "time");
            time.split('.').next().is_some_and(|seconds| seconds.contains(|digit| ('1'..='9').contains(&digit)))
        })
    }

    pub(crate) async fn kill(&self) {
        self.alive().into_iter().for_each(|pid| kill(pid, Signal::SIGKILL).expect("it is ours"));
        until(|| self.alive().is_empty()).await;
    }
}

/// No endless loop ends by itself within a test's lifetime.
pub(crate) fn fixture_of(executable: &Path, max_workers: usize) -> Fixture {
    let limits = Limits { call_cpu_ms: 300_000, call_timeout_ms: 300_000, ..Limits::default() };
    Fixture::with_options(SandboxOptions { executable: executable.into(), limits, max_workers, is_lockstep: false })
}

pub(crate) async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(40), wait).await.expect("the condition comes true");
}

fn ps(pid: Pid, column: &str) -> String {
    let output = Command::new("ps").args(["-o", &format!("{column}="), "-p", &pid.to_string()]).output();
    String::from_utf8_lossy(&output.expect("there is a `ps`").stdout).trim().into()
}
