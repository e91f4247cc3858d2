//! Child processes that cannot outlive their call, or us.

use std::io;
use std::path::Path;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

/// The leader of each process group waits for its stdin to close, which happens however we die, and kills the group.
/// Linux's parent-death signal would miss grandchildren, such as the server that `npx` starts.
const WATCHDOG: &str = "trap '' HUP INT TERM TSTP TTIN TTOU; read -r line; kill -s KILL 0";

/// Dropping it kills the program and everything that the program started.
pub(crate) struct Process {
    pub child: Child,
    group: Group,
}

/// The watchdog is not reaped while this lives, so the group's id cannot pass to a stranger.
struct Group {
    id: Pid,
    _watchdog: Child,
}

/// For `program` to run in `directory`, which is absolute, with its output piped and without our own secrets.
pub(crate) fn command(program: &str, directory: &Path, hidden_variables: &[String]) -> Command {
    // Systems differ on which folder a relative command starts from.
    let from = if program.contains('/') { directory } else { Path::new("") };
    let mut command = Command::new(from.join(program));
    for name in hidden_variables {
        command.env_remove(name);
    }
    command.current_dir(directory).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        let group = Group::start()?;
        Ok(Self { child: command.process_group(group.id.as_raw()).kill_on_drop(true).spawn()?, group })
    }

    pub(crate) fn kill(&mut self) {
        self.group.kill();
        // It may have left the group.
        let _ = self.child.start_kill();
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

    fn kill(&self) {
        // It fails only if the group is already empty.
        let _ = killpg(self.id, Signal::SIGKILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}
