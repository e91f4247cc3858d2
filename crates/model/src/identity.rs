//! Who is asking.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each role may do all that the ones before it may.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Calls tools and runs workflows.
    User,
    /// Also compiles, tests and asks for promotion. Usually an agent.
    Author,
    /// Also manages tokens and loads files. Always a person.
    Operator,
}

/// The door that a request came through.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    Cli,
    /// The HTTP API.
    #[default]
    Studio,
    /// MCP.
    AgentIde,
}

/// Who plays a run's Agent steps: the configured model, or the MCP client that started it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentExecutor {
    #[default]
    Service,
    McpClient,
}
