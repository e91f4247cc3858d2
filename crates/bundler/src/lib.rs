//! For build scripts: installs a folder's npm dependencies and runs its `bundle.mjs`, all inside `OUT_DIR`.

use std::error::Error;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INPUTS: [&str; 5] = ["package.json", "package-lock.json", "tsconfig.json", "bundle.mjs", "src"];

/// Gives the folder that the bundles are in, which is `$OUT_DIR/<folder>/dist`.
pub fn bundle(folder: &str) -> Result<PathBuf> {
    let (source, package) = (Path::new(folder), PathBuf::from(env::var("OUT_DIR")?).join(folder));
    let installed_lock = package.join("installed-lock.json");
    let is_installed = fs::read(&installed_lock).ok() == Some(fs::read(source.join("package-lock.json"))?);

    for stale in ["src", "dist"].map(|folder| package.join(folder)).iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(stale)?;
    }
    fs::create_dir_all(&package)?;
    for input in INPUTS {
        println!("cargo::rerun-if-changed={folder}/{input}");
        copy(&source.join(input), &package.join(input))?;
    }
    if !is_installed {
        let flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--cache=npm-cache"];
        run(Command::new("npm").arg("ci").args(flags).current_dir(&package))?;
        fs::copy(package.join("package-lock.json"), installed_lock)?;
    }
    run(Command::new("node").args(["bundle.mjs", "dist"]).current_dir(&package))?;
    Ok(package.join("dist"))
}

/// Returning the error from `main` would show it in quotes and escaped.
pub fn report<T>(outcome: Result<T>) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        // Writing, unlike copying, does not carry over the permissions of a read-only source tree.
        return Ok(fs::write(to, fs::read(from)?)?);
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!(
            "`{program}` was not found. Building Toolwright needs Node.js and npm, to bundle its TypeScript: install them and \
             build again. The finished binary needs neither."
        ),
        _ => format!("`{program}` could not be started: {error}"),
    })?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("`{program}` failed ({}):\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into())
}
