//! `emit` publishes an event, and passes its input on.

use toolwright_model::graph::{Action, Emit};

use super::{Kind, StepSource};

pub(super) const KIND: Kind =
    Kind { name: "emit", parameters: &["event_type", "payload"], required_branches: None, compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let payload = step.parameters.get("payload").filter(|payload| payload.to_parameter_text() != "$input");
    let payload = payload.map(|payload| step.interpolate(payload));
    Some(Action::Emit(Emit { event_type: step.text_or(&["event_type"], "custom"), payload }))
}
