//! Everything that a run asks of the world is one of these values.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::behavior::{InstanceRequest, Publication};
use crate::connector::ConnectorRequest;
use crate::function::Function;
use crate::http::HttpRequest;
use crate::journal::VisitId;
use crate::wait::Wait;
use crate::{EntryId, Revision, Text};

/// Names an effect within its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EffectId {
    pub visit: VisitId,
    pub attempt: u32,
    /// Counts the effects of that attempt, from 0.
    pub sequence: u32,
    /// Present for a host call. Counts those made under the effect that the other fields name, at any depth.
    #[serde(default, rename = "hostCall", skip_serializing_if = "Option::is_none")]
    pub host_call: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "kind", content = "request", rename_all = "snake_case")]
#[strum_discriminants(name(EffectKind), derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumIter))]
#[strum_discriminants(serde(rename_all = "snake_case"), strum(serialize_all = "snake_case"))]
pub enum EffectRequest {
    /// Calls a tool. The result is its output.
    Tool {
        name: String,
        input: Value,
    },
    /// Asks a role's model for its next turn. The result is a [`crate::conversation::ModelReply`].
    ///
    /// Only what is new is journaled: the turn that answers a round of tool results has no `prompt`.
    Ai {
        role: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        prompt: Option<Text>,
    },
    /// The result is a [`crate::connector::ConnectorReply`].
    Connector(Box<ConnectorRequest>),
    /// Runs another workflow. The result is its output.
    Workflow {
        name: String,
        input: Text,
        variables: BTreeMap<String, Text>,
    },
    /// Waits for a person or a signal. The result is a [`crate::wait::Reply`].
    Answer(Box<Wait>),
    /// Waits for its own deadline.
    Timer,
    /// Runs JavaScript of the workflow's own package.
    Function(Function),
    /// A method of `access.storage`, as `{operation, ...arguments}`. Nothing about it has been checked.
    Storage(Value),
    /// A method of `access.project`, likewise.
    Project(Value),
    /// The one effect of a run that is a call: see [`crate::call::CallStart`].
    Call {
        input: Value,
    },
    Http(Box<HttpRequest>),
    /// `{id, key}` gives a row's data or `null`, and `{id, query}` gives `{rows, nextCursor?}`. It has not been checked.
    ReadModel(Value),
    Publish(Publication),
    /// Starts a run that is independent of this one. The result is its id.
    Start {
        name: String,
        input: Text,
    },
    Instance(Box<InstanceRequest>),
}

/// The revision that a request resolved to. An effect keeps it across a wait or a crash.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pin {
    pub entry: EntryId,
    pub revision: Revision,
}

impl EffectRequest {
    /// Whether asking for it is an act in itself. Any other request is one only if it is dispatched to the outside.
    pub fn is_an_act(&self) -> bool {
        match self {
            Self::Answer(_) | Self::Publish(_) | Self::Function(Function::Write(_)) => true,
            Self::Storage(request) => request["operation"] == "commit",
            Self::Instance(request) => matches!(**request, InstanceRequest::Commit { .. }),
            _ => false,
        }
    }
}

impl fmt::Display for EffectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.visit.0, self.attempt, self.sequence)?;
        self.host_call.iter().try_for_each(|call| write!(f, "-{call}"))
    }
}
