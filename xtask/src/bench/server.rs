//! `toolwright serve` on a workspace of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::blocking::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Result;

pub(super) struct Workspace {
    binary: PathBuf,
    folder: TempDir,
}

/// It is killed when it is dropped.
pub(super) struct Server {
    process: Child,
    client: Client,
    url: String,
    token: String,
}

impl Workspace {
    pub(super) fn new(binary: &Path, files: &[(&str, &str)]) -> Result<Self> {
        // Beside the binary, since the system's temporary folder may be in memory, where a flush is free.
        let folder = TempDir::new_in(binary.parent().ok_or("the binary has no folder")?)?;
        let workspace = Self { binary: binary.into(), folder };
        files.iter().try_for_each(|(name, content)| workspace.write(name, content)).map(|()| workspace)
    }

    pub(super) fn write(&self, name: &str, content: &str) -> Result<()> {
        let file = self.folder.path().join(name);
        file.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(file, content)?)
    }

    pub(super) fn data(&self, file: &str) -> PathBuf {
        self.folder.path().join(".toolwright").join(file)
    }

    pub(super) fn serve(&self) -> Result<Server> {
        self.serve_with(&[])
    }

    pub(super) fn serve_with(&self, options: &[&str]) -> Result<Server> {
        let mut command = Command::new(&self.binary);
        command
            .args(["serve", ".", "--listen", "127.0.0.1:0"])
            .args(options)
            .env("TOOLWRIGHT_SECRET_KEY", "the same on every node")
            .current_dir(&self.folder)
            .stderr(Stdio::null());
        let client = Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(300)).build()?;
        let mut server = Server { process: command.spawn()?, client, url: String::new(), token: String::new() };
        while server.process.try_wait()?.is_none() {
            let text = fs::read(self.data("server.json")).unwrap_or_default();
            if let Some(found) =
                serde_json::from_slice::<Value>(&text).ok().filter(|found| found["pid"] == server.process.id())
            {
                [server.url, server.token] = ["url", "token"].map(|key| found[key].as_str().unwrap_or_default().into());
                return Ok(server);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Err("the server did not start".into())
    }
}

impl Server {
    pub(super) fn send(&self, operation: &str, input: &Value) -> Result<Value> {
        let response =
            self.client.post(format!("{}/api/v1/{operation}", self.url)).bearer_auth(&self.token).json(input).send()?;
        if response.status().is_success() {
            Ok(response.json()?)
        } else {
            Err(format!("{operation}: {}", response.text()?).into())
        }
    }

    pub(super) fn call(&self, name: &str, input: &Value) -> Result<Value> {
        self.send("tool_call", &json!({"name": name, "input": input}))
    }

    /// The resident memory of the server and its workers. A page that they share counts once for each.
    pub(super) fn memory_mib(&self) -> Result<u64> {
        let listing = crate::run(Command::new("ps").args(["-A", "-o", "pid=,ppid=,rss="]))?;
        let own = u64::from(self.process.id());
        let rows = listing
            .lines()
            .map(|line| Vec::from_iter(line.split_whitespace().filter_map(|word| word.parse::<u64>().ok())));
        Ok(rows.filter(|row| row[..2].contains(&own)).map(|row| row[2]).sum::<u64>() >> 10)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
