//! `llm_call` puts the step's input to a role's model.

use toolwright_model::DiagnosticCode;
use toolwright_model::graph::{Action, LlmCall};
use toolwright_model::readers::{Bound, Integer};

use super::{Kind, StepSource};

const DEFAULT_TIMEOUT_MS: u64 = 1_800_000;

pub(super) const KIND: Kind = Kind {
    name: "llm_call",
    parameters: &["prompt_prefix", "llm_timeout_ms", "timeout_ms", "agent_type", "agent_id"],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    if let Some(prompt) = step.parameters.first(&["prompt"]) {
        let hint = "write `prompt_prefix`, which is put before the step's input";
        step.report.ignored(prompt.position, "`llm_call` steps do not read `prompt`").hint(hint);
    }
    let call =
        LlmCall { prompt_prefix: step.optional("prompt_prefix").unwrap_or_default(), timeout_ms: deadline(step) };
    Some(unless_for_dotnet(Action::LlmCall(call), step))
}

pub(super) fn deadline(step: &mut StepSource<'_>) -> Integer {
    let default = step.at_most(Bound::LlmTimeoutMs, DEFAULT_TIMEOUT_MS);
    step.timeout(&["llm_timeout_ms", "timeout_ms"], Bound::LlmTimeoutMs, default).unwrap_or(Integer::Literal(default))
}

pub(super) fn unless_for_dotnet(action: Action, step: &mut StepSource<'_>) -> Action {
    let Some(agent_type) = step.parameters.first(&["agent_type"]) else { return action };
    let (cause, hint) = ("`agent_type` names a .NET class, which is unsupported", "remove it to ask a role's model");
    step.unrunnable(DiagnosticCode::Unsupported, agent_type.position, cause, hint)
}
