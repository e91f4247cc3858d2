//! Looking back at calls and changes.

use std::path::PathBuf;

use clap::Args;
use toolwright_model::{CallId, EntryId, Revision};

use super::revision;

#[derive(Args)]
pub(crate) struct Calls {
    /// A script, a workflow or a tool
    pub name: EntryId,
    /// Only failures, which bad arguments and a ToolError are not
    #[arg(long)]
    pub failed: bool,
    #[arg(long, value_name = "REV", value_parser = revision)]
    pub revision: Option<Revision>,
    /// At most 1000 [default: 20]
    #[arg(long)]
    pub limit: Option<u32>,
    /// Only calls older than this one
    #[arg(long, value_name = "CALL")]
    pub before: Option<CallId>,
}

#[derive(Args)]
pub(crate) struct Trace {
    #[arg(value_name = "CALL|RUN")]
    pub id: CallId,
    /// How many of the last steps [default: 100]
    #[arg(long)]
    pub limit: Option<u32>,
    /// Only this many steps from the start
    #[arg(long, value_name = "STEPS")]
    pub before: Option<u32>,
}

#[derive(Args)]
pub(crate) struct Pin {
    #[arg(value_name = "CALL|RUN")]
    pub id: CallId,
    /// The right answer, as JSON or else as text. Without it, a failure must succeed and all else stay as it was
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub output: Option<String>,
    /// A YAML or JSON file of mocks, as in a case, for the effects that a failed call never got to
    #[arg(long, value_name = "FILE")]
    pub mocks: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Audit {
    /// Only what concerns this script, workflow or tool
    pub name: Option<EntryId>,
    /// At most 1000
    #[arg(long, default_value_t = 50)]
    pub limit: u32,
    /// Go on from the page that printed this
    #[arg(long, value_name = "ID")]
    pub before: Option<String>,
}
