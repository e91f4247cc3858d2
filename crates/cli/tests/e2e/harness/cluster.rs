//! PostgreSQL and Temporal. With `TOOLWRIGHT_TEST_TEMPORAL` set, every workspace is on a cluster and is served by two nodes.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::succeed;

#[derive(Clone)]
pub(crate) struct Services {
    /// With no database.
    pub postgres: String,
    pub temporal: String,
}

/// Services that one test has to itself, and so may kill.
#[cfg(feature = "cluster")]
pub(crate) struct OwnServices {
    pub addresses: Services,
    pub folder: tempfile::TempDir,
}

impl Services {
    pub(super) fn shared() -> Option<Self> {
        Self::named_by(|name| std::env::var(name).ok())
    }

    fn named_by(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        Some(Self { postgres: variable("TOOLWRIGHT_TEST_POSTGRES")?, temporal: variable("TOOLWRIGHT_TEST_TEMPORAL")? })
    }

    pub(crate) fn new_database(&self) -> String {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("e2e_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        psql(&format!("{}/postgres", self.postgres), &format!("CREATE DATABASE {name}"));
        format!("{}/{name}?sslmode=disable", self.postgres)
    }

    pub(crate) fn settings(&self, database: &str) -> String {
        format!(
            "\n[cluster]\ndatabase_url = '{database}'\ntemporal_url = '{}'\nreaders = 3\nshared_project = true\n",
            self.temporal
        )
    }
}

#[cfg(feature = "cluster")]
impl OwnServices {
    pub(crate) fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let printed = succeed(Self::script(&folder).arg("start"));
        let variable = |name: &str| printed.lines().find_map(|line| Some(line.strip_prefix(name)?[1..].into()));
        Self { addresses: Services::named_by(variable).unwrap(), folder }
    }

    /// Such as `kill postgres`.
    pub(crate) fn order(&self, line: &str) {
        succeed(Self::script(&self.folder).args(line.split(' ')));
    }

    /// Another address for Temporal, which wants TLS, a client's certificate and this key.
    pub(crate) fn gate(&self, api_key: &str) -> (super::Process, String) {
        use std::io::{BufRead, BufReader};
        let mut node = Command::new("node");
        node.arg(format!("{}/tests/cluster/temporal-gate.mjs", super::REPOSITORY)).arg(self.folder.path());
        node.args([&self.addresses.temporal, api_key]).stdout(std::process::Stdio::piped());
        let mut gate = super::Process::spawn(&mut node);
        let url = BufReader::new(gate.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (gate, url)
    }

    fn script(folder: &tempfile::TempDir) -> Command {
        let mut script = Command::new(format!("{}/tests/cluster/services", super::REPOSITORY));
        script.arg(folder.path());
        script
    }
}

#[cfg(feature = "cluster")]
impl Drop for OwnServices {
    fn drop(&mut self) {
        for service in ["temporal", "postgres"] {
            _ = Self::script(&self.folder).args(["kill", service]).output();
        }
    }
}

#[track_caller]
pub(super) fn psql(database: &str, sql: &str) -> String {
    succeed(Command::new("psql").args(["--no-psqlrc", "-qAt", database, "-c", sql])).trim().into()
}
