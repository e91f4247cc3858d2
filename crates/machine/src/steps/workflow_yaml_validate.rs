//! `workflow_yaml_validate`: checks the workflow that a model has drafted, and says what to mend.

use toolwright_model::graph::{Action, Graph};
use toolwright_model::journal::Outcome;
use toolwright_model::{Diagnostic, Result};

use super::{Progress, StepContext, step_failure};

const FENCE: &str = "```";

pub(super) fn advance(context: &StepContext<'_>) -> Result<Progress> {
    let draft = last_yaml_fence(context.input)?;
    let fenced = format!("{FENCE}yaml\n{draft}\n{FENCE}");
    let Err(problems) = validate(draft, context) else {
        return Ok(Progress::Done(context.output(&fenced)));
    };
    let request = format!(
        "This workflow is not valid:\n\n{fenced}\n\n{problems}\n\nReply with the corrected workflow, in one yaml code fence."
    );
    let error = step_failure(format!("the workflow is not valid:\n{problems}"));
    Ok(Progress::Done(Outcome { error: Some(error), ..context.output(&request) }))
}

/// The error has one problem on each line.
pub(super) fn validate(draft: &str, context: &StepContext<'_>) -> Result<Graph, String> {
    let compiled = toolwright_compile::definition(draft, context.evaluator.limits);
    let describe = |found: &Diagnostic| {
        let hint = found.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
        format!("- line {}: {}{hint}", found.location.line, found.message)
    };
    let problems =
        || compiled.diagnostics.iter().filter(|found| found.is_error()).map(describe).collect::<Vec<_>>().join("\n");
    let graph = compiled.output.ok_or_else(problems)?;
    if let Some((_, step)) = graph.actions().find(|(action, _)| matches!(action, Action::DynamicWorkflow(_))) {
        return Err(format!(
            "- line {}: a drafted workflow may not have a `dynamic_workflow` step",
            step.location.line
        ));
    }
    Ok(graph)
}

pub(super) fn last_yaml_fence(text: &str) -> Result<&str> {
    let (mut rest, mut last) = (text, None);
    while let Some((tag, body)) = rest.split_once(FENCE).and_then(|(_, opened)| opened.split_once('\n')) {
        if !["yaml", "yml"]
            .iter()
            .any(|yaml| tag.rsplit(FENCE).next().unwrap_or_default().trim().eq_ignore_ascii_case(yaml))
        {
            rest = body;
            continue;
        }
        // A fence at the start of a line comes first, since a prompt inside the draft may speak of fences too.
        let Some((draft, after)) = body.split_once("\n```").or_else(|| body.split_once(FENCE)) else { break };
        (last, rest) = (Some(draft.trim()), after);
    }
    last.ok_or_else(|| step_failure("the input has no code fence tagged `yaml`"))
}
