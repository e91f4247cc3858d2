//! `conditional`: branches on a boolean, or on whether the input contains a keyword.

use toolwright_model::Result;
use toolwright_model::graph::Conditional;

use super::{Progress, StepContext};
use crate::text::{fold_case, parse_boolean, print_boolean};

pub(super) fn advance<'a>(step: &'a Conditional, context: &StepContext<'a>) -> Result<Progress> {
    let holds = match &*context.evaluator.interpolate(&step.condition)? {
        "1" => true,
        "0" => false,
        text => parse_boolean(text).unwrap_or_else(|| fold_case(context.input).contains(&fold_case(text))),
    };
    Ok(Progress::branch(print_boolean(holds)))
}
