//! Who may make a call: a tool's `callers` and its `approval`.

use toolwright_model::contract::ToolContract;
use toolwright_model::{EntryId, Error, ErrorCode, Result};

use super::{Call, Footing};
use crate::catalog::LiveIndex;

pub(super) fn admit(call: &Call<'_>, contract: &ToolContract, live: &LiveIndex) -> Result<()> {
    check(call, contract)?;
    // A draft cannot waive its own oversight, so it is held to the live revision's policy as well.
    if call.footing == Footing::Draft
        && let Some(summary) = live.summary(&call.target.pin.entry)
        && let Some(live_contract) = summary.contract(None)
    {
        check(call, live_contract)?;
    }
    Ok(())
}

fn check(call: &Call<'_>, contract: &ToolContract) -> Result<()> {
    let entry = &call.target.pin.entry;
    if let Some(callers) = contract.callers.as_deref().filter(|callers| !is_among(call, callers)) {
        let names: Vec<String> = callers.iter().map(|caller| format!("`{caller}`")).collect();
        let allowed = if names.is_empty() { "no entry".into() } else { names.join(", ") };
        return Err(Error::forbidden(format!("`{entry}` may be called only by the live revision of {allowed}"))
            .with_hint("run one of its `callers`, or try it with `dryRun`"));
    }
    let mode = match call.footing {
        Footing::Live => contract.approval.live,
        Footing::Draft => contract.approval.sandbox,
        Footing::Rehearsal => return Ok(()),
    };
    if contract.needs_approval(mode) {
        let message = format!("a person must approve each call of `{entry}`, and this version has no way to ask one");
        return Err(Error::new(ErrorCode::ApprovalDenied, message)
            .with_hint("cases and dry runs need no approval; to allow real calls, set its `approval` to \"never\""));
    }
    Ok(())
}

/// In a rehearsal a script may try itself, and a draft of a caller may call, or it could never pass its cases.
fn is_among(call: &Call<'_>, callers: &[EntryId]) -> bool {
    let is_rehearsal = call.footing == Footing::Rehearsal;
    call.run.map_or(is_rehearsal, |run| {
        (run.released || is_rehearsal) && callers.iter().any(|caller| caller.key() == run.flow_name.key())
    })
}
