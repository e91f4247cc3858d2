//! Checks that a tool would take its own examples, since models copy them.

use toolwright_model::bundle::Summary;
use toolwright_model::contract::Example;
use toolwright_model::error::Issue;
use toolwright_model::{Diagnostic, DiagnosticCode};

use super::outline::Outline;
use super::transpile::MOST_DIAGNOSTICS;
use crate::protocol::Failure;
use crate::worker::engine::Context;

pub(super) fn check(summary: &Summary, context: &mut Context, outline: &Outline) -> Result<Vec<Diagnostic>, Failure> {
    let mut diagnostics = Vec::new();
    for (command, contract) in summary.contracts().iter().enumerate().filter(|(_, it)| !it.examples.is_empty()) {
        let inputs = contract.examples.iter().map(|example| example.input.clone()).collect();
        let owner = summary.behavior().map(|_| format!("commands.{command}.")).unwrap_or_default();
        let judged = contract.examples.iter().zip(context.judge_inputs(command, &inputs)?).enumerate();
        diagnostics.extend(judged.filter_map(|(index, (example, issues))| {
            refuse(&format!("{owner}examples.{index}.input"), example, &issues, outline)
        }));
    }
    diagnostics.truncate(MOST_DIAGNOSTICS);
    Ok(diagnostics)
}

fn refuse(name: &str, example: &Example, issues: &[Issue], outline: &Outline) -> Option<Diagnostic> {
    let path: Vec<_> = name.split('.').chain(issues.first()?.path.split('.')).collect();
    let listed: Vec<_> = issues.iter().map(Issue::to_string).collect();
    let message = format!("`{name}` does not fit `inputSchema`: {}", listed.join("; "));
    // One with an output is a case too, and fails as one.
    let diagnostic = if example.output.is_some() { Diagnostic::warning } else { Diagnostic::error };
    let diagnostic = diagnostic(DiagnosticCode::InvalidTool, outline.locate(&path), message);
    Some(diagnostic.with_hint("correct the example or the schema: models copy examples"))
}
