//! JavaScript that runs as a part of a run. It goes in slices, each from one result of the host's to its next wait.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::EffectRequest;
use crate::error::LogLine;
use crate::package::Export;
use crate::{Text, Timestamp};

/// Which of a package's exports to run, and as what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    /// Creates the State of the stage that is being entered.
    Initializer(Export),
    /// The result is the step's outcome.
    Code(Export),
    /// Parses the input, executes the Tool, and parses its output.
    Tool { export: Export, input: Value },
    /// Parses an Agent's answer with its `outputSchema`. The result is the step's outcome.
    Answer { schema: Export, answer: Value },
    /// Writes a step's output to a field of the State: as JSON if it is that and the schema takes it, or else as text.
    Save { field: String, output: Text },
    /// A write to the State by a catalog tool that an Agent has called. The result is `{value?}`: the State after it.
    Write(StateOperation),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateOperation {
    Create(Value),
    Update(Value),
    Clear,
}

/// Something that a function asks of the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostCall {
    #[serde(flatten)]
    pub request: EffectRequest,
    /// Of a timer, on the function's own clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Timestamp>,
}

/// All that a function asked for in one slice. A replay must ask for the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asked {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<HostCall>,
    /// Calls that it no longer waits for. Each function numbers its own, from 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<u32>,
}

/// How a slice ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    /// Present if the function wrote the State: as JSON, or as nothing if it cleared it.
    pub state: Option<Option<Text>>,
    pub asked: Asked,
    /// Present if the function has ended.
    pub result: Option<crate::Result<Value>>,
}

/// The result of one host call, as a function is told it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The call's number within its function.
    pub call: u32,
    pub result: crate::Result<Value>,
    /// The function's clock moves to it.
    pub at: Timestamp,
}

/// A slice that has been run, and the answer that began the next one.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub asked: Asked,
    pub answer: Answer,
}

/// A slice as the journal has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SliceRecord {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StateWrite>,
    #[serde(flatten)]
    pub asked: Asked,
    /// The calls that the function had no right to make, each by its place in `calls`. They are settled at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<(usize, crate::Error)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<crate::Result<Value>>,
    /// All of the function's, with its last slice. A failure has them in its report instead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateWrite {
    Cleared,
    /// Its JSON, in terms of what it was, so that a State which grows a little at a time is not stored over and over.
    Pieces(Vec<Piece>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    New(Text),
    /// The bytes of the old text, from one offset up to the other.
    Kept(usize, usize),
}
