//! `code`: runs a function of the package's, which gives the step's outcome.

use toolwright_model::Result;
use toolwright_model::function::Function;
use toolwright_model::package::Export;

use super::{Progress, StepContext};

pub(super) fn advance(code: &Export, context: &StepContext<'_>) -> Result<Progress> {
    match context.settled() {
        None => Ok(Progress::function(Function::Code(code.clone()))),
        Some(result) => context.outcome(result.map_err(Clone::clone)?),
    }
}
