//! Child processes that cannot outlive their call, or us.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::attempt::{Attempt, Failure};
use super::fields::Fields;

/// The leader of each process group waits for its stdin to close, which happens however we die, and kills the group.
/// Linux's parent-death signal would miss grandchildren, such as the server that `npx` starts.
const WATCHDOG: &str = "trap '' HUP INT TERM TSTP TTIN TTOU; read -r line; kill -s KILL 0";
const STDERR_BYTES_KEPT: usize = 16 * 1024;
const STDERR_CHARACTERS_SHOWN: usize = 1_000;

#[derive(Clone)]
pub(super) struct Program {
    command: String,
    arguments: Vec<String>,
    directory: PathBuf,
    environment: Vec<(String, String)>,
}

/// Dropping it kills the program and everything that the program started.
pub(super) struct Process {
    pub child: Child,
    _group: Group,
}

pub(super) struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// The watchdog is not reaped while this lives, so the group's id cannot pass to a stranger.
struct Group {
    id: Pid,
    _watchdog: Child,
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
        let directory = std::path::absolute(&self.directory)?;
        // Systems differ on which folder a relative command starts from.
        let from = if self.command.contains('/') { &directory } else { Path::new("") };
        let mut command = Command::new(from.join(&self.command));
        for name in hidden_variables {
            command.env_remove(name);
        }
        let group = Group::start()?;
        let mut child = command
            .args(&self.arguments)
            .args(last_argument)
            .envs(self.environment.iter().cloned())
            .current_dir(&directory)
            .process_group(group.id.as_raw())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok((Process { child, _group: group }, Pipes { stdin, stdout, stderr }))
    }
}

impl Group {
    fn start() -> io::Result<Self> {
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| io::Error::other(format!("/bin/sh, which supervises it, did not start: {error}")))?;
        let id = watchdog.id().ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { id: Pid::from_raw(id.cast_signed()), _watchdog: watchdog })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // It fails only if the group is already empty.
        let _ = killpg(self.id, Signal::SIGKILL);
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
