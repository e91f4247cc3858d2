//! `foreach` runs a sub-step on each item of its input.

use toolwright_model::DiagnosticCode;
use toolwright_model::graph::{Action, Foreach, ItemSource};

use super::sub_steps::Slot;
use super::{Kind, StepSource, parallel};
use crate::flat::parameters::SUB_PREFIX;

pub(super) const KIND: Kind = Kind {
    name: "foreach",
    parameters: &[
        "delimiter",
        "separator",
        "items",
        "items_source",
        "sub_step_type",
        "step",
        "sub_target_role",
        "sub_role",
        SUB_PREFIX,
        "max_concurrent_workers",
        "min_concurrent_workers",
    ],
    required_branches: None,
    compile,
};

const EACH: Slot = Slot { type_names: &["sub_step_type", "step"], default: &parallel::KIND, prefix: Some(SUB_PREFIX) };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let foreach = Foreach {
        source: read_source(step),
        concurrency: step.concurrency(),
        each: step.sub_step(EACH, &["sub_target_role", "sub_role"])?,
    };
    Some(match step.parameters.get("items_source") {
        Some(source) if source.to_parameter_text().trim().eq_ignore_ascii_case("input_file_refs") => {
            let (cause, hint) =
                ("file attachments are unsupported", "remove `items_source`, and pass the items as text");
            step.unrunnable(DiagnosticCode::Unsupported, source.position, cause, hint)
        }
        _ => Action::Foreach(foreach),
    })
}

pub(super) fn read_source(step: &mut StepSource<'_>) -> ItemSource {
    ItemSource { delimiter: step.delimiter(&["delimiter", "separator"]), items: step.text(&["items"]) }
}
