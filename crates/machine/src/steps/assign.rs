//! `assign`: outputs a value, and stores it under a name.

use toolwright_model::Result;
use toolwright_model::graph::Assign;
use toolwright_model::journal::Outcome;

use super::{Progress, StepContext};
use crate::text::is_blank;

pub(super) fn advance<'a>(step: &'a Assign, context: &StepContext<'a>) -> Result<Progress> {
    let target = context.evaluator.interpolate(&step.target)?;
    let outcome = match &step.value {
        Some(value) => context.output(&context.evaluator.interpolate(value)?),
        None => Outcome::default(),
    };
    Ok(Progress::Done(Outcome { assigned_variable: (!is_blank(&target)).then(|| target.into_owned()), ..outcome }))
}
