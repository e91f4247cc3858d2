//! What a call has asked and been told so far, which is enough to rebuild it on any worker.

use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, ErrorCode};

use crate::protocol::{Answer, Command};

/// A slice that blocked, and the result that ended the wait.
pub(super) struct Turn {
    pub commands: Vec<Command>,
    pub answer: Answer,
}

impl Turn {
    /// Fails at the first difference between this turn and its replay, which is `None` if that did not block.
    pub(super) fn check(&self, replayed: Option<&[Command]>) -> Result<(), Error> {
        let Some(replayed) = replayed else { return Err(diverged(&describe(self.commands.first()), "finished")) };
        let longest = self.commands.len().max(replayed.len());
        match (0..longest).map(|at| (self.commands.get(at), replayed.get(at))).find(|(then, now)| then != now) {
            Some((then, now)) => Err(diverged(&describe(then), &describe(now))),
            None => Ok(()),
        }
    }
}

fn describe(command: Option<&Command>) -> String {
    match command {
        Some(Command::Begin { id, call }) => format!("made host call {id}, {}", excerpt(&call.to_string())),
        Some(Command::Cancel { id }) => format!("cancelled host call {id}"),
        None => "waited".into(),
    }
}

fn diverged(then: &str, now: &str) -> Error {
    let message = format!("the script was run again to resume it, and where at first it {then}, this time it {now}");
    Error::new(ErrorCode::ReplayDiverged, message)
        .with_hint("do not let module-level variables, which may or may not survive a call, decide what a call does")
}
