//! Starting runs, and seeing them through.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use toolwright_model::{EntryId, RunId};
use toolwright_runtime::RunStatus;

use super::one_of;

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

#[derive(Args)]
pub(crate) struct Build {
    /// What the feature is to do, in plain words
    #[arg(required = true)]
    pub text: Vec<String>,
    /// Stop the model after this many turns of calling tools [default: 60]
    #[arg(long, value_name = "COUNT")]
    pub max_turns: Option<NonZeroU32>,
    /// A name under [models], or a model's id [default: default]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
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
