//! The division of power in a package: an Agent's Tools propose, and only Code commits or asks a person.

use toolwright_model::effect::EffectRequest;
use toolwright_model::function::Function;
use toolwright_model::journal::RunStart;
use toolwright_model::wait::Subject;
use toolwright_model::{Error, ErrorCode, Result};

use super::{Rules, check_may_wait, granted};

pub(super) struct PackageRules<'a> {
    pub function: &'a Function,
    pub run: &'a RunStart,
    /// While a question is open, nothing changes under the person who is to answer it.
    pub is_asking: bool,
}

impl Rules for PackageRules<'_> {
    fn check_call(&mut self, request: &EffectRequest) -> Result<()> {
        use EffectRequest::{Answer, Storage};
        use Function::{Code, Tool};
        match (self.function, request) {
            (Code(_) | Tool { .. }, Storage(request)) if request["operation"] != "commit" => Ok(()),
            (Code(_), Storage(_)) if self.is_asking => {
                Err(Error::new(ErrorCode::ExecutionOwnershipLost, "nothing can be committed while a question is open"))
            }
            (Code(_), Storage(_)) => Ok(()),
            (Code(_), Answer(_)) if self.is_asking => {
                Err(Error::new(ErrorCode::StepInteractionInvalid, "a question is open already"))
            }
            (Code(_), Answer(wait)) if matches!(wait.subject, Subject::Questions { .. } | Subject::Confirmation) => {
                check_may_wait(&self.run.heritage.held_keys).inspect(|()| self.is_asking = true)
            }
            (Code(_) | Tool { .. }, _) => granted::check(&self.run.grants, request),
            _ => Err(Error::forbidden("an initializer and a schema can reach nothing outside themselves")),
        }
    }

    fn check_state_write(&self) -> Result<()> {
        if self.is_asking || matches!(self.function, Function::Answer { .. }) {
            return Err(Error::new(ErrorCode::StageStateInactive, "the State cannot be written now"));
        }
        Ok(())
    }
}
