//! How a command ends.

use std::process::ExitCode;

use toolwright_model::Error;
use toolwright_runtime::PromotionStatus;

/// Ordered, so that the worst of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Done = 0,
    /// The work failed or was refused.
    Failed = 1,
    /// Bad usage, or an invalid definition.
    Invalid = 2,
    /// A run or a promotion is waiting for someone.
    Waiting = 3,
}

/// Why a command has no result to print.
#[derive(Debug)]
pub(crate) enum Failure {
    Work(Error),
    Usage(Error),
    /// Its details are on standard error already, so only `--json` has more to say.
    Reported(Error, Exit),
}

pub(crate) type Outcome<T = Exit> = Result<T, Failure>;

impl Exit {
    pub(crate) fn done_if(succeeded: bool) -> Self {
        if succeeded { Self::Done } else { Self::Failed }
    }
}

impl Failure {
    pub(crate) fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Usage(Error::invalid_request(message).with_hint(hint))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Work(error)
    }
}

impl From<PromotionStatus> for Exit {
    fn from(status: PromotionStatus) -> Self {
        match status {
            PromotionStatus::Live | PromotionStatus::Shadow | PromotionStatus::Canary => Self::Done,
            PromotionStatus::PendingApproval => Self::Waiting,
            PromotionStatus::Refused => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
