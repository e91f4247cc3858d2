//! The worker's two pipes to the host, which are all that it has of the world.

use std::io::{self, BufRead, BufReader, Stdin, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Fallible;
use crate::protocol::{Message, write_line};

/// While requests follow each other this closely, the worker stays awake between them. That saves being woken, and it
/// keeps the host off this core, where each switch would cost both of them their caches.
const BRISK: Duration = Duration::from_micros(250);

pub(super) struct Requests {
    /// Larger than `Stdin`'s own buffer, which so stays empty.
    pipe: BufReader<Stdin>,
    /// When the last reply was sent, until the next request comes.
    idle_since: Option<Instant>,
    is_brisk: bool,
}

impl Requests {
    pub(super) fn new() -> Self {
        Self { pipe: BufReader::with_capacity(64 << 10, io::stdin()), idle_since: None, is_brisk: false }
    }

    /// The next line, or nothing if the host has gone.
    pub(super) fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        self.pipe.read_until(b'\n', &mut line)?;
        self.is_brisk = self.idle_since.take().is_some_and(|since| since.elapsed() < BRISK);
        Ok(line.ends_with(b"\n").then_some(line))
    }

    /// For just after a reply.
    pub(super) fn stay_awake(&mut self) {
        let since = *self.idle_since.insert(Instant::now());
        while self.is_brisk && since.elapsed() < BRISK && self.is_quiet_for(Duration::ZERO) {
            std::thread::yield_now();
        }
    }

    pub(super) fn is_quiet_for(&self, time: Duration) -> bool {
        self.pipe.buffer().is_empty()
            && wait_for(PollFlags::POLLIN, time.try_into().unwrap_or(PollTimeout::MAX)) == Ok(0)
    }
}

pub(super) fn send(message: &Message) {
    let mut line = Vec::with_capacity(512);
    write_line(&mut line, message);
    // This fails only if the host has gone, and then `wait_for_hangup` ends the process.
    let _ = io::stdout().lock().write_all(&line);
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
