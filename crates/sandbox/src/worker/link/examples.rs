//! Checks that a tool would take its own examples, since models copy them.

use toolwright_model::contract::Example;
use toolwright_model::error::Issue;
use toolwright_model::{Diagnostic, DiagnosticCode};

use super::outline::Outline;
use super::transpile::MOST_DIAGNOSTICS;
use crate::protocol::Failure;
use crate::worker::engine::Context;

pub(super) fn check(
    examples: &[Example],
    context: &mut Context,
    outline: &Outline,
) -> Result<Vec<Diagnostic>, Failure> {
    if examples.is_empty() {
        return Ok(Vec::new());
    }
    let verdicts = context.judge_inputs(&examples.iter().map(|example| example.input.clone()).collect())?;
    let refused = examples.iter().zip(verdicts).enumerate().filter_map(|(index, (example, issues))| {
        let index = index.to_string();
        let path: Vec<_> = ["examples", &index, "input"].into_iter().chain(issues.first()?.path.split('.')).collect();
        let listed: Vec<_> = issues.iter().map(Issue::to_string).collect();
        let message = format!("`examples.{index}.input` does not fit `inputSchema`: {}", listed.join("; "));
        // One with an output is a case too, and fails as one.
        let diagnostic = if example.output.is_some() { Diagnostic::warning } else { Diagnostic::error };
        let diagnostic = diagnostic(DiagnosticCode::InvalidTool, outline.locate(&path), message);
        Some(diagnostic.with_hint("correct the example or the schema: models copy examples"))
    });
    Ok(refused.take(MOST_DIAGNOSTICS).collect())
}
