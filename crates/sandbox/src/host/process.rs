//! One worker process, as the host sees it.

use std::io::{self, Cursor};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use toolwright_model::{Error, ErrorCode, Limit, Limits};

use crate::protocol::{Event, Message, OVERRUN_SIGNAL, Reply, Request, VALUES_PER_SLICE, write_line};
use crate::{SandboxOptions, WORKER_ARGUMENT};

const KEPT_BUFFER: usize = 16 << 10;

/// Dropping it kills the process.
pub(super) struct Process {
    requests: ChildStdin,
    /// What is past the cursor goes out while the next reply is awaited.
    unsent: Cursor<Vec<u8>>,
    replies: Replies,
    is_lockstep: bool,
}

struct Replies {
    child: Child,
    messages: BufReader<ChildStdout>,
    longest_message: u64,
    has_replied: bool,
}

/// Why a request got no reply. The worker is of no further use.
#[derive(Debug)]
pub(super) enum Loss {
    /// It had died while idle, so the request is not to blame.
    Stale,
    /// It ran out of CPU time in code that could not be interrupted.
    Overran,
    TimedOut,
    /// It crashed, was killed, or broke the protocol.
    Crashed(String),
    /// It could not set itself up, and another would do no better.
    Broken(String),
}

impl Process {
    pub(super) fn spawn(options: &SandboxOptions) -> Result<Self, Error> {
        let cannot_start = |cause| unavailable(&format!("{}: {cause}", options.executable.display()));
        let mut child = Command::new(&options.executable)
            .arg0("toolwright")
            .arg(WORKER_ARGUMENT)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            // Ctrl-C at a terminal is for the host, which may want to let calls finish.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .map_err(cannot_start)?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, messages) = pipes.ok_or_else(|| cannot_start(io::ErrorKind::BrokenPipe.into()))?;

        let mut unsent = Cursor::new(Vec::new());
        write_line(unsent.get_mut(), &options.limits);
        let (messages, longest_message) = (BufReader::new(messages), longest_message(&options.limits));
        let replies = Replies { child, messages, longest_message, has_replied: false };
        Ok(Self { requests, unsent, replies, is_lockstep: options.is_lockstep })
    }

    pub(super) fn send_later(&mut self, request: &Request) {
        write_line(self.unsent.get_mut(), request);
    }

    pub(super) fn send_line_later(&mut self, line: &[u8]) {
        self.unsent.get_mut().extend_from_slice(line);
    }

    /// Reads up to the next reply. `on_event` returns whether an honest worker could have sent that.
    ///
    /// It writes meanwhile, since a worker whose reply does not fit the pipe will read no more until that is taken.
    pub(super) async fn reply(&mut self, is_unsent: bool, on_event: impl FnMut(Event) -> bool) -> Result<Reply, Loss> {
        // A new worker that will not read may still have said why.
        let may_be_stale = is_unsent && self.replies.has_replied;
        let watched = self.replies.messages.get_ref().as_fd();
        let watched = self.is_lockstep.then(|| watched.try_clone_to_owned().ok()).flatten();
        let send = async {
            if self.requests.write_all_buf(&mut self.unsent).await.is_err() && may_be_stale {
                return Loss::Stale;
            }
            self.unsent.get_mut().clear();
            self.unsent.get_mut().shrink_to(KEPT_BUFFER);
            self.unsent.set_position(0);
            while let Some(pipe) = &watched
                && poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE) == Err(Errno::EINTR)
            {
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            loss = send => Err(loss),
            reply = self.replies.next(on_event) => reply,
        }
    }
}

impl Replies {
    async fn next(&mut self, mut on_event: impl FnMut(Event) -> bool) -> Result<Reply, Loss> {
        loop {
            match self.receive().await? {
                Message::Event(event) => {
                    if !on_event(event) {
                        return Err(Loss::out_of_turn());
                    }
                }
                Message::Reply(Reply::Broken(reason)) => return Err(Loss::Broken(reason)),
                Message::Reply(reply) => {
                    self.has_replied = true;
                    return Ok(reply);
                }
            }
        }
    }

    async fn receive(&mut self) -> Result<Message, Loss> {
        let mut line = Vec::new();
        let mut bounded = (&mut self.messages).take(self.longest_message);
        let _ = bounded.read_until(b'\n', &mut line).await;
        if line.ends_with(b"\n") {
            serde_json::from_slice(&line).map_err(|error| Loss::Crashed(format!("it sent a bad message: {error}")))
        } else if bounded.limit() == 0 {
            Err(Loss::Crashed("it sent too long a message".into()))
        } else {
            Err(self.cause_of_death().await)
        }
    }

    async fn cause_of_death(&mut self) -> Loss {
        const TIME_TO_EXIT: Duration = Duration::from_secs(10);
        match tokio::time::timeout(TIME_TO_EXIT, self.child.wait()).await {
            Ok(Ok(status)) if status.signal() == Some(OVERRUN_SIGNAL as i32) => Loss::Overran,
            Ok(Ok(status)) => Loss::Crashed(status.to_string()),
            _ => Loss::Crashed("it closed its pipe".into()),
        }
    }
}

impl Loss {
    pub(super) fn out_of_turn() -> Self {
        Self::Crashed("it sent a message out of turn".into())
    }
}

pub(super) fn unavailable(reason: &str) -> Error {
    Error::new(ErrorCode::Unavailable, format!("a sandbox worker could not start: {reason}"))
}

/// Room for the State and a slice's requests or output, or for the largest program with its source maps, its
/// contract and their escapes.
fn longest_message(limits: &Limits) -> u64 {
    let bytes = |limit| limits.get(limit) as u64;
    let values = (2 + VALUES_PER_SLICE as u64) * bytes(Limit::ValueMb);
    (1 << 20) + values + 8 * bytes(Limit::LogKb) + 16 * bytes(Limit::SourceMb)
}
