//! The worker's two pipes to the host, which are all that it has of the world.

use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Fallible;
use crate::protocol::{Message, write_line};

/// The next line, or nothing if the host has gone.
pub(super) fn receive() -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    io::stdin().lock().read_until(b'\n', &mut line)?;
    Ok(line.ends_with(b"\n").then_some(line))
}

pub(super) fn send(message: &Message) {
    let mut line = Vec::new();
    write_line(&mut line, message);
    // This fails only if the host has gone, and then `wait_for_hangup` ends the process.
    let _ = io::stdout().lock().write_all(&line);
}

pub(super) fn is_quiet_for(time: Duration) -> bool {
    wait_for(PollFlags::POLLIN, time.try_into().unwrap_or(PollTimeout::MAX)) == Ok(0)
}

pub(super) fn wait_for_hangup() -> Fallible<()> {
    loop {
        match wait_for(PollFlags::POLLHUP, PollTimeout::NONE) {
            Err(Errno::EINTR) => {}
            result => return Ok(result.map(drop)?),
        }
    }
}

fn wait_for(event: PollFlags, timeout: PollTimeout) -> nix::Result<i32> {
    poll(&mut [PollFd::new(io::stdin().as_fd(), event)], timeout)
}
