//! `switch`: branches on the key that a value equals or, failing that, contains.

use toolwright_model::Result;
use toolwright_model::graph::{DEFAULT_BRANCH, Switch};

use super::{Progress, StepContext};
use crate::text::{fold_case, is_blank};

pub(super) fn advance<'a>(step: &'a Switch, context: &StepContext<'a>) -> Result<Progress> {
    let on = context.evaluator.interpolate(&step.on)?;
    let value = fold_case(if is_blank(&on) { context.input } else { &on }.trim());
    if let Some(key) = step.keys.iter().find(|key| fold_case(key) == value) {
        return Ok(Progress::branch(key));
    }
    for key in step.keys.iter().filter(|key| *key != DEFAULT_BRANCH) {
        context.evaluator.spend(value.len())?;
        if value.contains(&fold_case(key)) {
            return Ok(Progress::branch(key));
        }
    }
    Ok(Progress::branch(DEFAULT_BRANCH))
}
