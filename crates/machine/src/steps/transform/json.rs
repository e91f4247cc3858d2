//! `json_extract` and `json_parse`.

use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::graph::Transform;
use toolwright_model::{Result, readers};

use super::projection::project;
use super::sorting::sorted;
use crate::json_tree::{self, Json, segments};
use crate::steps::{StepContext, step_failure};
use crate::text::is_blank;

pub(super) fn extract<'a>(step: &'a Transform, context: &StepContext<'a>) -> Result<String> {
    let evaluator = &context.evaluator;
    let document = json_tree::parse(context.input, "the input")?;
    let fields = readers::list(&evaluator.interpolate(&step.fields)?);
    let extracted = match select(&document, &evaluator.interpolate(&step.path)?)? {
        Json::Array(items) => {
            let sort_by = evaluator.interpolate(&step.sort_by)?;
            let descending = evaluator.interpolate(&step.order)?.trim().eq_ignore_ascii_case("desc");
            let items = if is_blank(&sort_by) {
                items.iter().collect()
            } else {
                sorted(items, &sort_by, descending, evaluator)?
            };
            let kept = items.into_iter().take(evaluator.integer(&step.count)? as usize);
            Json::Array(kept.map(|item| project(item, &fields, evaluator)).collect::<Result<_>>()?)
        }
        value => project(value, &fields, evaluator)?,
    };
    json_tree::print(&extracted, evaluator.limits)
}

pub(super) fn parse_embedded<'a>(step: &'a Transform, context: &StepContext<'a>) -> Result<String> {
    let path = context.evaluator.interpolate(&step.path)?;
    if is_blank(&path) {
        return Err(step_failure("`json_parse` needs the parameter `path`, which is blank"));
    }
    let subject = format!("the value at `{}`", excerpt(&path));
    match select(&json_tree::parse(context.input, "the input")?, &path)? {
        Json::Text(text) => json_tree::print(&json_tree::parse(text, &subject)?, context.evaluator.limits),
        other => Err(step_failure(format!("{subject} is {}, not a string that holds JSON", other.kind()))
            .with_hint("use `op: json_extract` for a value that is already JSON")),
    }
}

fn select<'j, 'a>(document: &'j Json<'a>, path: &str) -> Result<&'j Json<'a>> {
    segments(path).into_iter().try_fold(document, |parent, segment| {
        parent.at(&[segment]).ok_or_else(|| {
            let (path, missing) = (excerpt(path), excerpt(segment));
            let suggestion = match parent {
                Json::Object(fields) => did_you_mean(segment, fields.keys().take(100)),
                _ => None,
            };
            step_failure(format!("the input has nothing at `{path}`: there is no `{missing}` in {}", parent.kind()))
                .with_hint("a path is names and zero-based indexes between dots, such as `items.0.price`")
                .with_suggestion(suggestion)
        })
    })
}
