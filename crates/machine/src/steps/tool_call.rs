//! `tool_call`: calls a catalog tool, and outputs its result as text.

use serde_json::{Map, Value};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::{ArgumentTree, Arguments, ToolCall};
use toolwright_model::{Error, ErrorCode, Limit, Result, json};

use super::{Progress, StepContext};
use crate::expression::Evaluator;
use crate::text::is_blank;

pub(super) fn advance<'a>(step: &'a ToolCall, context: &StepContext<'a>) -> Result<Progress> {
    let progress = match context.settled() {
        None => request(step, context).map(Progress::request),
        Some(result) => result.map(|value| Progress::Done(context.output(&json::to_text(value)))).map_err(Error::clone),
    };
    progress.map_err(|error| {
        let is_about_arguments = error.code == ErrorCode::InvalidRequest && !error.is_fault();
        match &step.arguments {
            Arguments::Input if is_about_arguments => context.refusing(context.input, error),
            Arguments::Text(text) if is_about_arguments && let Ok(text) = context.text(text) => {
                context.refusing(&text, error)
            }
            _ => error,
        }
    })
}

fn request<'a>(step: &'a ToolCall, context: &StepContext<'a>) -> Result<EffectRequest> {
    let evaluator = &context.evaluator;
    let name = evaluator.interpolate(&step.tool)?.trim().to_lowercase();
    let input = match &step.arguments {
        Arguments::Input => parse(context.input, "the step's input")?,
        Arguments::Text(text) => parse(&evaluator.interpolate(text)?, "the text of `arguments`")?,
        Arguments::Tree(tree) => fill(tree, evaluator, &mut 0)?,
    };
    json::check_depth(&input, "the arguments")?;
    Ok(EffectRequest::Tool { name, input })
}

fn parse(text: &str, subject: &str) -> Result<Value> {
    if is_blank(text) {
        return Ok(Map::new().into());
    }
    json::parse(text.as_bytes()).map_err(|cause| {
        Error::invalid_request(format!("{subject} is not JSON ({cause}): {:?}", excerpt(text)))
            .with_hint("write `arguments` as a YAML mapping, such as `arguments: { text: \"${input}\" }`")
    })
}

fn fill<'a>(tree: &'a ArgumentTree, evaluator: &Evaluator<'a>, size: &mut usize) -> Result<Value> {
    match tree {
        ArgumentTree::Constant(value) => Ok(value.clone()),
        ArgumentTree::Text(text) => {
            let text = evaluator.interpolate(text)?;
            *size += text.len();
            evaluator.limits.check(Limit::ValueMb, *size, "the arguments")?;
            Ok(text.into())
        }
        ArgumentTree::List(items) => items.iter().map(|item| fill(item, evaluator, size)).collect(),
        ArgumentTree::Map(fields) => {
            fields.iter().map(|(key, field)| Ok((key.clone(), fill(field, evaluator, size)?))).collect()
        }
    }
}
