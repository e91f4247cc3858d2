//! The terms of a call: who may make it, what it holds, and whether a person must approve it first.

use toolwright_model::call::{Callee, Handler};
use toolwright_model::contract::{ApprovalMode, ToolContract};
use toolwright_model::{EntryId, Error, Result};

use super::Footing;
use crate::catalog::{Compiled, LiveIndex};

/// The script or the workflow that makes a call.
#[derive(Clone)]
pub(crate) struct CalledBy {
    pub entry: EntryId,
    pub is_released: bool,
}

pub(crate) fn terms(
    target: &Compiled,
    handler: Handler,
    footing: Footing,
    by: Option<&CalledBy>,
    live: &LiveIndex,
) -> Result<Callee> {
    let (mut approval_reasons, mut is_idempotent) = (Vec::new(), false);
    if let Some(contract) = target.contract_of(&handler)? {
        check_caller(&target.pin.entry, contract, footing, by)?;
        is_idempotent = contract.idempotent;
        match footing {
            Footing::Live | Footing::Canary => {
                approval_reasons.extend(reason(contract, "live", contract.approval.live));
            }
            Footing::Draft => approval_reasons = oversee_draft(target, contract, live)?,
            Footing::Rehearsal => {}
        }
    }
    Ok(Callee {
        pin: target.pin.clone(),
        handler,
        grants: target.summary.grants(),
        is_released: footing.is_released(),
        is_canary: footing == Footing::Canary,
        is_behavior: target.summary.behavior().is_some(),
        has_state: false,
        is_idempotent,
        approval_reasons,
    })
}

/// A draft cannot waive its own oversight, so it is held to the live revision's policy as well as its own.
fn oversee_draft(draft: &Compiled, own: &ToolContract, live: &LiveIndex) -> Result<Vec<String>> {
    let (entry, grants) = (&draft.pin.entry, draft.summary.grants());
    let released = live.summary(entry);
    let held = released.as_ref().map(|released| released.grants()).unwrap_or_default();
    let contracts = released.as_ref().map_or(&[][..], |released| released.contracts());
    // A draft that has renamed its tool answers for all that the live revision has.
    let namesake = contracts.iter().find(|contract| contract.name() == own.name());
    let contracts = namesake.map_or(contracts, std::slice::from_ref);
    contracts.iter().try_for_each(|contract| check_caller(entry, contract, Footing::Draft, None))?;

    let mut reasons: Vec<String> =
        grants.beyond(&held).into_iter().map(|new| format!("no person has let it use {new}")).collect();
    let reaches_outside = !grants.beyond(&Default::default()).is_empty();
    for contract in contracts.iter().chain([own]) {
        reasons.extend(reason(contract, "sandbox", contract.approval.sandbox));
        reasons.extend(contract.destructive.then(|| DESTRUCTIVE.into()));
        // Otherwise a copy with one more comment in it would be a way around the approval of live calls.
        if reaches_outside && contract.approval.sandbox == ApprovalMode::Auto {
            reasons.extend(reason(contract, "live", contract.approval.live));
        }
    }
    reasons.extend(grants.are_sensitive().then(|| "it is a draft that holds secrets or commands".into()));
    reasons.extend(live.guarded_tool(entry).map(|tool| format!("it is a draft of one of the `callers` of `{tool}`")));
    reasons.sort();
    reasons.dedup();
    Ok(reasons)
}

const DESTRUCTIVE: &str = "it is `destructive`";

fn reason(contract: &ToolContract, stage: &str, mode: ApprovalMode) -> Option<String> {
    contract.needs_approval(mode).then(|| match mode {
        ApprovalMode::Always => format!("its `approval.{stage}` is \"always\""),
        ApprovalMode::Auto | ApprovalMode::Never => DESTRUCTIVE.into(),
    })
}

/// In a rehearsal a script may try itself, and a draft of a caller may call, or it could never pass its cases.
fn check_caller(entry: &EntryId, contract: &ToolContract, footing: Footing, by: Option<&CalledBy>) -> Result<()> {
    let Some(callers) = &contract.callers else { return Ok(()) };
    let is_rehearsal = footing == Footing::Rehearsal;
    let is_among =
        |by: &CalledBy| (by.is_released || is_rehearsal) && callers.iter().any(|one| one.key() == by.entry.key());
    if by.map_or(is_rehearsal, is_among) {
        return Ok(());
    }
    let names: Vec<String> = callers.iter().map(|caller| format!("`{caller}`")).collect();
    let allowed = if names.is_empty() { "no entry".into() } else { names.join(", ") };
    Err(Error::forbidden(format!("`{entry}` may be called only by the live revision of {allowed}"))
        .with_hint("run one of its `callers`, or try it with `dryRun`"))
}
