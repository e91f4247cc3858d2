//! Reads lines at a terminal, in a way that can be given up halfway.

use std::io::{self, IsTerminal, Write, stdin};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector, Termios};

use crate::output::aside;

/// Whether there is a person to ask. Standard output may still be a pipe.
pub(crate) fn is_at_terminal() -> bool {
    stdin().is_terminal() && io::stderr().is_terminal()
}

/// None at the end of input.
pub(crate) async fn read_line(prompt: &str, is_secret: bool) -> io::Result<Option<String>> {
    // Before the prompt, so that nothing typed in response to it is ever shown.
    let _hidden = is_secret.then(HiddenTyping::begin).transpose()?;
    _ = write!(anstream::stderr(), "{prompt}");
    let mut line = Vec::new();
    while line.last() != Some(&b'\n') {
        // A read that blocks could not be given up. This one waits for a whole line, which is what a terminal gives.
        while poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&Timespec::default())).unwrap_or(0) == 0 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let mut buffer = [0; 4_096];
        match rustix::io::read(stdin(), &mut buffer)? {
            0 => return Ok(None),
            length => line.extend_from_slice(&buffer[..length]),
        }
    }
    Ok(Some(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).into()))
}

/// What was half typed must not become the answer to the next question, or the shell's next command.
pub(super) fn abandon_line() {
    _ = termios::tcflush(stdin(), QueueSelector::IFlush);
    aside("");
}

/// Holds the settings to go back to.
struct HiddenTyping(Termios);

impl HiddenTyping {
    fn begin() -> io::Result<Self> {
        let before = termios::tcgetattr(stdin())?;
        let mut hidden = before.clone();
        hidden.local_modes = (hidden.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
        termios::tcsetattr(stdin(), OptionalActions::Now, &hidden)?;
        Ok(Self(before))
    }
}

impl Drop for HiddenTyping {
    fn drop(&mut self) {
        _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}
