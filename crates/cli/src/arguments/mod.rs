//! The command line. The documentation here is the `--help` text.

mod access;
mod data;
mod examples;
mod history;
mod releases;
mod runs;

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use toolwright_model::identity::Role;
use toolwright_model::{CallId, EntryId, Revision, Scope};

pub(crate) use self::access::{Secret, Token};
pub(crate) use self::data::{Readmodel, Storage, StorageListing};
pub(crate) use self::history::{Audit, Calls, Pin, Trace};
pub(crate) use self::releases::{Approvals, Decide, Promote, Push, Stop, Why, name_and_revision};
pub(crate) use self::runs::{Answer, Build, Run, Runs};

/// Lets AI agents add tools and workflows to a running system, sandboxed, tested and reversible.
#[derive(Parser)]
#[command(name = "toolwright", version)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

impl Arguments {
    pub(crate) fn definition() -> clap::Command {
        examples::add_to(Self::command())
    }

    pub(crate) fn of_process() -> Result<Self, clap::Error> {
        Self::from_arg_matches(&Self::definition().try_get_matches()?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The data folder [default: .toolwright in the workspace]
    #[arg(long, global = true, value_name = "DIR", env = "TOOLWRIGHT_DATA")]
    pub data: Option<PathBuf>,
    /// The settings [default: toolwright.toml in the workspace]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The folder whose files a staged workflow may read and write, and in which it may run commands
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The scope to act in [default: default]
    #[arg(long, global = true, value_name = "NAME")]
    pub scope: Option<Scope>,
    /// Use a running server instead of a data folder, with the token in TOOLWRIGHT_TOKEN
    #[arg(long, global = true, value_name = "URL")]
    pub server: Option<String>,
    /// Print one JSON value: the result, or {"error": …}
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Start a workspace: settings, a tested example, types for your editor, and an entry in .mcp.json
    Init {
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// Also replace the files under types/ and the entry in .mcp.json, as after an upgrade
        #[arg(long)]
        force: bool,
    },
    /// Have the configured model write, test and promote a feature
    Build(Build),
    /// Print the manual that agents read
    Guide {
        /// Leave it out for the overview, which lists them
        topic: Option<String>,
    },
    /// Load a workspace or a file, run a workflow, and print its output
    Run(Run),
    /// Compile and report, storing nothing
    Check {
        /// Workspaces, scripts or workflows
        #[arg(default_value = ".")]
        paths: Vec<PathBuf>,
    },
    /// Run the cases of files, or of an entry in the catalog
    Test {
        #[arg(value_name = "PATH|NAME[@REV]", default_value = ".")]
        target: PathBuf,
        /// Also try a revision in the catalog on this many of the live revision's latest calls
        #[arg(long, value_name = "COUNT")]
        replay: Option<u32>,
    },
    /// Compile files into the catalog
    Push(Push),
    /// Write the live catalog out as a workspace, for git
    Pull {
        /// By default, this workspace
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
        /// Replace files even if they have changes that were never live
        #[arg(long)]
        force: bool,
    },
    /// Make a revision live, a shadow or a canary, if it passes the gates
    Promote(Promote),
    /// Withdraw a canary, or go back to a revision that was live before
    Rollback {
        name: EntryId,
        /// By default, the one before the live one. The live one ends a canary and a shadow
        #[arg(long, value_name = "REV", value_parser = revision)]
        to: Option<Revision>,
        #[command(flatten)]
        why: Why,
    },
    /// Take an entry out of service, and keep its history
    Retire {
        name: EntryId,
        #[command(flatten)]
        why: Why,
    },
    /// Show what is live, or one entry's revisions, trials and failures
    Status { name: Option<EntryId> },
    /// Compare the source, schemas and grants of two revisions
    Diff {
        name: EntryId,
        /// One is compared with the live revision. By default, that is the one compiled last
        #[arg(value_name = "REV", value_parser = revision, num_args = ..=2)]
        revisions: Vec<Revision>,
    },
    /// Stop an entry or the whole scope: refuse calls, stop code and hold runs
    Halt(Stop),
    /// Lift a halt
    Unhalt(Stop),
    /// List a script's calls or a workflow's ended runs, newest first
    Calls(Calls),
    /// Show a call or a run step by step
    Trace(Trace),
    /// Make a recorded call or run a case that every later revision must pass
    Pin(Pin),
    /// Remove a pinned case
    Unpin {
        #[arg(value_name = "CALL|RUN")]
        id: CallId,
    },
    /// List who changed what and why, newest first
    Audit(Audit),
    /// Show how much of each quota the scope has used
    Usage,
    /// Copy the store to one file, while it is in use
    Backup {
        file: PathBuf,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Make a backup the data folder's store. It starts halted
    Restore {
        file: PathBuf,
        /// Set aside the store that is there
        #[arg(long)]
        force: bool,
    },
    /// Remove the runs that ended long ago, and old call records
    Prune {
        /// By default, `[retention] runs_days`, which is 30
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u32>,
    },
    /// List, inspect and call live tools
    #[command(subcommand)]
    Tool(Tool),
    #[command(subcommand, hide = true)]
    Script(Script),
    /// List and inspect runs, and answer, signal, retry or cancel one
    #[command(subcommand)]
    Runs(Runs),
    /// List, show, approve and reject the promotions and calls that wait for a person
    #[command(subcommand)]
    Approvals(Approvals),
    /// List and query the read models of behaviours
    #[command(subcommand)]
    Readmodel(Readmodel),
    /// List and show the Artifacts and Records that workflows have stored
    #[command(subcommand)]
    Storage(Storage),
    /// Manage the secrets that scripts send without seeing
    #[command(subcommand)]
    Secret(Secret),
    /// Manage the tokens of HTTP clients
    #[command(subcommand)]
    Token(Token),
    /// Open the console in a browser, signed in
    Console {
        /// Only print the link, which works once
        #[arg(long)]
        print: bool,
    },
    /// Serve the HTTP API, the console, and MCP at /mcp
    Serve {
        /// A workspace to load first
        path: Option<PathBuf>,
        /// Port 0 takes any free port
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411", value_parser = address)]
        listen: SocketAddr,
        /// Load each file as it is saved
        #[arg(long)]
        watch: bool,
    },
    /// Serve MCP over standard input and output
    Mcp {
        /// A workspace to load first, and again as its files are saved
        path: Option<PathBuf>,
        /// What the client may do
        #[arg(long, default_value = "author", value_parser = one_of::<Role>(&["user", "author"]))]
        role: Role,
    },
    /// Call any operation, and print its result as JSON
    Api {
        /// Leave it out to list them
        operation: Option<String>,
        /// The input, or - to read it from standard input
        #[arg(value_name = "JSON")]
        input: Option<String>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the licences of the JavaScript that this binary embeds
    Licenses,
}

#[derive(Subcommand)]
pub(crate) enum Script {
    #[command(subcommand)]
    Tool(Tool),
}

#[derive(Subcommand)]
pub(crate) enum Tool {
    /// List the live tools
    List {
        /// Only those that match these words, best first
        query: Option<String>,
    },
    /// Show a tool as a model sees it, then its policy, cases and source
    Preview { name: EntryId },
    /// Call a live tool
    Call {
        name: String,
        /// The arguments, or - to read them from standard input
        #[arg(value_name = "JSON")]
        input: Option<String>,
    },
}

fn revision(text: &str) -> Result<Revision, std::num::ParseIntError> {
    text.parse().map(Revision)
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut addresses| addresses.next());
    found.ok_or_else(|| "write a host and a port, such as 127.0.0.1:7411".into())
}

fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}
