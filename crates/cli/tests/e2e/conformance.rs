//! The official MCP conformance suite, against `/mcp`.

use std::process::Command;

use crate::harness::{npm_project, succeed};

#[test]
fn the_official_conformance_suite_passes_in_both_generations() {
    let mut node = Command::new("node");
    node.args(["--test", "conformance.test.js"]).current_dir(npm_project("tests/mcp-conformance"));
    succeed(node.env("TOOLWRIGHT", env!("CARGO_BIN_EXE_toolwright")));
}
