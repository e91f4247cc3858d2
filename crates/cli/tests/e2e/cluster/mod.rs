//! What only a cluster has. Each test here has a PostgreSQL and a Temporal of its own.

mod commands;
mod drills;
mod joining;
mod load;

use crate::harness::Workspace;
use crate::harness::cluster::OwnServices;

const NODES: &str = "SELECT COUNT(*) FROM pg_stat_activity WHERE application_name LIKE 'toolwright node %'";

struct Cluster {
    workspace: Workspace,
    database: String,
    services: OwnServices,
}

impl Cluster {
    fn new() -> Self {
        let services = OwnServices::start();
        let database = services.addresses.new_database();
        Self { workspace: Workspace::on(Some(services.addresses.settings(&database))), database, services }
    }

    fn log_of(&self, node: &str) -> String {
        std::fs::read_to_string(self.workspace.path(format!("{node}.log"))).unwrap()
    }
}
