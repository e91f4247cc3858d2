//! `transform`: applies one operation to its input.

mod json;
mod projection;
mod sorting;

use std::collections::HashSet;

use toolwright_model::graph::{Operation, Transform, read_choice};
use toolwright_model::readers::{self, SEPARATOR};
use toolwright_model::{Limit, Result};

use super::{Progress, StepContext, step_failure};
use crate::bounded_text::join;
use crate::{template, text};

pub(super) fn advance<'a>(step: &'a Transform, context: &StepContext<'a>) -> Result<Progress> {
    let (input, evaluator, limits) = (context.input, &context.evaluator, context.evaluator.limits);
    let count = || evaluator.integer(&step.count).map(|count| count as usize);
    let separator = || evaluator.interpolate(&step.separator).map(|text| readers::delimiter(&text, "\n"));
    let pieces = |separator| input.split(separator).filter(|piece: &&str| !piece.is_empty());
    let lines = input.split('\n');
    let output = match read_choice("op", &evaluator.interpolate(&step.op)?).map_err(step_failure)? {
        Operation::Identity => input.into(),
        Operation::Uppercase => text::uppercase(input),
        Operation::Lowercase => text::lowercase(input),
        Operation::Trim => input.trim().into(),
        Operation::Count => pieces("\n").count().to_string(),
        Operation::CountWords => pieces(" ").count().to_string(),
        Operation::Take => join(lines.take(count()?), "\n", limits)?,
        Operation::TakeLast => join(lines.clone().skip(lines.count().saturating_sub(count()?)), "\n", limits)?,
        Operation::Distinct => {
            let mut seen = HashSet::new();
            join(lines.filter(|line| seen.insert(*line)), "\n", limits)?
        }
        Operation::ReverseLines => join(lines.rev(), "\n", limits)?,
        Operation::Split => join(readers::items(input, &separator()?), SEPARATOR, limits)?,
        Operation::Join => join(pieces(SEPARATOR), &separator()?, limits)?,
        Operation::JsonExtract => json::extract(step, context)?,
        Operation::JsonParse => json::parse_embedded(step, context)?,
        Operation::Template => {
            let missing = || step_failure("`op` is `template`, but the step has no parameter `template`");
            template::render(step.template.as_ref().ok_or_else(missing)?, input, limits)?
        }
    };
    limits.check(Limit::ValueMb, output.len(), "the output")?;
    Ok(Progress::Done(context.output(&output)))
}
