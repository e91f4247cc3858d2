//! The program behind a connector.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::attempt::{Attempt, Failure};
use super::fields::Fields;
use crate::supervision;
pub(super) use crate::supervision::Process;

const STDERR_BYTES_KEPT: usize = 16 * 1024;
const STDERR_CHARACTERS_SHOWN: usize = 1_000;

#[derive(Clone)]
pub(super) struct Program {
    command: String,
    arguments: Vec<String>,
    directory: PathBuf,
    environment: Vec<(String, String)>,
}

pub(super) struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// The end of what a program has written to stderr.
#[derive(Default)]
pub(super) struct StderrTail(Mutex<Vec<u8>>);

impl Program {
    /// Nothing, if there is no `command`.
    pub(super) fn read(fields: &mut Fields, arguments_key: &'static str) -> Result<Option<Self>, String> {
        let (command, arguments) = (fields.text("command")?, fields.list(arguments_key)?);
        let directory = fields.reading.folder.join(fields.text("workingDirectory")?.unwrap_or_else(|| ".".into()));
        let environment = fields.pairs("environment")?;
        if command.as_ref().is_some_and(|command| command.contains("://")) {
            return Err(fields.problem("command", "must be an installed program, not a URL"));
        }
        Ok(command.map(|command| Self { command, arguments, directory, environment }))
    }

    pub(super) fn spawn(&self, last_argument: Option<&str>, attempt: &Attempt) -> Result<(Process, Pipes), Failure> {
        self.try_spawn(last_argument, attempt.hidden_variables).map_err(|error| {
            Failure::Failed(format!("cannot start `{}` in {}: {error}", self.command, self.directory.display()))
        })
    }

    fn try_spawn(&self, last_argument: Option<&str>, hidden_variables: &[String]) -> io::Result<(Process, Pipes)> {
        let mut command = supervision::command(&self.command, &std::path::absolute(&self.directory)?, hidden_variables);
        command.args(&self.arguments).args(last_argument).envs(self.environment.iter().cloned()).stdin(Stdio::piped());
        let mut process = Process::spawn(&mut command)?;
        let child = &mut process.child;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok((process, Pipes { stdin, stdout, stderr }))
    }
}

impl StderrTail {
    pub(super) async fn drain(&self, mut stderr: ChildStderr) {
        let mut chunk = vec![0; STDERR_BYTES_KEPT];
        while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
            let mut kept = self.0.lock();
            kept.extend_from_slice(&chunk[..length]);
            let excess = kept.len().saturating_sub(STDERR_BYTES_KEPT);
            kept.drain(..excess);
        }
    }

    pub(super) fn quote(&self, attempt: &Attempt) -> String {
        let text = attempt.redact(&String::from_utf8_lossy(&self.0.lock()));
        let start = text.char_indices().nth_back(STDERR_CHARACTERS_SHOWN).map_or(0, |(offset, _)| offset);
        text[start..].trim().into()
    }
}
