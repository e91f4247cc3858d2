//! Who may do what. A worker's word is not taken: each slice of a function is judged here before it is journaled.

use serde_json::Value;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::error::LogLine;
use toolwright_model::function::{Asked, Function, Slice, SliceRecord};
use toolwright_model::grants::Grants;
use toolwright_model::journal::Event;
use toolwright_model::wait::Subject;
use toolwright_model::{Error, ErrorCode, Limit, Limits, Result};

use crate::RunState;

/// None if the slice comes late: its function has been cancelled, or its step has ended.
pub(crate) fn judge(
    state: &RunState,
    id: EffectId,
    slice: Slice,
    logs: Vec<LogLine>,
    limits: &Limits,
) -> Option<Event> {
    let (effect, work) = (state.outstanding(id)?, state.work(id.visit)?);
    let frame = effect.frame.as_ref().filter(|frame| frame.can_go_on())?;
    let EffectRequest::Function(function) = &effect.request else { return None };
    let mut judge = Judge { function, grants: &state.start.grants, is_asking: work.is_asking(frame) };

    let Slice { state: written, asked, result } = slice;
    let verdict = written
        .as_ref()
        .map_or(Ok(()), |_| judge.check_write())
        .and_then(|()| limits.check(Limit::HostCalls, work.host_calls.len() + asked.calls.len(), "the call"));
    let written = state.stage.as_ref().zip(written).filter(|_| verdict.is_ok());
    let mut record = SliceRecord { state: written.map(|(stage, new)| stage.describe_write(new)), ..Default::default() };
    match verdict.map_or_else(|error| Some(Err(error)), |()| result) {
        Some(Ok(output)) => (record.result, record.logs) = (Some(Ok(output)), logs),
        Some(Err(mut error)) => {
            error.report.logs = Some(logs);
            record.result = Some(Err(error));
        }
        None => (record.refusals, record.asked) = (judge.refusals(&asked), asked),
    }
    Some(Event::FunctionRan { effect: id, slice: record })
}

struct Judge<'a> {
    function: &'a Function,
    grants: &'a Grants,
    /// While a question is open, nothing changes under the person who is to answer it.
    is_asking: bool,
}

impl Judge<'_> {
    fn check_write(&self) -> Result<()> {
        if self.is_asking || matches!(self.function, Function::Answer { .. }) {
            return Err(Error::new(ErrorCode::StageStateInactive, "the State cannot be written now"));
        }
        Ok(())
    }

    fn refusals(&mut self, asked: &Asked) -> Vec<(usize, Error)> {
        asked
            .calls
            .iter()
            .enumerate()
            .filter_map(|(index, call)| Some((index, self.check(&call.request).err()?)))
            .collect()
    }

    fn check(&mut self, request: &EffectRequest) -> Result<()> {
        use EffectRequest::{Answer, Project, Storage, Timer};
        use Function::{Code, Tool};
        match (self.function, request) {
            (_, Timer) => Ok(()),
            (Code(_) | Tool { .. }, Project(request)) => self.check_project(request),
            (Code(_) | Tool { .. }, Storage(request)) if request["operation"] != "commit" => Ok(()),
            (Code(_), Storage(_)) if self.is_asking => {
                Err(Error::new(ErrorCode::ExecutionOwnershipLost, "nothing can be committed while a question is open"))
            }
            (Code(_), Storage(_)) => Ok(()),
            (Code(_), Answer(_)) if self.is_asking => {
                Err(Error::new(ErrorCode::StepInteractionInvalid, "a question is open already"))
            }
            (Code(_), Answer(wait)) if matches!(wait.subject, Subject::Questions { .. } | Subject::Confirmation) => {
                self.is_asking = true;
                Ok(())
            }
            _ => {
                Err(Error::forbidden("only a Code step may commit or ask a person, and only it and Tools have access"))
            }
        }
    }

    fn check_project(&self, request: &Value) -> Result<()> {
        let (grant, is_held) = if request["operation"] == "run" {
            ("commands", self.grants.commands)
        } else {
            ("project", self.grants.project)
        };
        if is_held {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::GrantDenied,
            format!("this revision of the package does not hold the grant `{grant}`"),
        )
        .with_hint(format!(
            "a person gives it with `toolwright push --promote`, or by promoting a revision that has \
                 `grants: {{ {grant}: true }}` under `workflow:`"
        )))
    }
}
