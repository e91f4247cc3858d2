//! The release archive, for this machine's platform.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Result, cargo, notices, root, run};

const SHIPPED: [&str; 4] = ["README.md", "LICENSE", "docs", "examples"];

pub(crate) fn build() -> Result<PathBuf> {
    let binary = release_binary("")?;
    let metadata: Value = serde_json::from_str(&cargo("metadata --format-version 1 --filter-platform host-tuple")?)?;
    let dist = Path::new(metadata["target_directory"].as_str().ok_or("Cargo named no target folder")?).join("dist");
    let version = run(Command::new(&binary).arg("--version"))?;
    let name = format!("{}-{ARCH}-{OS}", version.trim().replace(' ', "-"));

    let staging = dist.join(&name);
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    fs::create_dir_all(&staging)?;
    fs::copy(&binary, staging.join("toolwright"))?;
    for shipped in SHIPPED {
        copy(&root().join(shipped), &staging.join(shipped))?;
    }
    fs::write(staging.join("THIRD-PARTY-JAVASCRIPT.txt"), run(Command::new(&binary).arg("licenses"))?)?;
    fs::write(staging.join("THIRD-PARTY-RUST.txt"), notices::of_crates(&metadata)?)?;

    let file = format!("{name}.tar.gz");
    let archive = dist.join(&file);
    run(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(&name))?;
    fs::remove_dir_all(staging)?;
    let digest = hex::encode(Sha256::digest(fs::read(&archive)?));
    fs::write(dist.join(format!("{file}.sha256")), format!("{digest}  {file}\n"))?;
    Ok(archive)
}

pub(crate) fn release_binary(options: &str) -> Result<PathBuf> {
    let messages =
        cargo(&format!("build --release --package toolwright --message-format json-render-diagnostics{options}"))?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).ok_or("Cargo built no binary")?)
}

/// Leaves out hidden files, such as the data folder of an example that has been run.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop).map_err(|cause| format!("cannot copy {}: {cause}", from.display()).into());
    }
    fs::create_dir_all(to)?;
    for child in fs::read_dir(from)? {
        let name = child?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            copy(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}
