//! `reflect` has a model criticise and rewrite its input until it passes.

use toolwright_model::graph::{Action, Reflect};
use toolwright_model::readers::Bound;

use super::{Kind, StepSource, llm_call};

pub(super) const KIND: Kind = Kind {
    name: "reflect",
    parameters: &["criteria", "max_rounds", "llm_timeout_ms", "timeout_ms", "agent_type", "agent_id"],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let reflect = Reflect {
        criteria: step.text_or(&["criteria"], "quality and correctness"),
        max_rounds: step.integer(&["max_rounds"], Bound::ReflectRounds, 3),
        timeout_ms: llm_call::deadline(step),
    };
    Some(llm_call::unless_for_dotnet(Action::Reflect(reflect), step))
}
