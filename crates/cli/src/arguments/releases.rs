//! Releasing revisions, deciding on them, and stopping them.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use toolwright_model::{EntryId, Error, Revision};

use super::revision;

#[derive(Args)]
#[command(group = ArgGroup::new("release").multiple(true))]
pub(crate) struct Push {
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Also make them live
    #[arg(long, group = "release")]
    pub promote: bool,
    /// Only show what promoting them would change, and what the gates would say
    #[arg(long, group = "release")]
    pub plan: bool,
    /// Retire the live entries that the workspace does not have
    #[arg(long)]
    pub prune: bool,
    /// Promote even over a live revision that did not come from files
    #[arg(long, requires = "release")]
    pub force: bool,
}

#[derive(Args)]
pub(crate) struct Promote {
    /// By default, the revision compiled last
    #[arg(value_name = "NAME[@REV]")]
    pub target: String,
    /// Only compare it with the live revision, on each new call
    #[arg(long, conflicts_with = "canary")]
    pub shadow: bool,
    /// Only give it this share of the calls
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub canary: Option<u32>,
    /// Do not ask before promoting a risky change, or a revision that has no cases
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub why: Why,
}

#[derive(Args)]
pub(crate) struct Stop {
    /// A script, a workflow or a tool. Without it, the whole scope
    pub name: Option<EntryId>,
    #[command(flatten)]
    pub why: Why,
}

#[derive(Args)]
pub(crate) struct Why {
    /// Why, for the audit log
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Approvals {
    /// List what waits, oldest first
    List,
    /// Show why it waits, with a call's arguments, or a revision's diffs and failed cases
    Show { id: String },
    /// Release the revision, or let the call go ahead
    Approve(Decide),
    /// Leave the revision a draft, or fail the call with APPROVAL_DENIED
    Reject(Decide),
}

#[derive(Args)]
pub(crate) struct Decide {
    pub id: String,
    /// Why, for the audit log and for whoever asked
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
}

/// Splits `NAME@REV`. An `@` that no number follows is part of the name.
pub(crate) fn name_and_revision(text: &str) -> Result<(EntryId, Option<Revision>), Error> {
    match text.rsplit_once('@').map(|(name, number)| (name, revision(number))) {
        Some((name, Ok(revision))) => Ok((name.parse()?, Some(revision))),
        _ => Ok((text.parse()?, None)),
    }
}
