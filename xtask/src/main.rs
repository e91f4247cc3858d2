//! Repository chores: `cargo xtask <chore>`.

mod bench;
mod dist;
mod notices;

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "the chores are
  cargo xtask dist                  builds a release archive under target/dist
  cargo xtask bench [WORKLOAD...]   measures a release build";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.as_slice() {
        [chore] if chore == "dist" => dist::build().map(|archive| println!("{}", archive.display())),
        [chore, workloads @ ..] if chore == "bench" => bench::run(workloads),
        _ => Err(USAGE.into()),
    };
    result.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Runs a command at the root of the repository, and gives its standard output.
fn run(command: &mut Command) -> Result<String> {
    let output = command.current_dir(root()).stderr(Stdio::inherit()).output();
    let program = command.get_program().display();
    let output = output.map_err(|cause| format!("`{program}` could not be started: {cause}"))?;
    if !output.status.success() {
        return Err(format!("`{program}` failed ({})", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn cargo(arguments: &str) -> Result<String> {
    run(Command::new(env!("CARGO")).args(arguments.split(' ')).arg("--locked"))
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
