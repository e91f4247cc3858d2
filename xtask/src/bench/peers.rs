//! The comparisons with Mastra, DBOS and the MCP SDK, which are in `xtask/peers`.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Result, run};

pub(super) fn compare(binary: &Path) -> Result<()> {
    run(Command::new("npm").args(["ci", "--prefix", "xtask/peers", "--no-audit", "--no-fund"]))?;
    let mut node = Command::new("node");
    node.arg("xtask/peers/src/main.ts").arg(binary).args(["--chart", "target/peers/peers.svg"]);
    run(node.stdout(Stdio::inherit())).map(drop)
}
