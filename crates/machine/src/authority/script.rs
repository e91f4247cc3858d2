//! A catalog script does nothing before it is approved, and then only what it has been granted.

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::behavior::{InstanceRequest, Outgoing};
use toolwright_model::call::Callee;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::Function;
use toolwright_model::wait::{Reply, Subject};
use toolwright_model::{EntryId, Error, ErrorCode, Result};

use super::{Rules, check_may_wait, granted};
use crate::state::Effect;

pub(super) struct ScriptRules<'a> {
    callee: &'a Callee,
    keys_above: Vec<(EntryId, String)>,
    approval: Approval,
    instance: Instance,
}

enum Approval {
    NotAsked,
    Asked,
    Refused(Error),
    /// Or not needed.
    Given,
}

#[derive(Clone, Copy, PartialEq)]
enum Instance {
    Unopened,
    /// It is being opened, has failed to open, or has been committed to.
    Closed,
    Open,
}

impl<'a> ScriptRules<'a> {
    pub(super) fn new(
        callee: &'a Callee,
        calls: impl Iterator<Item = &'a Effect>,
        keys_above: Vec<(EntryId, String)>,
        open_key: Option<&str>,
    ) -> Self {
        let mut approval = if callee.approval_reasons.is_empty() { Approval::Given } else { Approval::NotAsked };
        let mut instance_calls = 0;
        for call in calls {
            match (&call.request, &approval) {
                (EffectRequest::Answer(_), Approval::NotAsked) => approval = Approval::of(callee, call),
                (EffectRequest::Instance(_), _) => instance_calls += 1,
                _ => {}
            }
        }
        let instance = match (instance_calls, open_key) {
            (0, _) => Instance::Unopened,
            (1, Some(_)) => Instance::Open,
            _ => Instance::Closed,
        };
        Self { callee, keys_above, approval, instance }
    }

    fn check_instance(&mut self, request: &InstanceRequest) -> Result<()> {
        let Callee { pin, grants, .. } = self.callee;
        match (request, std::mem::replace(&mut self.instance, Instance::Closed)) {
            (InstanceRequest::Open { key }, Instance::Unopened) => {
                if self.keys_above.iter().any(|(entry, held)| *entry == pin.entry && held == key) {
                    let message =
                        format!("a handler of `{}` has called back into its own key, {:?}", pin.entry, excerpt(key));
                    return Err(
                        Error::conflict(message).with_hint("use `access.sendTo`, which is delivered after the commit")
                    );
                }
                Ok(())
            }
            (InstanceRequest::Commit { outgoing, .. }, Instance::Open) => {
                outgoing.iter().try_for_each(|outgoing| match outgoing {
                    Outgoing::Send { name, .. } => granted::listed(&grants.tools, "tools", name),
                    Outgoing::Publish(event) => granted::listed(&grants.publish, "publish", &event.kind),
                    Outgoing::Schedule { .. } | Outgoing::Cancel { .. } => Ok(()),
                })
            }
            _ => Err(Error::forbidden("a handler opens one instance, and commits to it once")),
        }
    }
}

impl Rules for ScriptRules<'_> {
    fn check_call(&mut self, request: &EffectRequest) -> Result<()> {
        match (request, &self.approval) {
            (EffectRequest::Answer(wait), Approval::NotAsked) if matches!(wait.subject, Subject::Call(_)) => {
                self.approval = Approval::Asked;
                check_may_wait(&self.keys_above)
            }
            (_, Approval::NotAsked | Approval::Asked | Approval::Refused(_)) => Err(unapproved()),
            (EffectRequest::Instance(request), _) if self.callee.is_behavior => self.check_instance(request),
            (EffectRequest::Function(Function::Write(_)), _) if self.callee.has_state => Ok(()),
            _ => granted::check(&self.callee.grants, request),
        }
    }

    fn check_state_write(&self) -> Result<()> {
        Err(Error::forbidden("a script writes the State only through the package's schema"))
    }

    fn check_result(&self, result: Result<Value>) -> Result<Value> {
        match &self.approval {
            Approval::Given => result,
            Approval::Refused(refusal) => Err(refusal.clone()),
            Approval::NotAsked | Approval::Asked => result.and_then(|_| Err(unapproved())),
        }
    }
}

impl Approval {
    fn of(callee: &Callee, ask: &Effect) -> Self {
        let reply = match &ask.result {
            None => return Self::Asked,
            Some(Err(error)) => return Self::Refused(error.clone()),
            Some(Ok(reply)) => Reply::deserialize(reply).unwrap_or_default(),
        };
        if reply.approved {
            return Self::Given;
        }
        let reason = Some(&reply.feedback).filter(|reason| !reason.is_empty()).map(|reason| format!(": {reason}"));
        let message = format!("{} refused the call of `{}`{}", reply.by, callee.pin.entry, reason.unwrap_or_default());
        Self::Refused(Error::new(ErrorCode::ApprovalDenied, message))
    }
}

fn unapproved() -> Error {
    Error::new(ErrorCode::ApprovalDenied, "the call has not been approved")
}
