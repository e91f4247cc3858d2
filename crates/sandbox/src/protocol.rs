//! What the host and a worker say to each other, one line of JSON at a time.
//!
//! The host's first line is the [`toolwright_model::Limits`], and every later one is a [`Request`]. The worker answers
//! each in turn, with any number of [`Event`]s and then one [`Reply`].
//! Nothing here names a type of the JavaScript engine.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolwright_model::bundle::{Program, SourceFiles};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::error::{Issue, LogLine, StackFrame};
use toolwright_model::function::Answer;
use toolwright_model::package::{Package, Reference};
use toolwright_model::{ContentHash, Limit, Location, Text};

use crate::Linked;

/// The signal that ends a worker which has used up its CPU time and did not stop.
pub(crate) const OVERRUN_SIGNAL: nix::sys::signal::Signal = nix::sys::signal::Signal::SIGPROF;

/// The CPU time that transpiling may take. A source that is within its size limit needs a small part of it.
pub(crate) const TRANSPILE_BUDGET: Duration = Duration::from_secs(30);

/// The requests of one slice wait in the worker, outside any heap. Together they may be this many times `value_mb`.
pub(crate) const VALUES_PER_SLICE: usize = 4;

#[derive(Serialize, Deserialize)]
pub(crate) enum Request<'a> {
    /// Get ready for a first script.
    Warm,
    Link {
        entry: Cow<'a, str>,
        files: Cow<'a, SourceFiles>,
        now_ms: i64,
    },
    LinkPackage {
        references: Cow<'a, [Reference]>,
        files: Cow<'a, SourceFiles>,
        now_ms: i64,
    },
    Start(Start<'a>),
    Resume(AttemptId, Cow<'a, Answer>),
    /// Forget a blocked call. This alone has no reply.
    Abandon(AttemptId),
}

/// One execution of a call from the top. A replay is a new attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AttemptId(pub u64);

#[derive(Serialize, Deserialize)]
pub(crate) struct Start<'a> {
    pub attempt: AttemptId,
    pub hash: Cow<'a, ContentHash>,
    /// Sent only after [`Reply::ProgramNeeded`].
    pub program: Option<Cow<'a, Program>>,
    pub task: Cow<'a, Task>,
}

/// What to do with a program, and all that it may know from the start.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub runner: Runner,
    pub argument: Box<RawValue>,
    /// The stage's State, as JSON.
    pub state: Option<Text>,
    pub vars: Box<RawValue>,
    pub idempotency_key: String,
    pub now_ms: i64,
    pub seed: ContentHash,
    /// Use a context that no other call has used, or ever will.
    pub isolated: bool,
}

/// The part of the prelude that is given the program's default export and the task's argument.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Runner {
    Script,
    PackageFunction,
    Fold,
}

/// Counts the host calls of one attempt, from 0.
pub(crate) type HostCallId = u32;

#[derive(Serialize, Deserialize)]
pub(crate) enum Message {
    Event(Event),
    Reply(Reply),
}

/// Sent as it happens, so that the host has it even if the worker dies a moment later.
#[derive(Serialize, Deserialize)]
pub(crate) enum Event {
    Logged(LogLine),
    /// Linking has reached this file.
    Transpiling(String),
    /// Linking has begun to run the script whose definition is here.
    Loading(Location),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Ready,
    Linked(Box<Diagnosed<Linked>>),
    LinkedPackage(Box<Diagnosed<Package>>),
    ProgramNeeded,
    /// The blocked call's context is gone, and the call must be replayed.
    Evicted,
    Ran {
        outcome: Outcome,
        /// The last write of the slice, if there was one.
        state: Option<StateWrite>,
        cpu: Duration,
    },
    /// The worker itself cannot go on, and exits.
    Broken(String),
}

/// How a slice of a call ended.
#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    Returned(Box<RawValue>),
    Failed(Failure),
    Blocked(Vec<Command>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum StateWrite {
    /// As JSON.
    Stored(Text),
    Cleared,
}

/// Something that a script asked of the host during a slice.
#[derive(Serialize, Deserialize)]
pub(crate) enum Command {
    /// Only the host knows what each kind of request looks like.
    Begin {
        id: HostCallId,
        kind: String,
        request: Box<RawValue>,
    },
    Cancel {
        id: HostCallId,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub cause: Cause,
    pub stack: Vec<StackFrame>,
    /// Of what was thrown and then of each of its causes, where that is a `LoomError` or came from a capability.
    pub codes: Vec<Option<String>>,
    pub circumstances: Box<Circumstances>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Circumstances {
    /// Present if what was thrown is a capability's own error.
    pub capability: Option<CapabilityError>,
    /// Of the behaviour's instance before the call, as JSON.
    pub state: Option<String>,
    pub read_model: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CapabilityError {
    /// It is the host's answer to this call.
    Answered(HostCallId),
    /// The prelude made it, with this code.
    Refused(String),
}

/// Narrower than an error, so that a worker cannot fill in the fields that are the host's to vouch for.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Cause {
    InvalidInput(Vec<Issue>),
    /// A `ToolError`.
    Refused {
        code: String,
        message: String,
    },
    /// A capability was used without its grant.
    Denied {
        message: String,
    },
    /// A person has refused the call.
    Unapproved,
    /// The revision lacks the command, signal or subscription that was asked for.
    Missing {
        message: String,
    },
    Failed {
        message: String,
        hint: Option<String>,
    },
    Exceeded(Limit),
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self { cause, stack: Vec::new(), codes: Vec::new(), circumstances: Box::default() }
    }
}

/// Appends `message` to `buffer` as one line. Compact JSON holds no line break of its own.
pub(crate) fn write_line(buffer: &mut Vec<u8>, message: &impl Serialize) {
    serde_json::to_writer(&mut *buffer, message).expect("every map in the protocol has strings for keys");
    buffer.push(b'\n');
}
