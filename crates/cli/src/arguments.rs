//! The command line. The documentation here is the `--help` text.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand};
use toolwright_model::host::HostPattern;
use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Error, Revision, RunId, Scope, Timestamp};
use toolwright_runtime::RunStatus;

/// Lets AI agents add tools and workflows to a running system, sandboxed, tested and reversible.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 1 failed or refused, 2 bad usage or an invalid definition, 3 waiting for someone."
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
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
    },
    /// Compile files into the catalog
    Push {
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Also make them live
        #[arg(long)]
        promote: bool,
        /// Promote even over a live revision that did not come from files
        #[arg(long, requires = "promote")]
        force: bool,
    },
    /// Make a revision live, if it passes the gates
    Promote {
        /// By default, the revision compiled last
        #[arg(value_name = "NAME[@REV]")]
        target: String,
        /// Do not ask before promoting a risky change, or a revision that has no cases
        #[arg(long, short)]
        yes: bool,
        /// Why, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Go back to a revision that was live before
    Rollback {
        name: EntryId,
        /// By default, the one before the live one
        #[arg(long, value_name = "REV", value_parser = revision)]
        to: Option<Revision>,
        /// Why, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Show what is live, or one entry's revisions and failures
    Status { name: Option<EntryId> },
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
    /// Serve the HTTP API, and MCP at /mcp
    Serve {
        /// A workspace to load first
        path: Option<PathBuf>,
        /// Port 0 takes any free port
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411", value_parser = address)]
        listen: SocketAddr,
    },
    /// Serve MCP over standard input and output
    Mcp {
        /// A workspace to load first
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
    /// Print the licences of the JavaScript that this binary embeds
    Licenses,
}

#[derive(Args)]
pub(crate) struct Run {
    /// A workspace, a workflow's file, or the name of a live workflow
    #[arg(value_name = "PATH|NAME", default_value = ".")]
    pub target: PathBuf,
    /// Which workflow, if the workspace has several
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<EntryId>,
    /// The run's input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub input: Option<String>,
    /// Read the input from a file, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    pub input_file: Option<PathBuf>,
    /// Run it as a case runs, promoting and recording nothing, and list the calls that it makes
    #[arg(long)]
    pub dry_run: bool,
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

#[derive(Subcommand)]
pub(crate) enum Runs {
    /// List runs, newest first
    List {
        #[arg(long, value_name = "NAME")]
        workflow: Option<EntryId>,
        #[arg(long, value_parser = one_of::<RunStatus>(&["running", "waiting", "completed", "failed"]))]
        status: Option<RunStatus>,
        /// At most 1000
        #[arg(long, default_value_t = 20)]
        limit: u32,
        /// Only runs older than this one
        #[arg(long, value_name = "RUN")]
        before: Option<RunId>,
    },
    /// Show a run's path, and its output, its failure or what it waits for
    Show { run: RunId },
    /// Answer a run's question or confirmation, and carry the run on. With no answer given, it asks
    Answer(Answer),
    /// Send a signal to a run, and carry the run on
    Signal {
        run: RunId,
        name: String,
        /// The output of the step that waits, or - to read it from standard input
        payload: Option<String>,
        /// The step that it is for. A signal that comes early is then held for ten minutes
        #[arg(long, value_name = "ID")]
        step: Option<String>,
    },
    /// Take up a failed run at the step that failed, as a new run
    Retry { run: RunId },
    /// Stop a run, and those that it has called
    Cancel {
        run: RunId,
        /// It becomes the message of the run's error
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("verdict").conflicts_with("text"))]
pub(crate) struct Answer {
    pub run: RunId,
    /// The answer to a question, or - to read it from standard input, as a secret should be
    #[arg(allow_negative_numbers = true)]
    pub text: Option<String>,
    /// The answer to one of several questions. Repeat it for each
    #[arg(long, num_args = 2, value_names = ["QUESTION", "TEXT"], allow_hyphen_values = true, conflicts_with_all = ["text", "verdict"])]
    pub answer: Vec<String>,
    /// Leave a question unanswered, if it allows that
    #[arg(long, value_name = "QUESTION", allow_hyphen_values = true, conflicts_with_all = ["text", "verdict"])]
    pub skip: Vec<String>,
    /// Which of the run's actions, if it waits for several
    #[arg(long, value_name = "ID")]
    pub action: Option<String>,
    /// Say yes to a confirmation
    #[arg(long, group = "verdict")]
    pub approve: bool,
    /// Say no to a confirmation
    #[arg(long, group = "verdict")]
    pub reject: bool,
    /// A comment on the yes or no
    #[arg(long, value_name = "TEXT", requires = "verdict", allow_hyphen_values = true)]
    pub feedback: Option<String>,
    /// Approve this in place of the content
    #[arg(long, value_name = "TEXT", requires = "verdict", conflicts_with = "reject", allow_hyphen_values = true)]
    pub edit: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Approvals {
    /// List what waits, oldest first
    List,
    /// Show why it waits, with a call's arguments or a revision's source
    Show { id: String },
    /// Make the revision live, or let the call go ahead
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

#[derive(Subcommand)]
pub(crate) enum Readmodel {
    /// List the read models. With --json, each has its schema
    List,
    /// Show the row that has a key, or a page of rows
    Query {
        id: String,
        key: Option<String>,
        /// Only rows whose field has this value, such as status=open. Repeat it for each
        #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = condition)]
        conditions: Vec<(String, String)>,
        /// A field, or -field for descending order [default: the key]
        #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
        order_by: Option<String>,
        /// At most 1000 [default: 50]
        #[arg(long)]
        limit: Option<u32>,
        /// Go on from the page that printed this
        #[arg(long)]
        cursor: Option<String>,
    },
}

#[derive(Subcommand)]
pub(crate) enum Storage {
    /// List Artifacts, newest first
    Artifacts(StorageListing),
    /// List Records, newest first
    Records(StorageListing),
    /// Show an Artifact, by its id or by its workflow and stage
    Artifact {
        #[arg(required_unless_present_any = ["workflow", "stage"], conflicts_with_all = ["workflow", "stage"])]
        id: Option<String>,
        #[arg(long, value_name = "NAME", requires = "stage")]
        workflow: Option<String>,
        #[arg(long, value_name = "NAME", requires = "workflow")]
        stage: Option<String>,
    },
    /// Show a Record
    Record { id: String },
}

#[derive(Args)]
pub(crate) struct StorageListing {
    /// Only those with this flowName
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<String>,
    /// Only those with this stageName
    #[arg(long, value_name = "NAME")]
    pub stage: Option<String>,
    /// At most 200 [default: 50]
    #[arg(long)]
    pub limit: Option<u32>,
    /// Go on from the page that printed this
    #[arg(long)]
    pub cursor: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Secret {
    /// Store or replace a secret. Its value is asked for, or read from standard input
    Set {
        name: String,
        /// A host that it may be sent to, such as api.example.com. Repeat it for each
        #[arg(long = "host", value_name = "HOST", required = true)]
        hosts: Vec<HostPattern>,
        /// Allow it in a request's body, besides its URL and headers
        #[arg(long)]
        in_body: bool,
    },
    /// List the secrets, without their values
    List,
    /// Remove a secret
    Remove { name: String },
}

#[derive(Subcommand)]
pub(crate) enum Token {
    /// Make a token for the scope, and print it this once
    Create {
        #[arg(long, value_parser = one_of::<Role>(&["user", "author", "operator"]))]
        role: Role,
        /// Names the holder in the audit log
        #[arg(long)]
        label: Option<String>,
        /// Such as 2027-01-31T09:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<Timestamp>,
    },
    /// List the tokens that have not been revoked
    List,
    /// Revoke a token
    Revoke { id: String },
}

/// Splits `NAME@REV`. An `@` that no number follows is part of the name.
pub(crate) fn name_and_revision(text: &str) -> Result<(EntryId, Option<Revision>), Error> {
    match text.rsplit_once('@').map(|(name, number)| (name, revision(number))) {
        Some((name, Ok(revision))) => Ok((name.parse()?, Some(revision))),
        _ => Ok((text.parse()?, None)),
    }
}

fn revision(text: &str) -> Result<Revision, std::num::ParseIntError> {
    text.parse().map(Revision)
}

fn condition(text: &str) -> Result<(String, String), &'static str> {
    let (field, value) = text.split_once('=').ok_or("write a field and its value, such as status=open")?;
    Ok((field.into(), value.into()))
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
