//! An effect that a script serves, in a real run or in a rehearsal.

use serde_json::Value;
use toolwright_machine::Effect;
use toolwright_model::call::{Callee, Determinants, Handler};
use toolwright_model::effect::EffectRequest;
use toolwright_model::journal::{Dispatch, RunStart};
use toolwright_model::{Result, Scope};
use toolwright_sandbox::Mode;

use super::job::Asker;
use super::{Admission, Job};
use crate::calls::{self, Call, Footing};
use crate::catalog::{Compiled, LiveIndex};
use crate::fresh;
use crate::operations::{Operation, ToolCall, no_arguments};

pub(super) fn admit(
    job: &Job,
    target: &Compiled,
    handler: Handler,
    footing: Footing,
    live: &LiveIndex,
) -> Result<Admission> {
    // `tool_call` reaches any tool by name, so it reaches only what anybody could.
    let is_anonymous = matches!(&job.effect.request, EffectRequest::Tool { name, .. } if name == ToolCall::NAME);
    let terms = calls::terms(target, handler, footing, job.called_by.as_ref().filter(|_| !is_anonymous), live)?;
    let callee = Callee { has_state: matches!(job.asker, Asker::Agent), ..terms };
    // The journal must say that it is a canary, for the machine to fall back.
    let dispatch = if callee.is_pure() && !callee.is_canary {
        Dispatch::Script(callee.pin)
    } else {
        Dispatch::Frame(Box::new(callee))
    };
    Ok(Admission::Perform(Some(dispatch)))
}

/// The call that an effect stands for, of the script that it has been dispatched to.
pub(crate) fn call_of<'a>(
    effect: &Effect,
    determinants: Determinants,
    (scope, run): (&'a Scope, &'a RunStart),
    target: &'a Compiled,
    mode: Mode,
) -> Call<'a> {
    let is_own = matches!(effect.request, EffectRequest::Call { .. });
    let footing = match effect.callee() {
        _ if mode == Mode::Rehearsal => Footing::Rehearsal,
        Some(callee) if callee.is_canary => Footing::Canary,
        _ if is_own && !run.released => Footing::Draft,
        _ => Footing::Live,
    };
    Call {
        // Whoever started a run that is a call is told this id, so it follows from the run's.
        id: if is_own && effect.id.attempt == 1 { fresh::call_id_of(&run.run_id) } else { fresh::id("CALL") },
        scope,
        target,
        handler: effect.callee().map_or(Handler::Tool(None), |callee| callee.handler.clone()),
        input: input_of(&effect.request),
        footing,
        place: Some((&run.run_id, effect.id)),
        determinants,
    }
}

pub(crate) fn input_of(request: &EffectRequest) -> Value {
    match request {
        EffectRequest::Tool { name, input } if name == ToolCall::NAME => {
            input.get("input").cloned().unwrap_or_else(no_arguments)
        }
        EffectRequest::Tool { input, .. } | EffectRequest::Call { input } => input.clone(),
        _ => Value::Null,
    }
}
